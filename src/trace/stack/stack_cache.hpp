#pragma once

#include <algorithm>
#include <array>
#include <deque>

#include "trace/flat_map.hpp"
#include "trace/hash.hpp"
#include "trace/likely.hpp"
#include "trace/memory/aside.hpp"
#include "trace/stack/address_space.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::trace {

/// One thread's memory of its call stacks. The return address and stack pointer find the stack that was last
/// seen there, and a load for each frame confirms it. Where a word differs, that word leads on to the next
/// candidate, so a helper with many callers costs one more step.
template <class Value>
class StackCache {
public:
    struct Known {
        const void* frame;
        std::uint64_t purpose;
        Value value;
        std::vector<Witness> witnesses;  ///< The last is `never`, which spares the loop a test for its end.
        std::vector<std::uintptr_t> doubtful_pages;

        /// Whether this is the thread's stack now. It must have no doubtful pages.
        [[nodiscard, gnu::always_inline]] bool is_at(Anchor anchor, std::uint64_t wanted) const {
            return likely(frame == anchor.frame) && likely(purpose == wanted) &&
                   likely(first_changed()->address == never.address);
        }
        [[nodiscard, gnu::always_inline]] const Witness* first_changed() const {
            for (const auto* next = witnesses.data();; next += 4) {
#pragma GCC unroll 4
                for (int ahead = 0; ahead < 4; ++ahead) {
                    if (unlikely(next[ahead].read() != next[ahead].value)) return next + ahead;
                }
            }
        }
    };

    StackCache() { clear(); }
    StackCache(const StackCache&) = delete;
    StackCache& operator=(const StackCache&) = delete;

    /// `make(Backtrace)` gives the value of a stack that is new, and may cut off what that does not depend
    /// on. `purpose` tells apart uses of one stack.
    template <class Make>
    [[gnu::always_inline]] Value find(Anchor anchor, std::uint64_t purpose, Make make) {
        const auto& known = latest(anchor);
        return likely(known.is_at(anchor, purpose)) ? known.value : search(anchor, purpose, make);
    }
    /// The stack that was last found at this anchor or at one that shares its slot, or else one that is at no
    /// anchor. It lasts until the next `find`.
    [[nodiscard]] const Known& latest(Anchor anchor) const { return *latest_[slot_of(anchor)]; }

    /// The rest of `find`, for a stack that is not the latest.
    template <class Make>
    [[gnu::noinline]] Value search(Anchor anchor, std::uint64_t purpose, Make make) {
        auto key = mix(purpose, bits(anchor.return_address), bits(anchor.frame));
        while (const auto* const* known = by_key_.find(key)) {
            const auto& pages = (*known)->doubtful_pages;
            if (const auto gone = std::find_if_not(pages.begin(), pages.end(), is_readable);
                gone != pages.end()) {
                key = mix(key, *gone);
                continue;
            }
            const auto* changed = (*known)->first_changed();
            if (changed->address == never.address) return found(anchor, **known);
            key = mix(key, bits(changed->address), changed->read());
        }
        auto trace = unwind(anchor);
        return aside([&] {
            const Value value = make(trace);
            if (stacks_.size() == most_stacks) clear();
            if (trace.witnesses.empty()) return value;
            trace.witnesses.push_back(never);
            stacks_.push_back(
                {anchor.frame, purpose, value, std::move(trace.witnesses), std::move(trace.doubtful_pages)});
            return found(anchor, *(by_key_[key] = &stacks_.back()));
        });
    }

    void clear() {
        latest_.fill(&nowhere_);
        by_key_ = {};
        stacks_.clear();
    }

private:
    /// Frames of varying size can make any number of stacks.
    static constexpr std::size_t most_stacks = 1U << 14U;
    static constexpr std::size_t slots = 1024;
    static constexpr std::uintptr_t zero = 0;
    static constexpr Witness never{&zero, 1};

    static std::uintptr_t bits(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }
    static std::size_t slot_of(Anchor anchor) {
        return (bits(anchor.return_address) + bits(anchor.frame) / 16) % slots;
    }

    Value found(Anchor anchor, const Known& known) {
        latest_[slot_of(anchor)] = known.doubtful_pages.empty() ? &known : &nowhere_;
        return known.value;
    }

    std::array<const Known*, slots> latest_;
    FlatMap<const Known*> by_key_;
    std::deque<Known> stacks_;
    Known nowhere_{};
};

}  // namespace mpitrace::trace
