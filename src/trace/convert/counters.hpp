#pragma once

#include "trace/convert/location.hpp"

namespace mpitrace::trace {

/// A rank's counters of live handles. Each change is written at first; later ones are sampled, since a
/// counter would otherwise take as much room as the calls.
class Counters {
public:
    explicit Counters(Location& location) : location_(location) {}

    void change(HandleKind kind, std::int64_t by, std::uint64_t time) {
        auto& counter = counters_[index_of(kind)];
        counter.live += by;
        changed_at_ = time;
        if (++counter.changes <= exact_changes) {
            write(kind, time);
        } else if (sample_due_ == never) {
            sample_due_ = time + sample_ticks;
        }
    }
    /// To be called before an event at `time` is written.
    void advance(std::uint64_t time) {
        if (time < sample_due_) return;
        sample_due_ = never;
        for (std::size_t kind = 0; kind < handle_kind_count; ++kind) {
            if (counters_[kind].live != counters_[kind].written)
                write(static_cast<HandleKind>(kind), changed_at_);
        }
    }
    /// Changes no longer tell how many are live.
    void stop() {
        for (auto& counter : counters_) counter.changes = exact_changes;
        sample_due_ = never - 1;
    }
    void set_all(const std::array<std::int64_t, handle_kind_count>& live, std::uint64_t time) {
        for (std::size_t kind = 0; kind < handle_kind_count; ++kind) {
            counters_[kind].live = live[kind];
            write(static_cast<HandleKind>(kind), time);
        }
    }

private:
    static constexpr std::uint64_t exact_changes = 10000;
    static constexpr std::uint64_t sample_ticks = 200'000;
    static constexpr std::uint64_t never = UINT64_MAX;

    [[gnu::noinline]] void write(HandleKind kind, std::uint64_t time) {
        auto& counter = counters_[index_of(kind)];
        counter.written = counter.live;
        location_.at(time).write(otf2::metric, kind, 1, OTF2_TYPE_UINT64,
                                 std::max<std::int64_t>(counter.live, 0));
    }

    struct Counter {
        std::int64_t live = 0;
        std::int64_t written = 0;
        std::uint64_t changes = 0;
    };

    Location& location_;
    std::array<Counter, handle_kind_count> counters_{};
    std::uint64_t changed_at_ = 0;
    std::uint64_t sample_due_ = never;
};

}  // namespace mpitrace::trace
