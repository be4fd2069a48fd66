#include "check/finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

/// Bounds the work of a merge, and the length of a report.
constexpr std::size_t most_entries = 32;

}  // namespace

std::string_view name_of(Trend trend) {
    constexpr std::array<std::string_view, 3> names = {"steady", "accumulated", "growing"};
    return names.at(index_of(trend));
}

void Usage::merge(const Usage& other) {
    if (std::tie(other.trend, other.peak, other.made) > std::tie(trend, peak, made)) *this = other;
}

Finding::Finding(const Rule& broken, CallSite where, std::uint64_t times)
    : rule(&broken),
      site(std::move(where)),
      severity(broken.severity),
      fails(broken.severity == Severity::error),
      count(times) {}

std::string Finding::message() const {
    return fmt::format(fmt::runtime(rule->headline), fmt::arg("count", count),
                       fmt::arg("s", count == 1 ? "" : "s"),
                       fmt::arg("handle", kind ? noun_of(*kind) : "handle"), fmt::arg("call", site->call),
                       fmt::arg("times", count == 1 ? "" : fmt::format(" {} times", count)));
}

std::string Finding::debug_hint() const {
    const auto* place = site->place();
    if (place == nullptr || !place->file.empty()) return {};
    return fmt::format(
        "{} has no debug information here: compile it with -g and do not strip it, or install its "
        "debug package, and trace again",
        place->module.empty() ? "the code" : place->module);
}

void Finding::assign_to(Rank rank) {
    ranks = RankSet(rank);
    most_on_one_rank = count;
    rank_counts = {{0, rank, rank, count}};
    for (auto& example : examples) example.rank = rank;
}

void Finding::add_rank_counts(const RankCounts& counts) {
    if (!rank_counts.empty() && rank_counts.back().job == counts.job &&
        rank_counts.back().each == counts.each && rank_counts.back().last + 1 == counts.first) {
        rank_counts.back().last = counts.last;
    } else {
        rank_counts.push_back(counts);
    }
}

void Finding::add_history(const HistoryEntry& entry) {
    if (!entry.site) return;
    const auto same = std::ranges::find_if(
        history, [&](const auto& known) { return known.step == entry.step && known.site == entry.site; });
    if (same != history.end()) {
        same->times += entry.times;
    } else if (history.size() < most_entries) {
        history.push_back(entry);
    }
}

void Finding::merge(Finding other) {
    if (other.most_on_one_rank > most_on_one_rank) {
        most_on_one_rank = other.most_on_one_rank;
        cause = std::move(other.cause);
        fix = std::move(other.fix);
    }
    count += other.count;
    proven = proven || other.proven;
    failure |= other.failure;
    if (!explains) explains = std::move(other.explains);
    ranks.add(other.ranks);
    jobs.insert(jobs.end(), other.jobs.begin(), other.jobs.end());
    for (const auto& counts : other.rank_counts) add_rank_counts(counts);
    if (kind != other.kind) kind.reset();
    for (auto& example : other.examples) {
        if (examples.size() < most_examples) examples.push_back(std::move(example));
    }
    for (const auto& entry : other.history) add_history(entry);
    candidates.add(other.candidates);
    for (auto& note : other.notes) {
        const auto same = [&](const Note& known) {
            return known.text == note.text && known.site == note.site;
        };
        if (notes.size() < most_entries && std::ranges::none_of(notes, same)) {
            notes.push_back(std::move(note));
        }
    }
    if (usage && other.usage) usage->merge(*other.usage);
}

void Findings::add(Finding finding) {
    const auto [entry, fresh] = index_.try_emplace({finding.rule, finding.site.get()}, findings_.size());
    if (fresh) {
        findings_.push_back(std::move(finding));
    } else {
        findings_[entry->second].merge(std::move(finding));
    }
}

std::vector<Finding> Findings::take() && { return std::move(findings_); }

std::vector<Finding> Findings::ranked() && {
    const auto weight = [](const Finding& finding) {
        const bool made_often = finding.usage && finding.usage->made > 1;
        return std::tuple(finding.severity == Severity::error, finding.failure & failure::fatal,
                          !finding.rule->is_leak(), finding.most_on_one_rank, made_often, finding.count);
    };
    std::ranges::sort(findings_, [&](const Finding& a, const Finding& b) {
        if (weight(a) != weight(b)) return weight(a) > weight(b);
        if (a.site != b.site) return comes_before(*a.site, *b.site);
        return a.rule->name < b.rule->name;
    });
    return std::move(findings_);
}

}  // namespace mpitrace::analyzer
