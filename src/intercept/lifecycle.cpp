#include "intercept/lifecycle.hpp"

#include "intercept/contexts.hpp"
#include "intercept/misuse.hpp"

namespace mpitrace::intercept {
namespace {

using trace::peek;
using trace::poke;

std::mutex tally_mutex;

[[gnu::noinline]] Tally& add_tally(Site& site, HandleKind kind) {
    const std::lock_guard lock(tally_mutex);
    auto& slot = site.tallies[index_of(kind)];
    if (slot == nullptr) {
        auto& tally = recorder().journal().add<Tally>();
        tally.site = site.id;
        tally.kind = kind;
        trace::Journal::show(tally);
        slot = &tally;
    }
    return *slot;
}

// A milestone for each rise by a quarter gives the shape of any growth in little room.
[[gnu::noinline]] void raise_peak(Tally& tally, std::uint64_t live, std::uint64_t time) {
    const trace::Level level{live, time, Thread::total_progress()};
    const std::lock_guard lock(tally_mutex);
    if (live <= tally.peak.live) return;
    poke(tally.peak.live, live);
    tally.peak.time = time;
    tally.peak.progress = level.progress;
    if (live < tally.next_milestone) return;
    tally.next_milestone = live + live / 4 + 1;
    auto& milestone = recorder().journal().add<trace::MilestoneCell>();
    milestone.site = tally.site;
    milestone.kind = tally.kind;
    milestone.level = level;
    trace::Journal::show(milestone);
}

void count_creation(Holder& holder) {
    auto* known = holder.made_at->tallies[index_of(holder.kind)].load(std::memory_order_acquire);
    auto& tally = known != nullptr ? *known : add_tally(*holder.made_at, holder.kind);
    holder.tally = &tally;
    holder.serial = count_up(holder.kind, tally.made);
    const auto live = static_cast<std::int64_t>(holder.serial - peek(tally.released));
    if (live > static_cast<std::int64_t>(peek(tally.peak.live)))
        raise_peak(tally, static_cast<std::uint64_t>(live), holder.time);
}

[[gnu::noinline]] void refill_spare_cells(Thread& thread) {
    thread.spare = thread.returned.exchange(nullptr, std::memory_order_acquire);
    if (thread.spare != nullptr) return;
    thread.spare = &recorder().journal().add<Holder>();
    thread.spare->owner = &thread;
    thread.spare->thread = static_cast<std::uint16_t>(thread.events.thread());
}

Holder& take_cell(Thread& thread) {
    if (thread.spare == nullptr) refill_spare_cells(thread);
    return *std::exchange(thread.spare, thread.spare->older);
}

}  // namespace

[[gnu::flatten]] Holder* create(Call& call, HandleKind kind, std::uint64_t number, Word address,
                                const Origin& origin) {
    auto& thread = call.thread;
    auto& value = Value::get(kind, number);
    if (value.predefined.load(std::memory_order_relaxed)) return nullptr;
    note_at(call, kind, address, Step::overwritten);

    auto& holder = take_cell(thread);
    const auto id = origin.id != trace::HandleId::none ? origin.id : thread.take_id();
    poke(holder.id, id);
    poke(holder.flags, origin.flags);
    poke(holder.steps, 0);
    holder.value = number;
    holder.kind = kind;
    holder.time = call.time();
    holder.site = call.site.id;
    holder.parent = origin.parent;
    holder.members = origin.members;
    holder.transfer = origin.transfer;
    holder.held = &value;
    holder.address = address;
    holder.made_at = &call.site;
    holder.own_context = origin.own_context;
    holder.creation_shown = holder.start_shown = call.on_timeline();
    count_creation(holder);
    trace::Journal::show(holder);
    value.add(holder);
    thread.recent(address) = {address, &holder, id, kind};

    if (kind == HandleKind::group) {
        call.put(event::GroupCreated{id, origin.members, origin.parent, origin.second_parent});
    } else {
        call.put(event::Created{kind, id});
    }
    return &holder;
}

[[gnu::noinline]] void check_stale(Call& call, Value& value) {
    // MPI can give a callback a handle of its own, with any value.
    if (call.thread.state.callback != nullptr || recorder().has_blind_spots()) return;
    if (const auto [made_at, released_at] = value.stale(); released_at != nullptr) {
        report_misuse({Misuse::stale_handle, value.kind, &call.site, made_at, released_at});
    }
}

trace::HandleId id_of(HandleKind kind, std::uint64_t number) {
    const auto* value = Value::find(kind, number);
    const auto* holder = value != nullptr ? value->latest() : nullptr;
    return holder != nullptr ? peek(holder->id) : trace::HandleId::none;
}

void return_to_owner(Holder& holder) {
    auto& returned = holder.owner->returned;
    holder.older = returned.load(std::memory_order_relaxed);
    while (!returned.compare_exchange_weak(holder.older, &holder, std::memory_order_release,
                                           std::memory_order_relaxed)) {
    }
}

void note_at(Call& call, HandleKind kind, Word address, Step step) {
    const auto& recent = call.thread.recent(address);
    if (recent.address == address && recent.kind == kind && recent.holder != nullptr &&
        peek(recent.holder->id) == recent.id) {
        recent.holder->note(step, call.site);
    }
}

}  // namespace mpitrace::intercept
