#pragma once

#include <map>
#include <optional>

#include "trace/convert/arguments.hpp"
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
    /// Its events end at the position `end`, if a Remainder is to bring the others.
    Timeline(const Ledger& ledger, std::uint32_t thread, Location& location, Counters& counters,
             MeetingSampler& meetings, std::uint64_t end = UINT64_MAX);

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
    friend class Remainder;

    /// It is small, since a program can leave any number of regions open.
    struct OpenCall {
        SiteId site{};
        std::uint32_t flags = 0;
        std::uint64_t since = 0;
        HandleId posted{};
        bool has_transfer = false;  ///< In `transfers_`.
        bool ends_collective = false;
        Synchronization synchronization{};
        OpenCall(SiteId entered, std::uint64_t time) : site(entered), since(time) {}
    };
    void on(const event::Enter& enter);
    void on(const event::Return& record);
    void on(const event::Fail& record);
    void on(const event::Fold& fold);
    void on(const event::Idle& idle);
    void on(const event::Created& created);
    void on(const event::GroupCreated& created);
    void on(const event::Released& released);
    void on(const event::Send& record);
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
    void on(const event::Start& record) { start(arguments_[record.arguments], HandleId::none, 0); }
    void on(const event::StartRequest& record) { start(arguments_[record.arguments], record.request, 0); }
    void on(const event::StartNumbered& record) {
        start(arguments_[record.arguments], record.request, record.number);
    }
    void on(const event::Define& record) { arguments_.define(record, time_); }
    void on(const event::Blocks& blocks) { arguments_.add(blocks, time_); }
    void on(const event::Members& members) { arguments_.add(members, time_); }
    void on(const event::Probed& probed);
    void on(const event::SendUnknown& unknown);
    void on(const event::ErrorCode& error) { error_ = error; }
    void on(const event::WindowOpened& opened);
    void on(const event::InternalCreated& created);
    void on(const event::Credit& /*credit*/) {}

    /// See event::StartNumbered for `number`.
    void start(const Definition& definition, HandleId request, std::uint64_t number);
    void start_messages(const Definition& definition, HandleId request, std::uint64_t message);
    void start_collective(const Definition& definition, HandleId request, std::uint64_t ordinal);
    void start_access(const Definition& definition, HandleId request, std::uint64_t displacement);
    void start_synchronization(const Definition& definition);
    void start_io(const Definition& definition, HandleId id, std::uint64_t ordinal);
    void send(const Transfer& transfer, Ledger::Context context, event::ArgumentsId arguments,
              HandleId request);
    void create(const event::Created& created, std::uint32_t flags);

    void advance(event::Delay delay);
    void skip_to(std::uint64_t time) { advance(event::Delay{time - std::min(time, time_)}); }
    void end_region(std::uint64_t time);
    void leave();
    void end_collective(const Transfer& transfer, HandleId request);
    void end_synchronization(Synchronization what, ContextId id, std::int32_t target);
    void complete_rma(std::uint32_t window, std::int32_t target);
    OpenCall& call();
    /// What the innermost call waits for.
    Transfer& transfer();
    Transfer& wait_for(const event::Arguments& arguments);
    void pop_call();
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
    ArgumentsTable arguments_;
    Counters& counters_;
    MeetingSampler& meetings_;
    std::uint64_t time_ = 0;
    std::vector<OpenCall> calls_;
    std::vector<Transfer> transfers_;
    bool returned_ = false;  ///< The innermost call has returned, and its results are being read.
    bool failed_ = false;
    std::optional<event::ErrorCode> error_;
    std::uint64_t balance_ = 0;
    Ledger::Context last_context_;
    /// The matching id of the one-sided operations that are under way, by window and target.
    std::map<std::pair<std::uint32_t, std::int32_t>, std::uint64_t> epochs_;
    std::uint64_t epoch_count_ = 0;
};

}  // namespace mpitrace::trace
