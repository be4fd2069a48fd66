#include "replay/replay.hpp"

#include <fmt/core.h>

#include "replay/collectives.hpp"
#include "replay/endpoint_tracker.hpp"
#include "replay/messages.hpp"
#include "replay/schedule.hpp"
#include "replay/waits.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer::replay {
namespace {

using Kind = Endpoint::Kind;
using Interest = Consumer::Interest;

bool statistics_shown = false;

class Replay {
public:
    Replay(const Archive& archive, Consumer& consumer, Processes& processes)
        : archive_(archive), consumer_(consumer), processes_(processes), needs_(consumer.needs()) {}

    void run() {
        follow_own_ranks();
        processes_.merge_everywhere(census_);
        if (processes_.size() > 1) exchange_what_crosses();
        join(find_miscounted());
        if (statistics_shown || processes_.size() > 1) tell_shares();
    }

private:
    struct FollowedRank {
        std::unique_ptr<RankConsumer> consumer;
        std::optional<RankLog> log;
        std::optional<trace::Error> damage;
    };

    [[nodiscard]] unsigned owner_of(Rank rank) const { return processes_.owner_of(rank, archive_.ranks()); }

    FollowedRank follow_rank(Rank rank) {
        FollowedRank followed{consumer_.follow(rank), {}, {}};
        const bool joined = consumer_.interest_in(rank) == Interest::operations;
        EndpointTracker tracker(archive_, rank, *followed.consumer, needs_, joined ? &spool_ : nullptr);
        try {
            needs_.only_calls ? CallTracker(archive_, rank, *followed.consumer, needs_.period).follow()
                              : tracker.follow();
            if (joined) followed.log = std::move(tracker).finish();
        } catch (const trace::Error& error) {
            followed.damage = error;
        }
        return followed;
    }

    void follow_own_ranks() {
        std::vector<Rank> own;
        for (Rank rank = 0; rank < archive_.ranks(); ++rank) {
            if (owner_of(rank) == processes_.own_number() && consumer_.interest_in(rank) != Interest::none)
                own.push_back(rank);
        }
        const auto merge = [&](Rank index, FollowedRank followed) {
            if (followed.damage) consumer_.unreadable(own[index], *followed.damage);
            followed.consumer->merge();
            if (!followed.log) return;
            census_.merge(std::exchange(followed.log->census, {}));
            own_ranks_.push_back(own[index]);
            streams_.push_back(std::move(followed.log->endpoints));
            logs_.push_back(std::move(*followed.log));
        };
        map_ranks(
            static_cast<Rank>(own.size()), needs_.activity,
            [&](Rank index) { return follow_rank(own[index]); }, merge);
    }

    /// Visits the endpoints of this process's ranks, with all that only their order can tell. An empty
    /// endpoint follows the last of each rank.
    template <class Visit>
    void read_own_endpoints(const Visit& visit, Schedule* schedule = nullptr) {
        trace::FlatMap<std::uint64_t> started;
        std::vector<Slot> left;
        const auto end_if_done = [&](std::size_t index) {
            if (left[index] == 0) visit(Endpoint{.rank = own_ranks_[index]});
        };
        for (const auto& log : logs_) {
            left.push_back(log.size);
            end_if_done(left.size() - 1);
        }
        const auto complete = [&](std::size_t index, Endpoint& endpoint) {
            const auto& log = logs_[index];
            if (!log.channel_users.empty() && is_of_message(endpoint))
                endpoint.contested =
                    log.channel_users[RankLog::bucket_of(endpoint)] == RankLog::several_threads;
            if (const auto lane =
                    RankLog::has_lane(endpoint) ? log.lanes.find(endpoint.request) : log.lanes.end();
                lane != log.lanes.end()) {
                endpoint.lane = lane->second & Endpoint::most_lanes;
            }
            if (endpoint.kind == Kind::collective && endpoint.ordinal == 0 &&
                !endpoint.is(trait::of_some_members))
                endpoint.ordinal = ++started[trace::mix(series_of(endpoint), endpoint.rank)];
            if (endpoint.kind != Kind::none) {
                if (schedule != nullptr) schedule->begin(endpoint);
                visit(endpoint);
            }
            --left[index];
            end_if_done(index);
        };
        schedule != nullptr ? schedule->read(streams_, complete)
                            : interleave<EndpointReader>(streams_, complete);
    }

    /// Both ends of a message, and all members of a collective, come to the same answer.
    [[nodiscard]] unsigned joiner_of(const Endpoint& endpoint) const {
        if (endpoint.on == Endpoint::On::window) return endpoint.object % processes_.size();
        if (endpoint.kind == Kind::collective)
            return static_cast<unsigned>(trace::mix(series_of(endpoint), endpoint.ordinal) %
                                         processes_.size());
        if (endpoint.peer == no_rank) return processes_.own_number();
        const auto [low, high] = std::minmax(endpoint.rank, endpoint.peer);
        const bool upwards = (endpoint.kind == Kind::send) == (endpoint.rank == low);
        return owner_of((trace::mix(low, high, upwards) & 1U) == 0 ? low : high);
    }

    [[nodiscard]] const WordStream& own_arguments(Rank rank) const {
        const auto found = std::lower_bound(own_ranks_.begin(), own_ranks_.end(), rank);
        return logs_[static_cast<std::size_t>(found - own_ranks_.begin())].arguments;
    }

