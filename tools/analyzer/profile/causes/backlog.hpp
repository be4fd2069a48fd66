// Messages that were sent before their receives were posted, and that the receiver's MPI has to keep.
#pragma once

#include "profile/figures/figures.hpp"
#include "profile/figures/places.hpp"
#include "replay/consumer.hpp"
#include "trace/flat_map.hpp"

namespace mpitrace::analyzer {

/// Counts them at evenly spaced moments, so that its size does not follow the number of messages.
class Backlog {
public:
    Backlog() = default;
    Backlog(const Definitions& definitions, replay::Period period);

    void add(const replay::Message& message);
    void merge(const Backlog& other);
    void add_to(Profile& profile, Places& places) const;

    auto members() { return std::tie(changes_); }

private:
    /// From the moment before, for one receiver and one site of sends.
    struct Change {
        Rank receiver = 0;
        std::uint32_t moment = 0;
        replay::CallId send;
        std::int64_t messages = 0;
        std::int64_t bytes = 0;
    };
    struct Peak;

    void add(const Change& change);
    /// The first moment at or after that time.
    [[nodiscard]] std::uint32_t moment_of(Ticks time) const;
    [[nodiscard]] static Peak peak_of(std::span<const Change> of_receiver, Places& places);

    replay::Period period_;
    unsigned spacing_ = 0;  ///< As a power of two of ticks.
    trace::FlatMap<Change> changes_;
};

}  // namespace mpitrace::analyzer
