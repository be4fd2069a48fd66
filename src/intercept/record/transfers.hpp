// What messages, collectives and requests put into the timeline.
#pragma once

#include "intercept/record/communicators.hpp"
#include "intercept/record/lending.hpp"

namespace mpitrace::intercept {

inline void set_reduction(Call& call, Transfer& transfer, mpi::Op op) {
    const auto* value = call.values().find(HandleKind::op, value_of(op));
    if (value != nullptr && value->predefined.load(std::memory_order_relaxed)) {
        transfer.reduction = value->reduction;
    } else {
        transfer.reduction = user_defined_reduction;
        transfer.op_handle = id_of(value);
    }
}

inline bool sends(const Transfer& transfer) { return transfer.destination != no_peer; }
inline bool receives(const Transfer& transfer) { return transfer.source != no_peer; }

inline trace::HandleId receive_id(const Transfer& transfer, trace::HandleId request) {
    return transfer.operation == Operation::sendrecv ? trace::HandleId{index_of(request) | receive_half}
                                                     : request;
}

inline event::Receive awaited(const Transfer& transfer, trace::HandleId request) {
    return {transfer.context, transfer.source, transfer.receive_tag, event::unknown_length, request};
}

/// What an awaited receive has taken. There is no status if it cannot be trusted.
inline event::Receive receipt(event::Receive receive, const mpi::Status* status) {
    if (likely(status != nullptr)) {
        if (unlikely(receive.source == any_peer)) receive.source = source_in(status);
        if (unlikely(receive.tag == any_tag)) receive.tag = tag_in(status);
        receive.bytes = bytes_in(status);
    }
    return receive;
}

/// After a request's operation has completed.
void completed(Call& call, const Holder& request, const mpi::Status* status);

/// Gives a collective its number on its communicator, window or file.
inline void count_collective(Context* context, Origin& origin) {
    if (context != nullptr) origin.number = origin.transfer.ordinal = ++context->collectives;
}

inline void put_collective(Call& call, const Transfer& transfer, std::uint64_t ordinal,
                           trace::HandleId request) {
    call.put(event::Collective{
        transfer.context, transfer.collective, static_cast<std::uint32_t>(transfer.root + 3), transfer.sent,
        transfer.received, ordinal, transfer.reduction, transfer.op_handle, transfer.neighbours, request});
}

inline bool is_messages(const Transfer& transfer) {
    return transfer.operation == Operation::send || transfer.operation == Operation::receive ||
           transfer.operation == Operation::sendrecv || transfer.operation == Operation::probe;
}

/// Whether the timeline has records for it.
inline bool is_traced(const Transfer& transfer) {
    return transfer.context != trace::ContextId::none &&
           (!is_messages(transfer) || sends(transfer) || receives(transfer));
}

/// In the shortest record that holds it.
inline void put_start(Call& call, event::ArgumentsId arguments, trace::HandleId request,
                      std::uint64_t number) {
    if (number != 0) return call.put(event::StartNumbered{arguments, request, number});
    if (request != trace::HandleId::none) return call.put(event::StartRequest{arguments, request});
    call.put(event::Start{arguments});
}

/// For a call that the timeline leaves out. Its records are taken back, so a definition would never be
/// reused.
void put_awaited(Call call, const Origin& origin);

/// None unless the operation is in the timeline.
inline event::ArgumentsId arguments_for(Call& call, const Origin& origin, const auto&... details) {
    return call.on_timeline() && is_traced(origin.transfer)
               ? refer_to(call, origin.transfer, origin.flags, details...)
               : event::ArgumentsId::none;
}

/// Before an operation starts; it blocks unless it has an id. Returns whether it is in the timeline.
inline bool start_defined(Call& call, const Origin& origin, event::ArgumentsId arguments,
                          trace::HandleId id) {
    if (likely(arguments != event::ArgumentsId::none)) {
        put_start(call, arguments, id, origin.number);
        return true;
    }
    if (id == trace::HandleId::none && !call.on_timeline()) put_awaited(call, origin);
    return false;
}

inline void start(Call& call, const Origin& origin, const auto&... details) {
    start_defined(call, origin, arguments_for(call, origin, details...), origin.id);
}

/// Before a blocking probe, or a collective without buffers.
inline void begin(Call& call, Origin& origin, const auto&... details) {
    const bool collective = origin.transfer.operation == Operation::collective;
    // Otherwise a pool of communicators would set the pace of its own growth.
    if (!collective || origin.transfer.collective < trace::CollectiveOp::create_handle)
        call.thread.events.count_progress();
    if (collective) count_collective(call.context, origin);
    start(call, origin, details...);
}

/// Before a persistent request is started.
inline void start_again(Call& call, const Holder& request) {
    const auto& kept = *request.details->kept;
    if (call.on_timeline() && is_traced(request.details->transfer))
        put_start(call, refer_to(call, kept), request.id, kept.ordinal);
}

/// Puts a status of ours in the place of MPI_STATUS_IGNORE.
class Status {
public:
    explicit Status(mpi::Status*& status) : status_(is_ignored(status) ? own_.status() : status) {
        status = status_;
    }
    Status(const Status&) = delete;
    Status& operator=(const Status&) = delete;
    [[nodiscard]] const mpi::Status* get() const { return status_; }

private:
    mpi::StatusRoom own_{};
    mpi::Status* status_;
};

}  // namespace mpitrace::intercept
