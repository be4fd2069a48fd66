#include <fmt/core.h>

#include <set>
#include <unordered_set>

#include "check/rules/blocking.hpp"
#include "check/rules/collective_blocks.hpp"
#include "check/rules/collective_settings.hpp"
#include "check/rules/operation_rule.hpp"
#include "replay/rank_log.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

using replay::Endpoint;

class CollectiveMismatch : public OperationRule {
public:
    explicit CollectiveMismatch(const RuleContext& context) : OperationRule(context), ends_(context.ends) {}

    [[nodiscard]] bool wants(Rank rank) const override { return can_be_compared(definitions_.ranks[rank]); }
    void need(replay::Consumer::Needs& needs) const override { needs.arguments = true; }

    void collective(const replay::Collective& collective) override {
        const auto& first = collective.first();
        // The starts of a persistent collective repeat what its making was given.
        if (collective.certainty != replay::Certainty::certain || first.lane != 0 || first.ordinal == 0)
            return;
        const bool complete = collective.members.size() == collective.size;
        if (complete) offences_.partings.add(collective);
        const auto key = key_of(collective);
        if ((complete && agreeing_.contains(key)) || !gather(collective)) return;

        if (const auto found = find_disagreement(complete)) return report(collective, *found);
        if (!complete) return find_absent(collective);
        if (agreeing_.size() == most_remembered) agreeing_.clear();
        agreeing_.insert(key);
    }

private:
    static constexpr std::string_view rule = "collective-mismatch";
    static constexpr std::size_t most_remembered = 1U << 16U;

    static std::uint64_t key_of(const replay::Collective& collective) {
        std::uint64_t key = 0;
        for (const auto* member : collective.members)
            key = trace::mix(key, member->rank, member->call.region, member->arguments);
        return key;
    }

    [[nodiscard]] const Communicator& comm() const {
        return *definitions_.communicators.find(members_.front().endpoint->comm);
    }

    bool gather(const replay::Collective& collective) {
        const auto& on = *definitions_.communicators.find(collective.first().comm);
        const auto* group = on.group.get();
        members_.clear();
        std::uint32_t position = 0;
        for (const auto* endpoint : collective.members) {
            if (on.second_group && group == &on.peers_of(endpoint->rank)) {
                group = on.second_group.get();
                position = 0;
            }
            while (position < group->members.size() && group->members[position] != endpoint->rank) ++position;
            members_.push_back({endpoint, replay_.arguments_of(*endpoint), position});
            if (members_.back().arguments == nullptr || !wants(endpoint->rank)) return false;
        }
        return true;
    }

    std::optional<Disagreement> find_disagreement(bool complete) {
        const auto call = [&](const CollectiveMember& member) {
            return "calls MPI_" + kind_of_collective(definitions_.name_of(member.endpoint->call.region));
        };
        if (auto found = odd_one(members_, call, same_order)) return found;
        const auto& first = *members_.front().endpoint;
        if (first.on == Endpoint::On::window) return compare_assertions(members_);
        if (first.on == Endpoint::On::file || first.operation == index_of(trace::CollectiveOp::create_handle))
            return compare_settings(members_, complete, definitions_);
        if (comm().second_group) return compare_across_groups(members_, comm(), payloads_, definitions_);

        const auto root = [](const CollectiveMember& member) {
            return fmt::format("names root {}",
                               member.arguments->attributes.get(Attribute::root, trace::no_root));
        };
        if (auto found = odd_one(members_, root, "give all ranks the same root")) return found;
        const auto op = [&](const CollectiveMember& member) { return member.op_text(definitions_); };
        if (auto found = odd_one(members_, op, "give all ranks the same op")) return found;
        return first.is(trait::neighbourhood) ? std::nullopt : compare_blocks(members_, complete, payloads_);
    }

    // Once a rank is out of step, all later collectives differ too. Those that two ranks reach from one place
    // are in step, and each is a mistake of its own.
    void report(const replay::Collective& collective, const Disagreement& found) {
        const auto& offender = *found.offender->endpoint;
        const auto explain = [&] {
            Explanation explanation{std::string(found.fix), {note(offender, found.offenders_deed)}};
            if (found.other != nullptr)
                explanation.notes.push_back(note(*found.other->endpoint, found.others_deed));
            return explanation;
        };
        const bool in_step =
            !collective.may_lack_failed &&
            (found.other == nullptr || found.other->endpoint->call.context == offender.call.context);
        in_step ? offences_.add(rule, offender, explain)
                : offences_.add_earliest(replay::series_of(offender), rule, offender, explain);
    }

    static std::pair<std::string, CallingContextId> note(const Endpoint& member, std::string_view deed) {
        return {fmt::format("rank {} {}", member.rank, deed), member.call.context};
    }

    void find_absent(const replay::Collective& collective) {
        const auto& first = collective.first();
        const auto series = replay::series_of(first);
        // A call that failed has left no start, and may or may not have counted for MPI.
        if (collective.may_lack_failed) return offences_.excuse_from(series, first);
        // Who does not come to a destructor has a leak.
        if (!collective.all_seen || first.frees_its_object()) return;

        const auto all = comm().all_members();
        std::set<Rank> absent(all.begin(), all.end());
        for (const auto* member : collective.members) absent.erase(member->rank);
        RankSet gone;
        for (const auto rank : absent) {
            if (wants(rank) && ends_[rank].finalizes) gone.add(rank);
        }
        if (gone.empty()) return;
        offences_.add_earliest(series, rule, first, [&] {
            return Explanation{
                std::string(same_order),
                {{gone.text() + " finalized without making this call", CallingContextId::none}}};
        });
    }

    static constexpr std::string_view same_order =
        "make every rank call the same collectives in the same order; look for one inside a branch on the "
        "rank, or after an early return";

    const std::vector<RankEnd>& ends_;
    Payloads payloads_{definitions_};
    std::vector<CollectiveMember> members_;
    std::unordered_set<std::uint64_t> agreeing_;
};

template MakeOperationRule make_rule<CollectiveMismatch>;

}  // namespace mpitrace::analyzer
