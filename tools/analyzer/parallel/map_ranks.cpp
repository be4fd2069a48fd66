#include "parallel/map_ranks.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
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

/// Threads that work on ranks in order, and stay no more than a few ranks ahead of the merge.
class Workers {
public:
    Workers(Rank ranks, unsigned threads, const Work& work) : ranks_(ranks), lead_(2 * threads), work_(work) {
        try {
            while (threads_.size() < threads) threads_.emplace_back([this] { run(); });
        } catch (const std::system_error& error) {
            // A limit on threads or memory: fewer will do.
            if (threads_.empty()) throw std::system_error(error.code(), "out of memory or threads");
        }
    }
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers() {
        {
            const std::lock_guard lock(mutex_);
            next_ = ranks_;
        }
        room_.notify_all();
        for (auto& thread : threads_) thread.join();
    }

    /// The merge of the next rank, or nothing if it is not ready soon.
    Merge take() {
        std::unique_lock lock(mutex_);
        if (!ready_.wait_for(lock, 100ms, [&] { return parts_.contains(taken_); })) return {};
        room_.notify_one();
        return std::move(parts_.extract(taken_++).mapped());
    }

private:
    void run() {
        std::unique_lock lock(mutex_);
        while (true) {
            room_.wait(lock, [&] { return next_ == ranks_ || next_ < taken_ + lead_; });
            if (next_ == ranks_) return;
            const auto rank = next_++;
            lock.unlock();
            Merge merge;
            try {
                merge = work_(rank);
            } catch (...) {
                merge = [failure = std::current_exception()] { std::rethrow_exception(failure); };
            }
            lock.lock();
            parts_.emplace(rank, std::move(merge));
            if (rank == taken_) ready_.notify_one();
        }
    }

    Rank ranks_;
    Rank lead_;
    const Work& work_;
    std::mutex mutex_;
    std::condition_variable room_;
    std::condition_variable ready_;
    Rank next_ = 0;
    Rank taken_ = 0;
    std::map<Rank, Merge> parts_;
    std::vector<std::thread> threads_;
};

}  // namespace

void set_thread_count(unsigned threads) { chosen_threads = threads; }

void map_in_order(Rank ranks, std::string_view activity, const Work& work) {
    ProgressLine progress(activity, ranks);
    Workers workers(ranks, std::min(thread_count(), ranks), work);
    for (Rank done = 0; done < ranks; progress.update(done)) {
        if (const auto merge = workers.take()) {
            merge();
            ++done;
        }
    }
}

void recover_on_all_cores(Rank ranks, const std::function<void(Rank)>& work) {
    map_in_order(ranks, "recovering", [&](Rank rank) -> Merge {
        work(rank);
        return [] {};
    });
}

}  // namespace mpitrace::analyzer
