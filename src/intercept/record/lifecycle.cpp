#include "intercept/record/lifecycle.hpp"

#include "intercept/memory/loans.hpp"
#include "intercept/rank/blame.hpp"
#include "intercept/record/epochs.hpp"

namespace mpitrace::intercept {
namespace {

using trace::poke;

std::mutex tally_mutex;

}  // namespace

Tally& add_tally(Thread& thread, Site& site, HandleKind kind) {
    const std::lock_guard lock(tally_mutex);
    auto& slot = site.tallies[index_of(kind)];
    if (slot == nullptr) {
        auto& tally = thread.rank.recorder.journal().add<Tally>();
        tally.site = site.id;
        tally.kind = kind;
        trace::Journal::show(tally);
        slot = &tally;
    }
    return *slot;
}

// A milestone for each rise by a quarter gives the shape of any growth in little room.
void raise_peak(Thread& thread, Tally& tally, std::uint64_t live, std::uint64_t time) {
    const trace::Level level{live, time, thread.total_progress()};
    const std::lock_guard lock(tally_mutex);
    if (live <= tally.peak.live) return;
    poke(tally.peak.live, live);
    tally.peak.time = time;
    tally.peak.progress = level.progress;
    if (live < tally.next_milestone) return;
    tally.next_milestone = live + live / 4 + 1;
    auto& milestone = thread.rank.recorder.journal().add<trace::MilestoneCell>();
    milestone.site = tally.site;
    milestone.kind = tally.kind;
    milestone.level = level;
    trace::Journal::show(milestone);
}

void refill_spare_cells(Thread& thread) {
    thread.spare = thread.returned.exchange(nullptr, std::memory_order_acquire);
    if (thread.spare != nullptr) return;
    thread.spare = &thread.rank.recorder.journal().add<Holder>();
    thread.spare->thread = static_cast<std::uint16_t>(thread.events.thread());
}

void add_details(Holder& holder, trace::HandleId id, const Origin& origin) {
    auto& details = holder.add_details(id, origin.transfer);
    details.parent = origin.parent;
    details.members = origin.members;
    details.own_context = origin.own_context;
}

void note_world_attribute(Call call, int keyval) {
    const auto* holder = call.values().latest(HandleKind::keyval, value_of(keyval));
    if (holder == nullptr || !holder->has(flag::cleans_up) || call.site.has_world_attribute.exchange(true))
        return;
    auto& cell = call.recorder().journal().add<trace::WorldAttributeCell>();
    cell.site = call.site.id;
    trace::Journal::show(cell);
}

void check_stale(const Thread& thread, const Site& site, Value& value) {
    // MPI can give a callback a handle of its own, with any value.
    if (thread.state.callback != nullptr || thread.rank.threads.unreturned_callbacks > 0 ||
        thread.rank.recorder.has_blind_spots())
        return;
    if (const auto [made_at, released_at] = value.stale(); released_at != nullptr) {
        thread.rank.misuses.report({Misuse::stale_handle, value.kind, &site, made_at, released_at});
    }
}

bool is_no_handle(HandleKind kind, std::uint64_t number) {
    // AMPI counts from 0, and error handlers can be made unseen.
    if (abi.running_rank != nullptr || kind == HandleKind::keyval || kind == HandleKind::errhandler)
        return false;
    return number == 0 || (abi.handles_are_addresses && !trace::is_readable(number));
}

void check_unknown(Thread& thread, const Site& site, HandleKind kind, std::uint64_t number) {
    // A promised communicator has a stand-in for a value.
    if (kind == HandleKind::comm || !is_no_handle(kind, number)) return;
    blame(thread, {Misuse::invalid_argument, {}, &site},
          {"a variable for a ", handle_kind_names.at(index_of(kind)),
           " holds no handle: it may be uninitialised"},
          "set it to the null handle, such as MPI_REQUEST_NULL, wherever no call fills it");
}

void end_loans(Thread& thread, Loan*& list, const Site* call, std::int32_t target) {
    Lendings::of(thread.rank).end(thread, list, call, target);
}

void close_context(Call call, Context& context) {
    forget_loans(call, context.loans);
    delete std::exchange(context.epochs, nullptr);
    call.put(event::Closed{context.id});
    call.rank().contexts.close(context);
}

void return_to_owner(Rank& rank, Holder& holder) {
    auto& returned = rank.threads.all[holder.thread]->returned;
    holder.older = returned.load(std::memory_order_relaxed);
    while (!returned.compare_exchange_weak(holder.older, &holder, std::memory_order_release,
                                           std::memory_order_relaxed)) {
    }
}

}  // namespace mpitrace::intercept
