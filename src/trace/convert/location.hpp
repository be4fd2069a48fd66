#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "trace/checksums.hpp"
#include "trace/convert/attributes.hpp"
#include "trace/convert/otf2_records.hpp"

namespace mpitrace::trace {

/// The OTF2 event file of one thread. Every failure throws Error.
///
/// Through OTF2's own writer, converting a call costs more than a job can spare: see docs/architecture.md.
class Location {
public:
    /// An event that is being put together. It must be written before the next one is begun.
    class [[nodiscard]] Event {
    public:
        template <class Value>
        [[gnu::always_inline]] Event& with(Attribute attribute, Value value) {
            const auto type = attribute_definitions[index_of(attribute)].type;
            if (attributes_++ == 0) out_ += list_head;
            out_ = otf2::put(otf2::put(out_, static_cast<std::uint32_t>(attribute)), type);
            out_ = type == OTF2_TYPE_UINT8    ? otf2::put(out_, static_cast<std::uint8_t>(value))
                   : type == OTF2_TYPE_UINT64 ? otf2::put(out_, static_cast<std::uint64_t>(value))
                   : type == OTF2_TYPE_INT64  ? otf2::put(out_, static_cast<std::int64_t>(value))
                   : type == OTF2_TYPE_INT32  ? otf2::put(out_, static_cast<std::int32_t>(value))
                                              : otf2::put(out_, static_cast<std::uint32_t>(value));
            return *this;
        }
        /// The same, unless the value is 0.
        template <class Value>
        [[gnu::always_inline]] Event& with_any(Attribute attribute, Value value) {
            return value == Value{} ? *this : with(attribute, value);
        }

        template <class... Fields, class... Values>
        [[gnu::always_inline]] void write(otf2::Record<Fields...> record, Values... values) {
            if (attributes_ > 0) close_list();
            char* const fields = otf2::put(out_, record.type) + (record.has_length ? 1 : 0);
            char* end = fields;
            ((end = otf2::put(end, static_cast<Fields>(values))), ...);
            if (record.has_length) fields[-1] = static_cast<char>(end - fields);
            location_.next_ = end;
            ++location_.events_;
        }
        template <class Id, class Value>
        [[gnu::always_inline]] void write_parameter(Id parameter, Value value) {
            write(otf2::parameter_unsigned_int, parameter, value);
        }

    private:
        friend class Location;
        static constexpr int list_head = 4;

        Event(Location& location, char* start) : location_(location), start_(start), out_(start) {}

        [[gnu::always_inline]] void close_list() {
            const auto length = out_ - start_ - 2;
            if (length >= UINT8_MAX) throw std::length_error("an event has too many attributes");
            char* count = otf2::put(otf2::put(start_, otf2::Mark::attribute_list), static_cast<char>(length));
            otf2::put(otf2::put(count, char{1}), attributes_);
        }

        Location& location_;
        char* start_;
        char* out_;
        std::uint8_t attributes_ = 0;
    };

    explicit Location(std::filesystem::path file);

    /// Begins an event. A time before the latest event's is moved up, as OTF2 demands.
    [[gnu::always_inline]] Event at(std::uint64_t time) {
        if (next_ > limit_) [[unlikely]] {
            begin_chunk(time);
        } else if (time > time_) {
            stamp(time);
        }
        return {*this, next_};
    }

    [[nodiscard]] std::uint64_t time() const { return time_; }
    [[nodiscard]] std::uint64_t events() const { return events_; }
    FileDigest close();

private:
    [[gnu::always_inline]] void stamp(std::uint64_t time) {
        time_ = time;
        next_ = otf2::put_whole(otf2::put(next_, otf2::Mark::timestamp), time);
    }
    void begin_chunk(std::uint64_t time);
    void write_chunk();

    std::filesystem::path file_;
    std::unique_ptr<char[]> chunk_;  // NOLINT(modernize-avoid-c-arrays)
    char* next_;
    char* limit_;  ///< Any event fits up to here. Before the first, it is the chunk's start.
    std::uint64_t time_ = 0;
    std::uint64_t events_ = 0;
    std::uint64_t earlier_events_ = 0;  ///< In the chunks that have been written.
    Digester written_;
};

}  // namespace mpitrace::trace
