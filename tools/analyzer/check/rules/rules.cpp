#include "check/rules/rules.hpp"

#include <algorithm>
#include <stdexcept>

#include "check/rules/detectors.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view leaked = "leaked {count} {handle}{s} made by {call}";
constexpr bool strict = true;

/// A rule over what the replay hands on also names the OperationRule that looks for it.
struct Registration : Rule {
    Registration(std::string_view id, Severity how_bad, std::string_view start, std::string_view sentence,
                 bool is_strict = false, MakeOperationRule* judge = nullptr)
        : Rule{id, how_bad, start, sentence, is_strict}, make(judge) {}

    MakeOperationRule* make;
};

}  // namespace

const Registration registrations[] = {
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
     "A message was sent and never received.", !strict, make_rule<class UnmatchedSends>},
    {"handle-growth", Severity::warning, "{handle}s made by {call} pile up all through the run, to {count}",
     "The live handles of one call site grow in number all through the run."},
    {"invalid-argument", Severity::warning, "{call} was given an invalid argument{times}",
     "A count, rank, tag, buffer, handle, datatype or op is one that the standard forbids there.", strict},
    {"call-failed", Severity::warning, "{call} failed{times}",
     "MPI raised an error that no other rule explains.", strict},
    {"call-before-init", Severity::warning, "{call} was called before MPI_Init{times}",
     "A function that needs MPI was called before MPI was started.", strict},
    {"unportable-tag", Severity::warning, "{call} was given a tag that not every MPI allows",
     "A tag is above 32,767 in a program that never asked for MPI_TAG_UB.", strict},
    {"buffer-overlap", Severity::warning, "{call} was given a buffer that is in use{times}",
     "Two live operations, or two arguments of one call, share bytes, and one writes them.", strict},
    {"buffer-modified", Severity::warning, "the buffer of {call} changed while it was being sent{times}",
     "A send buffer changed while its operation was live.", strict},
    {"buffer-out-of-scope", Severity::warning, "the buffer of {call} was gone while MPI still had it{times}",
     "A live buffer was in a stack frame that has returned, or in memory that was freed.", strict},
    {"buffer-too-small", Severity::warning, "{call} was given too little memory{times}",
     "A variable or an allocated block is shorter than what the call reads or writes.", strict},
    {"buffer-type", Severity::warning, "{call} was given a variable of another type{times}",
     "A variable is declared with another type than the datatype says.", strict},
    {"thread-level", Severity::warning, "{call} was called beyond the thread level{times}",
     "Threads call MPI in a way that the provided level does not allow.", strict},
    {"rma-epoch", Severity::warning, "{call} does not fit the window's epochs{times}",
     "A one-sided access lies outside an epoch, or a synchronization is out of order.", strict},
    // Each of these two classes finds both rules.
    {"type-mismatch", Severity::warning, "{call} expected other types than were sent{times}",
     "A send and the receive that matched it differ in their type signatures.", strict,
     make_rule<class MessageMismatch>},
    {"message-truncated", Severity::warning, "{call} had no room for its message{times}",
     "A receive is shorter than the message that it matched.", strict, make_rule<class LastReceives>},
    {"collective-mismatch", Severity::warning, "ranks disagree about {call}{times}",
     "The members of a collective differ in call, order, root, op or type signature, or one never comes.",
     strict, make_rule<class CollectiveMismatch>},
    {"potential-deadlock", Severity::warning, "{call} returned only because MPI chose not to wait{times}",
     "The run went on only because MPI buffered a send, or did not synchronise a collective.", strict,
     make_rule<class PotentialDeadlock>},
    {"ready-send-early", Severity::warning,
     "{call} started a ready send before its receive was posted{times}",
     "A ready-mode send started before its receive was posted.", strict, make_rule<class ReadySends>},
    {"message-race", Severity::warning, "{call} could have matched another message{times}",
     "A receive from any source could have matched the message of another rank.", strict,
     make_rule<class MessageRaces>},
    {"rma-out-of-bounds", Severity::warning, "{call} reached outside its target's window{times}",
     "A one-sided access reaches past the memory that its target offers.", strict,
     make_rule<class WindowBounds>},
    {"rma-conflict", Severity::warning, "{call} conflicted with another access to a window{times}",
     "Two one-sided accesses share a byte, one writes it, and nothing orders them.", strict,
     make_rule<class WindowConflicts>},
};

std::span<const Rule> all_rules() {
    static const std::vector<Rule> rules(std::begin(registrations), std::end(registrations));
    return rules;
}

std::span<const RankDetector> rank_detectors() {
    static constexpr std::array detectors = {find_leaks, find_misuse, find_worded_misuse,
                                             find_missing_finalize, find_growth};
    return detectors;
}

std::span<const JobDetector> job_detectors() {
    static constexpr std::array detectors = {find_deadlocks, apply_operation_rules};
    return detectors;
}

std::vector<MakeOperationRule*> operation_rules() {
    std::vector<MakeOperationRule*> makers;
    for (const auto& rule : registrations) {
        if (rule.make != nullptr) makers.push_back(rule.make);
    }
    return makers;
}

const Rule* find_rule(std::string_view name) {
    const auto rules = all_rules();
    const auto found = std::ranges::find(rules, name, &Rule::name);
    return found == rules.end() ? nullptr : &*found;
}

const Rule& rule_named(std::string_view name) {
    if (const auto* rule = find_rule(name)) return *rule;
    throw std::logic_error("no rule is named " + std::string(name));
}

}  // namespace mpitrace::analyzer
