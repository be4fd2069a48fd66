#include "intercept/memory/contents.hpp"

#include <atomic>

#include "trace/hash.hpp"
#include "trace/memory/aside.hpp"
#include "trace/stack/address_space.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

bool is_accelerator(const trace::Mapping& mapping) {
    constexpr std::array devices = {"/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/accel/", "/dev/dxg"};
    return std::ranges::any_of(devices, [&](auto device) { return mapping.file.starts_with(device); });
}

/// Managed memory looks like any other, so what counts is whether the process has mapped such a device at
/// all.
bool may_use_accelerator() {
    constexpr std::uint64_t interval = 100'000'000;  // Starting a device's runtime takes longer.
    static constinit std::atomic<std::uint64_t> next_look = 0;
    static constinit std::atomic<bool> found = false;
    if (const auto now = trace::nanoseconds(CLOCK_MONOTONIC_COARSE); !found && now >= next_look) {
        trace::aside([] {
            const auto all = trace::mappings();
            if (all.empty() || std::ranges::any_of(all, is_accelerator)) found = true;
        });
        next_look = now + interval;
    }
    return found;
}

bool can_read(std::span<const Span> spans) {
    if (may_use_accelerator()) {
        const auto module = trace::module_at(spans.front().begin);
        if (!module || spans.back().end > module->end) return false;
    }
    std::uint64_t known = 0;
    for (const auto [begin, end] : spans) {
        for (auto next = std::max(begin, known); next < end; next = known) {
            if (!trace::is_readable(next)) return false;
            known = (next / trace::small_page + 1) * trace::small_page;
        }
    }
    return true;
}

}  // namespace

std::optional<std::uint64_t> digest_of(std::span<const Span> spans, bool own_stack) {
    if (spans.empty() || (!own_stack && !can_read(spans))) return std::nullopt;
    std::uint64_t digest = 0;
    for (const auto span : spans)
        digest =
            trace::mix(digest, trace::hash_bytes({reinterpret_cast<const char*>(span.begin), span.size()}));
    return digest;
}

}  // namespace mpitrace::intercept
