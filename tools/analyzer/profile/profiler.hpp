// The profile's consumer of the replay.
#pragma once

#include "profile/causes/backlog.hpp"
#include "profile/rank_profiler.hpp"
#include "profile/waits.hpp"

namespace mpitrace::analyzer {

class Profiler : public replay::Consumer {
public:
    using Terms = Profiling;
    struct Result {
        JobTotals totals;
        WaitTotals waits;
        LongWaits long_waits;
        StallFinder stalls;
        Backlog backlog;
        std::vector<Ticks> ideal_waits;   ///< By rank. Only the leader has them.
        std::uint64_t unknown_waits = 0;  ///< Endpoints of which the trace lacks what they were matched with.
        std::uint64_t backwards = 0;      ///< Messages that seem to arrive before they are sent.

        void merge(const Result& other);
        auto members() {
            return std::tie(totals, waits, long_waits, stalls, backlog, unknown_waits, backwards);
        }
    };

    Profiler(const Archive& archive, Terms terms);

    Result result;

    [[nodiscard]] Needs needs() const override {
        return {.activity = "profiling", .period = terms_.period, .waits = true, .arguments = names_groups_};
    }
    std::unique_ptr<replay::RankConsumer> follow(Rank rank) override {
        return make_rank_profiler(archive_, terms_, rank, result.totals);
    }
    void message(const replay::Message& message) override;
    void collective(const replay::Collective& collective) override;
    void unpaired(const replay::Endpoint& endpoint, replay::Unpaired why) override;
    void waited(const replay::Wait& wait) override;
    void waited_ideally(std::span<const Ticks> by_rank) override {
        result.ideal_waits.assign(by_rank.begin(), by_rank.end());
    }

private:
    void note_unknown_wait(const replay::Endpoint& endpoint);

    const Archive& archive_;
    Terms terms_;
    bool names_groups_ = false;  ///< The job has calls whose arguments say for whom they wait.
};

}  // namespace mpitrace::analyzer
