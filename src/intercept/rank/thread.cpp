#include "intercept/rank/thread.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "intercept/abi/abi.hpp"
#include "trace/memory/aside.hpp"
#include "trace/tasks.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// Past this many, a new thread goes on in the location of one that has ended.
constexpr std::size_t own_locations = 64;

}  // namespace

Thread::Thread(Rank& own) : rank(own), events(own.recorder.journal()), next_id_(reserve_ids()) {
    for (std::size_t kind = 0; kind < handle_kind_count; ++kind)
        last_found_[kind] = &own.values.get(static_cast<HandleKind>(kind), abi.null[kind]);
}

// It is made as the library is loaded, since only the first keys of a process need no malloc.
pthread_key_t Thread::end_key() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        pthread_key_create(&made, on_end);
        return made;
    }();
    return key;
}

void Thread::make_end_key() { end_key(); }

void Thread::on_end(void* ended) {
    trace::aside([thread = static_cast<Thread*>(ended)] {
        current_ = nullptr;
        // Its location cannot go on after a call that has not ended.
        if (!thread->rank.recorder.recording() || thread->state.inside || !thread->callbacks.empty()) return;
        const std::lock_guard lock(thread->rank.threads.mutex);
        thread->rank.threads.ended.push_back(thread);
    });
}

Thread* Thread::adopt() {
    auto* rank = Rank::running();
    if (rank == nullptr || !rank->recorder.recording()) return nullptr;
    // Ranks that are user-level threads take turns on this one, so it is looked up at each call.
    if (abi.running_rank != nullptr) {
        if (rank->away) return nullptr;
        return rank->threads.count > 0 ? rank->threads.all[0]
                                       : trace::aside([rank] { return take_for(*rank); });
    }
    return trace::aside([rank] {
        // A signal handler may have been quicker.
        if (current_ == nullptr) current_ = take_for(*rank);
        if (current_ == nullptr) return current_;
        pthread_setspecific(end_key(), current_);
        current_->note_task();
        return current_;
    });
}

void Thread::note_task() {
    if (task_ == nullptr) task_ = &rank.recorder.journal().add<trace::TaskCell>();
    task_->task = static_cast<std::uint32_t>(syscall(SYS_gettid));
    task_->thread = events.thread();
    trace::Journal::show(*task_);
}

std::vector<std::uint32_t> Thread::tasks_now() {
    if (abi.running_rank != nullptr) return {};
    const trace::Unnoticed unnoticed;
    return trace::tasks_of(static_cast<std::uint32_t>(getpid()));
}

void Thread::note_threads_of_mpi(const std::vector<std::uint32_t>& before) {
    if (before.empty()) return;
    for (const auto task : tasks_now()) {
        if (std::ranges::binary_search(before, task)) continue;
        auto& cell = rank.recorder.journal().add<trace::TaskCell>();
        cell.task = task;
        cell.thread = trace::TaskCell::of_mpi;
        trace::Journal::show(cell);
    }
}

Thread* Thread::take_for(Rank& rank) {
    auto& known = rank.threads;
    const std::lock_guard lock(known.mutex);
    if (known.count >= own_locations && !known.ended.empty()) {
        auto* thread = known.ended.back();
        known.ended.pop_back();
        thread->state = {};
        thread->spin = {};
        // They read the stack of the thread that has ended.
        thread->stacks.clear();
        thread->enclosing_frames.clear();
        thread->stack_frames.clear();
        return thread;
    }
    if (known.count == limit::threads) {
        rank.recorder.journal().stop("more than " + std::to_string(limit::threads) +
                                     " threads call MPI at once");
        return nullptr;
    }
    auto* thread = known.all[known.count] = new Thread(rank);
    known.count == 0 ? thread->solitude.begin() : known.all[0]->solitude.end();
    ++known.count;
    return thread;
}

std::uint64_t Thread::total_progress() const {
    std::uint64_t sum = 0;
    for (const auto* thread : std::span(rank.threads.all).first(rank.threads.count))
        sum += thread->events.progress();
    return sum;
}

}  // namespace mpitrace::intercept
