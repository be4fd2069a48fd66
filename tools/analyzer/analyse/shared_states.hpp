// Has a crew read the ranks of a job: process P of N reads ranks P, P + N and so on, and sends their states.
#pragma once

#include "analyse/crew.hpp"
#include "analyse/rank_state.hpp"

namespace mpitrace::analyzer {

/// Runs `command` on the leader, whose SharedStates use the crew meanwhile. The others serve it and return 0.
int work_as(Crew& crew, const std::function<int()>& command);

/// The leader's side, for one job. Without a crew all ranks are its own.
class SharedStates {
public:
    explicit SharedStates(const Job& job);
    SharedStates(const SharedStates&) = delete;
    SharedStates& operator=(const SharedStates&) = delete;
    /// Discards the states that were not received, so that the crew is ready for another job.
    ~SharedStates();

    [[nodiscard]] bool is_own(Rank rank) const { return rank % processes_ == 0; }
    /// To be called in order, for each rank that is not the leader's own. Throws what reading it threw.
    RankState receive(Rank rank);

private:
    const Job& job_;
    unsigned processes_ = 1;
    Rank next_ = 0;
};

}  // namespace mpitrace::analyzer
