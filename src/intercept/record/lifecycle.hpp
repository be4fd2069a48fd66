// The creation, use and release of handles of every kind.
#pragma once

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

    [[nodiscard]] trace::Outline outline(HandleKind kind) const {
        return trace::Outline::of(
            kind, transfer,
            kind == HandleKind::group || own_context != nullptr || (flags & flag::persistent) != 0);
    }
};

// The rare turns of a creation.
Tally& add_tally(Thread& thread, Site& site, HandleKind kind);
void raise_peak(Thread& thread, Tally& tally, std::uint64_t live, std::uint64_t time);
void refill_spare_cells(Thread& thread);
void add_details(Holder& holder, trace::HandleId id, const Origin& origin);

/// Counts the holder at its site, and shows it to the ledger and to other calls.
inline void enrol(Call& call, HandleKind kind, Value& value, Holder& holder) {
    auto* known = call.site.tallies[index_of(kind)].load(std::memory_order_acquire);
    auto& tally = likely(known != nullptr) ? *known : add_tally(call.thread, call.site, kind);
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

/// Marks the handle that this thread last made into `address`, if it is still live.
inline void note_at(Call& call, HandleKind kind, Word address, Step step) {
    auto* holder = call.thread.recent(address);
    if (holder != nullptr && unlikely(trace::peek(holder->id) != trace::HandleId::none) &&
        holder->address == address && holder->kind == kind) {
        holder->note(step, call.site);
    }
}

/// A handle that is being made. Its cell is filled first, and is given back unless it gets a value.
class NewHandle {
public:
    NewHandle(Call& call, trace::HandleId id, const Origin& origin, const trace::Outline& outline)
        : call_(call), id_(id) {
        auto& thread = call.thread;
        if (unlikely(thread.spare == nullptr)) refill_spare_cells(thread);
        auto& holder = *(holder_ = std::exchange(thread.spare, thread.spare->older));
        static_cast<trace::Outline&>(holder) = outline;
        trace::poke(holder.flags, origin.flags);
        trace::poke(holder.first_step, 0);
        holder.site = call.site.id;
        holder.made_at = &call.site;
        holder.guessed = holder.failed = false;
        holder.creation_shown = holder.start_shown = call.on_timeline();
        if (outline.detailed != 0) add_details(holder, id, origin);
    }
    NewHandle(const NewHandle&) = delete;
    NewHandle& operator=(const NewHandle&) = delete;
    ~NewHandle() {
        if (unlikely(holder_ != nullptr)) holder_->older = std::exchange(call_.thread.spare, holder_);
    }

    /// Only if its outline is `detailed`.
    [[nodiscard]] Details& details() const { return *holder_->details; }

    /// Returns null for a predefined value, which needs no release.
    Holder* establish(HandleKind kind, std::uint64_t number, Word address) {
        auto& value = call_.values().get(kind, number);
        if (unlikely(value.predefined.load(std::memory_order_relaxed))) return nullptr;
        note_at(call_, kind, address, Step::overwritten);
        auto& holder = *std::exchange(holder_, nullptr);
        call_.thread.recent(address) = &holder;
        trace::poke(holder.id, id_);
        holder.value = number;
        holder.time = call_.time();
        holder.held = &value;
        holder.address = address;
        enrol(call_, kind, value, holder);
        return &holder;
    }

private:
    Call& call_;
    trace::HandleId id_;
    Holder* holder_;
};

/// Records a new handle. Returns null for a predefined value.
inline Holder* create(Call& call, HandleKind kind, std::uint64_t number, Word address,
                      const Origin& origin = {}) {
    const auto id = call.thread.take_id();
    auto* holder = NewHandle(call, id, origin, origin.outline(kind)).establish(kind, number, address);
    if (holder == nullptr || !call.on_timeline()) return holder;
    if (kind == HandleKind::group) {
        call.put(event::GroupCreated{id, origin.members, origin.parent, origin.second_parent});
    } else if ((origin.flags & flag::internal) != 0) {
        call.put(event::InternalCreated{{kind, id}});
    } else {
        call.put(event::Created{kind, id});
    }
    return holder;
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
    return value.claim(address, thread.events.thread());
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
    if (holder == nullptr) check_stale(call.thread, call.site, *value);
    return holder;
}

inline void restore(Thread& thread, Holder& holder) {
    const auto guard = thread.guard(*holder.held);
    holder.held->restore(holder);
}

void return_to_owner(Rank& rank, Holder& holder);
void close_context(Call call, Context& context);

/// Takes a handle that has ended out of the ledger.
inline void vacate(Thread& thread, Holder& holder) {
    trace::publish(holder.type, trace::CellType::vacant);
    trace::poke(holder.id, trace::HandleId::none);
    if (unlikely(holder.thread != thread.events.thread())) return return_to_owner(thread.rank, holder);
    holder.older = std::exchange(thread.spare, &holder);
}

/// The part of a release that is not in the timeline.
inline void retire(Call& call, HandleKind kind, Holder& holder) {
    auto& value = *holder.held;
    if (kind == HandleKind::request) end_loans(call, value.loans);
    if (unlikely(holder.guessed)) value.note_guess(holder, call.time());
    const auto guard = call.thread.guard(value);
    guard.count_up(holder.made_at->tallies[index_of(kind)].load(std::memory_order_relaxed)->released);
    if (value.remove(holder, &call.site)) vacate(call.thread, holder);
}

inline void release(Call& call, HandleKind kind, Holder& holder) {
    auto* context = holder.own_context();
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
