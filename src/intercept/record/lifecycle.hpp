// The creation, use and release of handles of every kind.
#pragma once

#include <tuple>

#include "intercept/rank/values.hpp"
#include "intercept/record/call.hpp"

namespace mpitrace::intercept {

/// What is known of a new handle.
struct Origin {
    trace::HandleId id{};  ///< If it was needed before the handle existed.
    trace::Transfer transfer{};
    std::uint32_t flags = 0;
    std::uint64_t number = 0;  ///< See event::StartNumbered.
    std::uint32_t members = 0;
    trace::HandleId parent{};
    trace::HandleId second_parent{};
    Context* own_context = nullptr;
    bool posted = false;  ///< The call has put this request into the timeline.
};

/// Field by field, since a copy of the whole would need the original in memory.
inline void copy_fields(const trace::Transfer& from, trace::Transfer& to) {
    const auto& [operation, collective, reduction, unused, context, destination, send_tag, source,
                 receive_tag, root, neighbours, ordinal, sent, received, op_handle] = from;
    std::tie(to.operation, to.collective, to.reduction, to.unused, to.context, to.destination, to.send_tag,
             to.source, to.receive_tag, to.root, to.neighbours, to.ordinal, to.sent, to.received,
             to.op_handle) =
        std::tie(operation, collective, reduction, unused, context, destination, send_tag, source,
                 receive_tag, root, neighbours, ordinal, sent, received, op_handle);
}

// The rare turns of a creation.
Tally& add_tally(Thread& thread, Site& site, HandleKind kind);
void raise_peak(Thread& thread, Tally& tally, std::uint64_t live, std::uint64_t time);
void refill_spare_cells(Thread& thread);

/// Counts the holder at its site, and shows it to the ledger and to other calls.
inline void enrol(Call& call, HandleKind kind, Value& value, Holder& holder) {
    auto* known = call.site.tallies[index_of(kind)].load(std::memory_order_acquire);
    auto& tally = likely(known != nullptr) ? *known : add_tally(call.thread, call.site, kind);
    holder.tally = &tally;
    std::int64_t live = 0;
    {
        const auto guard = call.thread.guard(value);
        holder.serial = guard.count_up(tally.made);
        live = static_cast<std::int64_t>(holder.serial - trace::peek(tally.released));
        trace::Journal::show(holder);
        value.add(holder);
    }
    if (unlikely(live > static_cast<std::int64_t>(trace::peek(tally.peak.live))))
        raise_peak(call.thread, tally, static_cast<std::uint64_t>(live), call.time());
}

inline Holder& take_cell(Thread& thread) {
    if (thread.spare == nullptr) refill_spare_cells(thread);
    return *std::exchange(thread.spare, thread.spare->older);
}

/// Marks the handle that this thread last made into `address`, if it is still live.
inline void note_at(Call& call, HandleKind kind, Word address, Step step) {
    auto* holder = call.thread.recent(address);
    if (holder != nullptr && unlikely(trace::peek(holder->id) != trace::HandleId::none) &&
        holder->address == address && holder->kind == kind) {
        holder->note(step, call.site);
    }
}

/// Records a new handle. Returns null for a predefined value, which needs no release.
inline Holder* create(Call& call, HandleKind kind, std::uint64_t number, Word address,
                      const Origin& origin = {}) {
    auto& thread = call.thread;
    auto& value = call.values().get(kind, number);
    if (value.predefined.load(std::memory_order_relaxed)) return nullptr;
    note_at(call, kind, address, Step::overwritten);
    const bool shown = call.on_timeline();

    auto& holder = take_cell(thread);
    const auto id = origin.id != trace::HandleId::none ? origin.id : thread.take_id();
    trace::poke(holder.id, id);
    trace::poke(holder.flags, origin.flags);
    trace::poke(holder.steps, 0);
    holder.value = number;
    holder.kind = kind;
    holder.time = call.time();
    holder.site = call.site.id;
    holder.parent = origin.parent;
    holder.members = origin.members;
    copy_fields(origin.transfer, holder.transfer);
    holder.held = &value;
    holder.address = address;
    holder.made_at = &call.site;
    holder.own_context = origin.own_context;
    holder.creation_shown = holder.start_shown = shown;
    enrol(call, kind, value, holder);
    thread.recent(address) = &holder;

    if (!shown) return &holder;
    if (kind == HandleKind::group) {
        call.put(event::GroupCreated{id, origin.members, origin.parent, origin.second_parent});
    } else if (origin.posted) {
        call.put(event::PostedCreated{});
    } else if ((origin.flags & flag::internal) != 0) {
        call.put(event::InternalCreated{{kind, id}});
    } else {
        call.put(event::Created{kind, id});
    }
    return &holder;
}

inline Holder* create(Call& call, const Variable& variable, const Origin& origin = {}) {
    return create(call, variable.kind, variable.value(), variable.address, origin);
}

/// Notes the call's site, if the keyval has a delete callback of the application's.
[[gnu::cold]] void note_world_attribute(Call call, int keyval);

[[gnu::cold]] void check_stale(const Thread& thread, const Site& site, Value& value);

/// For a value that was never seen: whether it cannot be a handle.
bool is_no_handle(HandleKind kind, std::uint64_t number);
[[gnu::cold]] void check_unknown(Thread& thread, const Site& site, HandleKind kind, std::uint64_t number);

/// See Lendings::end.
[[gnu::cold]] void end_loans(Thread& thread, Loan*& list, const Site* call, std::int32_t target);
/// The call has completed the operations that have these buffers.
inline void end_loans(Call& call, Loan*& list, std::int32_t target = any_peer) {
    if (unlikely(trace::peek(list) != nullptr)) end_loans(call.thread, list, &call.site, target);
}
/// It will not be known when they are complete.
inline void forget_loans(Call& call, Loan*& list) {
    if (unlikely(trace::peek(list) != nullptr)) end_loans(call.thread, list, nullptr, any_peer);
}

/// Notes that a call uses a handle. Returns null for a value that was never seen.
inline Value* use(Call& call, HandleKind kind, std::uint64_t number) {
    auto* value = call.thread.find(kind, number);
    if (unlikely(value == nullptr) || likely(value->predefined.load(std::memory_order_relaxed))) return value;
    if (auto* holder = value->latest()) {
        if (kind != HandleKind::request) holder->note(Step::used, call.site);
    } else {
        check_stale(call.thread, call.site, *value);
    }
    return value;
}

/// The same for a request, of which no use is noted. Returns its latest holder.
inline Holder* use_request(Call& call, std::uint64_t number) {
    auto* value = call.thread.find(HandleKind::request, number);
    if (value == nullptr) return nullptr;
    auto* holder = value->latest();
    if (holder == nullptr) check_stale(call.thread, call.site, *value);
    return holder;
}

/// The id of a live handle with this value; none for a predefined one.
inline trace::HandleId id_of(const Value* value) {
    const auto* holder = value != nullptr ? value->latest() : nullptr;
    return holder != nullptr ? trace::peek(holder->id) : trace::HandleId::none;
}

/// See Value::claim.
inline Holder* claim_from(Thread& thread, Value& value, Word address) {
    const auto guard = thread.guard(value);
    return value.claim(address);
}

/// Takes a handle's identity before a call that may release it, since another thread can be given the same
/// value before that call returns. The holder must then be restored or released. Null if there is none.
inline Holder* claim(Call& call, HandleKind kind, std::uint64_t number, Word address) {
    auto* value = call.values().find(kind, number);
    if (value == nullptr) [[unlikely]] {
        check_unknown(call.thread, call.site, kind, number);
        return nullptr;
    }
    auto* holder = claim_from(call.thread, *value, address);
    if (holder == nullptr) {
        check_stale(call.thread, call.site, *value);
    } else {
        holder->awaited_by = static_cast<std::uint16_t>(call.thread.events.thread() + 1);
    }
    return holder;
}

inline void restore(Thread& thread, Holder& holder) {
    holder.awaited_by = 0;
    const auto guard = thread.guard(*holder.held);
    holder.held->restore(holder);
}

void return_to_owner(Holder& holder);
void close_context(Call call, Context& context);

/// Takes a handle that has ended out of the ledger.
inline void vacate(Thread& thread, Holder& holder) {
    trace::publish(holder.type, trace::CellType::vacant);
    trace::poke(holder.id, trace::HandleId::none);
    if (unlikely(holder.owner != &thread)) return return_to_owner(holder);
    holder.older = std::exchange(thread.spare, &holder);
}

/// The part of a release that is not in the timeline.
inline void retire(Call& call, HandleKind kind, Holder& holder) {
    holder.awaited_by = 0;
    auto& value = *holder.held;
    if (kind == HandleKind::request) end_loans(call, value.loans);
    if (unlikely(holder.guessed)) value.note_guess(holder, call.time());
    const auto guard = call.thread.guard(value);
    guard.count_up(holder.tally->released);
    if (value.remove(holder, &call.site)) vacate(call.thread, holder);
}

inline void release(Call& call, HandleKind kind, Holder& holder) {
    auto* context = holder.own_context;
    if (holder.creation_shown) call.put(event::Released{kind, holder.id, holder.times(Step::tested)});
    retire(call, kind, holder);
    if (context != nullptr) close_context(call, *context);
}

/// Shows a call's claims to an error handler, which may not return to settle them.
inline void expose_claims(Call& call, const Variable& variables, std::span<Holder*> holders) {
    if (call.may_be_left()) call.thread.state.call.claims = {holders, variables};
}

/// A claim on the handle in one variable. At its end the handle is released if MPI has changed the variable:
/// a call that fails can still release, and one that succeeds always sets the null handle.
class Claim {
public:
    Claim(Call& call, const Variable& variable)
        : call_(call),
          variable_(variable),
          before_(variable.pointer != nullptr ? variable.value() : 0),
          holder_(variable.pointer != nullptr ? claim(call, variable.kind, before_, variable.address)
                                              : nullptr) {
        expose_claims(call, variable, {&holder_, 1});
    }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() {
        if (holder_ != nullptr)
            released() ? release(call_, variable_.kind, *holder_) : restore(call_.thread, *holder_);
    }

    [[nodiscard]] Holder* holder() const { return holder_; }
    [[nodiscard]] bool released() const {
        return holder_ != nullptr && (succeeded_ || variable_.value() != before_);
    }
    /// For a call that releases whenever it succeeds. A callback may have freed the variable's memory by
    /// then.
    int settle(int code) {
        succeeded_ = code == mpi::success;
        return code;
    }

private:
    Call& call_;
    Variable variable_;
    std::uint64_t before_;
    Holder* holder_;
    bool succeeded_ = false;
};

}  // namespace mpitrace::intercept
