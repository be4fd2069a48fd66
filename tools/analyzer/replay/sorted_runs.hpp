// Sorts more values than fit in memory, by their `<`.
#pragma once

#include <future>

#include "parallel/spool.hpp"

namespace mpitrace::analyzer::replay {

template <class Value>
inline constexpr std::size_t run_length = (2U << 20U) / sizeof(Value);

/// Writes values to a stream in runs, each of which is sorted.
template <class Value>
class RunWriter {
public:
    explicit RunWriter(StreamWriter<Value>& out) : out_(out) {}

    void push_back(const Value& value) {
        run_.emplace_back() = value;
        if (run_.size() < run_length<Value>) return;
        if (writing_.valid()) writing_.get();
        std::swap(run_, last_run_);
        writing_ = std::async([this] { write(last_run_); });
    }
    /// After the last value.
    void finish() {
        if (writing_.valid()) writing_.get();
        write(run_);
    }

private:
    void write(std::vector<Value>& run) {
        // A merge sort, since they come almost in order.
        std::stable_sort(run.begin(), run.end());
        out_.append(run);
        run.clear();
    }

    StreamWriter<Value>& out_;
    std::vector<Value> run_;
    std::vector<Value> last_run_;  ///< Another thread writes it meanwhile.
    std::future<void> writing_;
};

/// Calls `visit(value)` for all that RunWriters have written to these streams, in order.
template <class Value, class Visit>
void merge_runs(const std::vector<Stream<Value>>& streams, const Visit& visit) {
    struct Run {
        StreamReader<Value> reader;
        std::uint64_t left;
    };
    std::size_t count = 0;
    for (const auto& stream : streams) count += stream.size() / run_length<Value> + 1;
    std::vector<Run> runs;
    for (const auto& stream : streams) {
        for (std::uint64_t first = 0; first < stream.size(); first += run_length<Value>) {
            runs.push_back({{stream, share_of_buffers<Value>(count), first},
                            std::min<std::uint64_t>(run_length<Value>, stream.size() - first)});
        }
    }
    const auto later = [](Run* a, Run* b) { return *b->reader.peek() < *a->reader.peek(); };
    std::priority_queue<Run*, std::vector<Run*>, decltype(later)> turns(later);
    for (auto& run : runs) turns.push(&run);
    while (!turns.empty()) {
        auto* run = turns.top();
        turns.pop();
        do {
            visit(run->reader.take());
        } while (--run->left > 0 && (turns.empty() || !later(run, turns.top())));
        if (run->left > 0) turns.push(run);
    }
}

}  // namespace mpitrace::analyzer::replay
