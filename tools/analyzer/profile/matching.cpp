#include "profile/matching.hpp"

#include <fmt/core.h>

#include <queue>
#include <utility>

#include "profile/waits.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

using Kind = Endpoint::Kind;
using Channels = trace::FlatMap<bool>;

/// Endpoints that wait for their match, beyond eight for each rank.
constexpr std::size_t most_in_flight = 500'000;
constexpr std::uint32_t no_node = UINT32_MAX;

/// Lists of endpoints in one pool.
class Pool {
public:
    struct Node {
        Endpoint endpoint;
        Rank rank = 0;
        std::uint32_t next = no_node;

        [[nodiscard]] Arrival arrival() const { return {endpoint.start, rank, endpoint.place}; }
    };
    struct List {
        std::uint32_t first = no_node;
        std::uint32_t last = no_node;
        std::uint32_t size = 0;
    };

    void push(List& list, Rank rank, const Endpoint& endpoint) {
        if (free_ == no_node) {
            free_ = static_cast<std::uint32_t>(nodes_.size());
            nodes_.emplace_back();
        }
        const auto index = std::exchange(free_, nodes_[free_].next);
        nodes_[index] = {endpoint, rank, no_node};
        (list.size++ == 0 ? list.first : nodes_[list.last].next) = index;
        list.last = index;
        ++used_;
    }
    /// The node lasts until the next push.
    const Node& pop(List& list) {
        auto& node = nodes_[list.first];
        list.first = std::exchange(node.next, std::exchange(free_, list.first));
        --list.size;
        --used_;
        return node;
    }
    [[nodiscard]] const Node& front(const List& list) const { return nodes_[list.first]; }
    [[nodiscard]] std::size_t used() const { return used_; }

private:
    std::vector<Node> nodes_;
    std::uint32_t free_ = no_node;
    std::size_t used_ = 0;
};

class Matcher {
public:
    Matcher(const Profiling& profiling, const std::vector<RankEndpoints>& ranks, Channels& avoided)
        : profiling_(profiling), ranks_(ranks), avoided_(avoided), waits_(profiling) {
        run();
    }

    /// Where endpoints are missing, those that follow meet the wrong partners. What is left over shows which
    /// channels that happened in. Returns whether it found any.
    bool avoid_misaligned_channels() {
        const auto before = avoided_.size();
        messages_.for_each([&](const Pool::List& list) {
            const auto& left = pool_.front(list);
            const auto& partner = ranks_[left.endpoint.partner];
            if (partner.lacks_any || (partner.lacks_receives && left.endpoint.kind == Kind::send))
                avoided_[left.endpoint.channel] = true;
        });
        instances_.for_each([&](const Pool::List& list) {
            const auto& left = pool_.front(list).endpoint;
            if (members_of(CommId{left.partner}).lack_any) avoided_[left.channel] = true;
        });
        return avoided_.size() > before;
    }

    void finish(Profile& profile) {
        waits_.finish(profile);
        auto& caveats = profile.caveats;
        if (skipped_ > 0) {
            caveats.push_back(
                fmt::format("Waiting is not known for {} of the sends, receives and collectives: "
                            "the trace lacks what they were matched with.",
                            skipped_));
        }
        if (stopped_at_) {
            const auto& clock = profiling_.archive.definitions().clock;
            caveats.push_back(fmt::format(
                "Waiting is known only up to {:.6f} s, when more than {} sends, receives "
                "and collectives had yet to be matched.",
                clock.seconds(*stopped_at_ - std::min(clock.start, *stopped_at_)), most_in_flight));
        }
        if (backwards_ > 0) {
            caveats.push_back("The ranks' clocks disagree: " + counted(backwards_, "message") +
                              " seemed to arrive before being sent, so waiting times are rough.");
        }
    }

private:
    struct Members {
        std::size_t count = 0;
        bool any_absent = false;
        bool lack_any = false;
    };
    struct Cursor {
        std::vector<Endpoint> buffer;
        std::size_t next = 0;
        std::uint64_t read = 0;
    };

    void run() {
        // A batch from each rank may be ahead of its time, and a buffer for each is in memory.
        const auto batch = std::clamp<std::size_t>(4096 / ranks_.size(), 4, 128);
        const auto buffer = std::bit_floor(std::clamp<std::size_t>((1U << 19U) / ranks_.size(), 4, 1024));
        std::vector<Cursor> cursors(ranks_.size());
        const auto peek = [&](Rank rank) -> const Endpoint* {
            auto& cursor = cursors[rank];
            if (cursor.next == cursor.buffer.size()) {
                const auto& stream = ranks_[rank].stream;
                if (cursor.read == stream.size) return nullptr;
                cursor.buffer.resize(std::min<std::uint64_t>(buffer, stream.size - cursor.read));
                profiling_.spool.read(stream, cursor.read, cursor.buffer);
                cursor.read += cursor.buffer.size();
                cursor.next = 0;
            }
            return &cursor.buffer[cursor.next];
        };

        using Turn = std::pair<Ticks, Rank>;
        std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
        for (Rank rank = 0; rank < ranks_.size(); ++rank) turns.emplace(0, rank);
        while (!turns.empty()) {
            const auto [time, rank] = turns.top();
            turns.pop();
            if (pool_.used() + waits_.open_calls() > most_in_flight + 8 * ranks_.size()) {
                stopped_at_ = time;
                return;
            }
            const auto* next = peek(rank);
            for (auto left = batch; next != nullptr && left > 0; --left, next = peek(rank)) {
                add(rank, *next);
                ++cursors[rank].next;
            }
            if (next != nullptr) turns.emplace(next->start, rank);
        }
    }

