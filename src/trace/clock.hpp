#pragma once

#include <cstdint>
#include <ctime>

namespace mpitrace::trace {

/// One moment on three clocks.
struct ClockReading {
    std::uint64_t ticks = 0;
    std::uint64_t steady_ns = 0;
    std::uint64_t real_ns = 0;
};

enum class ClockSource : std::uint8_t { monotonic, counter };

inline std::uint64_t nanoseconds(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
           static_cast<std::uint64_t>(time.tv_nsec);
}

class Clock {
public:
    constexpr explicit Clock(ClockSource source = ClockSource::monotonic) : source_(source) {}
    /// The processor's counter if the kernel itself keeps time by it, and so has found it steady and in step
    /// on all cores.
    static Clock fastest();

    [[nodiscard]] std::uint64_t now() const {
#ifdef __x86_64__
        if (source_ == ClockSource::counter) [[likely]] {
            return __builtin_ia32_rdtsc();
        }
#endif
        return monotonic();
    }
    [[nodiscard]] ClockReading read() const;
    /// The ticks that `now` takes.
    [[nodiscard]] std::uint64_t cost() const;
    [[nodiscard]] ClockSource source() const { return source_; }
    /// Equal for processes whose ticks can be compared.
    [[nodiscard]] std::uint64_t identity() const;

private:
    [[gnu::noinline]] static std::uint64_t monotonic() { return nanoseconds(CLOCK_MONOTONIC); }

    ClockSource source_;
};

}  // namespace mpitrace::trace
