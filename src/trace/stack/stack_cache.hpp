#pragma once

#include "trace/flat_map.hpp"
#include "trace/hash.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::trace {

/// One thread's memory of its call stacks. The return address and stack pointer find an earlier stack, and a
/// load for each frame confirms it. Where a word differs, that word leads on to the next candidate, so a
/// helper with many callers costs one more step.
template <class Value>
class StackCache {
public:
    /// `make(Backtrace)` gives the value of a stack that is new. `purpose` tells apart uses of one stack.
    template <class Make>
    [[gnu::always_inline]] Value find(Anchor anchor, std::uint64_t purpose, Make make) {
        auto key = (reinterpret_cast<std::uintptr_t>(anchor.return_address) + (purpose << 40U)) *
                       0x9e3779b97f4a7c15U ^
                   reinterpret_cast<std::uintptr_t>(anchor.frame) * 0xc2b2ae3d27d4eb4fU;
        key ^= key >> 32U;
        while (const auto* known = stacks_.find(key)) {
            const auto* changed = first_changed(known->witnesses);
            if (changed == nullptr && known->purpose == purpose) [[likely]] {
                return known->value;
            }
            key = changed == nullptr
                      ? mix(key, purpose)
                      : mix(key, reinterpret_cast<std::uintptr_t>(changed->address), read(*changed));
        }
        return learn(key, anchor, purpose, make);
    }

private:
    /// Frames of varying size can make any number of keys.
    static constexpr std::size_t most_stacks = 1U << 14U;

    struct Known {
        std::vector<Witness> witnesses;
        std::uint64_t purpose = 0;
        Value value{};
    };

    [[gnu::no_sanitize("address", "thread")]] static std::uintptr_t read(const Witness& witness) {
        return *witness.address;
    }

    static const Witness* first_changed(const std::vector<Witness>& witnesses) {
        for (const auto& witness : witnesses) {
            if (read(witness) != witness.value) return &witness;
        }
        return nullptr;
    }

    template <class Make>
    [[gnu::noinline]] Value learn(std::uint64_t key, Anchor anchor, std::uint64_t purpose, Make make) {
        auto trace = unwind(anchor);
        const Value value = make(trace);
        if (stacks_.size() == most_stacks) {
            stacks_ = {};
        } else if (!trace.witnesses.empty()) {
            stacks_[key] = {std::move(trace.witnesses), purpose, value};
        }
        return value;
    }

    FlatMap<Known> stacks_;
};

}  // namespace mpitrace::trace
