#pragma once

#include <map>
#include <optional>

#include "trace/convert/counters.hpp"
#include "trace/convert/location.hpp"
#include "trace/convert/meetings.hpp"
#include "trace/journal/event_reader.hpp"

namespace mpitrace::trace {

/// The innermost MPI call that a thread had not returned from.
struct PendingCall {
    std::uint32_t thread = 0;
    SiteId site{};
    std::uint64_t since = 0;
    std::uint32_t flags = 0;
    Transfer transfer;
};

/// Turns one thread's journal events into OTF2 events. Damage throws Error, and what came before it stands.
class Timeline {
public:
    Timeline(const Ledger& ledger, std::uint32_t thread, Location& location, Counters& counters,
             MeetingSampler& meetings);

    /// The time of the next event, if there is one.
    std::optional<std::uint64_t> next_time();
    /// Converts the events up to `time`.
    void run_until(std::uint64_t time);
    /// Converts the calls that were not yet in the events.
    void read_tail();
    /// Closes the calls that are still open.
    std::optional<PendingCall> finish(std::uint64_t time);

    /// See ConversionCell::balance.
    [[nodiscard]] std::uint64_t balance() const { return balance_; }

private:
    friend class EventReader;

    struct OpenCall {
        SiteId site{};
        std::uint64_t since = 0;
        std::uint32_t flags = 0;
        HandleId posted{};
        std::optional<Transfer> transfer;
        OpenCall(SiteId entered, std::uint64_t time) : site(entered), since(time) {}
        Transfer& describe() { return transfer ? *transfer : transfer.emplace(); }
    };
    void on(const event::Enter& enter);
    void on(const event::Return& record);
    void on(const event::Fail& record);
    void on(const event::Fold& fold);
    void on(const event::Created& created);
    void on(const event::GroupCreated& created);
    void on(const event::Released& released);
    void on(const event::Send& send);
    void on(const event::SendDone& done);
    void on(const event::Await& await);
    void on(const event::ReceivePosted& posted);
    void on(const event::Receive& receive);
    void on(const event::Cancelled& cancelled);
    void on(const event::Collective& collective);
    void on(const event::CollectivePosted& posted);
    void on(const event::LocalReduction& reduction);
    void on(const event::Opened& opened);
    void on(const event::Closed& closed);
    void on(const event::Rma& rma);
    void on(const event::RmaDone& done);
    void on(const event::RmaSync& sync);
    void on(const event::Io& io);
    void on(const event::IoDone& done);
    void on(const event::PostedCreated& created);
    void on(const event::SendEnded& ended);
    void on(const event::ReceiveEnded& ended);

    void advance(event::Delay delay);
    void leave();
    void end_collective(const Transfer& transfer, HandleId request);
    void complete_rma(std::uint32_t window, std::int32_t target);
    OpenCall& call();
    /// Null unless the context is known and of that kind.
    Ledger::Context context(ContextId id, HandleKind kind) {
        if (last_context_.cell == nullptr || last_context_.cell->id != id)
            last_context_ = ledger_.context(id);
        return last_context_.cell != nullptr && last_context_.cell->kind == kind ? last_context_
                                                                                 : Ledger::Context{};
    }

    const Ledger& ledger_;
    std::uint32_t thread_;
    EventReader reader_;
    Location& out_;
    Counters& counters_;
    MeetingSampler& meetings_;
    std::uint64_t time_ = 0;
    std::vector<OpenCall> calls_;
    bool returned_ = false;  ///< The innermost call has returned, and its results are being read.
    bool failed_ = false;
    std::uint64_t balance_ = 0;
    Ledger::Context last_context_;
    /// The matching id of the one-sided operations that are under way, by window and target.
    std::map<std::pair<std::uint32_t, std::int32_t>, std::uint64_t> epochs_;
    std::uint64_t epoch_count_ = 0;
};

}  // namespace mpitrace::trace
