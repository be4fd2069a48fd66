// Has a crew read the ranks of a job: process P of N folds ranks P, P + N and so on, and sends the leader
// what comes of each, in one or more pieces.
#pragma once

#include "analyse/crew.hpp"
#include "read/archive.hpp"
#include "read/fold.hpp"

namespace mpitrace::analyzer {

/// Runs `command` on the leader, whose SharedRanks use the crew meanwhile. The others serve it and return 0.
int work_as(Crew& crew, const std::function<int()>& command);

enum class Task : std::uint8_t { states, tallies };

/// The leader's side, for one task on one job. Without a crew all ranks are its own.
class SharedRanks {
public:
    /// `terms` is what else the others need to know.
    SharedRanks(const Archive& archive, Task task, const std::string& terms = {});
    SharedRanks(const SharedRanks&) = delete;
    SharedRanks& operator=(const SharedRanks&) = delete;
    /// Discards what was not received, so that the crew is ready for another task.
    ~SharedRanks();

    [[nodiscard]] bool is_own(Rank rank) const { return rank % processes_ == 0; }
    /// The next piece of a rank. To be called in order, for the ranks that are not the leader's own. Throws
    /// what folding the rank threw.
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
    Share(Crew& crew, Rank ranks);

    /// Calls `reply(fold(rank))` for each of its ranks, as fold_ranks does.
    template <class Fold, class Reply>
    void answer(const Fold& fold, const Reply& reply) {
        fold_ranks(
            left_, "",
            [&, first = crew_.own_number(), step = crew_.size()](Rank turn) {
                return fold(first + turn * step);
            },
            [&](Rank /*turn*/, auto part) { reply(std::move(part)); });
    }
    /// For `reply`: sends a piece, and says whether it is the rank's last.
    void send(std::string piece, bool last = true);
    /// Answers for all ranks that are left.
    void fail(const std::string& cause);

private:
    Crew& crew_;
    Rank left_;
};

}  // namespace mpitrace::analyzer
