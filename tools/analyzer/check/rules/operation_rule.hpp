// Rules over what the replay hands on. To add one, derive from OperationRule in a file of its own, end that
// with an instantiation of make_rule, and give the rule a row in rules.cpp.
#pragma once

#include "check/rank_state.hpp"
#include "check/rules/detectors.hpp"
#include "check/rules/partings.hpp"
#include "replay/consumer.hpp"

namespace mpitrace::analyzer {

/// What a finding says beyond its rule and place. It is asked only of the first offences.
struct Explanation {
    std::string fix;
    /// Each with the call that it is about, or CallingContextId::none.
    std::vector<std::pair<std::string, CallingContextId>> notes{};
    std::vector<Rank> cycle{};
    bool proven = true;  ///< See Finding::proven.

    auto members() { return std::tie(fix, notes, cycle, proven); }
};

/// The endpoints that break rules, summed by rule, rank and call site.
class Offences {
public:
    /// `explain()` gives an Explanation.
    template <class Explain>
    void add(std::string_view rule, const replay::Endpoint& offender, const Explain& explain) {
        auto& entry = entries_[{offender.rank, offender.call.context, std::string(rule)}];
        ++entry.count;
        if (keep_example(entry, offender)) entry.explanation = explain();
    }
    /// Of the collectives of one series that are added like this, only the earliest is an offence.
    template <class Explain>
    void add_earliest(std::uint64_t series, std::string_view rule, const replay::Endpoint& offender,
                      const Explain& explain) {
        if (is_earliest(series, offender)) earliest_[series] = {std::string(rule), offender, explain()};
    }
    /// None of those that follow `member` is one.
    void excuse_from(std::uint64_t series, const replay::Endpoint& member) {
        add_earliest(series, "", member, [] { return Explanation{}; });
    }
    void merge(const Offences& other);
    void add_to(Findings& findings, const Job& job) &&;
    auto members() { return std::tie(entries_, earliest_, partings, were_in_order); }

    Partings partings;           ///< For a note on the earliest offence of each series.
    bool were_in_order = false;  ///< Whether the replay granted Needs::order.

private:
    struct Entry {
        std::uint64_t count = 0;
        std::vector<replay::Endpoint> examples;
        Explanation explanation;  ///< Of the first example.
        auto members() { return std::tie(count, examples, explanation); }
    };

    struct Earliest {
        std::string rule;  ///< Empty if it is excused.
        replay::Endpoint offender;
        Explanation explanation;
        auto members() { return std::tie(rule, offender, explanation); }
    };

    [[nodiscard]] bool is_earliest(std::uint64_t series, const replay::Endpoint& offender) const;
    /// Returns whether it has become the first.
    static bool keep_example(Entry& entry, const replay::Endpoint& offender);

    std::map<std::tuple<Rank, CallingContextId, std::string>, Entry> entries_;
    std::map<std::uint64_t, Earliest> earliest_;
};

/// What the summary says of a rank's end.
struct RankEnd {
    bool intact = false;
    bool finalizes = false;  ///< It has called MPI_Finalize, and will start no more operations.
};

struct RuleContext {
    const Archive& archive;
    const replay::Consumer& replay;  ///< For `arguments_of`.
    Offences& offences;
    const std::vector<RankEnd>& ends;
    bool races;  ///< --races
};

/// Each of the analyzer's processes has its own, and it sees only that one's share of the operations.
class OperationRule : public replay::Listener {
public:
    explicit OperationRule(const RuleContext& context)
        : archive_(context.archive), replay_(context.replay), offences_(context.offences) {}

    /// A rank is replayed if any rule wants it, so a rule may see other ranks too.
    [[nodiscard]] virtual bool wants(Rank rank) const = 0;
    /// Raises what it needs: `arguments` or `windows`.
    virtual void need(replay::Consumer::Needs& /*needs*/) const {}

protected:
    const Archive& archive_;
    const replay::Consumer& replay_;
    Offences& offences_;
    const Definitions& definitions_ = archive_.definitions();
};

/// A rule that needs all operations of the job, in the order of replay/schedule.hpp. It is told nothing
/// unless each rank's timeline is whole, and one process joins them all.
class OrderRule : public OperationRule {
public:
    explicit OrderRule(const RuleContext& context);

    [[nodiscard]] bool wants(Rank /*rank*/) const override { return sees_all_; }
    void need(replay::Consumer::Needs& needs) const override {
        needs.order = needs.windows = needs.arguments = true;
    }

private:
    bool sees_all_;
};

template <class Judge>
std::unique_ptr<OperationRule> make_rule(const RuleContext& context) {
    return std::make_unique<Judge>(context);
}

}  // namespace mpitrace::analyzer
