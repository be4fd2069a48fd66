#include "intercept/memory/contents.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <atomic>

#include "intercept/process/linkage.hpp"
#include "trace/checksums.hpp"
#include "trace/hash.hpp"
#include "trace/memory/aside.hpp"
#include "trace/stack/address_space.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

bool is_accelerator(const trace::Mapping& mapping) {
    constexpr std::array devices = {"/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/accel/", "/dev/dxg"};
    return std::ranges::any_of(devices, [&](auto device) { return mapping.file.starts_with(device); });
}

/// The helpers of MPI protect only code and devices.
bool may_protect_memory(const LinkedModule& module) {
    const auto file = module.name().substr(module.name().rfind('/') + 1);
    const auto protects = [](const char* name) { return std::string_view(name).ends_with("mprotect"); };
    return !module.is_own() && !module.is_part_of_mpi() && !file.starts_with("libopen-pal.") &&
           !file.starts_with("libucm.") && !file.starts_with("libpciaccess.") &&
           !module.imports(protects).empty();
}

/// What can make the process's memory unfit to be read. Once found, it holds for good.
struct Hazards {
    /// Managed memory looks like any other, so what counts is whether such a device is mapped at all.
    std::atomic<bool> accelerator = false;
    std::atomic<bool> protection = false;
    std::atomic<std::uint64_t> program_start = UINT64_MAX;
    std::atomic<std::uint64_t> modules = 0;

    void look() {
        const auto all = trace::mappings();
        if (all.empty() || std::ranges::any_of(all, is_accelerator)) accelerator = true;
        if (const auto loaded = modules_loaded(); modules.exchange(loaded) == loaded) return;
        with_modules([&](const Modules& linked) {
            if (std::ranges::any_of(linked, may_protect_memory)) protection = true;
        });
        if (const auto program = trace::module_at(getauxval(AT_PHDR))) program_start = program->begin;
    }
};

const Hazards& hazards() {
    constexpr std::uint64_t interval = 100'000'000;  // Starting a device's runtime takes longer.
    static constinit Hazards found;
    static constinit std::atomic<std::uint64_t> next_look = 0;
    if (const auto now = trace::nanoseconds(CLOCK_MONOTONIC_COARSE); !found.accelerator && now >= next_look) {
        trace::aside([] { found.look(); });
        next_look = now + interval;
    }
    return found;
}

/// Asking the kernel costs more than the rest of a call. The program's variables and its first heap stay
/// readable unless it protects them, so there an answer is kept.
bool can_read_page(std::uint64_t address, const Hazards& known) {
    static constinit std::array<std::atomic<std::uint64_t>, 1024> readable{};
    const auto page = address / trace::small_page;
    const bool lasts = !known.protection && !known.accelerator && address >= known.program_start &&
                       address < reinterpret_cast<std::uint64_t>(sbrk(0));
    auto& kept = readable[page % readable.size()];
    if (lasts && kept == page) return true;
    if (!trace::is_readable(address)) return false;
    if (lasts) kept = page;
    return true;
}

bool can_read(std::span<const Span> spans) {
    const auto& known = hazards();
    if (known.accelerator) {
        const auto module = trace::module_at(spans.front().begin);
        if (!module || spans.back().end > module->end) return false;
    }
    std::uint64_t asked = 0;
    for (const auto [begin, end] : spans) {
        for (auto next = std::max(begin, asked); next < end; next = asked) {
            if (!can_read_page(next, known)) return false;
            asked = (next / trace::small_page + 1) * trace::small_page;
        }
    }
    return true;
}

}  // namespace

std::optional<std::uint64_t> digest_of(std::span<const Span> spans, bool own_stack) {
    if (spans.empty() || (!own_stack && !can_read(spans))) return std::nullopt;
    std::uint64_t digest = 0;
    for (const auto span : spans)
        digest =
            trace::mix(digest, trace::hash_bytes({reinterpret_cast<const char*>(span.begin), span.size()}));
    return digest;
}

}  // namespace mpitrace::intercept
