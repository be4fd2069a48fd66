// Turns a rank's records into endpoints. endpoint_tracker.cpp has what all kinds share, and the others are in
// message_endpoints.cpp and collective_endpoints.cpp.
#pragma once

#include "replay/arguments.hpp"
#include "replay/rank_log.hpp"

namespace mpitrace::analyzer::replay {

class EndpointTracker final : public CallTracker {
public:
    /// Without a spool it only serves the consumer.
    EndpointTracker(const Archive& archive, Rank rank, RankConsumer& consumer, const Consumer::Needs& needs,
                    Spool* spool);

    /// After `follow`, and with a spool.
    RankLog finish() &&;

private:
    /// Something that a call has begun or completed, and that is closed when the call returns.
    struct Pending {
        std::size_t depth = 0;
        Slot slot = no_slot;
        bool completed = false;
    };
    struct ThreadState {
        std::vector<Pending> pending;
        Slot probe = no_slot;    ///< One that has returned without saying what it found.
        Slot matched = no_slot;  ///< The message that the current call, a blocking probe, has matched.
        Slot last_receive = no_slot;
        Slot unfinished = no_slot;  ///< The receive in which the trace ends.
    };
    struct RequestLane {
        std::optional<Endpoint> series;  ///< One of its starts, if they are collectives.
        std::uint64_t starts = 0;
    };

    void enter(const Event& event, RegionId region) override;
    void leave(const Event& event, RegionId region) override;
    void created(const Event& event, HandleKind kind, std::uint64_t id) override;
    void released(const Event& event, HandleKind kind, std::uint64_t id) override;
    void parameter(const Event& event, Parameter parameter, std::uint64_t value) override;
    void cancelled(const Event& event, std::uint64_t request) override;

    ThreadState& state() { return states_[thread_->number]; }
    const Posted* posted_at(const Event& event) {
        return event.has(Attribute::arguments)
                   ? arguments_.find(thread_->number, event.number(Attribute::arguments))
                   : nullptr;
    }
    Endpoint& begin(const Event& event, Endpoint::Kind kind, std::optional<std::uint64_t> request = {});
    /// The current call completes it.
    void await(Slot slot, bool completed = false);
    /// What the current call awaits of that kind; null if nothing.
    Pending* awaited(Endpoint::Kind kind);
    /// The slot of an active request, or no_slot.
    Slot slot_of(std::uint64_t request, Endpoint::Kind kind);
    void end(const Event& event, Slot slot, Endpoint::Outcome outcome);
    void settle(const Event& event, std::size_t depth);
    void close(Slot slot);
    void post(const Event& event, const Posted& posted);
    void join_lane(const Endpoint& endpoint, std::uint64_t family);
    void name_peer(Endpoint& endpoint, CommId comm, std::int32_t peer, std::int32_t tag);

    void send(const Event& event, const MessageRecord& message) override;
    void send_completed(const Event& event, std::uint64_t request) override;
    void receive_posted(const Event& event, std::uint64_t request) override;
    void receive(const Event& event, const MessageRecord& message) override;
    void expect(Endpoint& receive, const Posted* posted);
    Endpoint& begin_receive(const Event& event, std::optional<std::uint64_t> request = {});
    Slot current_receive(const Event& event);
    void post_receive(const Event& event, const Posted& posted);
    Slot unfinished_receive(std::uint32_t thread);
    void adopt_probe(Slot receive);
    void probed(const Event& event);
    void take_matched_slot(const Event& event, std::uint64_t message);
    void abandon_receive(const Event& event, std::uint64_t request);
    void left_open(const Event& event, Slot slot);
    void close_message(Slot slot);

    void collective_begun(const Event& event, std::optional<std::uint64_t> request) override;
    void collective_ended(const Event& event, const CollectiveRecord& collective) override;
    void access(const Event& event, const AccessRecord& access) override;
    void window_created(const Event& event, WindowId window) override;
    void attach(const Event& arguments);
    void accesses_completed(const Event& event, WindowId window, std::uint64_t id) override;
    void locked(const Event& event, WindowId window, std::int32_t target, Synchronization how) override;
    void file_access(const Event& event, FileId file, std::uint64_t bytes, std::uint64_t id) override;
    void work_on(Endpoint& endpoint, CommId comm, WindowId window, FileId file, std::int32_t peer);
    void describe_collective(Endpoint& endpoint, const Event& event, const Posted& posted);
    void post_collective(const Event& event, const Posted& posted);
    Endpoint& synchronize(const Event& event, WindowId window, std::int32_t target, Synchronization how);
    void close_collective(Endpoint& endpoint);

    Spool* spool_;
    bool wants_windows_;
    bool wants_order_;
    EndpointLog log_;
    ArgumentTables arguments_;
    std::vector<ThreadState> states_;
    Omissions omissions_;
    bool has_events_ = false;
    Slot before_last_cancel_ = 0;            ///< How many endpoints had started by the latest MPI_Cancel.
    Slot before_last_peek_ = 0;              ///< The same for MPI_Request_get_status.
    std::unordered_map<Slot, Slot> probes_;  ///< By the receive that will say what they found.
    std::unordered_map<std::uint64_t, Slot> fetches_;  ///< The accesses that fetch, by their requests.
    decltype(Census::windows) windows_;
    std::vector<std::uint16_t> channel_users_;
    /// By channel or series, and by request.
    std::unordered_map<std::uint64_t, std::map<std::uint64_t, RequestLane>> lanes_;
    std::unordered_map<std::uint64_t, std::uint64_t> reached_;  ///< By series.
    struct {
        CommId comm = CommId::none;
        std::int32_t peer = any_peer;
        Rank rank = no_rank;
    } last_named_;
};

}  // namespace mpitrace::analyzer::replay
