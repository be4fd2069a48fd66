// What the replay hands on. docs/architecture.md follows one message through it.
#pragma once

#include <map>
#include <span>

#include "archive/events.hpp"
#include "archive/selection.hpp"
#include "trace/dependence.hpp"

namespace mpitrace::analyzer::replay {

/// A function, and where it was called. Another tool's archive has no contexts.
struct CallId {
    RegionId region = RegionId::none;
    CallingContextId context = CallingContextId::none;

    [[nodiscard]] std::uint64_t key() const { return index_of(region) << 32U | index_of(context); }
};

/// Where a call lies in a rank's timeline.
struct Call {
    CallId id;
    Ticks from = 0;
    Ticks to = 0;
    std::uint32_t thread = 0;
    /// For how many endpoints it blocked: 0 for a test, unless it ends a spin, and then `from` is the spin's
    /// start.
    std::uint32_t awaited = 0;
    Ticks useful = 0;  ///< Thread::useful, which stands still in a call.
};

inline constexpr Rank no_rank = UINT32_MAX;
inline constexpr std::uint64_t no_request = UINT64_MAX;
inline constexpr std::uint64_t no_arguments = UINT64_MAX;
/// The operation of a collective that never completed, in an archive without arguments.
inline constexpr std::uint8_t unknown_collective = UINT8_MAX;

/// One rank's part in an operation.
struct Endpoint {
    enum class Kind : std::uint8_t { none, send, receive, probe, collective, access, synchronization };
    enum class Outcome : std::uint8_t {
        open,  ///< The trace never says that it ended.
        completed,
        cancelled,
        abandoned,  ///< It was freed or cancelled, and nobody knows whether it has moved a message.
    };
    /// What it works on. A window and a file have a communicator too.
    enum class On : std::uint8_t { communicator, window, file };

    static constexpr std::uint32_t unawaited = UINT32_MAX;
    static constexpr std::uint32_t most_lanes = (1U << 29U) - 1;

    Kind kind = Kind::none;
    Outcome outcome = Outcome::open;
    On on = On::communicator;
    /// The OTF2_CollectiveOp of a collective, or the Synchronization of a synchronization.
    std::uint8_t operation = 0;
    Traits traits = 0;  ///< Of the function that made its request, or else of `call`.

    Rank rank = 0;
    std::uint32_t thread = 0;
    CallId call{};      ///< The one that started it,
    Ticks start = 0;    ///< and when that was entered.
    Ticks useful = 0;   ///< Thread::useful at that time.
    Call completion{};  ///< Empty while it is open.

    CommId comm = CommId::none;
    std::uint32_t object = 0;  ///< A WindowId or a FileId.
    /// The other end as matched, the root or the target; no_rank if there is none, or it is unknown.
    Rank peer = no_rank;
    std::int32_t named_peer = any_peer;  ///< The same as a rank in the communicator, or one of OTF2's roots.
    std::int32_t tag = any_tag;
    /// Tells apart the partitioned requests of one channel, and the persistent collectives of one
    /// communicator: 1 for the first that the rank made. 0 for all else.
    std::uint32_t lane : 29 = 0;
    bool any_source : 1 = false;  ///< It was posted with that wildcard.
    /// Its rank could have gone on without it: it was tested, cancelled, or one of several to wait for.
    bool optional : 1 = false;
    bool contested : 1 = false;  ///< Other threads of its rank may have used its channel at the same time.
    /// How many endpoints its rank began between its start and its completion.
    std::uint32_t overlaps = unawaited;
    std::uint32_t ticket = 0;  ///< The schedule's.
    std::uint64_t bytes = 0;   ///< Sent, received or accessed; may be unknown_length.
    /// Of a collective, 1 for the first in its lane. Of an access, its displacement.
    std::uint64_t ordinal = 0;

    std::uint64_t number = 0;  ///< Unique in its rank, and rising with the start.
    std::uint64_t request = no_request;
    std::uint64_t arguments = no_arguments;  ///< See Consumer::arguments_of.

