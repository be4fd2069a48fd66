// The records of a thread's timeline. Each is a byte with its index in `Event`, then its fields as LEB128.
// This is a file format: append to `Event`, and change a record only together with `journal_format_version`.
//
// A call is Enter, what it sets out to do, any callbacks, Return, and then what came of it. A record without
// a delay has the time of the record before it.
#pragma once

#include <tuple>
#include <variant>

#include "trace/journal/cells.hpp"

namespace mpitrace::trace::event {

struct Enter {
    std::uint64_t delay;
    SiteId site;
    auto fields() { return std::tie(delay, site); }
};

struct Return {
    std::uint64_t delay;
    auto fields() { return std::tie(delay); }
};

/// A return with an error.
struct Fail {
    std::uint64_t delay;
    auto fields() { return std::tie(delay); }
};

struct Fold {
    std::uint64_t delay;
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

using Event = std::variant<Enter, Return, Fail, Fold, Created, GroupCreated, Released, Send, SendDone, Await,
                           ReceivePosted, Receive, Cancelled, Collective, CollectivePosted, LocalReduction,
                           Opened, Closed, Rma, RmaDone, RmaSync, Io, IoDone>;

/// No record is longer.
inline constexpr std::size_t longest = 128;

template <class Record>
concept Timed = requires(Record record) {
    record.delay;
};

template <class Field>
constexpr std::uint64_t to_bits(Field field) {
    if constexpr (std::is_signed_v<Field>) {
        return static_cast<std::make_unsigned_t<Field>>(field);
    } else {
        return static_cast<std::uint64_t>(field);
    }
}

[[gnu::always_inline]] inline char* encode_number(char* out, std::uint64_t bits) {
    for (; bits >= 0x80; bits >>= 7U) *out++ = static_cast<char>(bits | 0x80U);
    *out++ = static_cast<char>(bits);
    return out;
}

/// At least two bytes: delays vary around one byte's limit, and the branch would be mispredicted.
[[gnu::always_inline]] inline char* encode_delay(char* out, std::uint64_t bits) {
    *out++ = static_cast<char>(bits | 0x80U);
    return encode_number(out, bits >> 7U);
}

template <class Record>
[[gnu::always_inline]] inline char* encode(char* out, Record record) {
    constexpr auto index = Event(Record{}).index();
    *out++ = static_cast<char>(index);
    const auto put = [&](auto first, auto... rest) __attribute__((always_inline)) {
        out = Timed<Record> ? encode_delay(out, to_bits(first)) : encode_number(out, to_bits(first));
        ((out = encode_number(out, to_bits(rest))), ...);
    };
    std::apply(put, record.fields());
    return out;
}

}  // namespace mpitrace::trace::event
