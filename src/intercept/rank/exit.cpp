// What becomes of the ranks' journals when their process exits. `exit` can be called from a signal handler,
// on a small stack, and with the heap's lock held.
#include "intercept/rank/exit.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "intercept/abi/abi.hpp"
#include "intercept/process/converter.hpp"
#include "intercept/rank/thread.hpp"
#include "trace/memory/aside.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

Converter* converter = nullptr;
bool checked_by_tool = false;  ///< Valgrind and the sanitizers give their verdict when the process ends.
int exit_status = 0;
long exiting_thread = 0;

/// What the kernel says of this process. All zero without /proc.
struct ProcessStatus {
    long threads = 0;
    long debugger = 0;
    long descriptors = 0;  ///< Above the highest that is open.

    static ProcessStatus read() {
        const auto text = trace::read_system_file("/proc/self/status");
        const auto field = [&](std::string_view name) {
            const auto at = text.find(name);
            return at != text.npos ? std::strtol(&text[at + name.size()], nullptr, 10) : 0;
        };
        return {field("\nThreads:"), field("\nTracerPid:"), field("\nFDSize:")};
    }
};

/// Untraced, the process would be gone by now. So while this lives no signal is handled, and a thread that
/// crashes on a destroyed global is only stopped.
class Overtime {
public:
    Overtime() {
        // For good: an alarm that goes off meanwhile must not be delivered later.
        sigset_t signals;
        sigfillset(&signals);
        for (const int crash : crashes) sigdelset(&signals, crash);
        pthread_sigmask(SIG_SETMASK, &signals, nullptr);
        struct sigaction action {};
        action.sa_handler = [](int) {
            // The thread may hold a lock that the exiting one needs.
            if (syscall(SYS_gettid) != exiting_thread) sleep(10);
            _exit(exit_status);
        };
        action.sa_mask = signals;
        for (std::size_t at = 0; at < crashes.size(); ++at)
            sigaction(crashes.at(at), &action, &before_.at(at));
    }
    Overtime(const Overtime&) = delete;
    Overtime& operator=(const Overtime&) = delete;
    ~Overtime() {
        for (std::size_t at = 0; at < crashes.size(); ++at)
            sigaction(crashes.at(at), &before_.at(at), nullptr);
    }

private:
    static constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    std::array<struct sigaction, crashes.size()> before_{};
};

/// A rank that is a user-level thread may have stopped long before its process does.
Ending ending_of_thread(Rank& rank) {
    auto& thread = *rank.threads.all[0];
    if (rank.away) {
        rank.recorder.journal().note_problem(
            "it migrated to another process, where mpitrace does not follow it");
        return Ending::cut_short;
    }
    if (!thread.state.inside) return Ending::exited;
    if (!rank.ends_in_finalize || thread.state.callback != nullptr) return Ending::failed;
    thread.state.call.hidden ? thread.take_back_call() : thread.events.leave(Recorder::now());
    rank.recorder.set_world(WorldState::finalized);
    return Ending::exited;
}

void seal(Rank& rank) {
    auto& recorder = rank.recorder;
    auto ending = abi.running_rank != nullptr ? ending_of_thread(rank)
                  : Thread::is_inside_mpi()   ? Ending::failed
                                              : Ending::exited;
    recorder.check_coverage();
    // Unseen calls may have made or released anything, so nothing counts as a leak or a misuse.
    if (recorder.has_blind_spots()) {
        rank.misuses.withdraw();
        ending = Ending::cut_short;
    }
    if (rank.threads.unreturned_callbacks > 0) {
        recorder.journal().note_problem("a callback other than an error handler never returned to MPI");
        ending = Ending::cut_short;
    }
    if (const auto sealed = recorder.seal(ending, exit_status)) converter->add(*sealed);
}

void seal_ranks() {
    for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) {
        if (!rank->recorder.awaits_seal()) continue;
        try {
            seal(*rank);
        } catch (const std::exception& error) {
            rank->recorder.complain(error.what() + std::string(left_to_recover));
        }
    }
}

void end_process(const ProcessStatus& process) {
    // Only the end of the program stops its other threads. Without any, it can wait and exit as usual.
    const bool replace = process.threads > 1 && process.debugger == 0 && !checked_by_tool;
    // Handlers that belong to no library, and were registered before ours.
    if (replace) __cxxabiv1::__cxa_finalize(nullptr);
    // Once another rank has exited with an error, the launcher may kill this one. This is what exit itself
    // does next; unlike fflush it does not wait for a stream that another thread is blocked on.
    fcloseall();
    const Overtime overtime;
    trace::aside([&] {
        seal_ranks();
        if (!converter->has_work()) return;
        if (replace) {
            // The launcher and the peers would take a connection that closes before the exit for a failure.
            for (int descriptor = 0; descriptor < process.descriptors; ++descriptor)
                fcntl(descriptor, F_SETFD, 0);
            converter->replace_process(exit_status);
        }
        if (!converter->run_as_child()) converter->run_here();
    });
}

void at_exit(int status, void* /*unused*/) {
    bool any = false;
    for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) any = rank->recorder.end() || any;
    if (!any) return;
    exit_status = status;
    exiting_thread = syscall(SYS_gettid);
    try {
        end_process(trace::aside(ProcessStatus::read));
    } catch (const std::bad_alloc&) {
        // The journals are left to `mpitrace recover`.
    }
}

using OnExit = int (*)(void (*)(int, void*), void*);

// The C library registers the destructors of all libraries only after their constructors have run. So our
// handler comes after those, and after everything that the program registers: no MPI call can follow it.
OnExit watch_exit() {
    static const auto next = [] {
        const auto found = reinterpret_cast<OnExit>(dlsym(RTLD_NEXT, "on_exit"));
        found(at_exit, nullptr);
        return found;
    }();
    return next;
}

[[gnu::constructor]] void watch_exit_from_the_start() { watch_exit(); }

}  // namespace

void prepare_exit() {
    [[maybe_unused]] static const bool once = [] {
        const char* preload = std::getenv("LD_PRELOAD");
        checked_by_tool = (preload != nullptr && std::strstr(preload, "/vgpreload_") != nullptr) ||
                          dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != nullptr;
        trace::forget_loader_error();
        converter = new Converter();
        return true;
    }();
}

}  // namespace mpitrace::intercept

// Another library's constructor can run before ours. Its handler must still run before the process is
// replaced.
extern "C" [[gnu::visibility("default")]] int on_exit(void (*handler)(int, void*), void* argument) noexcept {
    return mpitrace::intercept::watch_exit()(handler, argument);
}
