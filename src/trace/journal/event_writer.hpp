#pragma once

#include "trace/journal/events.hpp"
#include "trace/journal/journal.hpp"

namespace mpitrace::trace {

/// Writes one thread's events. A record is safe from a kill as soon as `put` returns.
class EventWriter {
public:
    /// A place to go back to.
    struct Mark {
        std::uint64_t written;
        std::uint64_t time;
    };

    explicit EventWriter(Journal& journal);

    [[nodiscard]] std::uint32_t thread() const { return thread_; }

    template <class Record>
    [[gnu::always_inline]] void put(Record record) {
        if (next_ > limit_) [[unlikely]] {
            drain();
        }
        next_ = event::encode(next_, record);
        publish(cell_->written, written());
    }

    void enter(SiteId site, std::uint64_t time) {
        flush_runs();
        put(event::Enter{advance(time), site});
    }
    void leave(std::uint64_t time) {
        flush_runs();
        put(event::Return{advance(time)});
    }
    void fail(std::uint64_t time) { put(event::Fail{advance(time)}); }

    /// Says which call is under way, without a record: it may yet be folded.
    void begin_poll(SiteId site, std::uint64_t time) {
        cell_->polling_since = time;
        publish(cell_->polling, site);
    }
    void end_poll() { publish(cell_->polling, SiteId::none); }
    void fold(SiteId site, std::uint64_t from, std::uint64_t to);
    void flush_runs() {
        if (cell_->run_count != 0) [[unlikely]] {
            write_runs();
        }
    }

    [[nodiscard]] Mark mark() const { return {written(), time_}; }
    /// Forgets the records since `mark`.
    void rewind(Mark mark);

    void count_progress() { poke(cell_->progress, cell_->progress + 1); }
    [[nodiscard]] std::uint64_t progress() const { return peek(cell_->progress); }

private:
    [[nodiscard]] std::uint64_t written() const {
        return drained_ + static_cast<std::uint64_t>(next_ - buffer_);
    }
    std::uint64_t advance(std::uint64_t time) {
        const auto delay = std::max(time, time_) - time_;
        time_ += delay;
        return delay;
    }
    void drain();
    void write_runs();

    Journal& journal_;
    ThreadCell* cell_ = nullptr;
    char* buffer_ = nullptr;
    char* next_ = nullptr;
    char* limit_ = nullptr;
    std::uint64_t drained_ = 0;
    std::uint64_t time_ = 0;
    std::uint64_t paid_ = 0;  ///< Bytes that have been counted against the bound.
    std::uint32_t thread_ = 0;
};

inline void EventWriter::fold(SiteId site, std::uint64_t from, std::uint64_t to) {
    to = std::max(from, to);
    for (auto& run : std::span(cell_->runs).first(cell_->run_count)) {
        if (run.site == site) {
            ++run.calls;
            run.last = to;
            run.inside += to - from;
            return;
        }
    }
    if (cell_->run_count == cell_->runs.size()) write_runs();
    cell_->runs[cell_->run_count] = {site, 0, 1, from, to, to - from};
    publish(cell_->run_count, cell_->run_count + 1);
}

}  // namespace mpitrace::trace
