// AMPI's calls in which a rank can move to another process. It takes its stack along, and nothing else
// of ours.
#include <unistd.h>

#include "intercept/entry/binding.hpp"
#include "intercept/process/linkage.hpp"
#include "intercept/rank/rank.hpp"
#include "trace/hash.hpp"

namespace mpitrace::intercept {
namespace {

using Migrate = Word(Word);

/// Processes on different hosts can have one id, but hardly one moment too.
std::uint64_t this_process() {
    static const auto identity = trace::mix(trace::nanoseconds(CLOCK_REALTIME), getpid());
    return identity;
}

Migrate* real(std::string_view name) {
    void* found = nullptr;
    with_modules([&](const Modules& modules) { found = first_definition(modules, name); });
    return reinterpret_cast<Migrate*>(found);
}

Word migrate(Migrate* call, Word argument) {
    auto* rank = find_mpi() ? Rank::running() : nullptr;
    if (rank == nullptr) return call(argument);
    const auto home = this_process();
    const bool was_away = rank->away.exchange(true);
    const auto result = call(argument);
    if (this_process() == home) {
        rank->away = was_away;
    } else if (find_mpi()) {
        Rank::running()->away = true;
    }
    return result;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Word AMPI_Migrate(Word hints) {
    return migrate(real(__func__), hints);
}
extern "C" [[gnu::visibility("default")]] Word AMPI_Migrate_to_pe(Word processor) {
    return migrate(real(__func__), processor);
}

}  // namespace mpitrace::intercept
