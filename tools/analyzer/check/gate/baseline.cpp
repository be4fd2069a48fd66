#include "check/gate/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "check/gate/candidate_answers.hpp"
#include "check/gate/rule_choice.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view default_heading =
    "# Known findings, written by `mpitrace check --write-baseline`.\n"
    "# A count is the most that one rank of one job may have.\n";

/// Each finding that one rank of one job has, by its index, with its count there.
using Load = std::vector<std::pair<std::size_t, std::uint64_t>>;

/// Leaves out each rank whose findings are among those of the rank before it.
std::vector<Load> loads_of(const std::vector<const Finding*>& findings) {
    std::map<std::pair<std::size_t, Rank>, Load> by_rank;
    for (const auto* finding : findings) {
        for (const auto& run : finding->rank_counts) by_rank[{run.job, run.first}];
    }
    for (std::size_t i = 0; i < findings.size(); ++i) {
        for (const auto& run : findings[i]->rank_counts) {
            const auto end = by_rank.upper_bound({run.job, run.last});
            for (auto rank = by_rank.find({run.job, run.first}); rank != end; ++rank) {
                rank->second.emplace_back(i, run.each);
            }
        }
    }
    std::vector<Load> loads;
    loads.reserve(by_rank.size());
    for (auto& rank : by_rank) loads.push_back(std::move(rank.second));
    return loads;
}

Baseline::Key key_of(const Rule& rule, const CallStack& site, std::size_t frame) {
    return {place_of(site.frames.empty() ? nullptr : &site.frames[frame]), std::string(rule.name), site.call};
}

std::string line_for(const Baseline::Key& key, std::uint64_t count) {
    return key.rule + field_text("call", key.call) + field_text("file", key.place.file) +
           field_text("module", key.place.module) + field_text("function", key.place.function) +
           fmt::format(" count={}", count);
}

std::pair<Baseline::Key, std::uint64_t> read_entry(const EntryFile& file, const EntryLine& line) {
    auto fields = file.fields_of(line, {"rule", "call", "file", "module", "function", "count"});
    const Baseline::Key key{{fields["file"].value, fields["module"].value, fields["function"].value},
                            rule_spelling(fields["rule"].value),
                            fields["call"].value};
    const auto& count = fields["count"].value;
    if (find_rule(key.rule) == nullptr) file.refuse(line, unknown_rule(fields["rule"].value));
    if (key.call.empty() || count.empty()) file.refuse(line, "an entry needs call= and count=");
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(count.data(), count.data() + count.size(), number);
    if (error != std::errc{} || end != count.data() + count.size()) {
        file.refuse(line, "the count '" + count + "' is not a whole number of 0 or more");
    }
    return {key, number};
}

}  // namespace

/// What one finding asks of the baseline.
struct Baseline::Claim {
    std::vector<const Entry*> entries;  ///< That of its own place first; then its wrappers' and candidates'.
    std::uint64_t excess = 0;           ///< On the rank where its entries are overdrawn the most.
};

Baseline::Baseline(const EntryFile& file) : heading_(file.heading), footing_(file.footing) {
    if (!file.versioned && !file.entries.empty()) {
        file.refuse(file.entries.front(),
                    "this is no baseline: it lacks the line '" + version_line(kind) + "'");
    }
    for (const auto& line : file.entries) {
        const auto [key, count] = read_entry(file, line);
        // A merge in git can leave two lines for one key.
        auto& entry = entries_[key];
        entry.count = std::max(entry.count, count);
        entry.comments += line.comments;
    }
}

Baseline::Baseline(const CheckResult& result) {
    std::vector<const Finding*> findings;
    std::vector<Entry*> entries;
    for (const auto* list : {&result.findings, &result.baselined}) {
        for (const auto& finding : *list) {
            findings.push_back(&finding);
            entries.push_back(&entries_[key_of(*finding.rule, *finding.site, finding.site->blamed)]);
        }
    }
    for (const auto& load : loads_of(findings)) {
        std::map<Entry*, std::uint64_t> sums;
        for (const auto& [index, count] : load) {
            auto* entry = entries[index];
            entry->count = std::max(entry->count, sums[entry] += count);
        }
    }
}

const Baseline::Entry* Baseline::find(const Rule& rule, const CallStack& site, std::size_t frame) const {
    auto key = key_of(rule, site, frame);
    // This run, or the one that wrote the baseline, may not have known the source root.
    std::vector files = {key.place.file};
    if (!key.place.file.empty()) {
        const auto& file = site.frames[frame].file;
        for (auto slash = file.starts_with('/') ? 0 : file.npos; slash != file.npos;
             slash = file.find('/', slash + 1)) {
            files.push_back(file.substr(slash + 1));
        }
        files.push_back(std::string(elsewhere) + file.substr(file.rfind('/') + 1));
    }
    for (auto& file : files) {
        key.place.file = std::move(file);
        if (const auto found = entries_.find(key); found != entries_.end()) return &found->second;
    }
    return nullptr;
}

