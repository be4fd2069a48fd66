// What an analysis implements. The replay first follows each rank by itself, and then joins the ranks.
#pragma once

#include <memory>

#include "replay/operations.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer::replay {

/// The part of the run in which a thread's clocks go.
struct Period {
    Ticks from = 0;
    Ticks to = UINT64_MAX;

    [[nodiscard]] Ticks clip(Ticks time) const { return std::clamp(time, from, to); }
    [[nodiscard]] bool has(Ticks time) const { return time >= from && time < to; }
};

/// A call, callback or region that has been entered.
struct OpenCall {
    CallId id;
    const Region* function = nullptr;  ///< Never null.
    Ticks from = 0;
    std::uint64_t position = 0;  ///< Of its Enter.
    std::uint64_t calls = 1;     ///< More if they were folded.
    Ticks span = 0;              ///< If so, from the first one's start to the last one's end.
    Ticks mpi_before = 0;        ///< Thread::mpi when it was entered.
    Ticks nested = 0;            ///< Its time in callbacks and other MPI calls, within the period.
    std::uint32_t regions_around = 0;
    bool in_callback = false;
    bool in_mpi = false;  ///< It is an MPI call, or a region inside one.
};

struct Thread {
    std::uint32_t number = 0;
    std::vector<OpenCall> calls;  ///< Outermost first.
    Ticks now = 0;                ///< Its latest event, within the period.
    Ticks mpi = 0;                ///< A clock that runs only inside MPI, within the period.
    /// Its latest spin: polls that failed, with sleep or next to nothing between them. From `idle_from` on,
    /// that counts as being inside MPI.
    Ticks spin_from = 0;
    Ticks idle_from = 0;
    Ticks spin_until = 0;
    Ticks before_run = 0;  ///< Its time outside MPI up to the end of MPI_Init.

    /// Its MPI clock at a later time, if nothing happens until then.
    [[nodiscard]] Ticks mpi_at(Ticks time) const {
        const bool inside = !calls.empty() && calls.back().in_mpi;
        const auto from = inside ? now : std::max(now, idle_from);
        const auto until = inside ? time : std::min(time, spin_until);
        return mpi + (until > from ? until - from : 0);
    }
    /// A clock that runs only outside MPI, from the end of MPI_Init on.
    [[nodiscard]] Ticks useful() const { return now - mpi - before_run; }
};

/// A live handle. Another tool's archive has only requests, and those only while they are active.
struct Handle {
    std::uint64_t id = 0;
    HandleKind kind = HandleKind::request;
    bool has_lifecycle = false;  ///< Its creation was seen.
    bool active = false;
    Traits traits = 0;
    CallId maker;
    Ticks made = 0;
    // Of an active request.
    Ticks started = 0;
    const Thread* thread = nullptr;
    Ticks mpi_before = 0;
};

/// Sees one rank, in the order of time, side by side with other ranks.
class RankConsumer {
public:
    virtual ~RankConsumer() = default;

    /// For both, the call is the last of the thread's.
    virtual void entered(const Thread& /*thread*/) {}
    virtual void left(const Thread& /*thread*/, const Event& /*leave*/) {}
    /// Each record of a send, receive, collective or access, with the endpoint as it is known by then.
    virtual void started(const Thread& /*thread*/, const Event& /*event*/, const Endpoint& /*endpoint*/) {}
    virtual void ended(const Thread& /*thread*/, const Event& /*event*/, const Endpoint& /*endpoint*/) {}
    /// The bytes of a collective, a one-sided access or a file access, and the call that started it.
    virtual void collective_moved(const Thread& /*thread*/, const Event& /*event*/, CallId /*starter*/,
                                  const CollectiveRecord& /*collective*/) {}
    virtual void data_moved(const Thread& /*thread*/, const Event& /*event*/, std::uint64_t /*bytes*/) {}

    virtual void made(const Thread& /*thread*/, const Event& /*event*/, const Handle& /*handle*/) {}
    virtual void request_completed(const Thread& /*thread*/, const Event& /*event*/,
                                   const Handle& /*request*/) {}
    virtual void released(const Event& /*event*/, const Handle& /*handle*/) {}
    virtual void never_released(const Handle& /*handle*/) {}
    /// A sample of the count of live handles.
    virtual void live_handles(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*count*/) {}

