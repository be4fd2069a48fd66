#include <alloca.h>

#include <map>
#include <random>

#include "catch.hpp"
#include "trace/stack/stack_cache.hpp"

using namespace mpitrace::trace;

namespace {

using Addresses = std::vector<std::uintptr_t>;

struct Probe {
    StackCache<const Addresses*> cache;
    std::deque<Addresses> unwound;
    int wrong = 0;
};

[[gnu::noinline]] void look(Probe& probe) {
    const Anchor anchor{__builtin_frame_address(0), __builtin_return_address(0)};
    const auto* cached = probe.cache.find(anchor, 0, [&](const Backtrace& trace) {
        return &probe.unwound.emplace_back(trace.return_addresses);
    });
    if (*cached != unwind(anchor).return_addresses) ++probe.wrong;
}

// Each digit of `path` picks a call and a frame size, so that many stacks end at the same stack pointer.
[[gnu::noinline]] int descend(Probe& probe, unsigned path, int depth) {
    volatile int result = 0;
    auto* padding = static_cast<volatile char*>(alloca(64 * (path % 3) + 1));
    padding[0] = 1;
    if (depth == 0) {
        look(probe);
    } else if (path / 3 % 2 == 0) {
        result = descend(probe, path / 6, depth - 1);
    } else {
        result = 1 + descend(probe, path / 6, depth - 1);
    }
    return result + padding[0];
}

}  // namespace

TEST_CASE("the stack cache gives what unwinding gives, also through frames of varying size") {
    const auto probe = std::make_unique<Probe>();
    std::mt19937 random(3);
    constexpr int looks = 4000;
    for (int round = 0; round < looks; ++round)
        descend(*probe, static_cast<unsigned>(random() % 216), static_cast<int>(random() % 3));
    CHECK(probe->wrong == 0);
#ifdef __x86_64__
    CHECK(probe->unwound.size() < looks / 10);
#endif
}

TEST_CASE("FlatMap agrees with std::map") {
    FlatMap<int> flat;
    std::map<std::uint64_t, int> model;
    std::mt19937_64 random(5);
    int differences = 0;
    for (int step = 1; step < 100'000; ++step) {
        const auto key = mix(random() % 300);
        if (random() % 2 == 0) {
            flat[key] = model[key] = step;
        } else {
            flat.erase(key);
            model.erase(key);
        }
        const auto other = mix(random() % 300);
        const auto* found = flat.find(other);
        if ((found != nullptr ? *found : 0) != (model.contains(other) ? model[other] : 0)) ++differences;
    }
    CHECK(differences == 0);
    CHECK(flat.size() == model.size());
}
