// What messages, collectives and requests put into the timeline.
#pragma once

#include "intercept/record/communicators.hpp"

namespace mpitrace::intercept {

using trace::Transfer;

[[gnu::cold]] std::uint64_t measure(Rank& rank, Value& datatype);

/// Also notes the use of the datatype. MPI is not asked about a datatype that may be invalid, since that
/// would raise an error of our own.
inline std::uint64_t bytes(Call& call, mpi::Count count, mpi::Datatype datatype) {
    auto* value = use(call, HandleKind::datatype, value_of(datatype));
    if (value == nullptr || count <= 0) return 0;
    const auto size = value->detail.load(std::memory_order_relaxed);
    return static_cast<std::uint64_t>(count) *
           (size != Value::unknown_size ? size : measure(call.rank(), *value));
}

inline void set_reduction(Call& call, Transfer& transfer, mpi::Op op) {
    const auto* value = call.values().find(HandleKind::op, value_of(op));
    if (value != nullptr && value->predefined.load(std::memory_order_relaxed)) {
        transfer.reduction = static_cast<std::uint8_t>(value->detail.load(std::memory_order_relaxed));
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

/// Gives a collective its number on its communicator.
inline void count_collective(Call& call, Transfer& transfer) {
    if (call.context == nullptr) return;
    transfer.ordinal = call.context->collectives + 1;
    call.context->collectives = transfer.ordinal;
}

inline void put_collective(Call& call, const Transfer& transfer, trace::HandleId request) {
    call.put(event::Collective{transfer.context, transfer.collective,
                               static_cast<std::uint32_t>(transfer.root + 3), transfer.sent,
                               transfer.received, transfer.ordinal, transfer.reduction, transfer.op_handle,
                               transfer.neighbours, request});
}

/// Before a blocking operation.
inline void begin(Call& call, Transfer& transfer, std::uint32_t flags = 0) {
    // Otherwise a pool of communicators would set the pace of its own growth.
    const bool makes_or_frees = transfer.operation == Operation::collective &&
                                transfer.collective >= trace::CollectiveOp::create_handle;
    if (!makes_or_frees) call.thread.events.count_progress();
    if (transfer.context == trace::ContextId::none) return;
    if (transfer.operation == Operation::collective) {
        count_collective(call, transfer);
        return put_collective(call, transfer, trace::HandleId::none);
    }
    if (sends(transfer)) {
        call.put(event::Send{transfer.context, transfer.destination, transfer.send_tag, transfer.sent,
                             trace::HandleId::none, flags});
    }
    if (receives(transfer)) {
        call.put(
            event::Await{transfer.operation, transfer.context, transfer.source, transfer.receive_tag, flags});
    }
}

/// Before a request's operation starts. Returns whether the last record is about that request.
inline bool post(Call& call, const Transfer& transfer, trace::HandleId request) {
    if (transfer.context == trace::ContextId::none) return false;
    if (transfer.operation == Operation::collective) {
        call.put(event::CollectivePosted{request});
        return true;
    }
    if (sends(transfer)) {
        call.put(event::Send{transfer.context, transfer.destination, transfer.send_tag, transfer.sent,
                             request, 0});
    }
    if (receives(transfer)) call.put(event::ReceivePosted{receive_id(transfer, request)});
    return receives(transfer) ? receive_id(transfer, request) == request : sends(transfer);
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
