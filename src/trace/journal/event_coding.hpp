// An event as bytes: its index in `Event`, a length if it is a sized one, then its fields as numbers.
#pragma once

#include <cstring>

#include "trace/journal/events.hpp"

namespace mpitrace::trace::event {

/// No record is longer, and decoding reads no further, even where a record is damaged.
inline constexpr std::size_t longest = 320;

template <class Field>
constexpr std::uint64_t to_bits(Field field) {
    if constexpr (std::is_signed_v<Field>) {
        return static_cast<std::make_unsigned_t<Field>>(field);
    } else {
        return static_cast<std::uint64_t>(field);
    }
}

/// A number is a first unit with its low bits. If that unit's top bit is set, the rest follows as LEB128.
/// Each type's unit is as wide as its usual values, which makes coding one load or store and a branch that is
/// predicted.
template <class Field>
using FirstUnit =
    std::conditional_t<std::is_same_v<Field, HandleId>, std::uint32_t,
                       std::conditional_t<std::is_same_v<Field, Delay> || std::is_same_v<Field, SiteId>,
                                          std::uint16_t, std::uint8_t>>;

template <class Field>
inline constexpr unsigned first_bits = 8 * sizeof(FirstUnit<Field>) - 1;

template <class Field>
[[gnu::always_inline]] inline bool is_short(Field field) {
    return to_bits(field) < std::uint64_t{1} << first_bits<Field>;
}

template <class Field>
[[gnu::always_inline]] inline char* encode_unit(char* out, std::uint64_t bits) {
    const auto unit = static_cast<FirstUnit<Field>>(bits);
    std::memcpy(out, &unit, sizeof unit);
    return out + sizeof unit;
}

template <class Field>
[[gnu::always_inline]] inline char* encode_field(char* out, Field field) {
    auto bits = to_bits(field);
    if (is_short(field)) return encode_unit<Field>(out, bits);
    out = encode_unit<Field>(out, bits | std::uint64_t{1} << first_bits<Field>);
    for (bits >>= first_bits<Field>; bits >= 0x80; bits >>= 7U) *out++ = static_cast<char>(bits | 0x80U);
    *out++ = static_cast<char>(bits);
    return out;
}

template <class... Fields>
[[gnu::noinline]] char* encode_fields(char* out, Fields... fields) {
    ((out = encode_field(out, fields)), ...);
    return out;
}

template <class Field>
[[gnu::always_inline]] inline void decode_field(const char*& in, Field& field) {
    constexpr auto more = std::uint64_t{1} << first_bits<Field>;
    FirstUnit<Field> unit{};
    std::memcpy(&unit, in, sizeof unit);
    in += sizeof unit;
    std::uint64_t bits = unit;
    if (bits >= more) [[unlikely]] {
        bits -= more;
        for (auto shift = first_bits<Field>; shift < 64; shift += 7) {
            const auto byte = static_cast<unsigned char>(*in++);
            bits |= std::uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) break;
        }
    }
    field = static_cast<Field>(bits);
}

template <class Record>
inline constexpr std::size_t type_of = Event(Record{}).index();

/// The types in this range state their length in a second byte.
constexpr bool is_sized(std::size_t type) { return type >= type_of<Define> && type < 128; }

/// Fields that are 0 are left out at the end.
template <class Record>
requires(is_sized(type_of<Record>)) [[gnu::noinline, gnu::flatten]] char* encode(char* out, Record record) {
    char* const start = out + 2;
    char* next = start;
    char* end = start;
    std::apply(
        [&](auto... field) {
            ((next = encode_field(next, field), end = to_bits(field) != 0 ? next : end), ...);
        },
        record.fields());
    out[0] = static_cast<char>(type_of<Record>);
    out[1] = static_cast<char>(end - start);
    return end;
}

template <class Record>
[[gnu::always_inline]] inline char* encode(char* out, Record record) {
    *out++ = static_cast<char>(type_of<Record>);
    const auto encode_all = [&]<class... Fields>(Fields... fields) __attribute__((always_inline)) {
        if (!(is_short(fields) && ...)) [[unlikely]] {
            return encode_fields(out, fields...);
        }
        ((out = encode_unit<Fields>(out, to_bits(fields))), ...);
        return out;
    };
    return std::apply(encode_all, record.fields());
}

/// Where a sized record ends. `in` is at its length.
inline const char* end_of_sized(const char* in) { return in + 1 + static_cast<unsigned char>(*in); }

/// Decodes what follows the type. There must be room for a longest record at `in`.
template <class Record>
requires(is_sized(type_of<Record>)) [[gnu::noinline]] Record decode(const char*& in) {
    Record record{};
    const char* const end = end_of_sized(in++);
    const auto take = [&]<class Field>(Field& field) {
        in < end ? decode_field(in, field) : void(field = Field{});
    };
    std::apply([&](auto&... field) { (take(field), ...); }, record.fields());
    in = end;
    return record;
}

template <class Record>
[[gnu::always_inline]] inline Record decode(const char*& in) {
    Record record;
    [&]<std::size_t... Index>(std::index_sequence<Index...>) __attribute__((always_inline)) {
        (decode_field(in, std::get<Index>(record.fields())), ...);
    }
    (std::make_index_sequence<std::tuple_size_v<decltype(record.fields())>>());
    return record;
}

}  // namespace mpitrace::trace::event