void Baseline::share_out(std::vector<std::pair<Claim*, std::uint64_t>> load) {
    // Those with no choice go first, and all try their own entries before any takes a candidate's.
    std::ranges::stable_sort(load, {}, [](const auto& want) { return want.first->entries.size(); });
    std::map<const Entry*, std::uint64_t> used;
    const auto draw = [&](const Entry* entry, std::uint64_t& wanted) {
        const auto granted = std::min(wanted, entry->count - used[entry]);
        used[entry] += granted;
        wanted -= granted;
    };
    for (auto& [claim, wanted] : load) draw(claim->entries.front(), wanted);
    std::map<const Entry*, std::uint64_t> overdrawn;
    for (auto& [claim, wanted] : load) {
        for (const auto* entry : claim->entries) draw(entry, wanted);
        overdrawn[claim->entries.front()] += wanted;
    }
    // Nothing tells which of the findings that share an entry is the new one, so all are shown.
    for (auto& [claim, wanted] : load)
        claim->excess = std::max(claim->excess, overdrawn[claim->entries.front()]);
}

void Baseline::apply(CheckResult& result) const {
    std::vector<const Finding*> known;
    std::map<const Finding*, Claim> claims;
    std::set<const Entry*> met;
    std::set<std::string> wrappers;
    const auto entries_at = [&](const Rule& rule, const CallStack& site) {
        std::vector<const Entry*> entries;
        // An entry at a wrapper dates from before that was known as one, and covers all its callers.
        for (auto frame = site.blamed + 1; frame-- > site.innermost;) {
            const auto* entry = find(rule, site, frame);
            if (entry == nullptr) continue;
            entries.push_back(entry);
            if (frame != site.blamed) wrappers.insert(unqualified_name(site.frames[frame].function));
        }
        return entries;
    };
    CandidateAnswers<const Entry*, decltype(entries_at)> covering(entries_at, false);
    for (auto& finding : result.findings) {
        Claim claim;
        std::set<const Entry*> seen;
        for (const auto* entry : covering.of(finding)) {
            if (seen.insert(entry).second) claim.entries.push_back(entry);
        }
        met.insert(claim.entries.begin(), claim.entries.end());
        if (!claim.entries.empty()) known.push_back(&finding);
        claims[&finding] = std::move(claim);
    }
    for (const auto& load : loads_of(known)) {
        std::vector<std::pair<Claim*, std::uint64_t>> wants;
        for (const auto& [index, count] : load) wants.emplace_back(&claims[known[index]], count);
        share_out(std::move(wants));
    }
    result.set_aside(result.baselined, [&](Finding& finding) {
        const auto& claim = claims.at(&finding);
        if (!claim.entries.empty() && claim.excess == 0) return true;
        finding.novelty = claim.entries.empty() ? "new" : "worse";
        finding.notes.push_back({claim.entries.empty()
                                     ? "new: it is not in the baseline"
                                     : fmt::format("worse: one rank has {} more than the {} that the "
                                                   "baseline allows for this call in this function",
                                                   claim.excess, claim.entries.front()->count)});
        return false;
    });
    if (!wrappers.empty()) {
        result.remarks.push_back("the baseline allows leaks of any caller of " +
                                 comma_list(wrappers, std::identity()) +
                                 "; --write-baseline gives each caller an entry of its own");
    }
    if (const auto unmet = size() - met.size()) {
        result.remarks.push_back(
            fmt::format("{} of the baseline's {} entries did not occur; if all tests ran, --write-baseline "
                        "removes what is mended",
                        unmet, size()));
    }
}

void Baseline::include(const Baseline& other) {
    for (const auto& [key, entry] : other.entries_) {
        auto& count = entries_[key].count;
        count = std::max(count, entry.count);
    }
}

void Baseline::take_comments(const Baseline& other) {
    heading_ = other.heading_;
    footing_ = other.footing_;
    for (auto& [key, entry] : entries_) {
        if (const auto found = other.entries_.find(key); found != other.entries_.end()) {
            entry.comments = found->second.comments;
        }
    }
}

std::vector<std::string> Baseline::entries_beyond(const Baseline& other) const {
    std::vector<std::string> lines;
    for (const auto& [key, entry] : entries_) {
        if (!other.entries_.contains(key)) lines.push_back(line_for(key, entry.count));
    }
    return lines;
}

std::string Baseline::text() const {
    auto text = (heading_.empty() ? std::string(default_heading) : heading_) + version_line(kind) + '\n';
    for (const auto& [key, entry] : entries_) text += entry.comments + line_for(key, entry.count) + '\n';
    return text + footing_;
}

}  // namespace mpitrace::analyzer
