// Transfers that stood still, because one side had started its part and then stayed outside MPI.
#pragma once

#include "profile/causes/stretches.hpp"
#include "profile/causes/wait_chains.hpp"
#include "profile/figures/figures.hpp"
#include "profile/figures/places.hpp"

namespace mpitrace::analyzer {

/// A stretch in which a rank had messages under way.
struct Absence {
    Ticks from = 0;
    Ticks to = 0;
    StretchId id;
    Rank rank = 0;

    [[nodiscard]] Ticks length() const { return to - from; }
};
using Absences = Longest<Absence, 1U << 17U>;

/// A call that stayed blocked for a message, long after both sides had started.
struct SlowTransfer {
    replay::Call call;
    Ticks ready = 0;     ///< When both had started, and the call had begun.
    Ticks deadline = 0;  ///< When the first of them was done.
    Ticks moving = 0;    ///< How long the message itself may take.
    std::uint64_t bytes = 0;
    replay::CallId starter;  ///< Of the other side's request.
    Rank rank = 0;
    Rank other = 0;

    [[nodiscard]] Ticks length() const { return deadline - ready; }
};

struct Stall {
    SlowTransfer transfer;
    Absence absence;  ///< The part of it in which the call waited for nothing else.
};

class StallFinder {
public:
    /// MPIs send shorter messages at once, with no answer from the receiver.
    static bool may_stall(std::uint64_t bytes) { return bytes > 4096; }
    static Ticks shortest_stall(const Clock& clock) { return clock.ticks_per_second / 10'000; }

    void add(const Clock& clock, const replay::Message& message);
    void merge(const StallFinder& other) { transfers_.merge(other.transfers_); }
    /// In the order of ranks and time.
    [[nodiscard]] std::vector<Stall> find(const Definitions& definitions, const Absences& all_absences,
                                          const LongWaits& other_waits) const;

    auto members() { return std::tie(transfers_); }

private:
    Longest<SlowTransfer, 1U << 17U> transfers_;
};

/// The stalls in which the same call sites take part.
class StallGroups {
public:
    explicit StallGroups(Places& places) : places_(places) {}

    /// Returns the group's number, from 1.
    std::uint32_t add(const Stall& stall);
    /// `gains` are by group.
    void add_to(Profile& profile, const Clock& clock, const std::map<std::uint32_t, Ticks>& gains) const;

private:
    struct Group {
        CallSite starter, blocked, after, before;
        Stall longest;
        RankSet absent{};
        std::uint64_t count = 0;
        std::uint64_t bytes = 0;
        Ticks total = 0;
    };

    Places& places_;
    std::map<std::array<CallSite, 4>, std::uint32_t> numbers_;
    std::vector<Group> groups_;
};

}  // namespace mpitrace::analyzer
