// The slow turns of a call. Its caller may be a signal handler or a fiber, with little stack to spare.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

namespace mpitrace::trace {

void run_aside(void (*work)(void*), void* data);

/// Returns `work()`, or throws what it throws. It runs Unnoticed, on a stack of 1 MiB that is the library's
/// own, and signals wait: so no handler finds a lock of ours held, or jumps out of the work. This costs two
/// system calls, and none if the thread is aside already. The work must not run the application's code.
template <class Work>
auto aside(Work work) {
    using Result = decltype(work());
    if constexpr (std::is_void_v<Result>) {
        run_aside([](void* data) { (*static_cast<Work*>(data))(); }, &work);
    } else {
        std::optional<Result> result;
        auto keep = [&] { result.emplace(work()); };
        run_aside([](void* data) { (*static_cast<decltype(keep)*>(data))(); }, &keep);
        return *std::move(result);
    }
}

}  // namespace mpitrace::trace
