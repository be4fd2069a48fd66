// Compares the library's stacks with the C library's, without an MPI, and so on any processor. With -DLIBRARY
// it is the library.
#include <cstdint>
#include <vector>

using Addresses = std::vector<std::uintptr_t>;
struct Seen {
    Addresses cached;
    Addresses unwound;
    bool called_back;
    int misses;
};
void entry_point(Seen& seen);
void call_back(void (*function)());

#ifdef LIBRARY
#include "trace/file.cpp"
#include "trace/memory/aside.cpp"
#include "trace/memory/heap.cpp"
#include "trace/stack/address_space.cpp"
#include "trace/stack/frame_rules.cpp"
#include "trace/stack/modules.cpp"
#include "trace/stack/stack_cache.hpp"
#include "trace/stack/unwind.cpp"
#include "trace/stack/walk.cpp"

using namespace mpitrace::trace;

[[gnu::noinline]] static void wrapper(Seen& seen) {
    static StackCache<Addresses> cache;
    const Anchor anchor{__builtin_frame_address(0), __builtin_return_address(0)};
    seen.cached = cache.find(anchor, 0, [&](const Backtrace& trace) {
        ++seen.misses;
        return trace.return_addresses;
    });
    const auto trace = unwind(anchor);
    seen.unwound = trace.return_addresses;
    seen.called_back = trace.own_frame.has_value();
}

// It leaves a frame, as all entry points do on ppc64le.
void entry_point(Seen& seen) {
    wrapper(seen);
    asm volatile("");
}

MPITRACE_CALLS_BACK void call_back(void (*function)()) {
    function();
    asm volatile("");
}
#else
#include <alloca.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "broken_stacks.h"

static Seen seen;
static bool whole = true;
static std::size_t least_frames;
static int wrong;

[[gnu::noinline]] static void look() {
    entry_point(seen);
    void* theirs[256];
    const auto count = whole ? static_cast<std::size_t>(backtrace(theirs, 256)) : 0;
    const auto& ours = seen.unwound;
    const auto same = [](auto address, void* other) {
        return address == reinterpret_cast<std::uintptr_t>(other);
    };
    if (seen.cached != ours || ours.size() < least_frames)
        ++wrong;
    else if (whole && (ours.size() > count || !std::equal(ours.begin() + 1, ours.end(), theirs + 1, same)))
        ++wrong;
}

[[gnu::noinline]] static void descend(unsigned path, int depth) {
    auto* varying = static_cast<volatile char*>(alloca(64 * (path % 3) + 1));
    alignas(128) volatile char aligned[8] = {};
    if (depth == 0)
        look();
    else if (path / 3 % 2 == 0)
        descend(path / 6, depth - 1);
    else
        descend(path / 6, depth - 1), std::rand();
    varying[0] = aligned[0];
}

static void many_paths() {
    for (unsigned path = 0; path < 108; ++path) descend(path % 36, 2);
}

/// Prints the looks that were wrong, and those that the cache could not answer.
static void report(const char* name, std::size_t frames, void (*action)()) {
    wrong = seen.misses = 0;
    least_frames = frames;
    action();
    std::printf("%s: %d wrong, %d misses, called back %d\n", name, wrong, seen.misses, seen.called_back);
}

int main() {
    report("plain", 6, many_paths);
    report("thread", 5, [] { std::thread(many_paths).join(); });
    report("callback", 4, [] { call_back(many_paths); });
#ifdef __powerpc64__
    constexpr std::size_t through_signal = 4;  // QEMU has no table for the way back from a handler.
#else
    constexpr std::size_t through_signal = 9;
#endif
    report("signal", through_signal, [] {
        std::signal(SIGUSR1, [](int) { many_paths(); });
        std::raise(SIGUSR1);
    });
    whole = false;
    report("fiber", 4, [] {
        static ucontext_t fiber, scheduler;
        static char stack[1 << 18];
        getcontext(&fiber);
        fiber.uc_stack.ss_sp = stack;
        fiber.uc_stack.ss_size = sizeof stack;
        fiber.uc_link = &scheduler;
        makecontext(&fiber, many_paths, 0);
        swapcontext(&scheduler, &fiber);
    });
#if defined(__x86_64__) || defined(__aarch64__)
    report("smashed", 4, [] { call_smashed(many_paths, 0x4141414141414140, 0x4141414141414141); });
    report("hand-made", 4, [] {
        auto* stack = static_cast<char*>(
            mmap(nullptr, 2 << 18, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(stack + (1 << 18), 1 << 18, PROT_NONE);
        call_on_stack(many_paths, stack + (1 << 18));
    });
#endif
}
#endif
