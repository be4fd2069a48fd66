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

/// What a receive has taken. There is no status if it cannot be trusted.
inline event::Receive receipt(const Transfer& transfer, const mpi::Status* status, trace::HandleId request) {
    event::Receive receive{transfer.context, transfer.source, transfer.receive_tag, event::unknown_length,
                           request};
    if (status != nullptr) {
        if (unlikely(receive.source == any_peer)) receive.source = source_in(status);
        if (unlikely(receive.tag == any_tag)) receive.tag = tag_in(status);
        receive.bytes = bytes_in(status);
    }
    return receive;
}

/// After a blocking receive has completed.
inline void received(Call& call, const Transfer& transfer, const mpi::Status* status) {
    if (transfer.context != trace::ContextId::none && receives(transfer))
        call.put(receipt(transfer, status, trace::HandleId::none));
}

/// After a request's operation has completed.
void completed(Call& call, const Holder& request, const mpi::Status* status);

/// Gives a collective its number on its communicator, window or file.
inline void count_collective(Call& call, Origin& origin) {
    if (call.context == nullptr) return;
    origin.number = origin.transfer.ordinal = ++call.context->collectives;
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
inline void put_awaited(Call& call, const Transfer& transfer, std::uint32_t flags) {
    if (transfer.operation == Operation::collective)
        return put_collective(call, transfer, transfer.ordinal, trace::HandleId::none);
    if (!is_messages(transfer)) return;
    if (sends(transfer)) {
        call.put(event::Send{transfer.context, transfer.destination, transfer.send_tag, transfer.sent,
                             trace::HandleId::none, flags});
    }
    if (receives(transfer)) {
        call.put(
            event::Await{transfer.operation, transfer.context, transfer.source, transfer.receive_tag, flags});
    }
}

/// Before an operation starts; it blocks unless `origin` has an id. Returns whether it is in the timeline.
inline bool start(Call& call, const Origin& origin, const auto&... details) {
    if (!is_traced(origin.transfer)) return false;
    if (!call.on_timeline()) {
        if (origin.id == trace::HandleId::none) put_awaited(call, origin.transfer, origin.flags);
        return false;
    }
    put_start(call, refer_to(call, origin.transfer, origin.flags, details...), origin.id, origin.number);
    return true;
}

/// Before a blocking message or collective.
inline void begin(Call& call, Origin& origin, const auto&... details) {
    const bool collective = origin.transfer.operation == Operation::collective;
    // Otherwise a pool of communicators would set the pace of its own growth.
    if (!collective || origin.transfer.collective < trace::CollectiveOp::create_handle)
        call.thread.events.count_progress();
    if (collective) count_collective(call, origin);
    inspect(call, origin, Term::call, details...);
    start(call, origin, details...);
}

/// After a persistent request has been made.
inline void keep_arguments(Holder& request, const Origin& origin, const auto&... details) {
    if (request.kept == nullptr) request.kept = new KeptArguments();
    *request.kept = {key_of(origin.transfer, origin.flags, details...),
                     arguments_of(origin.transfer, origin.flags, details...), origin.number};
}

/// Before a persistent request is started.
inline void start_again(Call& call, const Holder& request) {
    if (call.on_timeline() && is_traced(request.transfer))
        put_start(call, refer_to(call, *request.kept), request.id, request.kept->ordinal);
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
