// The leak rules, grequest-never-completed and handle-growth.
#include <fmt/core.h>

#include <algorithm>

#include "check/rules/detectors.hpp"
#include "check/wording.hpp"
#include "trace/leak.hpp"

namespace mpitrace::analyzer {
namespace {

struct Release {
    std::string_view in_c;
    std::string_view in_python;
};

Release release_of(const OpenSite& open) {
    constexpr std::array<Release, handle_kind_count> by_kind = {{
        {"complete it with MPI_Wait, or with MPI_Test until that succeeds", "complete it with .Wait()"},
        {"release it with MPI_Group_free", "release it with .Free()"},
        {"release it with MPI_Op_free", "release it with .Free()"},
        {"release it with MPI_Comm_free", "release it with .Free()"},
        {"release it with MPI_Type_free", "release it with .Free()"},
        {"release it with MPI_Info_free", "release it with .Free()"},
        {"release it with MPI_Win_free", "release it with .Free()"},
        {"close it with MPI_File_close", "close it with .Close()"},
        {"receive it with MPI_Mrecv or MPI_Imrecv", "receive it with .Recv()"},
        {"end it with MPI_Session_finalize", "end it with .Finalize()"},
        {"release it with MPI_Errhandler_free", "release it with .Free()"},
        {"release it with MPI_Comm_free_keyval", "release it with .Free_keyval()"},
    }};
    if (open.is(flag::freed))
        return {"call MPI_Grequest_complete on a copy of the handle", "call .Complete() on it"};
    if (open.is(flag::persistent) && open.is(flag::active)) {
        return {"complete it with MPI_Wait, then release it with MPI_Request_free",
                "call .Wait(), then .Free()"};
    }
    if (open.is(flag::persistent)) return {"release it with MPI_Request_free", "release it with .Free()"};
    if (open.operation() == Operation::generalized && !open.is(flag::done)) {
        return {"call MPI_Grequest_complete, then MPI_Wait", "call .Complete(), then .Wait()"};
    }
    auto release = by_kind.at(index_of(open.kind));
    if (open.kind == HandleKind::keyval) {
        if (open.site->call.starts_with("MPI_Type_")) release.in_c = "release it with MPI_Type_free_keyval";
        if (open.site->call.starts_with("MPI_Win_")) release.in_c = "release it with MPI_Win_free_keyval";
    }
    return release;
}

std::string fix_for(const OpenSite& open, const std::optional<Cause>& cause = {}) {
    const auto release = release_of(open);
    const auto pattern = cause ? cause->fix : "{}";
    // The user cannot change a library's loop, but can change when it is called.
    if (pattern.find("{}") == pattern.npos) return std::string(pattern);
    if (open.site->in_library()) {
        return fmt::format("{} made it, and must {}; look for a clean-up call that is missing here",
                           open.site->library, release.in_c);
    }
    const bool python = open.site->python();
    return fmt::format(fmt::runtime(pattern), python ? release.in_python : release.in_c) +
           (python ? "; garbage collection neither frees nor completes an MPI object" : "");
}

const Rule& rule_for(const OpenSite& open) {
    if (open.is(flag::freed)) return rule_named("grequest-never-completed");
    if (open.is(flag::persistent)) return rule_named("persistent-request-leak");
    return rule_named(std::string(handle_kind_names.at(index_of(open.kind))) + "-leak");
}

std::vector<Candidates::List> candidate_lists(const Job& job, const RankState& state) {
    std::vector<Candidates::List> lists;
    for (const auto& contexts : state.candidate_lists) {
        auto sites = std::make_shared<std::vector<CallSite>>();
        for (const auto context : contexts) sites->push_back(job.sites.at(context));
        lists.emplace_back(std::move(sites));
    }
    return lists;
}

Finding finding_for(const Job& job, const RankState& state, const OpenSite& open,
                    const std::vector<Candidates::List>& lists) {
    Finding finding(rule_for(open), open.site, open.count);
    finding.kind = open.kind;
    if (const auto* usage = state.usage_of(open.kind, open.site)) finding.usage = *usage;
    for (const auto& handle : open.examples) {
        finding.examples.push_back(
            {0, state.rank, handle.thread, handle.made, describe(job.definitions(), state.rank, handle)});
    }
    finding.add_history({"made", open.site, open.count});
    for (const auto& step : open.history) {
        finding.add_history({step_names.at(index_of(step.step)), job.sites.find(step.context), step.times});
    }
    for (const auto& [list, length] : open.candidates) finding.candidates.add({lists.at(list), length});
    return finding;
}

bool open_means_leaked(const Process& process, const RankState& state) {
    const auto is_session = [](const OpenSite& open) { return open.kind == HandleKind::session; };
    return trace::open_means_leaked(process.ending, process.world,
                                    std::ranges::any_of(state.open, is_session));
}

}  // namespace

void find_leaks(const Job& job, const RankState& state, Findings& findings) {
    if (!open_means_leaked(job.process(state.rank), state)) return;
    const auto lists = candidate_lists(job, state);
    for (const auto& open : state.open) {
        auto finding = finding_for(job, state, open, lists);
        finding.cause = likely_cause(job, state, open);
        finding.fix = fix_for(open, finding.cause);
        findings.add(std::move(finding));
    }
}

Finding leak_at_checkpoint(const Job& job, const RankState& state, const OpenSite& open,
                           const Checkpoints& checkpoints) {
    auto finding = finding_for(job, state, open, {});
    finding.usage.reset();
    finding.notes.push_back({"made after checkpoint '" + checkpoints.from +
                             "' and still live at checkpoint '" + checkpoints.to + "'"});
    finding.fix = fix_for(open);
    return finding;
}

void list_open_handles(const Job& job, const RankState& state, Findings& findings) {
    if (open_means_leaked(job.process(state.rank), state)) return;
    const auto lists = candidate_lists(job, state);
    for (const auto& open : state.open) {
        if (trace::awaits_release(open.flags)) findings.add(finding_for(job, state, open, lists));
    }
}

void find_growth(const Job& job, const RankState& state, Findings& findings) {
    // Releases that were not seen would look like growth.
    const auto& process = job.process(state.rank);
    if (!process.problem.empty()) return;
    for (const auto& [kind, site, usage, context] : state.sites) {
        if (usage.trend != Trend::growing) continue;
        Finding finding(rule_named("handle-growth"), site, usage.peak);
        finding.kind = kind;
        finding.usage = usage;
        finding.fix = site->in_library()
                          ? "look for a clean-up call of " + site->library + " that is missing in each step"
                          : fmt::format("release each {} in the step that made it, or make one and reuse it",
                                        noun_of(kind));
        findings.add(std::move(finding));
    }
}

}  // namespace mpitrace::analyzer
