#include "report/json.hpp"

#include "report/formats.hpp"

namespace mpitrace::analyzer {
namespace {

Json json_of(const CallStack& site, bool stack) {
    Json json = {{"call", site.call}};
    add_frame(json, frame_of(&site));
    json["library"] = text_or_null(site.library);
    if (site.wrapper() != nullptr) json["wrapper"] = frame_json(*site.wrapper());
    if (stack) json["stack"] = list_of(site.frames, frame_json);
    return json;
}

Json peer_json(std::int32_t peer) {
    if (peer == no_peer) return "MPI_PROC_NULL";
    return peer == any_peer ? Json("any") : Json(peer);
}

void add_subject(Json& json, const Subject& subject) {
    const auto& transfer = subject.transfer;
    json["description"] = text_or_null(subject.text);
    if (transfer.operation != Operation::none)
        json["operation"] = operation_names.at(index_of(transfer.operation));
    if (!subject.communicator.empty()) json["communicator"] = subject.communicator;
    if (transfer.operation == Operation::collective) {
        if (transfer.source) json["root"] = *transfer.source;
        return;
    }
    if (transfer.destination) {
        json["destination"] = peer_json(*transfer.destination);
        json["send_tag"] = transfer.send_tag;
        if (transfer.bytes) json["bytes"] = *transfer.bytes;
    }
    if (transfer.source) {
        json["source"] = peer_json(*transfer.source);
        json["receive_tag"] = transfer.receive_tag == any_tag ? Json("any") : Json(transfer.receive_tag);
    }
}

void add_usage(Json& json, const Usage& usage) {
    json["made"] = usage.made;
    json["peak"] = usage.peak;
    json["trend"] = name_of(usage.trend);
    if (usage.ceiling != 0) json["ceiling"] = usage.ceiling;
}

/// What a finding and a site of open handles have in common.
void add_handles(Json& json, const Finding& finding) {
    json["call"] = finding.site->call;
    json["count"] = finding.count;
    json["ranks"] = finding.ranks.list();
    json.update(json_of(*finding.site, true));
    json["most_on_one_rank"] = finding.most_on_one_rank;
    if (finding.kind) json["kind"] = handle_kind_names.at(index_of(*finding.kind));
    if (finding.usage) add_usage(json, *finding.usage);
    json["examples"] = list_of(finding.examples, [](const Example& example) {
        Json entry = {{"job", example.job}, {"rank", example.rank}};
        add_subject(entry, example.subject);
        return entry;
    });
    json["history"] = list_of(finding.history, [](const HistoryEntry& step) {
        Json entry = {{"step", step.step}, {"times", step.times}};
        entry.update(json_of(*step.site, false));
        return entry;
    });
    const auto candidates = finding.candidates.beside(finding.site);
    json["candidates"] = list_of(candidates.sites, [](const CallSite& site) { return json_of(*site, true); });
    if (candidates.has_more) json["more_candidates"] = true;
}

Json finding_json(const Finding& finding, const CheckResult& result) {
    Json json = {{"rule", finding.rule->name}, {"severity", name_of(finding.severity)}};
    add_handles(json, finding);
    json["message"] = finding.message();
    json["fails"] = finding.fails;
    json["fingerprint"] = text_or_null(finding.fingerprint);
    if (!finding.novelty.empty()) json["baseline"] = finding.novelty;
    if (!finding.cycle.empty()) json["cycle"] = finding.cycle;
    json["cause"] = finding.cause ? Json{{"id", finding.cause->id}, {"text", finding.cause->text}} : Json();
    json["fix"] = text_or_null(finding.fix);
    json["notes"] = list_of(finding.notes, [](const Note& note) {
        Json entry = {{"text", note.text}};
        if (note.site) entry.update(json_of(*note.site, false));
        return entry;
    });
    json["jobs"] = list_of(finding.jobs, [&](const JobShare& share) {
        const auto& about = result.jobs.at(share.job).description;
        return Json{{"path", about.name},
                    {"label", text_or_null(about.label)},
                    {"count", share.count},
                    {"ranks", share.ranks.list()}};
    });
    return json;
}

Json unfinished_json(const Unfinished& part, bool stack) {
    auto json = json_of(*part.site, stack);
    add_subject(json, part.subject);
    if (!part.absent.empty()) json["absent_ranks"] = part.absent.list();
    return json;
}

Json wait_json(const UnfinishedCall& wait) {
    auto json = unfinished_json(wait.call, true);
    json["thread"] = wait.thread;
    json["seconds"] = wait.seconds;
    json["in_callback"] = wait.in_callback;
    json["request_count"] = wait.request_count;
    json["requests"] =
        list_of(wait.requests, [](const auto& request) { return unfinished_json(request, false); });
    return json;
}

Json ending_json(const RankEnding& ending) {
    return {{"ranks", ending.ranks.list()},
            {"ending", ending_names.at(index_of(ending.ending))},
            {"exit_status", ending.exit_status ? Json(*ending.exit_status) : Json()},
            {"finalized", ending.world == WorldState::finalized},
            {"problem", text_or_null(ending.problem)},
            {"calls", list_of(ending.waits, wait_json)},
            {"last_call", ending.last_call ? json_of(*ending.last_call, true) : Json()}};
}

Json job_json(const JobReport& job) {
    constexpr std::array<std::string_view, 3> origins = {"finished", "recovered", "running"};
    const auto& about = job.description;
    return {{"path", about.name},
            {"label", text_or_null(about.label)},
            {"command", text_or_null(about.command)},
            {"mpi", text_or_null(about.mpi)},
            {"size", job.ranks},
            {"state", job.readable ? origins.at(index_of(job.origin)) : "unreadable"},
            {"whole", job.whole()},
            {"problems", job.problems},
            {"remarks", job.remarks},
            {"unchecked",
             list_of(job.unchecked, [](const Unchecked& checks) { return Json(checks.text("the job")); })},
            {"endings", list_of(job.endings, ending_json)},
            {"open_handles", list_of(job.open_handles, [](const Finding& open) {
                 Json json;
                 add_handles(json, open);
                 return json;
             })}};
}

Json accepted_json(const Finding& finding) {
    Json json = {
        {"rule", finding.rule->name}, {"count", finding.count}, {"fingerprint", finding.fingerprint}};
    json.update(json_of(*finding.site, false));
    return json;
}

Json suppression_json(const SuppressionUse& use) {
    return {{"file", use.file},
            {"line", use.line},
            {"text", use.text},
            {"findings", use.findings},
            {"count", use.count}};
}

Json call_site_json(const SiteUsage& site) {
    auto json = json_of(*site.site, false);
    json["kind"] = handle_kind_names.at(index_of(site.kind));
    json["open"] = site.usage.open;
    add_usage(json, site.usage);
    return json;
}

}  // namespace

void add_frame(Json& json, const Frame& frame, const std::string& prefix) {
    json[prefix + "file"] = text_or_null(frame.file);
    json[prefix + "line"] = frame.file.empty() ? Json() : Json(frame.line);
    json[prefix + "function"] = text_or_null(frame.function);
    json[prefix + "module"] = text_or_null(frame.module);
    if (frame.file.empty() && (frame.offset != 0 || !frame.module.empty()))
        json[prefix + "offset"] = frame.offset;
}

Json frame_json(const Frame& frame) {
    Json json;
    add_frame(json, frame);
    if (frame.inlined) json["inlined"] = true;
    if (frame.python) json["language"] = "python";
    return json;
}

void write_json(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    const Json json = {
        {"schema", 1},
        {"verdict", name_of(result.verdict())},
        {"findings",
         list_of(result.findings, [&](const Finding& finding) { return finding_json(finding, result); })},
        {"jobs", list_of(result.jobs, job_json)},
        {"call_sites", list_of(result.call_sites, call_site_json)},
        {"suppressed", list_of(result.suppressed, accepted_json)},
        {"ignored", list_of(result.ignored, accepted_json)},
        {"baselined", list_of(result.baselined, accepted_json)},
        {"suppressions", list_of(result.suppressions, suppression_json)},
        {"problems", result.problems},
        {"warnings", result.warnings},
        {"remarks", result.remarks}};
    print_json(json, out);
}

}  // namespace mpitrace::analyzer