    void add(Rank rank, const Endpoint& endpoint) {
        if (endpoint.kind == Kind::none) return waits_.add(rank, endpoint, {});
        const auto* members =
            endpoint.kind == Kind::collective ? &members_of(CommId{endpoint.partner}) : nullptr;
        const bool absent = members != nullptr ? members->any_absent : ranks_[endpoint.partner].absent;
        if (absent || avoided_.find(endpoint.channel) != nullptr) {
            if (profiling_.in_scope[rank] && profiling_.window.has(endpoint.start)) ++skipped_;
            return waits_.add(rank, endpoint, {});
        }
        members != nullptr ? add_collective(rank, endpoint, members->count) : add_message(rank, endpoint);
    }

    void add_message(Rank rank, const Endpoint& endpoint) {
        auto& queue = messages_[endpoint.channel];
        if (queue.size == 0 || pool_.front(queue).endpoint.kind == endpoint.kind)
            return pool_.push(queue, rank, endpoint);
        const auto& other = pool_.pop(queue);
        if (queue.size == 0) messages_.erase(endpoint.channel);
        waits_.add(rank, endpoint, other.arrival());
        waits_.add(other.rank, other.endpoint, {endpoint.start, rank, endpoint.place});

        const auto& send = endpoint.kind == Kind::send ? endpoint : other.endpoint;
        const auto& receive = endpoint.kind == Kind::send ? other.endpoint : endpoint;
        if (receive.is(Endpoint::synchronises) && receive.blocked_to != 0 && receive.blocked_to < send.start)
            ++backwards_;
    }

    void add_collective(Rank rank, const Endpoint& endpoint, std::size_t members) {
        const auto ordinal = entered_[trace::mix(endpoint.channel, rank)]++;
        const auto key = trace::mix(endpoint.channel, ordinal);
        auto& instance = instances_[key];
        pool_.push(instance, rank, endpoint);
        if (instance.size < members) return;
        parts_.clear();
        while (instance.size > 0) parts_.push_back(&pool_.pop(instance));
        instances_.erase(key);

        const bool scan = endpoint.is(Endpoint::prefix);
        if (scan) order_as_in(CommId{endpoint.partner});
        Arrival last;
        for (const auto* part : parts_) {
            if (scan) waits_.add(part->rank, part->endpoint, last);
            if (part->endpoint.is(Endpoint::gives)) last.keep_later(part->arrival());
        }
        if (scan) return;
        for (const auto* part : parts_) waits_.add(part->rank, part->endpoint, last);
    }

    void order_as_in(CommId comm) {
        const auto& members = profiling_.archive.definitions().communicators.find(comm)->group->members;
        positions_.resize(ranks_.size());
        for (std::size_t position = 0; position < members.size(); ++position)
            positions_[members[position]] = position;
        std::sort(parts_.begin(), parts_.end(),
                  [&](const auto* a, const auto* b) { return positions_[a->rank] < positions_[b->rank]; });
    }

    const Members& members_of(CommId id) {
        auto& members = members_[trace::mix(0, id)];
        if (members.count > 0) return members;
        const auto& comm = *profiling_.archive.definitions().communicators.find(id);
        for (const auto* group : {comm.group.get(), comm.second_group.get()}) {
            if (group == nullptr) continue;
            members.count += group->members.size();
            for (const auto rank : group->members) {
                members.any_absent |= rank >= ranks_.size() || ranks_[rank].absent;
                members.lack_any |=
                    rank < ranks_.size() && (ranks_[rank].lacks_any || ranks_[rank].lacks_receives);
            }
        }
        return members;
    }

    const Profiling& profiling_;
    const std::vector<RankEndpoints>& ranks_;
    Channels& avoided_;
    WaitTotals waits_;
    Pool pool_;
    trace::FlatMap<Pool::List> messages_;    ///< By channel: sends, or else receives.
    trace::FlatMap<Pool::List> instances_;   ///< By channel and ordinal: those who have come to a collective.
    trace::FlatMap<std::uint64_t> entered_;  ///< By channel and rank.
    trace::FlatMap<Members> members_;
    std::vector<const Pool::Node*> parts_;
    std::vector<std::size_t> positions_;
    std::uint64_t skipped_ = 0;
    std::uint64_t backwards_ = 0;
    std::optional<Ticks> stopped_at_;
};

}  // namespace

void find_waits(const Profiling& profiling, const std::vector<RankEndpoints>& ranks, Profile& profile) {
    Channels avoided;
    std::optional<Matcher> matcher(std::in_place, profiling, ranks, avoided);
    if (matcher->avoid_misaligned_channels()) matcher.emplace(profiling, ranks, avoided);
    matcher->finish(profile);
}

}  // namespace mpitrace::analyzer
