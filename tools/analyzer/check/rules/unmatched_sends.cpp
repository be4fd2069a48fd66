// A program can use a new tag for each message, so there is no table of all channels. One pass adds each
// message to a small table of sums, where a send and its receive cancel out. Only channels whose sum is not
// zero are counted in a second pass, and a third finds the calls that sent the surplus.
#include <algorithm>
#include <atomic>

#include "check/rules/channels.hpp"
#include "check/rules/detectors.hpp"
#include "check/wording.hpp"
#include "parallel/map_ranks.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view activity = "matching messages";

std::uint64_t hash_of(const Channel& channel) {
    return trace::mix(std::uint64_t{channel.sender} << 32U | channel.receiver, index_of(channel.comm),
                      channel.tag);
}

class Sums {
public:
    void add(const Channel& channel, std::int64_t messages) {
        const auto hash = hash_of(channel);
        sums_[hash % sums_.size()].fetch_add(hash * static_cast<std::uint64_t>(messages),
                                             std::memory_order_relaxed);
    }
    [[nodiscard]] bool suspects(const Channel& channel) const {
        return sums_[hash_of(channel) % sums_.size()] != 0;
    }
    [[nodiscard]] bool any() const {
        return std::any_of(sums_.begin(), sums_.end(), [](const auto& sum) { return sum != 0; });
    }

private:
    std::vector<std::atomic<std::uint64_t>> sums_ =
        std::vector<std::atomic<std::uint64_t>>(std::size_t{1} << 18U);
};

/// Counts the first channels in their order. One of the first in the whole job is one of the first on each
/// rank, so its counts are exact.
struct ChannelCounts {
    static constexpr std::size_t most = 100'000;
    std::map<Channel, ChannelTraffic> channels;
    bool overflowed = false;

    void add(const Channel& channel, ChannelTraffic traffic) {
        auto& sum = channels[channel];
        sum.sent += traffic.sent;
        sum.received += traffic.received;
        if (channels.size() <= most) return;
        channels.erase(std::prev(channels.end()));
        overflowed = true;
    }
};

template <class Sent, class Received>
class Relay : public ChannelVisitor {
public:
    Relay(const Job& job, Rank rank, Sent on_sent, Received on_received)
        : ChannelVisitor(job.definitions(), rank), sent_(on_sent), received_(on_received) {}
    void sent(const Channel& channel, const Message& message, Ticks time) override {
        sent_(channel, message, call(), time);
    }
    void received(const Channel& channel) override { received_(channel); }

private:
    Sent sent_;
    Received received_;
};

class Search {
public:
    Search(const Job& job, const std::vector<RankOutcome>& outcomes) : job_(job), outcomes_(outcomes) {
        for (Rank rank = 0; rank < outcomes.size(); ++rank) {
            const auto& process = job.process(rank);
            finished_.push_back(process.ending == Ending::exited &&
                                process.world != WorldState::initialized &&
                                has_all_messages(process, outcomes[rank]));
        }
    }

    void run(Findings& findings) {
        const auto ranks = job_.archive.ranks();
        map_ranks(
            ranks, activity, [&](Rank rank) { return add_up(rank); },
            [&](Rank /*rank*/, UncountedMessages uncounted) { uncounted_.push_back(std::move(uncounted)); });
        if (!sums_.any()) return;

        map_ranks(
            ranks, activity, [&](Rank rank) { return count_suspects(rank); },
            [&](Rank /*rank*/, const ChannelCounts& part) {
                for (const auto& [channel, traffic] : part.channels) counts_.add(channel, traffic);
                counts_.overflowed = counts_.overflowed || part.overflowed;
            });
        std::erase_if(counts_.channels,
                      [](const auto& entry) { return entry.second.sent <= entry.second.received; });

        map_ranks(
            ranks, activity, [&](Rank rank) { return find_senders(rank); },
            [&](Rank rank, std::vector<Finding> part) {
                for (auto& finding : part) {
                    finding.assign_to(rank);
                    if (counts_.overflowed)
                        finding.notes.push_back(
                            {"there were too many tags to follow all, so there may be more", nullptr});
                    findings.add(std::move(finding));
                }
            });
    }

private:
    /// Calls `count(channel, traffic)` for each message between two ranks that finished.
    template <class Count>
    UncountedMessages read_traffic(Rank rank, const Count& count) const {
        if (!finished_[rank]) return {};
        const auto sent = [&](const Channel& channel, const Message& /*message*/, CallingContextId /*call*/,
                              Ticks /*time*/) {
            if (finished_[channel.receiver]) count(channel, ChannelTraffic{1, 0});
        };
        const auto received = [&](const Channel& channel) {
            if (finished_[channel.sender]) count(channel, ChannelTraffic{0, 1});
        };
        Relay relay(job_, rank, sent, received);
        read_rank_events(job_.archive, rank, relay);
        return std::move(relay.uncounted);
    }

