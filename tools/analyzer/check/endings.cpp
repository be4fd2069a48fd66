#include "check/endings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::size_t most_listed_requests = 16;

std::string ending_text(const RankEnding& rank) {
    const auto status = [&](const char* word) {
        return rank.exit_status ? fmt::format(" with {} {}", word, *rank.exit_status) : "";
    };
    const std::string finalized = rank.world == WorldState::finalized ? " after MPI_Finalize" : "";
    switch (rank.ending) {
        case Ending::exited:
            return "exited" + status("status") +
                   (rank.world == WorldState::initialized ? ", without MPI_Finalize" : "");
        case Ending::aborted: return "aborted" + status("code");
        case Ending::failed:
            return "exited inside MPI" + status("status") +
                   " (a fatal error, another rank's abort or a signal handler)";
        case Ending::killed: return "killed" + finalized + " (a signal, a crash or _exit)";
        case Ending::running: return "still running" + finalized;
        case Ending::cut_short: return "trace cut short";
        case Ending::missing: return "missing from the trace";
        case Ending::damaged: break;
    }
    return "trace damaged";
}

class Describer {
public:
    Describer(const Job& job, const std::vector<RankOutcome>& outcomes) : job_(job), outcomes_(outcomes) {
        for (Rank rank = 0; rank < outcomes.size(); ++rank) {
            const auto& time = outcomes[rank].fatal_error;
            if (time && (!first_failed_ || time < outcomes[*first_failed_].fatal_error)) first_failed_ = rank;
        }
    }

    /// Ranks that MPI ended for an error come first, in the order in which it did.
    [[nodiscard]] Ticks place_of(const RankEnding& ending) const {
        Ticks first = UINT64_MAX;
        if (!first_failed_) return first;
        for (const auto rank : ending.ranks.list())
            first = std::min(first, outcomes_[rank].fatal_error.value_or(first));
        return first;
    }

    RankEnding ending_of(Rank rank) {
        const auto& process = job_.process(rank);
        const auto& outcome = outcomes_[rank];
        RankEnding ending;
        ending.ending = outcome.intact ? process.ending : Ending::damaged;
        ending.exit_status = process.exit_status;
        ending.world = process.world;
        ending.whole = process.whole() && outcome.intact;
        ending.problem = process.problem;
        ending.text = ending_text(ending);
        if (outcome.fatal_error) {
            ending.text = "failed with a fatal MPI error";
        } else if (first_failed_ && (ending.ending == Ending::killed || ending.ending == Ending::failed)) {
            ending.text = fmt::format("taken down by the failure of rank {}", *first_failed_);
        }
        ending.last_call = job_.sites.find(outcome.last_call);
        for (const auto& blockage : outcome.blockages) ending.waits.push_back(wait_of(rank, blockage));
        return ending;
    }

private:
    UnfinishedCall wait_of(Rank rank, const Blockage& blockage) {
        const auto& call = blockage.call;
        UnfinishedCall wait{call.thread,
                            job_.definitions().clock.seconds(call.age),
                            call.transfer.is(flag::in_callback),
                            unfinished(rank, call.context, call.transfer),
                            {},
                            blockage.request_count};
        if (wait.call.site->call == "MPI_Finalize") wait.call.absent = absent_from_finalize();
        for (const auto& request : blockage.requests) {
            if (wait.requests.size() == most_listed_requests) break;
            wait.requests.push_back(unfinished(rank, request.context, request.transfer));
        }
        return wait;
    }

    Unfinished unfinished(Rank rank, CallingContextId context, const Transfer& transfer) {
        return {job_.sites.at(context), describe(job_.definitions(), rank, transfer), absent_from(transfer)};
    }

    /// Whether the summary says how things stood when the rank stopped.
    [[nodiscard]] bool is_current(Rank rank) const {
        const auto ending = job_.process(rank).ending;
        return outcomes_[rank].readable && ending != Ending::cut_short && ending != Ending::missing &&
               ending != Ending::damaged;
    }

    /// The members that are known not to have entered this collective.
    const RankSet& absent_from(const Transfer& collective) {
        const auto ordinal = collective.operation == Operation::collective ? collective.ordinal : 0;
        const auto [entry, fresh] = absent_.try_emplace({collective.comm, ordinal});
        const auto* comm = job_.definitions().communicators.find(collective.comm);
        if (!fresh || ordinal == 0 || comm == nullptr) return entry->second;
        auto members = comm->all_members();
        std::erase_if(members, [&](Rank rank) {
            return rank >= outcomes_.size() || !is_current(rank) ||
                   !outcomes_[rank].has_yet_to_enter(collective);
        });
        return entry->second = RankSet(std::move(members));
    }

    const RankSet& absent_from_finalize() {
        if (not_finalizing_) return *not_finalizing_;
        auto& absent = not_finalizing_.emplace();
        const auto is_finalize = [&](const Blockage& blockage) {
            return job_.definitions().name_of(blockage.call.context) == "MPI_Finalize";
        };
        for (Rank rank = 0; rank < outcomes_.size(); ++rank) {
            if (is_current(rank) && job_.process(rank).world == WorldState::initialized &&
                std::ranges::none_of(outcomes_[rank].blockages, is_finalize))
                absent.add(rank);
        }
        return absent;
    }

    const Job& job_;
    const std::vector<RankOutcome>& outcomes_;
    std::optional<Rank> first_failed_;
    // Many ranks ask the same.
    std::map<std::pair<CommId, std::uint64_t>, RankSet> absent_;
    std::optional<RankSet> not_finalizing_;
};

/// Equal for ranks that a report can name together.
std::string likeness(const RankEnding& ending) {
    auto key = fmt::format("{}\n{}\n{}\n{}", ending.text, index_of(ending.world), ending.problem,
                           fmt::ptr(ending.last_call.get()));
    const auto add = [&](const Unfinished& part) {
        key += fmt::format("\n{} {}", fmt::ptr(part.site.get()), part.subject.text);
    };
    for (const auto& wait : ending.waits) {
        key += fmt::format("\n{} {} {}", wait.thread, wait.in_callback, wait.request_count);
        add(wait.call);
        std::for_each(wait.requests.begin(), wait.requests.end(), add);
    }
    return key;
}

}  // namespace

std::vector<RankEnding> describe_endings(const Job& job, const std::vector<RankOutcome>& outcomes) {
    Describer describer(job, outcomes);
    std::vector<RankEnding> endings;
    std::unordered_map<std::string, std::size_t> index;
    for (Rank rank = 0; rank < outcomes.size(); ++rank) {
        auto ending = describer.ending_of(rank);
        const auto [entry, fresh] = index.try_emplace(likeness(ending), endings.size());
        if (fresh) endings.push_back(ending);
        auto& shared = endings[entry->second];
        shared.ranks.add(rank);
        for (std::size_t i = 0; i < shared.waits.size(); ++i) {
            shared.waits[i].seconds = std::min(shared.waits[i].seconds, ending.waits[i].seconds);
        }
    }
    std::ranges::stable_sort(endings, {},
                             [&](const RankEnding& ending) { return describer.place_of(ending); });
    return endings;
}

}  // namespace mpitrace::analyzer
