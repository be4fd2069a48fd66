#include "trace/clock.hpp"

#include <algorithm>

#include "trace/checksums.hpp"
#include "trace/file.hpp"
#include "trace/hash.hpp"

namespace mpitrace::trace {

Clock Clock::fastest() {
#ifdef __x86_64__
    if (read_system_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc") {
        return Clock(ClockSource::counter);
    }
#endif
    return Clock(ClockSource::monotonic);
}

ClockReading Clock::read() const {
    // The quickest of a few tries is one that was not interrupted.
    ClockReading best;
    std::uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < 4; ++attempt) {
        const auto before = now();
        const auto steady = nanoseconds(CLOCK_MONOTONIC);
        const auto real = nanoseconds(CLOCK_REALTIME);
        if (const auto taken = now() - before; taken < least) {
            least = taken;
            best = {source_ == ClockSource::counter ? before + taken / 2 : steady, steady, real};
        }
    }
    return best;
}

// Over several readings, since a counter can move in steps that are longer than one.
std::uint64_t Clock::cost() const {
    constexpr int readings = 16;
    std::uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < 4; ++attempt) {
        const auto first = now();
        auto last = first;
        for (int reading = 0; reading < readings; ++reading) last = now();
        least = std::min(least, (last - first) / readings);
    }
    return least;
}

std::uint64_t Clock::identity() const {
    auto facts = read_system_file("/proc/sys/kernel/random/boot_id");
    if (facts.empty()) facts = read_system_file("/proc/sys/kernel/hostname");
    if (source_ == ClockSource::monotonic) facts += read_system_file("/proc/self/timens_offsets");
    return mix(hash_bytes(facts), source_);
}

}  // namespace mpitrace::trace
