#pragma once

#include <utility>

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
        char* const end = event::encode(next_, record);
        next_ = end;
        publish(cell_->written, position_of(end));
    }

    /// Any folded calls have to be flushed before these.
    [[gnu::always_inline]] void enter(SiteId site, std::uint64_t time) {
        put(event::Enter{advance(time), site});
    }
    [[gnu::always_inline]] void leave(std::uint64_t time) { put(event::Return{advance(time)}); }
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
    [[nodiscard]] std::uint64_t position_of(const char* byte) const {
        return reinterpret_cast<std::uintptr_t>(byte) + origin_;
    }
    [[nodiscard]] std::uint64_t written() const { return position_of(next_); }
    event::Delay advance(std::uint64_t time) {
        time = std::max(time, time_);
        return event::Delay{time - std::exchange(time_, time)};
    }
    void set_drained(std::uint64_t bytes);
    void drain();
    void write_runs();

    Journal& journal_;
    ThreadCell* cell_ = nullptr;
    char* buffer_ = nullptr;
    char* next_ = nullptr;
    char* limit_ = nullptr;
    std::uint64_t origin_ = 0;  ///< The position in the events of address 0.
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
