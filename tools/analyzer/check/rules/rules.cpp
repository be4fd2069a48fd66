#include "check/rules/rules.hpp"

#include <algorithm>
#include <stdexcept>

#include "check/rules/detectors.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view leaked = "leaked {count} {handle}{s} made by {call}";
constexpr bool strict = true;

}  // namespace

std::span<const Rule> all_rules() {
    static const std::vector<Rule> rules = {
        {"request-leak", Severity::error, leaked, "A request was never completed or freed."},
        {"persistent-request-leak", Severity::error, "leaked {count} persistent request{s} made by {call}",
         "A persistent or partitioned request was never freed."},
        {"group-leak", Severity::error, leaked, "A group was never freed."},
        {"op-leak", Severity::error, leaked, "A user-defined reduction op was never freed."},
        {"comm-leak", Severity::error, leaked, "A communicator was never freed."},
        {"datatype-leak", Severity::error, leaked, "A derived datatype was never freed."},
        {"info-leak", Severity::error, leaked, "An info object was never freed."},
        {"win-leak", Severity::error, leaked, "A window was never freed."},
        {"file-leak", Severity::error, leaked, "An MPI file was never closed."},
        {"message-leak", Severity::error, leaked, "A message that a probe matched was never received."},
        {"session-leak", Severity::error, leaked, "An MPI session was never finalized."},
        {"stale-handle", Severity::error, "{call} was given a released {handle}{times}",
         "A handle was used or released after its release."},
        {"start-active-request", Severity::error, "{call} was given a request that was still active{times}",
         "A persistent request was started again before it was completed."},
        {"grequest-never-completed", Severity::error,
         "freed {count} generalized request{s} of {call} without completion",
         "A generalized request was freed, and MPI_Grequest_complete was never called for it."},
        {"call-after-finalize", Severity::error, "{call} was called after MPI_Finalize{times}",
         "An MPI function was called after MPI_Finalize."},
        {"missing-finalize", Severity::error, "exited without MPI_Finalize after {call}",
         "A process exited without calling MPI_Finalize."},
        {"deadlock", Severity::error, "deadlock in {call}",
         "Ranks wait for each other, and none of them can go on."},
        {"errhandler-leak", Severity::warning, leaked, "An error handler was never freed."},
        {"keyval-leak", Severity::warning, leaked, "An attribute key was never freed."},
        {"active-request-freed", Severity::warning, "{call} freed {count} active request{s}",
         "A receive or collective was freed before its completion."},
        {"unmatched-send", Severity::warning, "nothing received {count} message{s} sent by {call}",
         "A message was sent and never received."},
        {"handle-growth", Severity::warning,
         "{handle}s made by {call} pile up all through the run, to {count}",
         "The live handles of one call site grow in number all through the run."},
        {"invalid-argument", Severity::warning, "{call} was given an invalid argument{times}",
         "A count, rank, tag, buffer, handle, datatype or op is one that the standard forbids there.",
         strict},
        {"type-mismatch", Severity::warning, "{call} expected other types than were sent{times}",
         "A send and the receive that matched it differ in their type signatures.", strict},
        {"message-truncated", Severity::warning, "{call} had no room for its message{times}",
         "A receive is shorter than the message that it matched.", strict},
        {"collective-mismatch", Severity::warning, "ranks disagree about {call}{times}",
         "The members of a collective differ in call, order, root, op or type signature, or one never comes.",
         strict},
    };
    return rules;
}

std::span<const RankDetector> rank_detectors() {
    static constexpr std::array detectors = {find_leaks, find_misuse, find_missing_finalize, find_growth};
    return detectors;
}

std::span<const JobDetector> job_detectors() {
    static constexpr std::array detectors = {find_deadlocks, apply_operation_rules};
    return detectors;
}

std::span<const MakeOperationRule> operation_rules() {
    static constexpr std::array rules = {unmatched_sends, message_mismatch, collective_mismatch};
    return rules;
}

const Rule* find_rule(std::string_view name) {
    const auto rules = all_rules();
    const auto found = std::ranges::find_if(rules, [&](const Rule& rule) { return rule.name == name; });
    return found == rules.end() ? nullptr : &*found;
}

const Rule& rule_named(std::string_view name) {
    if (const auto* rule = find_rule(name)) return *rule;
    throw std::logic_error("no rule is named " + std::string(name));
}

}  // namespace mpitrace::analyzer
