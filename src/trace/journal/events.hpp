// The records of a thread's timeline. Each is a byte with its index in `Event`, then its fields as numbers.
// This is a file format: append to `Event`, and change a record only together with `journal_format_version`.
//
// A call is Enter, what it sets out to do, any callbacks, Return, and then what came of it. A record without
// a delay has the time of the record before it.
#pragma once

#include <cstring>
#include <tuple>
#include <variant>

#include "trace/journal/cells.hpp"

namespace mpitrace::trace::event {

/// Ticks since the record before.
enum class Delay : std::uint64_t {};

struct Enter {
    Delay delay;
    SiteId site;
    auto fields() { return std::tie(delay, site); }
};

struct Return {
    Delay delay;
    auto fields() { return std::tie(delay); }
};

/// A return with an error.
struct Fail {
    Delay delay;
    auto fields() { return std::tie(delay); }
};

struct Fold {
    Delay delay;
    SiteId site;
    std::uint64_t calls, span, inside;
    auto fields() { return std::tie(delay, site, calls, span, inside); }
};

struct Created {
    HandleKind kind;
    HandleId id;
    auto fields() { return std::tie(kind, id); }
};

struct GroupCreated {
    HandleId id;
    std::uint32_t size;
    HandleId parent, second_parent;
    auto fields() { return std::tie(id, size, parent, second_parent); }
};

struct Released {
    HandleKind kind;
    HandleId id;
    std::uint32_t polls;
    auto fields() { return std::tie(kind, id, polls); }
};

/// In these records a blocking operation has no request.
struct Send {
    ContextId comm;
    std::int32_t destination, tag;
    std::uint64_t bytes;
    HandleId request;
    std::uint32_t flags;
    auto fields() { return std::tie(comm, destination, tag, bytes, request, flags); }
};

struct SendDone {
    HandleId request;
    auto fields() { return std::tie(request); }
};

/// A blocking receive or probe begins.
struct Await {
    Operation operation;
    ContextId comm;
    std::int32_t source, tag;
    std::uint32_t flags;
    auto fields() { return std::tie(operation, comm, source, tag, flags); }
};

struct ReceivePosted {
    HandleId request;
    auto fields() { return std::tie(request); }
};

inline constexpr std::uint64_t unknown_length = UINT64_MAX;

/// The source or tag is a wildcard if it never became known.
struct Receive {
    ContextId comm;
    std::int32_t source, tag;
    std::uint64_t bytes;
    HandleId request;
    auto fields() { return std::tie(comm, source, tag, bytes, request); }
};

struct Cancelled {
    HandleId request;
    auto fields() { return std::tie(request); }
};

/// A blocking collective begins, or a non-blocking one has completed.
struct Collective {
    ContextId context;
    CollectiveOp op;
    std::uint32_t root_plus_3;
    std::uint64_t sent, received, ordinal;
    std::uint8_t reduction;
    HandleId op_handle;
    std::uint32_t neighbours;
    HandleId request;
    auto fields() {
        return std::tie(context, op, root_plus_3, sent, received, ordinal, reduction, op_handle, neighbours,
                        request);
    }
};

struct CollectivePosted {
    HandleId request;
    auto fields() { return std::tie(request); }
};

struct LocalReduction {
    std::uint8_t reduction;
    HandleId op_handle;
    auto fields() { return std::tie(reduction, op_handle); }
};

enum class Access : std::uint8_t { read_only, write_only, read_write };

struct Opened {
    ContextId context;
    Access access;  ///< Of a file.
    auto fields() { return std::tie(context, access); }
};

struct Closed {
    ContextId context;
    auto fields() { return std::tie(context); }
};

enum class RmaOp : std::uint8_t { put, get, accumulate, fetch_and_accumulate, compare_and_swap };

struct Rma {
    RmaOp op;
    ContextId window;
    std::int32_t target;
    std::uint64_t sent, received;
    HandleId request;
    auto fields() { return std::tie(op, window, target, sent, received, request); }
};

struct RmaDone {
    ContextId window;
    HandleId request;
    auto fields() { return std::tie(window, request); }
};

enum class RmaSyncOp : std::uint8_t { lock_exclusive, lock_shared, unlock, flush };

/// The target is `any_peer` for all ranks.
struct RmaSync {
    RmaSyncOp op;
    ContextId window;
    std::int32_t target;
    auto fields() { return std::tie(op, window, target); }
};

struct Io {
    ContextId file;
    bool writes, collective, blocking;
    std::uint64_t bytes;
    HandleId id;
    auto fields() { return std::tie(file, writes, collective, blocking, bytes, id); }
};

struct IoDone {
    ContextId file;
    std::uint64_t bytes;
    HandleId id;
    auto fields() { return std::tie(file, bytes, id); }
};

// Since format 2: shorter forms of what most requests write.

/// Created, of the request that the call has posted last.
struct PostedCreated {
    static auto fields() { return std::tie(); }
};

/// SendDone, and Released without polls.
struct SendEnded : SendDone {};

/// Receive, and Released without polls.
struct ReceiveEnded : Receive {};

using Event =
    std::variant<Enter, Return, Fail, Fold, Created, GroupCreated, Released, Send, SendDone, Await,
                 ReceivePosted, Receive, Cancelled, Collective, CollectivePosted, LocalReduction, Opened,
                 Closed, Rma, RmaDone, RmaSync, Io, IoDone, PostedCreated, SendEnded, ReceiveEnded>;

/// No record is longer.
inline constexpr std::size_t longest = 128;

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

/// Decodes what follows the type. There must be room for a longest record at `in`.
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
