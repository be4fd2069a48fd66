#include "check/rules/detectors.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

std::optional<Cause> request_cause(const Job& job, const OpenSite& open, std::uint64_t made) {
    const auto at = [&](const HandleStep* step) { return job.sites.at(step->context)->text(); };
    if (open.is(flag::persistent)) {
        if (open.find(Step::completed) == nullptr) return std::nullopt;
        return Cause{"completed-not-freed",
                     "completing a persistent request leaves it allocated, ready for the next start",
                     "after its last wait, {}"};
    }
    if (const auto* step = open.find(Step::cancelled)) {
        return Cause{"cancelled-not-completed",
                     at(step) + " only marks the request for cancellation; it must still be completed",
                     "after the cancel, {}"};
    }
    if (const auto* step = open.find(Step::missed)) {
        return Cause{"missed-by-count",
                     "the count given to " + at(step) +
                         " is too small: the request lies just past the end of its array",
                     "raise that count to cover the request, or {}"};
    }
    if (const auto* step = open.find(Step::peeked)) {
        return Cause{"peeked-not-completed",
                     at(step) + " tells whether a request is done, but does not release it",
                     "once it is done, {}"};
    }
    if (open.operation() == Operation::generalized && open.is(flag::done)) {
        return Cause{"completed-not-awaited",
                     "MPI_Grequest_complete marks the request as done, but does not release it",
                     "once it is done, {}"};
    }
    if (const auto* step = open.find(Step::overwritten)) {
        return Cause{"overwritten",
                     "the request was overwritten by the next one at the same address, from " + at(step) +
                         ", before anything waited for it",
                     "before its variable is reused, {}"};
    }
    if (const auto* step = open.find(Step::tested)) {
        return Cause{"tested-not-completed",
                     at(step) + " found the request unfinished, and nothing tried again",
                     "keep the request, and {}"};
    }
    if (open.newest && 2 * open.count <= made) {
        const auto last = open.count == 1 ? "the last" : fmt::format("the last {}", open.count);
        return Cause{"last-of-loop",
                     fmt::format("only {} of {} leaked: a loop that waits for the previous step's "
                                 "request needs one more wait after it",
                                 last, made),
                     "after the loop, {}"};
    }
    if (open.count == made)
        return Cause{"dropped", "the request was dropped: nothing waited for it, tested it or freed it",
                     "keep the request, and {}"};
    return std::nullopt;
}

/// Whether a group came from a communicator, or went into one.
bool serves_communicator(const Job& job, const OpenSite& open) {
    const auto makes_communicator = [&](const HandleStep& step) {
        return job.definitions().name_of(step.context).starts_with("MPI_Comm_create");
    };
    return (open.count > 1 && open.site->call == "MPI_Comm_group") ||
           std::ranges::any_of(open.history, makes_communicator);
}

/// MPI ends the process in such a release, which therefore still holds the handle.
std::optional<Cause> late_release(const Job& job, const RankState& state, const OpenSite& open) {
    const auto late = std::ranges::find(state.misuses, Misuse::call_after_finalize, &MisuseCount::misuse);
    if (late == state.misuses.end() || !open.examples.front().awaited_by) return std::nullopt;
    return Cause{"released-too-late",
                 "its release, " + job.sites.at(late->context)->text() + ", comes after MPI_Finalize",
                 "have that release run before MPI_Finalize"};
}

/// Libraries set such attributes for all kinds of things, so only one from the function that made the handle
/// counts.
std::optional<Cause> clean_up_on_world(const Job& job, const RankState& state, const OpenSite& open) {
    const std::string_view mpi = job.archive.description().mpi;
    // These do run the callback.
    if (mpi.starts_with("Open MPI v4") || mpi.starts_with("MPICH") || open.site->frames.empty())
        return std::nullopt;
    const auto maker = [](const CallStack& site) {
        const auto& frame = site.frames[site.python() ? site.blamed : 0];
        return std::tie(frame.function, frame.module);
    };
    for (const auto context : state.world_attributes) {
        const auto site = job.sites.at(context);
        if (site->frames.empty() || std::get<0>(maker(*site)).empty() || maker(*site) != maker(*open.site))
            continue;
        return Cause{
            "cleaned-up-on-world",
            site->text() +
                " leaves clean-up to a delete callback on MPI_COMM_WORLD, which MPI_Finalize need not run",
            "have the attribute set on MPI_COMM_SELF, whose delete callbacks MPI_Finalize always runs first"};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Cause> likely_cause(const Job& job, const RankState& state, const OpenSite& open) {
    if (open.is(flag::freed)) return std::nullopt;
    if (auto cause = late_release(job, state, open)) return cause;
    if (auto cause = clean_up_on_world(job, state, open)) return cause;
    const auto* usage = state.usage_of(open.kind, open.site);
    const auto made = std::max(open.count, usage != nullptr ? usage->made : 0);
    if (open.kind == HandleKind::request) {
        if (auto cause = request_cause(job, open, made)) return cause;
    }
    const auto noun = noun_of(open.kind);
    const auto& library = open.site->library;
    if (open.kind == HandleKind::group && serves_communicator(job, open)) {
        return Cause{
            "group-outlives-communicator",
            fmt::format("each {} hands out a group of its own; freeing the communicator does not free it",
                        open.site->call),
            "once the group has served, {}"};
    }
    if (made == 1) {
        if (open.kind == HandleKind::request || open.kind == HandleKind::message) return std::nullopt;
        return Cause{"made-once",
                     fmt::format("this {} was made once and kept to the end, perhaps on purpose; "
                                 "it does not grow with the run",
                                 noun),
                     "before MPI_Finalize, {}"};
    }
    if (open.count < made) {
        return Cause{"some-released",
                     fmt::format("{} of the {} made here on a rank were released, so one path misses "
                                 "the release",
                                 made - open.count, made),
                     "on that path too, such as an early return, {}"};
    }
    if (open.site->in_library()) {
        return Cause{"made-in-library",
                     fmt::format("{} makes a new {} on each call from here, and releases none; "
                                 "it may have a clean-up function that was not called",
                                 library, noun)};
    }
    return Cause{"never-released", fmt::format("each pass makes a new {}, and none is released", noun),
                 "make one and reuse it or, in each pass, {}"};
}

}  // namespace mpitrace::analyzer
