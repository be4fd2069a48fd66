// Runs the job again on a network without latency or limit: each main thread does its own work as it did, and
// MPI takes only the time until those who are needed have come.
#pragma once

#include "parallel/processes.hpp"
#include "replay/operations.hpp"
#include "replay/sorted_runs.hpp"

namespace mpitrace::analyzer::replay {

class IdealNetwork {
public:
    using Endpoints = std::span<const Endpoint* const>;

    IdealNetwork(Processes& processes, Spool& spool) : mail_(processes, spool), steps_(mail_.to(0)) {}

    /// None of `takers` can complete before those of `givers` have started that did so before it completed.
    /// No endpoint may be the first taker twice.
    void add(Endpoints givers, Endpoints takers);
    void add(const Endpoint& giver, const Endpoint& taker) {
        if (giver.rank != taker.rank) add(std::array{&giver}, std::array{&taker});
    }
    /// All processes call this. The leader gets how long each rank waits, and the others zeros.
    std::vector<Ticks> finish(Rank ranks) &&;

private:
    /// The start of a giver, or the completion of a taker. Their real order is one in which they can be run.
    struct Step {
        Ticks time = 0;
        Ticks useful = 0;
        std::uint64_t meeting = 0;
        Rank rank = 0;
        std::uint32_t steps : 31 = 0;  ///< Of the meeting.
        bool takes : 1 = false;

        bool operator<(const Step& other) const {
            return time != other.time ? time < other.time : !takes && other.takes;
        }
    };

    Mail<Step> mail_;
    RunWriter<Step> steps_;
};

}  // namespace mpitrace::analyzer::replay
