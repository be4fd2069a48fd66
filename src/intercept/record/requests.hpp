// Calls that start, complete or free requests.
#pragma once

#include "intercept/record/credit.hpp"
#include "intercept/record/scratch.hpp"
#include "intercept/record/transfers.hpp"

namespace mpitrace::intercept {

using Requests = Variable;

inline std::uint64_t request_at(const void* requests, std::size_t index = 0) {
    return value_at(HandleKind::request, requests, index);
}
inline bool is_null_request(std::uint64_t request) { return is_null(HandleKind::request, request); }

/// Claims on the requests that a call is given. Those that it has not settled are restored at the end, or
/// released if MPI has set them to null.
class RequestClaims {
public:
    /// `before` holds the values that the requests had, if the claims are made after the call.
    RequestClaims(Call& call, const Requests& requests, int count, Scratch<Holder*>& storage,
                  const std::uint64_t* before = nullptr);
    RequestClaims(const RequestClaims&) = delete;
    RequestClaims& operator=(const RequestClaims&) = delete;
    ~RequestClaims() {
        if (unsettled_ > 0) settle_the_rest(call_, requests_.pointer, holders_, tests_);
    }

    [[nodiscard]] Recorder& recorder() const { return call_.recorder(); }
    /// A request needs its status to be recorded.
    [[nodiscard]] bool need_statuses() const { return need_statuses_; }

    // What the call has returned. The statuses are null if they were ignored.
    void completed_one(int index, const mpi::Status* status) {
        if (static_cast<std::size_t>(index) < holders_.size())
            complete(static_cast<std::size_t>(index), status);
    }
    void completed_all(int code, const mpi::Status* statuses);
    void completed_some(int count, const int* indices, const mpi::Status* statuses);

    void before_start();
    void after_start(int code);

private:
    void complete(std::size_t index, const mpi::Status* status) {
        auto*& holder = holders_[index];
        if (unlikely(holder == nullptr)) return;
        const bool released = is_null_request(request_at(requests_.pointer, index));
        const bool plain = likely(released) && end_plain(call_, *holder, status);
        if (unlikely(!plain) && !settle(call_, *holder, released, status)) return;
        holder = nullptr;
        --unsettled_;
    }
    static bool end_plain(Call& call, Holder& request, const mpi::Status* status);
    /// Returns false if the request is still active.
    static bool settle(Call call, Holder& holder, bool released, const mpi::Status* status);
    static void settle_the_rest(Call call, const void* after, std::span<Holder* const> holders, bool tests);

    Call& call_;
    Requests requests_;
    std::span<Holder*> holders_;
    std::size_t unsettled_ = 0;
    bool need_statuses_ = false;
    bool tests_ = true;  ///< The requests that stay active were asked about in vain.
};

inline RequestClaims::RequestClaims(Call& call, const Requests& requests, int count,
                                    Scratch<Holder*>& storage, const std::uint64_t* before)
    : call_(call), requests_{HandleKind::request, requests.pointer, requests.address, requests.stride} {
    if (requests.pointer == nullptr || count <= 0) return;
    auto** const holders = storage.take(static_cast<std::size_t>(count));
    holders_ = {holders, static_cast<std::size_t>(count)};
    for (std::size_t index = 0; index < holders_.size(); ++index) {
        const auto request = before != nullptr ? before[index] : request_at(requests.pointer, index);
        auto* holder = unlikely(is_null_request(request))
                           ? nullptr
                           : claim(call, HandleKind::request, request, requests[index].address);
        holders[index] = holder;
        if (holder == nullptr) continue;
        ++unsettled_;
        need_statuses_ = need_statuses_ || holder->receives() || holder->operation == Operation::io ||
                         holder->has(flag::cancelled);
    }
    expose_claims(call, requests, holders_);
}

// Most requests are a send or a receive to which nothing happens but that it completes. One record ends
// those.
inline bool RequestClaims::end_plain(Call& call, Holder& request, const mpi::Status* status) {
    if (trace::peek(request.flags) != flag::active || trace::peek(request.first_step) != 0 ||
        request.is_detailed() || request.context == trace::ContextId::none || request.peer == no_peer)
        [[unlikely]] {
        return false;
    }
    if (!request.creation_shown) [[unlikely]] {
        call.unfold();
    } else if (request.operation == Operation::send) {
        call.put(event::SendEnded{{request.id}});
    } else {
        const auto taken = receipt(
            {request.context, request.peer, request.message_tag, event::unknown_length, request.id}, status);
        call.put(event::ReceiveEnded{taken});
        if (unlikely(call.recorder().sums()) && taken.bytes != event::unknown_length)
            call.put(event::Credit{request.site, 0, taken.bytes});
    }
    call.thread.events.count_progress();
    retire(call, HandleKind::request, request);
    return true;
}

inline void RequestClaims::completed_all(int code, const mpi::Status* statuses) {
    const auto count = holders_.size();
    for (std::size_t index = 0; index < count; ++index) {
        const auto* status = status_at(statuses, index);
        if (likely(code == mpi::success) || status == nullptr || error_in(status) != abi.err_pending)
            complete(index, status);
    }
    if (count > 0) note_at(call_, HandleKind::request, requests_[count].address, Step::missed);
}

/// For a handle of any kind that a call had released when its error handler was left.
void release_after_error(Call& call, Holder& holder);
/// For a communicator that MPI puts into `variable` only when `request` completes, as Open MPI's ishrink
/// does.
void promise_communicator(Call& call, const Variable& variable, trace::HandleId request);
void cancel_request(Call& call, const Requests& request);
void peeked_at_request(Call& call, std::uint64_t request);
/// The call has found it complete, and has not released it.
void saw_done(Call& call, std::uint64_t request);
void complete_generalized(Call& call, mpi::Request request);
/// Before MPI_Request_free, and after it has succeeded.
void check_freeing(Call& call, const Holder& request);
void freed_request(Call& call, const Holder& request);

}  // namespace mpitrace::intercept
