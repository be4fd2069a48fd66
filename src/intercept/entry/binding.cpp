#include "intercept/entry/binding.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "intercept/abi/blind_spots.hpp"
#include "intercept/abi/library.hpp"
#include "intercept/abi/mpi.hpp"
#include "intercept/entry/lookup.hpp"
#include "intercept/entry/relink.hpp"
#include "intercept/entry/wrappers.hpp"
#include "intercept/process/launcher.hpp"
#include "intercept/process/settings.hpp"
#include "intercept/rank/rank.hpp"
#include "trace/job_folder.hpp"
#include "trace/memory/aside.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

enum class Verdict { no_mpi, asking, untraced, traced };

std::atomic<Verdict> verdict = Verdict::no_mpi;

bool is_decided() { return verdict >= Verdict::untraced; }

/// The definition that ours hides. Python loads MPI late and privately, out of RTLD_NEXT's sight.
void* find_next(const char* symbol) {
    Modules owners;
    with_modules([&](const Modules& modules) {
        std::copy_if(&own_module(modules) + 1, modules.data() + modules.size(), std::back_inserter(owners),
                     [&](const auto& module) { return module.find(symbol) != nullptr; });
    });
    if (owners.empty()) return nullptr;
    // Only the loader knows which of several are private, as a library's serial stand-in for MPI can be.
    if (void* next = owners.size() > 1 ? next_definition(symbol) : nullptr) return next;
    if (void* in_mpi = mpi_library() != nullptr ? mpi_library()->find(symbol) : nullptr) return in_mpi;
    keep_loaded(owners.front());
    return owners.front().find(symbol);
}

// A program can look for MPI at run time, find our entry points, and ask whether it is initialized.
int answer_no(int* flag) {
    *flag = 0;
    return mpi::success;
}

int refuse() {
    constexpr int other_error = 15;  // What this means differs, but it is an error in every MPI.
    const std::string cause = "the program called an MPI function that no loaded library has";
    note_blind_spot(cause);
    tell(cause);
    return other_error;
}

void* or_substitute(void* target, std::string_view symbol, bool& settled) {
    // A private stand-in for MPI gives way to an MPI that is loaded later.
    settled = target != nullptr &&
              (is_decided() || (verdict == Verdict::no_mpi && target == next_definition(symbol.data())));
    if (target != nullptr) return target;
    const bool question = symbol.ends_with("MPI_Initialized") || symbol.ends_with("MPI_Finalized");
    return question ? reinterpret_cast<void*>(&answer_no) : reinterpret_cast<void*>(&refuse);
}

/// Why the MPI that was found cannot be traced, if it cannot.
std::string find_obstacle() {
    if (!identify_abi()) return "mpitrace does not know this MPI (" + mpi_version() + ")";
    int started = 0;
    PMPI(Initialized)(&started);
    return started != 0 ? "a library started MPI past mpitrace while it was being loaded" : "";
}

void run_untraced(const std::string& obstacle) {
    if (!speaks_for_host()) return;
    trace::JobFolder::leave_untraced(Settings::read().directory, obstacle);
    tell(obstacle + ", so the program runs untraced.");
}

/// Only one MPI can be traced, and the program may use the other.
void give_way(const std::string& cause) {
    note_blind_spot(cause);
    if (auto undecided = Verdict::no_mpi; verdict.compare_exchange_strong(undecided, Verdict::untraced))
        return run_untraced(cause);
    auto* rank = Rank::newest();
    if (rank != nullptr && !rank->recorder.active() && !rank->recorder.finalized())
        rank->recorder.journal().stop(cause);
}

bool look_for_mpi() {
    follow_loader();
    if (mpi_library() == nullptr) return false;
    keep_mpi_loaded();
    // The MPI may call its own functions while it is asked what it is.
    static std::recursive_mutex mutex;
    const std::lock_guard lock(mutex);
    if (verdict != Verdict::no_mpi) return is_bound();
    verdict = Verdict::asking;
    const auto obstacle = find_obstacle();
    if (!obstacle.empty()) run_untraced(obstacle);
    verdict = obstacle.empty() ? Verdict::traced : Verdict::untraced;
    return is_bound();
}

}  // namespace

void follow_loader() {
    const auto second = relink();
    if (second.empty()) return;
    const trace::Unnoticed unnoticed;
    // An MPI that all modules can see hides any later one.
    if (next_definition("PMPI_Initialized") == mpi_library()->find("PMPI_Initialized")) return;
    trace::aside([&] {
        give_way("the program has loaded two MPIs, " + std::string(mpi_library()->name()) + " and " + second);
    });
}

bool find_mpi() { return is_decided() ? is_bound() : trace::aside(look_for_mpi); }

bool is_bound() { return verdict == Verdict::traced; }

void* bind_c(const char* symbol, FunctionId id, bool& settled) {
    const bool traced = find_mpi();
    void* real = real_functions[index_of(id)];
    void* target = real != nullptr && *symbol == 'P' ? real : find_next(symbol);
    // Another tool's MPI_ function stays in charge. We see the call that it passes on.
    if (real != nullptr && (target == nullptr || target == real || target == mpi_library()->find(symbol)))
        target = traced ? wrapper_of(id) : real;
    return or_substitute(target, symbol, settled);
}

void* bind_fortran(const char* symbol, bool& settled) {
    find_mpi();
    return or_substitute(find_next(symbol), symbol, settled);
}

}  // namespace mpitrace::intercept
