// The misuses of handles that the library noted as they happened, and missing-finalize.
#include <algorithm>

#include "check/rules/detectors.hpp"

namespace mpitrace::analyzer {
namespace {

std::string_view fix_for(Misuse misuse) {
    switch (misuse) {
        case Misuse::stale_handle:
            return "a release sets one variable to null, not its copies: use no copy after it";
        case Misuse::start_active_request:
            return "complete the request with MPI_Wait or MPI_Test before the next start";
        case Misuse::call_after_finalize: return "make this call before MPI_Finalize";
        default: break;
    }
    return "complete it with MPI_Wait, after MPI_Cancel for a receive that is not needed; once it is freed, "
           "nothing tells when its buffer is safe to use";
}

bool releases(std::string_view call) {
    return call.find("_free") != call.npos || call.ends_with("_close") || call.ends_with("_disconnect") ||
           call.starts_with("MPI_Wait") || call.starts_with("MPI_Test");
}

std::optional<Cause> late_call_cause(const CallStack& stack) {
    for (const auto& frame : stack.frames) {
        if (frame.function.find('~') != std::string::npos) {
            return Cause{"destructor",
                         "the destructor " + frame.function +
                             " runs after MPI_Finalize: its object is static, or is in the same "
                             "scope as that call",
                         "destroy the object before MPI_Finalize, in a scope that ends earlier or by an "
                         "explicit call"};
        }
    }
    const auto exits = [](const Frame& frame) {
        return frame.function == "exit" || frame.function == "__run_exit_handlers";
    };
    if (std::none_of(stack.frames.begin(), stack.frames.end(), exits)) return std::nullopt;
    return Cause{"exit-handler",
                 "exit handlers and the destructors of static objects run after main has called MPI_Finalize",
                 "clean up before MPI_Finalize, or in the delete callback of an attribute of MPI_COMM_SELF, "
                 "which that runs first"};
}

}  // namespace

void find_misuse(const Job& job, const RankState& state, Findings& findings) {
    for (const auto& misuse : state.misuses) {
        if (misuse.misuse >= Misuse::invalid_argument) continue;
        Finding finding(rule_named(misuse_names.at(index_of(misuse.misuse))), job.sites.at(misuse.context),
                        misuse.times);
        const bool late = misuse.misuse == Misuse::call_after_finalize;
        if (late) finding.cause = late_call_cause(*finding.site);
        if (!late) finding.kind = misuse.kind;
        finding.add_history({"made", job.sites.find(misuse.made_at), misuse.times});
        finding.add_history({"released", job.sites.find(misuse.released_at), misuse.times});
        finding.fix = finding.cause ? finding.cause->fix : fix_for(misuse.misuse);
        if (late) {
            finding.fix += releases(finding.site->call)
                               ? "; to skip the call once MPI_Finalized is true would leak the handle"
                               : "; or skip the call once MPI_Finalized is true";
        }
        findings.add(std::move(finding));
    }
}

void find_missing_finalize(const Job& job, const RankState& state, Findings& findings) {
    const auto& process = job.process(state.rank);
    if (process.ending != Ending::exited || process.world != WorldState::initialized) return;
    const auto init =
        state.outcome.readable ? read_first_call(job.archive, state.rank) : CallingContextId::none;
    Finding finding(rule_named("missing-finalize"), job.sites.at(init, "MPI_Init"), 1);
    if (const auto last = job.sites.find(state.outcome.last_call))
        finding.notes.push_back({"the last MPI call", last});
    finding.fix = "call MPI_Finalize on every path that ends the program, or MPI_Abort on one that gives up";
    findings.add(std::move(finding));
}

}  // namespace mpitrace::analyzer
