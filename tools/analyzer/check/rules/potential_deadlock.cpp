#include <fmt/core.h>

#include <set>

#include "check/rules/operation_rule.hpp"
#include "check/wording.hpp"

namespace mpitrace::analyzer {

using replay::Endpoint;

class PotentialDeadlock : public OrderRule {
public:
    using OrderRule::OrderRule;

    void stalled(std::span<const replay::CycleStep> cycle) override {
        std::set<RankCall> sites;
        for (const auto& step : cycle) sites.insert(site_of(*step.endpoint));
        auto& offences = suspects_[std::move(sites)];
        const auto where = cycle.front().endpoint->completion.id.context;
        for (const auto& step : cycle) {
            if (!step.went_on || step.endpoint->completion.id.context != where) continue;
            auto offender = *step.endpoint;
            offender.call = offender.completion.id;
            offences.add("potential-deadlock", offender, [&] { return explain(cycle); });
        }
    }

    // What never meets its partners has a rule of its own.
    void unpaired(const Endpoint& endpoint, replay::Unpaired why) override {
        if (why != replay::Unpaired::cancelled && endpoint.is_awaited()) unmet_.insert(site_of(endpoint));
    }
    void collective(const replay::Collective& collective) override {
        if (collective.members.size() == collective.size) return;
        for (const auto* member : collective.members) {
            if (member->is_awaited()) unmet_.insert(site_of(*member));
        }
    }

    void joined() override {
        for (const auto& [sites, offences] : suspects_) {
            if (std::ranges::none_of(sites, [&](const RankCall& site) { return unmet_.contains(site); }))
                offences_.merge(offences);
        }
    }

private:
    using RankCall = std::pair<Rank, CallingContextId>;

    static RankCall site_of(const Endpoint& endpoint) { return {endpoint.rank, endpoint.call.context}; }

    static std::string_view fix_for(const Endpoint& went_on) {
        if (went_on.kind == Endpoint::Kind::send) {
            return "post the receive with MPI_Irecv before waiting for the send, or use MPI_Sendrecv: MPI "
                   "need not buffer a message, and will not once it is larger";
        }
        if (went_on.kind == Endpoint::Kind::synchronization)
            return "call MPI_Win_post before MPI_Win_start, which may wait for the post of its targets";
        return "make these calls in the same order on all ranks: a collective may wait until all its members "
               "have called it";
    }

    [[nodiscard]] Explanation explain(std::span<const replay::CycleStep> cycle) const {
        Explanation explanation{std::string(fix_for(*cycle.front().endpoint))};
        for (const auto& [endpoint, awaited, went_on] : cycle) {
            explanation.cycle.push_back(endpoint->rank);
            if (explanation.cycle.size() > most_steps_told) continue;
            const auto subject = describe(definitions_, endpoint->rank, transfer_of(*endpoint)).text;
            explanation.notes.emplace_back(
                step_text(endpoint->rank, awaited, subject, went_on ? "may wait" : "waits"),
                endpoint->completion.id.context);
            if (endpoint->request != replay::no_request)
                explanation.notes.emplace_back(fmt::format("rank {} started that", endpoint->rank),
                                               endpoint->call.context);
        }
        if (cycle.size() > most_steps_told)
            explanation.notes.emplace_back(rest_of_cycle_text(cycle.size()), CallingContextId::none);
        return explanation;
    }

    std::map<std::set<RankCall>, Offences> suspects_;  ///< By the calls of their cycle.
    std::set<RankCall> unmet_;
};

template MakeOperationRule make_rule<PotentialDeadlock>;

}  // namespace mpitrace::analyzer
