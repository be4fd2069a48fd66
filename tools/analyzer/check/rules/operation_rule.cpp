#include "check/rules/operation_rule.hpp"

#include <fmt/core.h>

#include <set>

#include "check/rules/payloads.hpp"
#include "check/wording.hpp"
#include "replay/precedence.hpp"
#include "replay/replay.hpp"

namespace mpitrace::analyzer {
namespace {

using replay::Endpoint;

/// One replay for all rules, or for those that need the order.
class AllOperationRules : public replay::Consumer {
public:
    struct Terms {
        std::vector<RankEnd> ends;
        bool races = false;
        bool only_order_rules = false;
        auto members() { return std::tie(ends, races, only_order_rules); }
    };

    AllOperationRules(const Archive& archive, Terms terms) : terms_(std::move(terms)) {
        for (const auto make : operation_rules()) {
            auto rule = make({archive, *this, result, terms_.ends, terms_.races});
            Needs own;
            rule->need(own);
            if (own.order ? archive.ranks() == 0 || !rule->wants(0) : terms_.only_order_rules) continue;
            rule->need(needs_);
            (own.order ? order_rules_ : rules_).push_back(std::move(rule));
        }
    }

    Offences result;

    [[nodiscard]] Needs needs() const override { return needs_; }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        const auto wants = [&](const auto& rule) { return rule->wants(rank); };
        return needs_.order || (terms_.ends[rank].intact && std::ranges::any_of(rules_, wants))
                   ? Interest::operations
                   : Interest::none;
    }
    void joining(bool in_order) override {
        result.were_in_order = in_order;
        if (in_order) std::ranges::move(order_rules_, std::back_inserter(rules_));
    }
    void message(const replay::Message& message) override { tell(&OperationRule::message, message); }
    void probe(const Endpoint& probe, const Endpoint* send) override {
        tell(&OperationRule::probe, probe, send);
    }
    void collective(const replay::Collective& collective) override {
        tell(&OperationRule::collective, collective);
    }
    void unpaired(const Endpoint& end, replay::Unpaired why) override {
        tell(&OperationRule::unpaired, end, why);
    }
    void access(const Endpoint& access, const replay::WindowMemory* target) override {
        tell(&OperationRule::access, access, target);
    }
    void synchronized(const Endpoint& endpoint) override { tell(&OperationRule::synchronized, endpoint); }
    void begun(const Endpoint& endpoint) override { tell(&OperationRule::begun, endpoint); }
    void stalled(std::span<const replay::CycleStep> cycle) override { tell(&OperationRule::stalled, cycle); }
    void joined() override { tell(&OperationRule::joined); }

private:
    void tell(auto what, const auto&... operation) {
        for (const auto& rule : rules_) (*rule.*what)(operation...);
    }

    Terms terms_;
    Needs needs_{"matching messages"};
    std::vector<std::unique_ptr<OperationRule>> rules_;
    std::vector<std::unique_ptr<OperationRule>> order_rules_;  ///< Until the order is granted.
};

/// mpitrace-mpi shares the operations out, so its leader must read them all again for their order.
bool is_too_much_for_one_process(const Archive& archive) {
    constexpr std::uint64_t most_events = 1'000'000'000;
    std::uint64_t events = 0;
    for (const auto& rank : archive.definitions().ranks) {
        for (const auto& thread : rank.threads) events += thread.events;
    }
    return events > most_events;
}

}  // namespace

OrderRule::OrderRule(const RuleContext& context)
    : OperationRule(context),
      sees_all_(std::ranges::all_of(context.archive.definitions().ranks, has_whole_timeline) &&
                std::ranges::all_of(context.ends, &RankEnd::intact)) {}

bool Offences::keep_example(Entry& entry, const Endpoint& offender) {
    auto& kept = entry.examples;
    const auto order = [](const Endpoint& end) { return std::pair(end.thread, end.number); };
    const auto place = std::ranges::upper_bound(kept, order(offender), {}, order);
    const bool first = place == kept.begin();
    kept.insert(place, offender);
    if (kept.size() > Finding::most_examples) kept.pop_back();
    return first;
}

