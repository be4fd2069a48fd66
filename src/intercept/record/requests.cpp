#include "intercept/record/requests.hpp"

namespace mpitrace::intercept {
namespace {

Holder* holder_of(Call& call, std::uint64_t request, Word address) {
    auto* value = call.values().find(HandleKind::request, request);
    return value != nullptr ? value->holder_at(address) : nullptr;
}

/// The value of a promised communicator until it has its own. No MPI has such a one.
std::uint64_t stand_in_for(trace::HandleId request) { return ~static_cast<std::uint64_t>(request); }

void give_new_value(Call& call, Holder& claimed, std::uint64_t number) {
    {
        const auto guard = call.thread.guard(*claimed.held);
        claimed.held->remove(claimed, nullptr);
    }
    claimed.held = &call.values().get(claimed.kind, number);
    claimed.value = number;
    const auto guard = call.thread.guard(*claimed.held);
    claimed.held->add(claimed);
}

void keep_promise(Call& call, trace::HandleId request) {
    auto* promised = claim(call, HandleKind::comm, stand_in_for(request), 0);
    if (promised == nullptr) return;
    const auto number = value_at(HandleKind::comm, reinterpret_cast<const void*>(promised->address));
    if (is_null(HandleKind::comm, number)) return release(call, HandleKind::comm, *promised);
    give_new_value(call, *promised, number);
    promised->held->context = nullptr;
}

}  // namespace

void promise_communicator(Call& call, const Variable& variable, trace::HandleId request) {
    create(call, HandleKind::comm, stand_in_for(request), variable.address);
}

// After an error a persistent request counts as complete unless MPI says otherwise, so that starting it again
// is not taken for a misuse.
bool RequestClaims::settle(Call call, Holder& holder, bool released, const mpi::Status* status) {
    const auto flags = trace::peek(holder.flags);
    if (!released && (flags & flag::persistent) == 0) return false;
    if ((flags & flag::active) != 0) {
        call.unfold();
        call.thread.events.count_progress();
        completed(call, holder, status);
        credit(call, holder, status);
        if (holder.operation == Operation::collective &&
            holder.transfer().collective == trace::CollectiveOp::create_handle)
            keep_promise(call, holder.id);
        if (!released) holder.note(Step::completed, call.site);
    }
    if (released) {
        // Whoever has completed a generalized request, it has happened.
        trace::poke(holder.flags, flag::done);
        release(call, HandleKind::request, holder);
    } else {
        end_loans(call, holder.held->loans);
        trace::poke(holder.flags, flags & ~(flag::active | flag::cancelled | flag::done));
        restore(call.thread, holder);
    }
    return true;
}

void RequestClaims::settle_the_rest(Call call, const void* after, std::span<Holder* const> holders,
                                    bool tests) {
    for (std::size_t index = 0; index < holders.size(); ++index) {
        auto* holder = holders[index];
        if (holder == nullptr) continue;
        if (is_null_request(request_at(after, index))) {
            settle(call, *holder, true, nullptr);
            continue;
        }
        if (tests && holder->has(flag::active)) holder->note(Step::tested, call.site);
        restore(call.thread, *holder);
    }
}

void RequestClaims::completed_some(int count, const int* indices, const mpi::Status* statuses) {
    for (int done = 0; done < std::min(count, static_cast<int>(holders_.size())); ++done) {
        completed_one(indices[done], status_at(statuses, static_cast<std::size_t>(done)));
    }
}

void RequestClaims::before_start() {
    tests_ = false;
    for (auto* holder : holders_) {
        if (holder == nullptr || !holder->has(flag::persistent)) continue;
        if (holder->failed) {
            // Its last operation has ended in an error handler that did not return.
            freed_request(call_, *holder);
        } else if (holder->has(flag::active) && holder->held->latest() == holder && !holder->guessed) {
            call_.rank().misuses.report(
                {Misuse::start_active_request, HandleKind::request, &call_.site, holder->made_at});
        }
        for (auto& partition : holder->details->kept->readied) partition = false;
        start_again(call_, *holder);
    }
}

void RequestClaims::after_start(int code) {
    for (std::size_t index = 0; code == mpi::success && index < holders_.size(); ++index) {
        auto* holder = holders_[index];
        if (holder == nullptr) continue;
        holder->set(flag::active);
        holder->failed = false;
        holder->note(Step::started, call_.site);
        holder->start_shown = call_.on_timeline();
        const auto number = request_at(requests_.pointer, index);
        if (number != holder->value) {
            // Open MPI starts a buffered send that it is still busy with under a new value.
            forget_loans(call_, holder->held->loans);
            give_new_value(call_, *holder, number);
            holders_[index] = nullptr;
            --unsettled_;
        }
        if (holder->has(flag::persistent) && holder->details->kept->offer) lend_again(call_, *holder);
    }
}

void release_after_error(Call& call, Holder& holder) {
    if (holder.kind == HandleKind::request) {
        if (holder.has(flag::active)) completed(call, holder, nullptr);
        trace::poke(holder.flags, flag::done);
    }
    release(call, holder.kind, holder);
}

void cancel_request(Call& call, const Requests& request) {
    if (request.pointer == nullptr) return;
    use(call, HandleKind::request, request.value());
    if (auto* holder = holder_of(call, request.value(), request.address)) {
        forget_loans(call, holder->held->loans);
        holder->set(flag::cancelled);
        holder->note(Step::cancelled, call.site);
    }
}

void peeked_at_request(Call& call, std::uint64_t request) {
    if (auto* holder = call.values().latest(HandleKind::request, request))
        holder->note(Step::peeked, call.site);
}

void saw_done(Call& call, std::uint64_t request) {
    auto* holder = call.values().latest(HandleKind::request, request);
    if (holder == nullptr || !holder->has(flag::active)) return;
    holder->set(flag::done);
    end_loans(call, holder->held->loans);
}

void complete_generalized(Call& call, mpi::Request request) {
    auto* value = call.values().find(HandleKind::request, value_of(request));
    if (auto* ended = value != nullptr ? value->complete(call.site) : nullptr) vacate(call.thread, *ended);
}

void check_freeing(Call& call, const Holder& request) {
    forget_loans(call, request.held->loans);
    // A program that has cancelled a receive, or seen that it is done, knows what it is doing.
    if (!request.has(flag::active) || request.has(flag::cancelled | flag::done) || request.guessed ||
        request.failed)
        return;
    if (request.receives() || request.operation == Operation::collective) {
        call.rank().misuses.report(
            {Misuse::active_request_freed, HandleKind::request, &call.site, request.made_at});
    }
}

void freed_request(Call& call, const Holder& request) {
    const auto transfer = request.transfer();
    if (!request.has(flag::active) || !request.start_shown || !is_traced(transfer) || !is_messages(transfer))
        return;
    if (sends(transfer)) {
        request.has(flag::cancelled) ? call.put(event::SendUnknown{request.id})
                                     : call.put(event::SendDone{request.id});
    }
    if (receives(transfer)) {
        call.put(event::Receive{transfer.context, any_peer, any_tag, event::unknown_length,
                                receive_id(transfer, request.id)});
    }
}

}  // namespace mpitrace::intercept