    UncountedMessages add_up(Rank rank) {
        return read_traffic(rank, [&](const Channel& channel, ChannelTraffic traffic) {
            sums_.add(channel, traffic.sent > 0 ? 1 : -1);
        });
    }

    [[nodiscard]] bool excused(const Channel& channel) const {
        const auto takes = [&](const PostedReceives& receives) {
            return receives.could_take(job_.definitions(), channel.receiver, channel.comm, channel.sender,
                                       channel.tag);
        };
        const auto& receiver = uncounted_[channel.receiver];
        return uncounted_[channel.sender].inexact || receiver.inexact || takes(receiver.unknown_receives) ||
               takes(outcomes_[channel.receiver].posted);
    }

    [[nodiscard]] ChannelCounts count_suspects(Rank rank) const {
        ChannelCounts counts;
        read_traffic(rank, [&](const Channel& channel, ChannelTraffic traffic) {
            if (sums_.suspects(channel) && !excused(channel)) counts.add(channel, traffic);
        });
        return counts;
    }

    /// Messages on a channel do not overtake each other, so it is the last ones that were left.
    [[nodiscard]] std::vector<Finding> find_senders(Rank rank) const {
        const auto first = counts_.channels.lower_bound({rank, 0, CommId::world, INT32_MIN});
        if (first == counts_.channels.end() || first->first.sender != rank) return {};
        std::map<Channel, std::uint64_t> seen;
        std::map<CallingContextId, Finding> by_call;
        std::uint32_t thread = 0;
        const auto sent = [&](const Channel& channel, const Message& message, CallingContextId call,
                              Ticks time) {
            const auto traffic = counts_.channels.find(channel);
            if (traffic == counts_.channels.end() || ++seen[channel] <= traffic->second.received) return;
            auto& finding =
                by_call.try_emplace(call, rule_named("unmatched-send"), job_.sites.at(call), 0).first->second;
            if (++finding.count > Finding::most_examples) return;
            const Transfer transfer{
                Operation::send, 0, channel.comm, message.peer, channel.tag, message.bytes, {}, 0, 0};
            finding.examples.push_back({0, rank, thread, time, describe(job_.definitions(), rank, transfer)});
        };
        Relay relay(job_, rank, sent, [](const Channel& /*channel*/) {});
        for (const auto& location : job_.process(rank).threads) {
            read_events(job_.archive, location, relay);
            ++thread;
        }
        Findings findings;
        for (auto& entry : by_call) {
            entry.second.fix =
                "receive each message before MPI_Finalize; check the peer, tag and communicator on both "
                "sides";
            findings.add(std::move(entry.second));
        }
        return std::move(findings).take();
    }

    const Job& job_;
    const std::vector<RankOutcome>& outcomes_;
    std::vector<bool> finished_;
    Sums sums_;
    std::vector<UncountedMessages> uncounted_;
    ChannelCounts counts_;
};

}  // namespace

void find_unmatched_sends(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings) {
    if (!job.archive.description().communication_complete) Search(job, outcomes).run(findings);
}

}  // namespace mpitrace::analyzer
