// What becomes of the ranks' journals when their process exits.
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "intercept/process/linkage.hpp"
#include "intercept/rank/thread.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// The thread that calls exit may have a small stack, or be in a signal handler, and libdw needs a large one.
/// A new thread would not do: exit can be called with the loader's lock held.
void with_ample_stack(const std::function<void()>& work) {
    constexpr std::size_t ample = 1U << 20U;
    rlimit stack_limit{};
    stack_t signal_stack{};
    getrlimit(RLIMIT_STACK, &stack_limit);
    sigaltstack(nullptr, &signal_stack);
    const bool on_main_stack = getpid() == syscall(SYS_gettid) && (signal_stack.ss_flags & SS_ONSTACK) == 0;
    if (on_main_stack && stack_limit.rlim_cur >= 2 * ample) return work();

    static const std::function<void()>* pending = nullptr;
    pending = &work;
    const std::unique_ptr<char[]> stack(new (std::nothrow) char[ample]);
    ucontext_t caller;
    ucontext_t callee;
    if (!stack || getcontext(&callee) != 0) return;
    callee.uc_stack = {stack.get(), 0, ample};
    callee.uc_link = &caller;
    makecontext(
        &callee, [] { (*pending)(); }, 0);
    swapcontext(&caller, &callee);
}

void end_rank(Rank& rank, int status) {
    auto& recorder = rank.recorder;
    if (!recorder.end()) return;
    auto ending = Thread::is_inside_mpi() ? Ending::failed : Ending::exited;
    const trace::Unnoticed unnoticed;
    // Once another rank has exited with an error, the launcher may kill this one. This is what exit itself
    // does next; unlike fflush it does not wait for a stream that another thread is blocked on.
    fcloseall();
    with_ample_stack([&] {
        try {
            if (recorder.has_blind_spots()) recorder.check_coverage();
            // Unseen calls may have made or released anything, so nothing counts as a leak or a misuse.
            if (const auto bypass = find_bypass(); !bypass.empty()) {
                recorder.journal().note_problem(bypass);
                rank.misuses.withdraw();
                ending = Ending::cut_short;
            }
            recorder.conclude(ending, status);
        } catch (const std::exception& error) {
            recorder.complain(error.what() + std::string(". `mpitrace recover` can finish the trace."));
        }
    });
}

// The C library registers the destructors of all libraries only after their constructors have run. So this
// handler comes after those, and after everything that the program registers: no MPI call can follow it.
[[gnu::constructor]] void watch_exit() {
    on_exit(
        [](int status, void*) {
            for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) end_rank(*rank, status);
        },
        nullptr);
}

}  // namespace
}  // namespace mpitrace::intercept
