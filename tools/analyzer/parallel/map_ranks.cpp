#include "parallel/map_ranks.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace mpitrace::analyzer {
namespace {

using namespace std::chrono_literals;
using Work = std::function<Merge(Rank)>;

std::atomic<unsigned> chosen_threads = 0;

unsigned thread_count() {
    // Each thread holds a descriptor or two.
    constexpr unsigned most = 256;
    cpu_set_t cores;
    const auto usable = sched_getaffinity(0, sizeof cores, &cores) == 0
                            ? static_cast<unsigned>(CPU_COUNT(&cores))
                            : std::thread::hardware_concurrency();
    return std::clamp(chosen_threads != 0 ? chosen_threads.load() : usable, 1U, most);
}

class ProgressLine {
public:
    ProgressLine(std::string_view activity, Rank ranks) : activity_(activity), ranks_(ranks) {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (shown_) std::fputs("\r\033[K", stderr);
    }

    void update(Rank done) {
        const auto now = std::chrono::steady_clock::now();
        if (!terminal_ || now < next_) return;
        next_ = now + 100ms;
        shown_ = true;
        fmt::print(stderr, "\r{}: {} of {} ranks\033[K", activity_, done, ranks_);
    }

private:
    std::string_view activity_;
    Rank ranks_;
    bool terminal_ = isatty(STDERR_FILENO) != 0;
    bool shown_ = false;
    std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + 1s;
};

/// Threads that take up tasks in their order. Those that have not begun when it goes never do.
class Workers {
public:
    explicit Workers(unsigned threads) {
        try {
            while (threads_.size() < threads)
                threads_.emplace_back([this](const std::stop_token& stop) { run(stop); });
        } catch (const std::system_error& error) {
            // A limit on threads or memory: fewer will do.
            if (threads_.empty()) throw std::system_error(error.code(), "out of memory or threads");
        }
    }
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers() {
        const std::lock_guard lock(mutex_);
        tasks_.clear();
    }

    std::future<Merge> add(const Work& work, Rank rank) {
        const std::lock_guard lock(mutex_);
        added_.notify_one();
        return tasks_.emplace_back([&work, rank] { return work(rank); }).get_future();
    }

private:
    void run(const std::stop_token& stop) {
        for (std::unique_lock lock(mutex_); added_.wait(lock, stop, [&] { return !tasks_.empty(); });
             lock.lock()) {
            auto task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            task();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any added_;
    std::deque<std::packaged_task<Merge()>> tasks_;
    std::vector<std::jthread> threads_;
};

}  // namespace

void set_thread_count(unsigned threads) { chosen_threads = threads; }
unsigned chosen_thread_count() { return chosen_threads; }

void map_in_order(Rank ranks, std::string_view activity, const Work& work) {
    ProgressLine progress(activity, ranks);
    const auto threads = std::min(thread_count(), ranks);
    Workers workers(threads);
    // The work stays no more than a few ranks ahead of the merge.
    std::deque<std::future<Merge>> parts;
    for (Rank done = 0, next = 0; done < ranks; progress.update(++done)) {
        while (next < ranks && next <= done + 2 * threads) parts.push_back(workers.add(work, next++));
        while (parts.front().wait_for(100ms) != std::future_status::ready) progress.update(done);
        parts.front().get()();
        parts.pop_front();
    }
}

void recover_on_all_cores(Rank ranks, const std::function<void(Rank)>& work) {
    map_in_order(ranks, "recovering", [&](Rank rank) -> Merge {
        work(rank);
        return [] {};
    });
}

}  // namespace mpitrace::analyzer
