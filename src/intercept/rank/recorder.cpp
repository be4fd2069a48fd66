#include "intercept/rank/recorder.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "intercept/entry/binding.hpp"
#include "intercept/process/launcher.hpp"
#include "intercept/process/linkage.hpp"
#include "intercept/rank/misuse.hpp"
#include "intercept/rank/thread.hpp"
#include "trace/error.hpp"
#include "trace/recovery.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

using trace::Topic;

// The C library registers the destructors of all libraries only after their constructors have run. So this
// handler comes after those, and after everything that the program registers: no MPI call can follow it.
[[gnu::constructor]] void watch_exit() {
    on_exit(
        [](int status, void*) {
            if (the_recorder != nullptr) recorder().exit(status);
        },
        nullptr);
}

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

/// A program that has used up its memory can go on to call MPI, if only to say so. The calls that are under
/// way then end on this reserve, which is never touched before that.
void keep_memory_in_reserve() {
#ifdef MPITRACE_OWN_CXX_LIBRARY  // Else the handler would be the program's too.
    constexpr std::size_t size = 4U << 20U;
    static std::atomic<void*> reserve =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::set_new_handler([] {
        auto* const memory = reserve.exchange(MAP_FAILED);
        if (memory == MAP_FAILED) throw std::bad_alloc();
        munmap(memory, size);
        if (the_recorder != nullptr && Recorder::recording())
            recorder().journal().stop("the process is out of memory");
    });
#endif
}

}  // namespace

Recorder::Recorder()
    : settings_(Settings::read()),
      journal_(settings_.monotonic_clock ? trace::Clock() : trace::Clock::fastest(), settings_.max_size,
               {[this](const std::string& cause) {
                    conditions_ |= stopped;
                    if (!job_) trace::JobFolder::forget_latest(settings_.directory);
                    complain(cause + ". Recording stops here, and the program runs on.");
                },
                [this](const char* reason) { close_timeline(reason); }}) {
    keep_memory_in_reserve();
    clock_ = journal_.clock();
    set(no_counter, clock_.source() != trace::ClockSource::counter);
    if (settings_.excluded_families != 0) journal_.note_timeline_gap("MPITRACE_EXCLUDE is set");
    conditions_ |= settings_.excluded_families;
    if (settings_.leaks_only) close_timeline("MPITRACE_MODE is leaks");
}

void Recorder::start(std::uint32_t rank, std::uint32_t ranks, bool spawned) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(started_, true)) return;
    const trace::Unnoticed unnoticed;
    try {
        if (speaks_for_host()) std::for_each(settings_.warnings.begin(), settings_.warnings.end(), tell);
        if (ranks > limit::ranks)
            throw trace::Error("the job has more than " + std::to_string(limit::ranks) + " ranks");
        const auto key = job_key(ranks);
        if (!key)
            throw trace::Error("the launcher gives the job no name by which its ranks could find one folder");
        describe_process();
        job_ = trace::JobFolder::claim({settings_.directory, *key, program_invocation_short_name, rank,
                                        settings_.buffer_directory, !spawned});
        journal_.attach(job_->ledger(rank), rank, ranks);
        pid_ = getpid();
        pthread_atfork(nullptr, nullptr, [] { conditions_ |= stopped; });
        check_coverage();
        // The job gets its folder all the same, or a check would read an earlier job in its place.
        if (!settings_.error.empty()) journal_.stop(settings_.error);
    } catch (const std::exception& error) {
        journal_.stop(error.what());
    }
}

void Recorder::describe_process() {
    auto command = trace::read_system_file("/proc/self/cmdline");
    if (command.ends_with('\0')) command.pop_back();
    std::replace(command.begin(), command.end(), '\0', ' ');
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    journal_.add_text(Topic::host, host.data());
    journal_.add_text(Topic::program, program_invocation_name);
    journal_.add_text(Topic::command, command);
    journal_.add_text(Topic::mpi, mpi_version());
    journal_.add_text(Topic::label, settings_.label);
    journal_.add_text(Topic::working_directory, settings_.working_directory.native());
}

