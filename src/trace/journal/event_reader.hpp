#pragma once

#include <optional>

#include "trace/file.hpp"
#include "trace/journal/events.hpp"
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
    /// The delay of the next record, if it is one that has a delay.
    [[nodiscard]] std::optional<std::uint64_t> next_delay() const {
        if (static_cast<unsigned char>(*next_) > event::Event(event::Fold{}).index()) return std::nullopt;
        const char* in = next_ + 1;
        return decode_number(in);
    }
    /// Gives the next record to `visitor.on`.
    template <class Visitor>
    void read(Visitor& visitor) {
        static constexpr auto readers = []<std::size_t... Index>(std::index_sequence<Index...>) {
            return std::array{&read_as<std::variant_alternative_t<Index, event::Event>, Visitor>...};
        }
        (std::make_index_sequence<std::variant_size_v<event::Event>>());
        const auto index = static_cast<unsigned char>(*next_);
        require(index < readers.size(), "a record's type is unknown");
        readers[index](*this, visitor);
    }

    void require(bool condition, const char* what) const {
        if (!condition) [[unlikely]] {
            fail(what);
        }
    }

private:
    static std::uint64_t decode_number(const char*& in) {
        std::uint64_t bits = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const auto byte = static_cast<unsigned char>(*in++);
            bits |= std::uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) break;
        }
        return bits;
    }

    template <class Record, class Visitor>
    static void read_as(EventReader& reader, Visitor& visitor) {
        Record record{};
        const char* in = reader.next_ + 1;
        std::apply(
            [&]<class... Field>(Field&... field) { ((field = static_cast<Field>(decode_number(in))), ...); },
            record.fields());
        reader.require(in <= reader.end_, "a record is cut off");
        reader.next_ = in;
        visitor.on(record);
    }

    void refill();
    [[noreturn]] void fail(const char* what) const;

    std::filesystem::path ledger_;
    std::filesystem::path log_;
    std::uint64_t log_offset_ = 0;
    std::uint64_t log_size_;
    std::uint64_t log_hash_;
    std::string_view buffer_;
    std::vector<char> block_;  ///< Has room for a longest record past `end_`.
    const char* next_ = nullptr;
    const char* end_ = nullptr;
};

}  // namespace mpitrace::trace
