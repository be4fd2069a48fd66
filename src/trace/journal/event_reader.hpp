#pragma once

#include "trace/file.hpp"
#include "trace/journal/event_coding.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Reads one thread's events from its log and its buffer. Damage throws Error.
class EventReader {
public:
    EventReader(const Ledger& ledger, std::uint32_t thread);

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
    std::uint64_t log_hash_;
    bool has_sized_records_;
    std::string_view buffer_;
    std::vector<char> block_;  ///< Has room for a longest record past `end_`.
    const char* next_ = nullptr;
    const char* end_ = nullptr;
};

}  // namespace mpitrace::trace