void Recorder::check_coverage() {
    const auto unknown = unknown_functions();
    if (unknown.offered.empty()) return;
    blind_spots_ = true;
    const auto example = unknown.used.empty() ? unknown.offered.front() : unknown.used;
    if (speaks_for_host()) {
        tell("warning: " + mpi_version() + " has " + std::to_string(unknown.offered.size()) +
             " functions that this build does not record, such as " + example +
             ". Build mpitrace for this MPI.");
    }
    note_unknown_use(unknown.used);
}

void Recorder::note_unknown_use(const std::string& function) {
    if (function.empty()) return;
    journal_.note_problem("the program can call " + function +
                          ", which this build of mpitrace does not record: build it for " + mpi_version());
}

void Recorder::complain(const std::string& message) {
    if (job_ ? job_->first_to_complain() : speaks_for_host()) tell(message);
}

void Recorder::set_world(WorldState world) {
    const std::lock_guard lock(mutex_);
    trace::publish(journal_.header().world, world);
    update_phase();
}

void Recorder::count_session(int change) {
    const std::lock_guard lock(mutex_);
    sessions_ += change;
    update_phase();
}

void Recorder::update_phase() {
    const auto world = journal_.header().world;
    active_ = world == WorldState::initialized || sessions_ > 0;
    world == WorldState::finalized&& sessions_ == 0 ? conditions_ |= after_finalize
                                                    : conditions_ &= ~after_finalize;
}

void Recorder::set_thread_level(bool multiple) {
    const std::lock_guard lock(mutex_);
    if (multiple) journal_.header().thread_multiple = 1;
    set(concurrent, journal_.header().thread_multiple != 0);
}

void Recorder::abort(int code) {
    const std::lock_guard lock(mutex_);
    aborted_ = true;
    journal_.header().last = journal_.clock().read();
    journal_.header().exit_status = code;
    trace::publish(journal_.header().ending, Ending::aborted);
}

void Recorder::close_timeline(const char* reason) {
    if ((conditions_.fetch_or(closed | all_left_out) & closed) != 0) return;
    journal_.note_timeline_gap(reason);
    if (!settings_.leaks_only)
        complain(std::string("the timeline stops here: ") + reason + ". Handles are still followed.");
}

void Recorder::pause_timeline(bool pause) {
    if (pause) journal_.note_timeline_gap("MPI_Pcontrol(0) was called");
    const auto wanted = pause ? all_left_out : settings_.excluded_families;
    auto before = conditions_.load();
    while ((before & closed) == 0 &&
           !conditions_.compare_exchange_weak(before, (before & ~all_left_out) | wanted)) {
    }
}

void Recorder::exit(int status) {
    if (pid_ != getpid() || (conditions_.fetch_or(stopped) & stopped) != 0 || aborted_) return;
    // A job that MPI is bringing down should not linger. Its journals are recovered later.
    const bool failed = Thread::is_inside_mpi();
    const trace::Unnoticed unnoticed;
    // Once another rank has exited with an error, the launcher may kill this one. This is what exit itself
    // does next; unlike fflush it does not wait for a stream that another thread is blocked on.
    fcloseall();
    const bool convert = !failed && !settings_.convert_later;
    const auto rank = journal_.header().rank;
    const auto ranks = journal_.header().ranks;
    with_ample_stack([&] {
        try {
            // The program may have loaded more code since MPI started.
            if (has_blind_spots()) note_unknown_use(unknown_functions().used);
            auto ending = failed ? Ending::failed : Ending::exited;
            // Unseen calls may have made or released anything, so nothing counts as a leak or a misuse.
            if (const auto bypass = find_bypass(); !bypass.empty()) {
                journal_.note_problem(bypass);
                withdraw_misuse();
                ending = Ending::cut_short;
            }
            journal_.seal(ending, status, !convert);
            if (convert) trace::conclude_rank(job_->root(), rank, ranks);
        } catch (const std::exception& error) {
            complain(error.what() + std::string(". `mpitrace recover` can finish the trace."));
        }
    });
}

}  // namespace mpitrace::intercept
