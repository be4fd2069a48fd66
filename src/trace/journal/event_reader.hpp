#pragma once

#include "trace/file.hpp"
#include "trace/journal/event_coding.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Reads one thread's events from its log and its buffer. Damage throws Error.
class EventReader {
public:
    /// The events are `log_size` bytes of the log, and then the buffer.
    struct Source {
        std::filesystem::path ledger{};
        std::filesystem::path log{};
        std::uint64_t log_size = 0;
        std::string_view buffer{};
        std::uint64_t start = 0;  ///< Their position among all the thread's.
    };
    explicit EventReader(Source source);
    /// The thread's events up to the position `end`.
    EventReader(const Ledger& ledger, std::uint32_t thread, std::uint64_t end = UINT64_MAX);

    [[nodiscard]] std::uint64_t position() const {
        return end_position_ - static_cast<std::uint64_t>(end_ - next_);
    }

    /// Whether a record is left.
    bool more() {
        if (end_ - next_ < static_cast<std::ptrdiff_t>(event::longest)) [[unlikely]] {
            refill();
        }
        return next_ < end_;
    }
    /// Whether the next record is one that has a delay.
    [[nodiscard]] bool at_delay() const {
        return static_cast<unsigned char>(*next_) <= event::type_of<event::Fold>;
    }
    [[nodiscard]] std::uint64_t next_delay() const {
        const char* in = next_ + 1;
        return at_delay() ? index_of(event::decode<event::Return>(in).delay) : 0;
    }
    /// Gives the next record to `visitor.on`, unless it is a later addition to the format.
    template <class Visitor>
    [[gnu::always_inline]] void read(Visitor& visitor) {
        const std::size_t type = static_cast<unsigned char>(*next_);
        const bool known = [&]<std::size_t... Type>(std::index_sequence<Type...>)
            __attribute__((always_inline)) {
            return ((type == Type && read_as<std::variant_alternative_t<Type, event::Event>>(visitor)) ||
                    ...);
        }
        (std::make_index_sequence<std::variant_size_v<event::Event>>());
        if (!known) [[unlikely]] {
            skip(type);
        }
    }

    /// Reads the records that begin before the position `end`.
    template <class Visitor>
    [[gnu::always_inline]] void read_up_to(std::uint64_t end, Visitor& visitor) {
        while (more() && position() < end) {
            const auto whole =
                std::max<std::ptrdiff_t>(end_ - next_ - static_cast<std::ptrdiff_t>(event::longest), 1);
            for (const char* const stop =
                     next_ + std::min(end - position(), static_cast<std::uint64_t>(whole));
                 next_ < stop;)
                read(visitor);
        }
    }

    /// Gives the polls that were not yet in the events as records. `now()` is the time of the latest record.
    template <class Now, class Visitor>
    void read_polls(const ThreadCell& cell, Now now, Visitor& visitor) const {
        require(cell.run_count <= cell.runs.size(), "too many folded calls");
        // A kill can come after these were written to the events and before they were cleared here.
        for (const auto& run : std::span(cell.runs).first(cell.run_count)) {
            if (run.first > now())
                visitor.on(event::Fold{event::Delay{run.first - now()}, run.site, run.calls,
                                       run.last - run.first, run.inside});
        }
        if (cell.polling != SiteId::none && cell.polling_since > now())
            visitor.on(event::Enter{event::Delay{cell.polling_since - now()}, cell.polling});
    }

    void require(bool condition, const char* what) const {
        if (!condition) [[unlikely]] {
            fail(what);
        }
    }

private:
    template <class Record, class Visitor>
    [[gnu::always_inline]] bool read_as(Visitor& visitor) {
        const char* in = next_ + 1;
        const auto record = event::decode<Record>(in);
        require(in <= end_, "a record is cut off");
        next_ = in;
        visitor.on(record);
        return true;
    }

    void skip(std::size_t type);
    void refill();
    [[noreturn]] void fail(const char* what) const;

    std::filesystem::path ledger_;
    std::filesystem::path log_;
    std::uint64_t log_offset_ = 0;
    std::uint64_t log_size_;
    std::uint64_t log_hash_ = 0;
    bool has_sized_records_ = true;
    std::uint64_t end_position_;  ///< Of `end_`.
    std::uint64_t last_position_ = UINT64_MAX;
    std::string_view buffer_;
    std::vector<char> block_;  ///< Has room for a longest record past `end_`.
    const char* next_ = nullptr;
    const char* end_ = nullptr;
};

}  // namespace mpitrace::trace
