#include "intercept/record/lifecycle.hpp"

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
    thread.spare->owner = &thread;
    thread.spare->thread = static_cast<std::uint16_t>(thread.events.thread());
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

void close_context(Call call, Context& context) {
    call.put(event::Closed{context.id});
    call.rank().contexts.close(context);
}

void return_to_owner(Holder& holder) {
    auto& returned = holder.owner->returned;
    holder.older = returned.load(std::memory_order_relaxed);
    while (!returned.compare_exchange_weak(holder.older, &holder, std::memory_order_release,
                                           std::memory_order_relaxed)) {
    }
}

}  // namespace mpitrace::intercept
