// For whom the calls that open and close one-sided epochs have waited. A fence is a collective, and not here.
#pragma once

#include <unordered_map>

#include "replay/consumer.hpp"
#include "replay/ideal_network.hpp"

namespace mpitrace::analyzer::replay {

/// The `members` of an endpoint's arguments, as ranks in its communicator, which has `size` ranks.
std::vector<std::uint32_t> members_named_by(const Consumer& consumer, const Endpoint& endpoint,
                                            std::size_t size);

class WindowWaits {
public:
    WindowWaits(const Definitions& definitions, Consumer& consumer, IdealNetwork& ideal, Spool& spool)
        : definitions_(definitions), consumer_(consumer), ideal_(ideal), writer_(spool), edges_(writer_) {}

    /// All synchronizations of one window must come to the same process.
    void add(const Endpoint& synchronization);
    void finish();

private:
    /// The start or the end of a call. By a call's end, all for which it can have waited have started.
    struct Edge {
        Endpoint call;
        bool ends = false;

        [[nodiscard]] Ticks time() const { return ends ? call.completion.to : call.start; }
        bool operator<(const Edge& other) const {
            return std::tuple(time(), ends, call.rank, call.number) <
                   std::tuple(other.time(), other.ends, other.call.rank, other.call.number);
        }
    };
    /// The nth MPI_Win_start of an origin that names a target, with that target's nth MPI_Win_post for it.
    struct Pairing {
        std::optional<Endpoint> post;
        std::optional<Endpoint> complete;
        bool half_closed = false;
    };
    /// The latest unlocks of one kind of lock.
    struct Releases {
        std::optional<Endpoint> begun;
        std::optional<Endpoint> ended;
    };

    void begin(const Endpoint& call);
    void end(const Endpoint& call);
    void open_epoch(const Endpoint& call, bool exposes);
    std::vector<std::uint64_t>& epoch_of(const Endpoint& call, bool exposes);
    void await_pairings(const Endpoint& call, bool exposes, bool closes);
    void note_release(const Endpoint& unlock, std::optional<Endpoint> Releases::*which);
    void await_lock(const Endpoint& call, std::optional<Endpoint> Releases::*which);
    void waited(WaitKind kind, const Endpoint& call, const std::vector<const Endpoint*>& needed);

    const Definitions& definitions_;
    Consumer& consumer_;
    IdealNetwork& ideal_;
    StreamWriter<Edge> writer_;
    RunWriter<Edge> edges_;
    std::unordered_map<std::uint64_t, std::uint64_t> epochs_opened_;  ///< By window, origin, target and side.
    std::unordered_map<std::uint64_t, Pairing> pairings_;
    /// Pairings, by window, rank and side.
    std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> open_;
    std::unordered_map<std::uint64_t, bool> exclusive_;  ///< Of the latest lock, by window, rank and target.
    std::unordered_map<std::uint64_t, Releases> releases_;  ///< By window, target and kind of lock.
};

}  // namespace mpitrace::analyzer::replay