    void exchange_what_crosses() {
        constexpr std::size_t most_remembered = 1U << 18U;
        Mail<std::uint32_t> endpoints(processes_, spool_);
        std::vector<EndpointWriter> writers;
        for (unsigned to = 0; to < processes_.size(); ++to) writers.emplace_back(endpoints.to(to));
        Mail<std::uint64_t> arguments(processes_, spool_);
        trace::FlatMap<std::optional<std::uint64_t>> copies;
        read_own_endpoints([&](Endpoint endpoint) {
            if (endpoint.kind == Kind::none) {
                for (auto& writer : writers) writer.add(endpoint);
                return;
            }
            const auto to = joiner_of(endpoint);
            if (endpoint.arguments != no_arguments && to != processes_.own_number()) {
                if (copies.size() == most_remembered) copies = {};
                auto& copy = copies[trace::mix(to, endpoint.rank, endpoint.arguments)];
                if (!copy)
                    copy = copy_arguments(own_arguments(endpoint.rank), endpoint.arguments, arguments.to(to));
                endpoint.arguments = *copy;
            }
            writers[to].add(endpoint);
        });
        delivered_ = std::move(endpoints).deliver();
        delivered_arguments_ = std::move(arguments).deliver();
    }

    template <class Visit>
    void read_endpoints_to_join(const Visit& visit, Schedule* schedule = nullptr) {
        if (processes_.size() == 1) return read_own_endpoints(visit, schedule);
        interleave<EndpointReader>(
            delivered_, [&](std::size_t /*process*/, const Endpoint& endpoint) { visit(endpoint); });
    }

    static bool is_of_message(const Endpoint& endpoint) {
        return endpoint.kind == Kind::send || endpoint.kind == Kind::receive || endpoint.kind == Kind::probe;
    }

    /// Where endpoints are missing, those that follow meet the wrong partners. Only what is left over at the
    /// end shows on which channels that happened, so this takes a run of its own.
    MessageMatcher::Miscounted find_miscounted() {
        if (std::none_of(census_.ranks.begin(), census_.ranks.end(),
                         [](const auto& entry) { return entry.second.of_messages(); })) {
            return {};
        }
        Listener nobody;
        MessageMatcher messages(archive_.definitions(), census_, nobody, {});
        read_endpoints_to_join([&](const Endpoint& endpoint) {
            if (endpoint.kind == Kind::none) messages.rank_ended(endpoint.rank);
            if (is_of_message(endpoint)) messages.add(endpoint);
        });
        return std::move(messages).finish();
    }

    void join(MessageMatcher::Miscounted miscounted) {
        const ArgumentStore arguments(consumer_, [&](Rank rank) -> const WordStream& {
            const auto owner = owner_of(rank);
            return owner == processes_.own_number() ? own_arguments(rank) : delivered_arguments_[owner];
        });
        const auto& definitions = archive_.definitions();
        std::optional<Schedule> schedule;
        if (needs_.order && processes_.size() == 1 && !streams_.empty() &&
            streams_.size() == archive_.ranks())
            schedule.emplace(definitions, census_, consumer_);
        consumer_.joining(schedule.has_value());
        auto& listener = schedule ? static_cast<Listener&>(*schedule) : consumer_;
        std::optional<WaitFinder> waits;
        auto& first =
            needs_.waits ? waits.emplace(definitions, listener, consumer_, processes_, spool_) : listener;
        MessageMatcher messages(definitions, census_, first, std::move(miscounted));
        CollectiveJoiner collectives(definitions, census_, first);
        const auto add = [&](const Endpoint& endpoint) {
            if (endpoint.kind == Kind::none) return messages.rank_ended(endpoint.rank);
            ++joined_;
            if (is_of_message(endpoint)) return messages.add(endpoint);
            if (endpoint.kind == Kind::access) return listener.access(endpoint, target_of(endpoint));
            if (endpoint.on == Endpoint::On::window && needs_.windows) listener.synchronized(endpoint);
            if (endpoint.kind == Kind::collective) collectives.add(endpoint);
            if (endpoint.kind == Kind::synchronization && waits) waits->add_synchronization(endpoint);
        };
        read_endpoints_to_join(add, schedule ? &*schedule : nullptr);
        std::move(messages).finish();
        collectives.finish();
        if (waits) waits->finish();
        consumer_.joined();
    }

    [[nodiscard]] const WindowMemory* target_of(const Endpoint& access) const {
        const auto found = census_.windows.find({WindowId{access.object}, access.peer});
        return found != census_.windows.end() ? &found->second : nullptr;
    }

    void tell_shares() {
        const auto shares = processes_.gather(pack(joined_));
        for (std::size_t process = 0; statistics_shown && process < shares.size(); ++process) {
            print_error(fmt::format("{}: process {} joined {} endpoints", needs_.activity, process,
                                    unpack<std::uint64_t>(shares[process])));
        }
    }

    const Archive& archive_;
    Consumer& consumer_;
    Processes& processes_;
    const Consumer::Needs needs_;
    Spool spool_;
    Census census_;
    // For each of this process's ranks that is joined.
    std::vector<Rank> own_ranks_;
    std::vector<PackedEndpoints> streams_;
    std::vector<RankLog> logs_;
    // From each process.
    std::vector<PackedEndpoints> delivered_;
    std::vector<WordStream> delivered_arguments_;
    std::uint64_t joined_ = 0;
};

}  // namespace

void run(const Archive& archive, Consumer& consumer, Processes& processes) {
    Replay(archive, consumer, processes).run();
}

void follow(const Archive& archive, Rank rank, RankConsumer& consumer) {
    EndpointTracker(archive, rank, consumer, {}, nullptr).follow();
}

void show_statistics(bool show) { statistics_shown = show; }

}  // namespace mpitrace::analyzer::replay