bool Offences::is_earliest(std::uint64_t series, const Endpoint& offender) const {
    const auto known = earliest_.find(series);
    return known == earliest_.end() || offender.ordinal < known->second.offender.ordinal;
}

void Offences::merge(const Offences& other) {
    partings.merge(other.partings);
    for (const auto& [series, earliest] : other.earliest_) {
        if (is_earliest(series, earliest.offender)) earliest_[series] = earliest;
    }
    for (const auto& [key, part] : other.entries_) {
        auto& entry = entries_[key];
        entry.count += part.count;
        for (const auto& example : part.examples) {
            if (keep_example(entry, example)) entry.explanation = part.explanation;
        }
    }
}

void Offences::add_to(Findings& findings, const Job& job) && {
    for (auto& entry : earliest_) {
        auto& earliest = entry.second;
        if (earliest.rule.empty()) continue;
        std::ranges::move(partings.notes_before(earliest.offender),
                          std::back_inserter(earliest.explanation.notes));
        add(earliest.rule, earliest.offender, [&] { return earliest.explanation; });
    }
    // The first rank's notes stand for those of all that repeat its mistake.
    std::set<std::pair<CallingContextId, std::string>> explained;
    for (auto it = entries_.begin(); it != entries_.end();) {
        const auto rank = std::get<Rank>(it->first);
        Findings of_rank;
        for (; it != entries_.end() && std::get<0>(it->first) == rank; ++it) {
            const auto& [key, entry] = *it;
            Finding finding(rule_named(std::get<2>(key)), job.sites.at(std::get<1>(key)), entry.count);
            for (const auto& example : entry.examples) {
                finding.examples.push_back({0, rank, example.thread, example.start,
                                            describe(job.definitions(), rank, transfer_of(example))});
            }
            if (explained.emplace(std::get<1>(key), std::get<2>(key)).second) {
                for (const auto& [text, context] : entry.explanation.notes)
                    finding.notes.push_back({text, job.sites.find(context)});
            }
            finding.fix = entry.explanation.fix;
            finding.cycle = entry.explanation.cycle;
            finding.proven = entry.explanation.proven;
            of_rank.add(std::move(finding));
        }
        for (auto& finding : std::move(of_rank).take()) {
            finding.assign_to(rank);
            findings.add(std::move(finding));
        }
    }
}

void apply_operation_rules(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings) {
    AllOperationRules::Terms terms{{}, job.races};
    for (Rank rank = 0; rank < outcomes.size(); ++rank) {
        const auto is_finalize = [&](const Blockage& blockage) {
            return job.definitions().name_of(blockage.call.context) == "MPI_Finalize" &&
                   !blockage.call.transfer.is(flag::in_callback);
        };
        terms.ends.push_back(
            {outcomes[rank].intact, job.process(rank).world == WorldState::finalized ||
                                        std::ranges::any_of(outcomes[rank].blockages, is_finalize)});
    }
    const AllOperationRules rules(job.archive, terms);
    bool is_wanted = false;
    for (Rank rank = 0; rank < outcomes.size(); ++rank)
        is_wanted = is_wanted || rules.interest_in(rank) != replay::Consumer::Interest::none;
    if (!is_wanted) return;

    auto offences = replay::analyse<AllOperationRules>(job.archive, terms);
    const auto needs = rules.needs();
    if (needs.order && !offences.were_in_order) {
        if (is_too_much_for_one_process(job.archive)) {
            findings.unchecked.push_back(
                {"the calls",
                 "were not put in order, which potential-deadlock, rma-conflict and message-race need: "
                 "mpitrace does that for a job of this size, and mpitrace-mpi does not"});
        } else {
            terms.only_order_rules = true;
            AllOperationRules alone(job.archive, terms);
            replay::run(job.archive, alone);
            offences.merge(alone.result);
        }
    }
    if (needs.precedence && outcomes.size() > replay::Precedence::most_ranks) {
        findings.unchecked.push_back(
            {"the accesses to windows and the wildcard receives",
             fmt::format("were not searched for conflicts and races: it has over {} ranks",
                         replay::Precedence::most_ranks)});
    }
    std::move(offences).add_to(findings, job);
}

}  // namespace mpitrace::analyzer
