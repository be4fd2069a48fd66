// Shares out the ranks of a job: process P of N reads ranks P, P + N and so on, and sends the leader
// what comes of each, in one or more pieces.
#pragma once

#include "archive/archive.hpp"
#include "parallel/map_ranks.hpp"
#include "parallel/processes.hpp"

namespace mpitrace::analyzer {

enum class Task : std::uint8_t { states, tallies };

class Share;
using Serve = std::function<void(const Archive& archive, Task task, const std::string& terms, Share& share)>;

/// Runs `command` on the leader, whose SharedRanks use the others meanwhile. Those `serve` it and return 0.
int work_as(AnalyzerProcesses& processes, const std::function<int()>& command, const Serve& serve);

/// The leader's side, for one task on one job. If it is alone, all ranks are its own.
class SharedRanks {
public:
    /// `terms` is what else the others need to know.
    SharedRanks(const Archive& archive, Task task, const std::string& terms = {});
    SharedRanks(const SharedRanks&) = delete;
    SharedRanks& operator=(const SharedRanks&) = delete;
    /// Discards what was not received, so that the others are ready for another task.
    ~SharedRanks();

    [[nodiscard]] bool is_own(Rank rank) const { return rank % processes_ == 0; }
    /// The next piece of a rank. To be called in order, for the ranks that are not the leader's own. Throws
    /// what reading the rank threw.
    std::string receive(Rank rank);

private:
    std::string next_message(Rank rank);

    Rank ranks_;
    unsigned processes_ = 1;
    Rank next_ = 0;  ///< The first rank that has not been received whole.
};

/// The side of a process that serves.
class Share {
public:
    Share(AnalyzerProcesses& processes, Rank ranks);

    /// Calls `reply(work(rank))` for each of its ranks, as map_ranks does.
    template <class Work, class Reply>
    void answer(const Work& work, const Reply& reply) {
        map_ranks(
            left_, "",
            [&, first = processes_.own_number(), step = processes_.size()](Rank turn) {
                return work(first + turn * step);
            },
            [&](Rank /*turn*/, auto part) { reply(std::move(part)); });
    }
    /// For `reply`: sends a piece, and says whether it is the rank's last.
    void send(std::string piece, bool last = true);
    /// Answers for all ranks that are left.
    void fail(const std::string& cause);

private:
    AnalyzerProcesses& processes_;
    Rank left_;
};

}  // namespace mpitrace::analyzer
