#pragma once

#include <memory>
#include <utility>

#include "trace/journal/defined_arguments.hpp"
#include "trace/journal/event_coding.hpp"
#include "trace/journal/journal.hpp"
#include "trace/journal/polls.hpp"

namespace mpitrace::trace {

class Windows;

/// Writes one thread's events. A record is safe from a kill as soon as `put` returns.
class EventWriter {
public:
    /// A place to go back to.
    struct Mark {
        std::uint64_t written;
        std::uint64_t time;
    };

    explicit EventWriter(Journal& journal);
    ~EventWriter();

    [[nodiscard]] std::uint32_t thread() const { return thread_; }

    template <class Record>
    [[gnu::always_inline]] void put(Record record) {
        if (next_ > limit_) [[unlikely]] {
            make_room();
        }
        char* const end = event::encode(next_, record);
        next_ = end;
        publish(cell_->written, position_of(end));
    }

    /// None unless those arguments have a definition that still holds.
    [[nodiscard]] event::ArgumentsId find(ArgumentsKey key) const { return defined_.find(key); }
    event::ArgumentsId define(ArgumentsKey key, const event::Arguments& arguments);
    /// See DefinedArguments::generation.
    [[nodiscard]] std::uint64_t generation() const { return defined_.generation(); }

    /// Any folded calls have to be flushed before these.
    [[gnu::always_inline]] void enter(SiteId site, std::uint64_t time) {
        put(event::Enter{advance(time), site});
    }
    [[gnu::always_inline]] void leave(std::uint64_t time) { put(event::Return{advance(time)}); }
    void fail(std::uint64_t time) { put(event::Fail{advance(time)}); }

    /// Writes the runs of polls that have ended by `time`.
    void flush_runs(std::uint64_t time) {
        if (!polls.empty()) [[unlikely]] {
            write_runs(time);
        }
    }
    /// The call under way is a test or a probe that has found nothing, and no mere query.
    void note_failed_poll() { poll_failed_ = true; }
    /// Ends the poll under way, if there is one, and counts it among those from its site.
    template <class Now>
    [[gnu::always_inline]] void fold_poll(Now now) {
        if (polls.fold_untimed()) [[likely]] {
            return;
        }
        if (polls.under_way()) fold_timed(now());
    }

    [[nodiscard]] std::uint64_t written() const { return position_of(next_); }
    [[nodiscard]] Mark mark() const { return {written(), time_}; }
    /// Forgets the records since `mark`.
    void rewind(Mark mark);

    void count_progress() { poke(cell_->progress, cell_->progress + 1); }
    [[nodiscard]] std::uint64_t progress() const { return peek(cell_->progress); }

private:
    [[nodiscard]] std::uint64_t position_of(const char* byte) const {
        return reinterpret_cast<std::uintptr_t>(byte) + origin_;
    }
    event::Delay advance(std::uint64_t time) {
        if (unlikely(time < time_)) return {};
        return event::Delay{time - std::exchange(time_, time)};
    }
    void move_to(std::span<char> buffer);
    void set_drained(std::uint64_t bytes);
    void set_start(std::uint64_t position);
    void write_to_window(std::span<char> room, std::uint64_t start);
    void try_windows(std::string_view logged);
    void forget_definitions(std::uint64_t position);
    void pay_for_buffer();
    void make_room();
    static ThreadCell* add_cell(Journal& journal, std::uint32_t& thread);
    void fold_timed(std::uint64_t time);
    void write_runs(std::uint64_t time);

    Journal& journal_;
    std::uint32_t thread_ = 0;
    ThreadCell* cell_;
    std::span<char> buffer_;
    char* next_ = nullptr;
    char* limit_ = nullptr;
    std::uint64_t origin_ = 0;  ///< The position in the events of address 0.
    std::uint64_t time_ = 0;
    std::uint64_t start_ = 0;            ///< The position in the events of the buffer.
    std::uint64_t paid_ = 0;             ///< Bytes that have been counted against the bound.
    std::uint64_t last_definition_ = 0;  ///< Where it ends in the events.
    bool poll_failed_ = false;

public:
    Polls polls;

private:
    DefinedArguments defined_;
    std::unique_ptr<Windows> windows_;  ///< Once the events no longer go to the log.
    std::uint64_t next_try_ = 0;        ///< For those, as a position.
};

inline void EventWriter::rewind(Mark mark) {
    publish(cell_->written, mark.written);
    if (mark.written < start_) set_drained(mark.written);
    next_ = buffer_.data() + (mark.written - start_);
    time_ = mark.time;
    if (mark.written < last_definition_) [[unlikely]] {
        forget_definitions(mark.written);
    }
}

}  // namespace mpitrace::trace
