#include "replay/ideal_network.hpp"

#include "trace/flat_map.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer::replay {

void IdealNetwork::add(Endpoints givers, Endpoints takers) {
    const auto gives = [](const Endpoint* giver) { return giver->thread == 0; };
    const auto takes = [](const Endpoint* taker) {
        return taker->completed() && taker->completion.thread == 0;
    };
    const auto giving = std::ranges::count_if(givers, gives);
    const auto taking = std::ranges::count_if(takers, takes);
    if (giving == 0 || taking == 0) return;
    const auto steps = static_cast<std::uint32_t>(giving + taking) & INT32_MAX;
    const auto meeting = trace::mix(takers.front()->rank, takers.front()->number, takers.front()->start);
    for (const auto* giver : givers) {
        if (gives(giver)) steps_.push_back({giver->start, giver->useful, meeting, giver->rank, steps, false});
    }
    for (const auto* taker : takers) {
        if (takes(taker))
            steps_.push_back(
                {taker->completion.to, taker->completion.useful, meeting, taker->rank, steps, true});
    }
}

// On the ideal network, a rank's time is its useful time plus what it has waited so far.
std::vector<Ticks> IdealNetwork::finish(Rank ranks) && {
    struct Meeting {
        Ticks ready = 0;
        std::uint32_t steps = 0;
    };
    trace::FlatMap<Meeting> meetings;
    std::vector<Ticks> waited(ranks);
    steps_.finish();
    merge_runs(std::move(mail_).deliver(), [&](const Step& step) {
        auto& meeting = meetings[step.meeting];
        const auto now = step.useful + waited[step.rank];
        if (!step.takes) meeting.ready = std::max(meeting.ready, now);
        if (step.takes && meeting.ready > now) waited[step.rank] += meeting.ready - now;
        if (++meeting.steps == step.steps) meetings.erase(step.meeting);
    });
    return waited;
}

}  // namespace mpitrace::analyzer::replay
