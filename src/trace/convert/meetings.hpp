// A meeting is a message or a collective: it orders times on the clocks of several ranks.
#pragma once

#include <vector>

#include "trace/flat_map.hpp"
#include "trace/hash.hpp"
#include "trace/journal/receipt_cells.hpp"

namespace mpitrace::trace {

/// Keeps a bounded sample of a rank's meetings, for the fit of the clocks. It keeps those with the lowest
/// ids, which are hashes that all parties share: so ranks choose the same meetings without talking.
class MeetingSampler {
public:
    explicit MeetingSampler(const Header& header);

    /// Whatever the tags and the order of completion, the nth receive from a rank follows its nth send.
    void message(const ContextCell& comm, bool sent, std::int32_t peer, std::uint64_t time) {
        const auto other = static_cast<std::uint32_t>(peer);
        if (!counts_messages_ || (other == comm.rank && comm.remote_members == 0)) return;
        const auto pair =
            sent ? std::uint64_t{comm.rank} << 32U | other : std::uint64_t{other} << 32U | comm.rank;
        const bool senders_side = comm.remote_members > 0 && (comm.side == 1) == sent;
        const auto key = mix(comm.key + (senders_side ? 1 : 0), pair);
        if (auto* series = series_of(key)) {
            add(*series, messages_, {{}, mix(key, series->count), sent ? time : 0, sent ? 0 : time});
        }
    }
    /// A blocking collective that has succeeded.
    void collective(const ContextCell& comm, const Transfer& transfer, std::uint64_t begin,
                    std::uint64_t end);

    std::vector<MeetingCell> take() &&;

private:
    class Lowest {
    public:
        explicit Lowest(std::size_t most) : most_(most) {}
        void add(const MeetingCell& meeting) {
            if (heap_.size() < most_ || meeting.id < heap_.front().id) [[unlikely]] {
                keep(meeting);
            }
        }
        [[nodiscard]] const std::vector<MeetingCell>& kept() const { return heap_; }

    private:
        void keep(const MeetingCell& meeting);

        std::size_t most_;
        std::vector<MeetingCell> heap_;
    };

    /// The messages from one rank to another, or the collectives of a communicator.
    struct Series {
        std::uint64_t count = 0;
        MeetingCell last;
    };

    Series* series_of(std::uint64_t key) {
        const auto* index = index_.find(key);
        return index != nullptr ? &series_[*index] : new_series(key);
    }
    Series* new_series(std::uint64_t key);
    void add(Series& series, Lowest& sample, const MeetingCell& meeting) {
        (series.count++ == 0 ? ends_ : sample).add(meeting);
        series.last = meeting;
    }

    bool counts_messages_;
    FlatMap<std::size_t> index_;
    std::vector<Series> series_;
    Lowest messages_;
    Lowest collectives_;
    Lowest ends_;  ///< The first and last of each series, since drift shows best over a long time.
};

}  // namespace mpitrace::trace
