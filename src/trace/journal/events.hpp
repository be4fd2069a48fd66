// The records of a thread's timeline; event_coding.hpp turns them into bytes.
// This is a file format. Records can be appended to `Event`, and fields to a record from `Define` on, since a
// reader skips them. Change anything else only together with `journal_format_version`.
//
// A call is Enter, what it sets out to do, any callbacks, Return, and then what came of it. A record without
// a delay has the time of the record before it.
#pragma once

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

// Send, Await, ReceivePosted, Collective, CollectivePosted, Rma, RmaSync and Io start an operation whose
// arguments have no definition. Formats before 4 wrote them all. Now only a blocking call that the timeline
// leaves out writes Send, Await or Collective, so that a hang in it can be explained. In all records a
// blocking operation has no request.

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

// Shorter forms of what most requests write.

/// Created, of the request that the call has posted last.
struct PostedCreated {
    static auto fields() { return std::tie(); }
};

/// SendDone, and Released without polls.
struct SendEnded : SendDone {};

/// Receive, and Released without polls.
struct ReceiveEnded : Receive {};

/// A thread's name for what its last `Define` with that id says.
enum class ArgumentsId : std::uint16_t { none };

/// A blocking operation starts.
struct Start {
    ArgumentsId arguments;
    auto fields() { return std::tie(arguments); }
};

struct StartRequest {
    ArgumentsId arguments;
    HandleId request;
    auto fields() { return std::tie(arguments, request); }
};

/// With the one argument that does not repeat: a collective's ordinal, an access's displacement, or the id of
/// the message that a matched receive takes. Every access to a file has an id as its `request`.
struct StartNumbered {
    ArgumentsId arguments;
    HandleId request;
    std::uint64_t number;
    auto fields() { return std::tie(arguments, request, number); }
};

/// What one buffer of a call holds, and where it lies.
struct Buffer {
    StringId signature{};
    std::uint64_t units = 0;
    std::uint64_t address = 0;  ///< Of its lowest byte. At a target, the signed offset from the displacement.
    std::uint64_t extent = 0;
    std::uint64_t digest = 0;
    auto fields() { return std::tie(signature, units, address, extent, digest); }
};

/// What a call was given. docs/archive-format.md says what each part means.
struct Arguments {
    Transfer transfer;  ///< Without its ordinal.
    std::uint32_t flags = 0;
    Buffer send, receive, target;
    Synchronization synchronization{};
    RmaOp access{};
    bool blocking = false;  ///< Of an access to a file.
};

struct Define {
    ArgumentsId id;
    Arguments arguments;
    /// What few calls have comes last, because zeros at the end are left out.
    auto fields() {
        auto& [transfer, flags, send, receive, target, synchronization, access, blocking] = arguments;
        return std::tuple_cat(
            std::tie(id, transfer.operation, transfer.context, flags, transfer.destination, transfer.send_tag,
                     transfer.source, transfer.receive_tag, transfer.root, transfer.sent, transfer.received),
            send.fields(), receive.fields(),
            std::tie(transfer.collective, transfer.reduction, transfer.op_handle, transfer.neighbours,
                     synchronization, access, blocking),
            target.fields());
    }
};

/// A run of peers with equal blocks, in the definition before it.
struct Blocks {
    bool sent;
    std::uint32_t peers;
    StringId signature;
    std::uint64_t units, bytes;
    auto fields() { return std::tie(sent, peers, signature, units, bytes); }
};

/// A run of ranks in the group of the definition before it.
struct Members {
    std::int32_t first;
    std::uint32_t count;
    auto fields() { return std::tie(first, count); }
};

/// A probe has found a message.
struct Probed {
    ArgumentsId arguments;
    std::int32_t source, tag;
    std::uint64_t bytes;
    HandleId message;
    auto fields() { return std::tie(arguments, source, tag, bytes, message); }
};

/// A send has ended, and nothing tells whether its cancellation succeeded.
struct SendUnknown {
    HandleId request;
    auto fields() { return std::tie(request); }
};

/// Follows a Fail.
struct ErrorCode {
    std::int32_t code;
    StringId text;
    auto fields() { return std::tie(code, text); }
};

/// Opened, with this rank's memory.
struct WindowOpened {
    ContextId window;
    std::uint64_t address, capacity, displacement_unit;
    std::uint32_t flags;
    auto fields() { return std::tie(window, address, capacity, displacement_unit, flags); }
};

/// Created, of a handle that mpi4py keeps for itself.
struct InternalCreated : Created {};

/// Follows the completion of a request once the timeline is cut: bytes that belong to the call that started
/// it.
struct Credit {
    SiteId site;
    std::uint64_t sent, received;
    auto fields() { return std::tie(site, sent, received); }
};

/// Follows the first Fold of a run in which the thread slept between failed polls.
struct Idle {
    std::uint64_t ticks;
    std::uint64_t span;    ///< From the start of the run to the last of those polls.
    std::uint64_t inside;  ///< Of all the run's calls.
    auto fields() { return std::tie(ticks, span, inside); }
};

using Event = std::variant<Enter, Return, Fail, Fold, Created, GroupCreated, Released, Send, SendDone, Await,
                           ReceivePosted, Receive, Cancelled, Collective, CollectivePosted, LocalReduction,
                           Opened, Closed, Rma, RmaDone, RmaSync, Io, IoDone, PostedCreated, SendEnded,
                           ReceiveEnded, Start, StartRequest, StartNumbered, Define, Blocks, Members, Probed,
                           SendUnknown, ErrorCode, WindowOpened, InternalCreated, Credit, Idle>;

}  // namespace mpitrace::trace::event
