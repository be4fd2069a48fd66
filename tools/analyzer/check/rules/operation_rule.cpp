#include "check/rules/operation_rule.hpp"

#include <set>

#include "check/rules/detectors.hpp"
#include "check/wording.hpp"
#include "replay/replay.hpp"

namespace mpitrace::analyzer {
namespace {

using replay::Endpoint;

Transfer transfer_of(const Endpoint& endpoint) {
    Transfer transfer;
    transfer.comm = endpoint.comm;
    const bool has_length = endpoint.kind != Endpoint::Kind::receive || endpoint.completed();
    if (has_length && endpoint.bytes != unknown_length) transfer.bytes = endpoint.bytes;
    if (endpoint.kind == Endpoint::Kind::send) {
        transfer.operation = Operation::send;
        transfer.destination = endpoint.named_peer;
        transfer.send_tag = endpoint.tag;
    } else if (endpoint.kind == Endpoint::Kind::receive) {
        transfer.operation = Operation::receive;
        transfer.source = endpoint.named_peer;
        transfer.receive_tag = endpoint.tag;
    } else if (endpoint.kind == Endpoint::Kind::collective) {
        transfer.operation = Operation::collective;
        transfer.ordinal = endpoint.ordinal;
    } else {
        transfer.operation = Operation::rma;
    }
    return transfer;
}

/// One replay for all rules.
class AllOperationRules : public replay::Consumer {
public:
    using Terms = std::vector<char>;  ///< For each rank, whether its files are intact.

    AllOperationRules(const Archive& archive, Terms intact) : intact_(std::move(intact)) {
        for (const auto make : operation_rules()) rules_.push_back(make({archive, *this, result}));
    }

    Offences result;

    [[nodiscard]] Needs needs() const override {
        Needs needs{"matching messages"};
        for (const auto& rule : rules_) rule->need(needs);
        return needs;
    }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        const auto wants = [&](const auto& rule) { return rule->wants(rank); };
        return intact_[rank] != 0 && std::any_of(rules_.begin(), rules_.end(), wants) ? Interest::operations
                                                                                      : Interest::none;
    }
    void message(const replay::Message& message) override {
        for (const auto& rule : rules_) rule->message(message);
    }
    void collective(const replay::Collective& collective) override {
        for (const auto& rule : rules_) rule->collective(collective);
    }
    void epoch(const replay::Epoch& epoch) override {
        for (const auto& rule : rules_) rule->epoch(epoch);
    }
    void unpaired(const Endpoint& endpoint, replay::Unpaired why) override {
        for (const auto& rule : rules_) rule->unpaired(endpoint, why);
    }

private:
    Terms intact_;
    std::vector<std::unique_ptr<OperationRule>> rules_;
};

}  // namespace

bool Offences::keep_example(Entry& entry, const Endpoint& offender) {
    auto& kept = entry.examples;
    const auto place = std::upper_bound(kept.begin(), kept.end(), offender, [](const auto& a, const auto& b) {
        return std::pair(a.thread, a.number) < std::pair(b.thread, b.number);
    });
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
    for (const auto& entry : earliest_) {
        const auto& earliest = entry.second;
        if (!earliest.rule.empty())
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
            of_rank.add(std::move(finding));
        }
        for (auto& finding : std::move(of_rank).take()) {
            finding.assign_to(rank);
            findings.add(std::move(finding));
        }
    }
}

void apply_operation_rules(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings) {
    AllOperationRules::Terms intact;
    for (const auto& outcome : outcomes) intact.push_back(outcome.intact ? 1 : 0);
    const AllOperationRules rules(job.archive, intact);
    for (Rank rank = 0; rank < outcomes.size(); ++rank) {
        if (rules.interest_in(rank) != replay::Consumer::Interest::none)
            return replay::analyse<AllOperationRules>(job.archive, intact).add_to(findings, job);
    }
}

}  // namespace mpitrace::analyzer
