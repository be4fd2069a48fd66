// How things stood on a rank when its trace ended. docs/archive-format.md describes each field.
#pragma once

#include <functional>
#include <map>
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
    std::optional<std::uint64_t> size{};
    std::optional<std::uint32_t> awaited_by{};
    Transfer transfer{};
    std::vector<HandleStep> history{};
    CandidatePrefix candidates{};

    auto members() {
        return std::tie(id, kind, context, made, thread, serial, size, awaited_by, transfer, history,
                        candidates);
    }
};

/// At which progress a call site first had this many live handles.
struct Level {
    std::uint64_t live = 0;
    std::uint64_t progress = 0;
};

struct SiteCounts {
    HandleKind kind = HandleKind::request;
    CallingContextId context = CallingContextId::none;
    std::uint64_t made = 0;
    std::uint64_t open = 0;
    Level peak;
    std::vector<Level> growth{};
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

/// All but the open handles, which can be millions.
struct Summary {
    std::vector<std::vector<CallingContextId>> candidate_lists;
    std::vector<SiteCounts> sites;
    std::vector<MisuseCount> misuses;
    std::vector<CallingContextId> world_attributes;
    std::vector<PendingCall> pending_calls;
    std::map<CommId, std::uint64_t> collectives_entered;
    std::vector<UnshownCalls> unshown_calls;
    /// The main thread's whole run and its time in MPI, if the timeline shows a part and the rest was summed.
    std::optional<std::pair<Ticks, Ticks>> run;
};

/// Decodes no event of the timeline, and hands on one open handle at a time. Throws trace::Error.
Summary read_summary(
    const Archive& archive, Rank rank,
    const std::function<void(const OpenHandle&)>& take = [](const OpenHandle&) {});

/// The call that started MPI, if the timeline has it.
CallingContextId read_first_call(const Archive& archive, Rank rank);
/// The last MPI call that a rank entered, on any thread; none if its timeline has gaps.
CallingContextId read_last_call(const Archive& archive, Rank rank);

}  // namespace mpitrace::analyzer
