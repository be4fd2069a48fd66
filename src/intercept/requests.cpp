#include "intercept/requests.hpp"

#include "intercept/misuse.hpp"

namespace mpitrace::intercept {
namespace {

Holder* holder_of(MPI_Request request, Word address) {
    auto* value = Value::find(HandleKind::request, value_of(request));
    return value != nullptr ? value->holder_at(address) : nullptr;
}

}  // namespace

[[gnu::flatten]] RequestClaims::RequestClaims(Call& call, const Requests& requests, int count,
                                              const MPI_Request* before)
    : call_(call), requests_(requests) {
    if (requests.pointer == nullptr || count <= 0) return;
    if (before == nullptr) before = requests.pointer;
    auto** const holders = storage_.take(static_cast<std::size_t>(count));
    holders_ = {holders, static_cast<std::size_t>(count)};
    for (int index = 0; index < count; ++index) {
        auto* holder = before[index] == MPI_REQUEST_NULL
                           ? nullptr
                           : claim(call, Value::find(HandleKind::request, value_of(before[index])),
                                   requests[index].address);
        holders[index] = holder;
        if (holder == nullptr) continue;
        ++unsettled_;
        if (receives(holder->transfer) || holder->transfer.operation == Operation::io ||
            holder->has(flag::cancelled)) {
            need_statuses_ = true;
        }
    }
}

void RequestClaims::settle_the_rest() {
    for (std::size_t index = 0; unsettled_ > 0; ++index) {
        auto* holder = holders_[index];
        if (holder == nullptr) continue;
        if (requests_.pointer[index] == MPI_REQUEST_NULL) {
            complete(index, nullptr);
            continue;
        }
        if (tests_ && holder->has(flag::active)) holder->note(Step::tested, call_.site);
        restore(*holder);
        --unsettled_;
    }
}

// After an error a persistent request counts as complete unless MPI says otherwise, so that starting it again
// is not taken for a misuse.
inline void RequestClaims::complete(std::size_t index, const MPI_Status* status) {
    auto* holder = holders_[index];
    if (holder == nullptr) return;
    auto& call = call_;
    const auto flags = trace::peek(holder->flags);
    const bool released = requests_.pointer[index] == MPI_REQUEST_NULL;
    if (!released && (flags & flag::persistent) == 0) return;
    holders_[index] = nullptr;
    --unsettled_;
    if ((flags & flag::active) != 0) {
        call.unfold();
        call.thread.events.count_progress();
        completed(call, *holder, status);
        if (!released) holder->note(Step::completed, call.site);
    }
    if (released) {
        // Whoever has completed a generalized request, it has happened.
        trace::poke(holder->flags, flag::done);
        release(call, *holder);
    } else {
        trace::poke(holder->flags, flags & ~(flag::active | flag::cancelled | flag::done));
        restore(*holder);
    }
}

[[gnu::flatten]] void RequestClaims::completed_one(int index, const MPI_Status* status) {
    if (static_cast<std::size_t>(index) < holders_.size()) complete(static_cast<std::size_t>(index), status);
}

[[gnu::flatten]] void RequestClaims::completed_all(int code, const MPI_Status* statuses) {
    const auto count = holders_.size();
    for (std::size_t index = 0; index < count; ++index) {
        const auto* status = statuses != nullptr ? statuses + index : nullptr;
        if (code == MPI_SUCCESS || status == nullptr || status->MPI_ERROR != MPI_ERR_PENDING)
            complete(index, status);
    }
    if (count > 0)
        note_at(call_, HandleKind::request, requests_[static_cast<std::ptrdiff_t>(count)].address,
                Step::missed);
}

void RequestClaims::completed_some(int count, const int* indices, const MPI_Status* statuses) {
    for (int done = 0; done < std::min(count, static_cast<int>(holders_.size())); ++done) {
        completed_one(indices[done], statuses != nullptr ? statuses + done : nullptr);
    }
}

void RequestClaims::before_start() {
    tests_ = false;
    for (auto* holder : holders_) {
        if (holder == nullptr || !holder->has(flag::persistent)) continue;
        if (holder->has(flag::active) && holder->held->latest() == holder && !holder->guessed) {
            report_misuse({Misuse::start_active_request, HandleKind::request, &call_.site, holder->made_at});
        }
        post(call_, holder->transfer, holder->id);
    }
}

void RequestClaims::after_start(int code) {
    for (std::size_t index = 0; code == MPI_SUCCESS && index < holders_.size(); ++index) {
        auto* holder = holders_[index];
        if (holder == nullptr) continue;
        holder->set(flag::active);
        holder->note(Step::started, call_.site);
        holder->start_shown = call_.on_timeline();
        const auto number = value_of(requests_.pointer[index]);
        if (number == holder->value) continue;
        // Open MPI starts a buffered send that it is still busy with under a new value.
        holder->held->remove(*holder, nullptr, call_.time());
        holder->held = &Value::get(HandleKind::request, number);
        holder->value = number;
        holder->awaited_by = 0;
        holder->held->add(*holder);
        holders_[index] = nullptr;
        --unsettled_;
    }
}

void cancel_request(Call& call, const Requests& request) {
    if (request.pointer == nullptr) return;
    use(call, HandleKind::request, request.value());
    if (auto* holder = holder_of(*request.pointer, request.address)) {
        holder->set(flag::cancelled);
        holder->note(Step::cancelled, call.site);
    }
}

void peeked_at_request(Call& call, MPI_Request request, bool done) {
    auto* value = Value::find(HandleKind::request, value_of(request));
    auto* holder = value != nullptr ? value->latest() : nullptr;
    if (holder == nullptr) return;
    holder->note(Step::peeked, call.site);
    if (done && holder->has(flag::active)) holder->set(flag::done);
}

void complete_generalized(Call& call, MPI_Request request) {
    auto* value = Value::find(HandleKind::request, value_of(request));
    if (auto* ended = value != nullptr ? value->complete(call.site) : nullptr) vacate(call.thread, *ended);
}

void check_freeing(Call& call, const Holder& request) {
    // A program that has cancelled a receive, or seen that it is done, knows what it is doing.
    if (!request.has(flag::active) || request.has(flag::cancelled | flag::done) || request.guessed) return;
    if (request.transfer.source != no_peer || request.transfer.operation == Operation::collective) {
        report_misuse({Misuse::active_request_freed, HandleKind::request, &call.site, request.made_at});
    }
}

void freed_request(Call& call, const Holder& request) {
    const auto& transfer = request.transfer;
    if (!request.has(flag::active) || !request.start_shown || transfer.context == trace::ContextId::none)
        return;
    if (transfer.destination != no_peer) call.put(event::SendDone{request.id});
    if (transfer.source != no_peer) {
        call.put(event::Receive{transfer.context, any_peer, any_tag, event::unknown_length, request.id});
    }
}

}  // namespace mpitrace::intercept
