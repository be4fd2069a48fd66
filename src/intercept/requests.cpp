#include "intercept/requests.hpp"

#include "intercept/misuse.hpp"

namespace mpitrace::intercept {
namespace {

Holder* holder_of(MPI_Request request, Word address) {
    auto* value = Value::find(HandleKind::request, value_of(request));
    return value != nullptr ? value->holder_at(address) : nullptr;
}

}  // namespace

RequestClaims::RequestClaims(Call& call, const Requests& requests, int count)
    : call_(call), requests_(requests) {
    if (requests.pointer == nullptr || count <= 0) return;
    holders_ = {holder_storage_.take(static_cast<std::size_t>(count)), static_cast<std::size_t>(count)};
    for (int index = 0; index < count; ++index) {
        const auto request = requests[index];
        auto* holder = *request.pointer == MPI_REQUEST_NULL
                           ? nullptr
                           : claim(call, HandleKind::request, request.value(), request.address);
        holders_[static_cast<std::size_t>(index)] = holder;
        if (holder == nullptr) continue;
        ++unsettled_;
        needs_status_ = needs_status_ || holder->transfer.source != no_peer ||
                        holder->transfer.operation == Operation::io || holder->has(flag::cancelled);
    }
}

RequestClaims::~RequestClaims() {
    for (std::size_t index = 0; unsettled_ > 0; ++index) {
        auto* holder = holders_[index];
        if (holder == nullptr) continue;
        if (requests_.pointer[index] == MPI_REQUEST_NULL) {
            statuses_ = nullptr;
            complete(static_cast<int>(index), 0);
            continue;
        }
        if (tests_ && holder->has(flag::active)) holder->note(Step::tested, call_.site);
        restore(*holder);
        --unsettled_;
    }
}

void RequestClaims::want_statuses(MPI_Status*& statuses, int count) {
    if (statuses == MPI_STATUSES_IGNORE && needs_status_) {
        statuses = status_storage_.take(static_cast<std::size_t>(count));
        std::fill_n(statuses, count, MPI_Status{});
    }
    statuses_ = statuses != MPI_STATUSES_IGNORE ? statuses : nullptr;
}

void RequestClaims::complete(int index, int status_index) {
    if (static_cast<std::size_t>(index) >= holders_.size()) return;
    auto* holder = holders_[static_cast<std::size_t>(index)];
    if (holder == nullptr) return;
    const bool released = requests_.pointer[index] == MPI_REQUEST_NULL;
    if (!released && !holder->has(flag::persistent)) return;
    holders_[static_cast<std::size_t>(index)] = nullptr;
    --unsettled_;
    if (holder->has(flag::active)) {
        call_.unfold();
        call_.thread.events.count_progress();
        completed(call_, *holder, statuses_ != nullptr ? statuses_ + status_index : nullptr);
        if (!released) holder->note(Step::completed, call_.site);
    }
    if (released) {
        // Whoever has completed a generalized request, it has happened.
        trace::poke(holder->flags, flag::done);
        release(call_, *holder);
    } else {
        trace::poke(holder->flags,
                    trace::peek(holder->flags) & ~(flag::active | flag::cancelled | flag::done));
        restore(*holder);
    }
}

bool RequestClaims::is_pending(int code, int status_index) const {
    return code != MPI_SUCCESS && statuses_ != nullptr &&
           statuses_[status_index].MPI_ERROR == MPI_ERR_PENDING;
}

// After an error a persistent request counts as complete unless MPI says otherwise, so that starting it again
// is not taken for a misuse.
void RequestClaims::completed_one(int index) { complete(index, 0); }

void RequestClaims::completed_all(int code) {
    const auto count = static_cast<int>(holders_.size());
    for (int index = 0; index < count; ++index) {
        if (!is_pending(code, index)) complete(index, index);
    }
    if (count > 0) note_at(call_, HandleKind::request, requests_[count].address, Step::missed);
}

void RequestClaims::completed_some(int count, const int* indices) {
    for (int done = 0; done < std::min(count, static_cast<int>(holders_.size())); ++done)
        complete(indices[done], done);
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
