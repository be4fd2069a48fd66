// How things stood on a rank when its trace ended. docs/archive-format.md describes each field.
#pragma once

#include <optional>
#include <vector>

#include "archive/archive.hpp"

namespace mpitrace::analyzer {

struct Transfer {
    Operation operation = Operation::none;
    std::uint32_t flags = 0;
    CommId comm = CommId::none;
    std::optional<std::int32_t> destination;
    std::int32_t send_tag = 0;
    std::optional<std::uint64_t> bytes;
    std::optional<std::int32_t> source;
    std::int32_t receive_tag = 0;
    std::uint64_t ordinal = 0;

    [[nodiscard]] bool is(std::uint32_t any_of) const { return (flags & any_of) != 0; }
    bool operator==(const Transfer&) const = default;
};

struct HandleStep {
    Step step = Step::used;
    CallingContextId context = CallingContextId::none;
    std::uint64_t times = 0;
};

/// The first `length` sites of a list of candidates.
struct CandidatePrefix {
    std::size_t list = 0;
    std::size_t length = 0;
};

struct OpenHandle {
    std::uint64_t id = 0;
    HandleKind kind = HandleKind::request;
    CallingContextId context = CallingContextId::none;
    Ticks made = 0;
    std::uint32_t thread = 0;
    std::uint64_t serial = 0;
    std::optional<std::uint64_t> size;
    std::optional<std::uint32_t> awaited_by;
    Transfer transfer;
    std::vector<HandleStep> history;
    CandidatePrefix candidates;
};

/// When a call site first had this many live handles.
struct Level {
    std::uint64_t live = 0;
    std::uint64_t progress = 0;
    Ticks time = 0;
};

struct SiteCounts {
    HandleKind kind = HandleKind::request;
    CallingContextId context = CallingContextId::none;
    std::uint64_t made = 0;
    std::uint64_t open = 0;
    Level peak;
    std::vector<Level> growth;
};

struct MisuseCount {
    Misuse misuse = Misuse::stale_handle;
    std::optional<HandleKind> kind;
    CallingContextId context = CallingContextId::none;
    CallingContextId made_at = CallingContextId::none;
    CallingContextId released_at = CallingContextId::none;
    std::uint64_t times = 0;
    std::optional<std::uint32_t> text;  ///< A string: what is wrong, and on a second line what to do.
    std::uint32_t flags = 0;            ///< Of a failure.
    std::uint32_t thread = 0;           ///< That of the first time, as is `time`.
    Ticks time = 0;
};

struct PendingCall {
    std::uint32_t thread = 0;
    CallingContextId context = CallingContextId::none;
    Ticks age = 0;
    Transfer transfer;
};

/// Calls of one site that the timeline does not show.
struct UnshownCalls {
    CallingContextId context = CallingContextId::none;
    std::uint64_t calls = 0;
    Ticks time = 0;
    Ticks in_mpi = 0;
    Ticks longest = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::uint64_t moved = 0;
};

class SummaryVisitor {
public:
    virtual ~SummaryVisitor() = default;
    /// Adds a site to a list. Lists count from 0, and each comes before the handles that refer to it.
    virtual void candidate(std::size_t /*list*/, CallingContextId /*site*/) {}
    virtual void open_handle(const OpenHandle& /*handle*/) {}
    virtual void call_site(const SiteCounts& /*site*/) {}
    virtual void misuse(const MisuseCount& /*misuse*/) {}
    virtual void world_attribute(CallingContextId /*context*/) {}
    virtual void pending_call(const PendingCall& /*call*/) {}
    virtual void unshown_calls(const UnshownCalls& /*calls*/) {}
    /// Of the main thread's whole run, if the timeline shows a part and the rest was summed.
    virtual void run(Ticks /*length*/, Ticks /*in_mpi*/) {}
    virtual void collectives_entered(CommId /*comm*/, std::uint64_t /*count*/) {}
};

/// Decodes no event of the timeline, and holds one record at a time. Throws trace::Error.
void read_summary(const Archive& archive, Rank rank, SummaryVisitor& visitor);

/// The call that started MPI, if the timeline has it.
CallingContextId read_first_call(const Archive& archive, Rank rank);
/// The last MPI call that a rank entered, on any thread; none if its timeline has gaps.
CallingContextId read_last_call(const Archive& archive, Rank rank);

}  // namespace mpitrace::analyzer