    [[nodiscard]] bool is(Traits any_of) const { return (traits & any_of) != 0; }
    [[nodiscard]] bool completed() const { return outcome == Outcome::completed; }
    /// Whether a call returned because it had ended. That is not so if it is open or was freed.
    [[nodiscard]] bool is_awaited() const { return overlaps != unawaited; }
    [[nodiscard]] Synchronization synchronization() const {
        return kind == Kind::synchronization ? Synchronization{operation} : Synchronization::none;
    }
    /// Of a collective: it is MPI_Comm_free or its like.
    [[nodiscard]] bool frees_its_object() const {
        return operation == index_of(trace::CollectiveOp::destroy_handle);
    }
    /// Where a viewer draws it: at the end of a receive, and at the start of all else.
    [[nodiscard]] Ticks time() const { return kind == Kind::receive && completed() ? completion.to : start; }
};

inline trace::Dependence dependence_of(const Endpoint& member) {
    if (member.on == Endpoint::On::window && member.operation == index_of(trace::CollectiveOp::barrier))
        return {true, true, false};  // A fence may wait for any rank, or for none.
    const bool only_prepares = member.is(trait::persistent) && member.request == no_request;
    if (member.on != Endpoint::On::communicator || member.is(trait::neighbourhood | trait::of_some_members) ||
        only_prepares || member.named_peer == trace::root_in_this_group) {
        return {};
    }
    return trace::dependence_in(trace::CollectiveOp{member.operation}, member.peer == member.rank,
                                member.bytes > 0);
}

/// How sure it is that endpoints belong together. A rule must not report unless it is certain.
enum class Certainty : std::uint8_t {
    certain,
    /// The counts agree, but threads shared the channel, or a timeline has gaps.
    likely,
    /// The trace lacks endpoints and the counts disagree, so each may be off by some.
    miscounted,
};

struct Message {
    const Endpoint& send;
    const Endpoint& receive;  ///< It is open if its rank never saw it complete.
    Certainty certainty;

    [[nodiscard]] bool is_whole_in(const Selection& selection) const {
        return receive.completed() && selection.covers(send.time()) && selection.covers(receive.time());
    }
};

/// Why an endpoint stayed alone.
enum class Unpaired : std::uint8_t {
    no_partner,  ///< Proven, up to where the other rank's trace ends.
    cancelled,
    partner_unknown,  ///< The trace does not say with whom it communicates.
    partner_unseen,   ///< The other rank has no timeline, or was not replayed.
    miscounted,       ///< Its partner may be among what the trace lacks.
};

/// The members that made the same collective call in their order, whether or not they agree on what it is.
struct Collective {
    std::span<const Endpoint* const> members;  ///< In the communicator's order; never empty.
    std::size_t size;                          ///< How many there should be.
    bool all_seen;  ///< Each rank of the communicator was replayed: who is not here has never come.
    Certainty certainty;
    bool may_lack_failed = false;  ///< Who is not here may have come, in a call that returned an error.
    std::size_t first_group = 0;   ///< Of an inter-communicator, the size of its first group.

    [[nodiscard]] const Endpoint& first() const { return *members.front(); }
};

/// What one rank offers in a window.
struct WindowMemory {
    std::uint64_t bytes = 0;
    std::uint64_t unit = 0;  ///< Of a displacement.
    CallingContextId made_at = CallingContextId::none;
    bool dynamic = false;
    /// If so, the end of each stretch of addresses that was ever attached, by its start. No two touch.
    std::map<std::uint64_t, std::uint64_t> attached;

    auto members() { return std::tie(bytes, unit, made_at, dynamic, attached); }
};

/// One rank of a cycle in which each waits for the next.
struct CycleStep {
    const Endpoint* endpoint = nullptr;
    Rank awaited = no_rank;
    bool went_on = false;  ///< MPI is free not to wait here.
};

/// The start of what a call waited for.
struct Arrival {
    Ticks time = 0;
    Rank rank = 0;
    std::uint32_t thread = 0;
    CallId call;
};

enum class WaitKind : std::uint8_t {
    late_sender,
    late_receiver,
    collective,
    late_post,
    late_complete,
    lock,
    stalled_transfer,  ///< Only the profile finds these.
};

/// The part of a call from `from` to `late.time`, in which it could not have returned. A call that blocks for
/// many endpoints waits for the last of its senders or members, and then for the last of its receivers.
struct Wait {
    WaitKind kind;
    Rank rank;
    const Call& call;
    Ticks from;
    Arrival late;
};

/// What a call was given: a definition as in docs/archive-format.md.
struct Arguments {
    /// `send blocks`, `receive blocks` or `members`.
    struct Run {
        Parameter parameter{};
        std::uint64_t length = 0;
        Event attributes;
    };

    Event attributes;
    std::vector<Run> runs;
};

}  // namespace mpitrace::analyzer::replay