    /// After the last event. The main thread is first.
    virtual void rank_ended(std::span<const Thread> /*threads*/) {}
    /// Comes for one rank at a time, in their order: the place to add to the results of the job.
    virtual void merge() {}
};

class ArgumentStore;
class Precedence;

/// Sees whole operations, one at a time, roughly in the order of time. Each send, receive and member of a
/// collective comes exactly once.
class Listener {
public:
    virtual ~Listener() = default;

    virtual void message(const Message& /*message*/) {}
    /// `send` is what it found, if the trace shows that.
    virtual void probe(const Endpoint& /*probe*/, const Endpoint* /*send*/) {}
    virtual void collective(const Collective& /*collective*/) {}
    virtual void unpaired(const Endpoint& /*endpoint*/, Unpaired /*why*/) {}
    /// With Needs::windows. All that works on one window comes to the same consumer, in each rank's order. An
    /// access is completed when its call returns, unless it fetches and has a request. `target` may be null.
    virtual void access(const Endpoint& /*access*/, const WindowMemory* /*target*/) {}
    /// The same for a synchronization, and for each member of a fence or of MPI_Win_free.
    virtual void synchronized(const Endpoint& /*endpoint*/) {}
    /// With Needs::order: a cycle that no rank would have left without buffering, or if collectives
    /// synchronised. Its first step went on. Whether its endpoints ever meet their partners is not yet known.
    virtual void stalled(std::span<const CycleStep> /*cycle*/) {}
    /// With Needs::precedence: each endpoint at its start.
    virtual void begun(const Endpoint& /*endpoint*/) {}
    /// After all else.
    virtual void joined() {}
};

/// A Listener that also says what is replayed.
class Consumer : public Listener {
public:
    enum class Interest : std::uint8_t { none, calls, operations };
    struct Needs {
        std::string_view activity;  ///< For the line that shows the progress.
        Period period{};
        bool waits = false;
        bool windows = false;
        bool arguments = false;  ///< Also for the waits of MPI_Win_start, MPI_Win_post and neighbours.
        /// The order of schedule.hpp in place of time's. It is granted only to a single process that joins
        /// all ranks, and it needs `windows` and `arguments`.
        bool order = false;
        bool precedence = false;  ///< With `order`.
        bool only_calls = false;  ///< Its RankConsumers want no endpoints, which is quicker.
    };

    [[nodiscard]] virtual Needs needs() const { return {}; }
    /// Only the endpoints of ranks with Interest::operations are joined.
    [[nodiscard]] virtual Interest interest_in(Rank /*rank*/) const { return Interest::operations; }
    /// Any thread may call this.
    virtual std::unique_ptr<RankConsumer> follow(Rank /*rank*/) { return std::make_unique<RankConsumer>(); }
    /// If this returns, the replay goes on as if the rank had no endpoints.
    virtual void unreadable(Rank /*rank*/, const trace::Error& error) { throw error; }

    /// With Needs::waits.
    virtual void waited(const Wait& /*wait*/) {}
    /// The same, once and only on the leader: how long each rank would wait if MPI itself took no time.
    virtual void waited_ideally(std::span<const Ticks> /*by_rank*/) {}
    /// Before any operation. `in_order` says whether Needs::order is granted.
    virtual void joining(bool /*in_order*/) {}

    /// While operations are handed on, with Needs::arguments. Null if the archive does not have them.
    [[nodiscard]] std::shared_ptr<const Arguments> arguments_of(const Endpoint& endpoint) const;
    /// The same with Needs::precedence. Null if that was not granted.
    [[nodiscard]] const Precedence* precedence() const { return precedence_; }

private:
    friend class ArgumentStore;
    friend class Schedule;
    ArgumentStore* arguments_ = nullptr;
    const Precedence* precedence_ = nullptr;
};

}  // namespace mpitrace::analyzer::replay
