#pragma once

#include "intercept/rank/contexts.hpp"
#include "intercept/rank/misuse.hpp"
#include "intercept/rank/recorder.hpp"
#include "intercept/rank/scheduling.hpp"
#include "intercept/rank/sites.hpp"
#include "intercept/rank/values.hpp"

namespace mpitrace::intercept {

/// The threads that have called MPI for one rank. Only Thread works on this.
struct Threads {
    std::mutex mutex;
    std::array<Thread*, limit::threads> all{};
    std::atomic<std::size_t> count = 0;
    std::vector<Thread*> ended;
    std::atomic<std::uint64_t> id_blocks = 0;  ///< Handed out so far, for the ids of handles.
    /// Those that were left, but for error handlers. What their calls have released is not known.
    std::atomic<std::uint64_t> unreturned_callbacks = 0;

    std::atomic<Thread*> main = nullptr;  ///< The one that called MPI_Init.
    int level = 0;                        ///< What that provided.
    /// The latest to make a call that the level allowed, unless it allows all.
    std::atomic<Thread*> caller = nullptr;
};

class Lendings;

/// All that is known of one MPI rank. A process has one, or many if its MPI makes them user-level threads.
///
/// Like all state of the library it is never destroyed: static destructors can call MPI.
class Rank {
public:
    /// The rank whose code is running. It is made when it is first asked for. Null in a scheduler of ranks.
    static Rank* running();
    /// The process's ranks are a list, which can be walked without a lock.
    static Rank* newest() { return newest_.load(std::memory_order_acquire); }

    Recorder recorder;
    Values values;
    Sites sites{recorder.journal()};
    Contexts contexts{recorder};
    Misuses misuses{recorder.journal()};
    Threads threads;
    std::atomic<Lendings*> lendings = nullptr;  ///< Made when it is first needed.
    /// The bytes that buffered sends have, unless they may have any number.
    std::atomic<std::uint64_t> attached_bytes = 0;
    Scheduling scheduling;

    // For a rank that is a user-level thread.
    bool ends_in_finalize = false;  ///< It has called an MPI_Finalize that does not return.
    /// It is migrating, or has done so. Its calls are only forwarded.
    std::atomic<bool> away = false;

    Rank* const older = newest();

private:
    Rank(int number, Rank* next_in_bucket) : number_(number), next_in_bucket_(next_in_bucket) {}

    int number_;  ///< Among the user-level threads.
    Rank* next_in_bucket_;

    static inline std::atomic<Rank*> newest_ = nullptr;
};

}  // namespace mpitrace::intercept
