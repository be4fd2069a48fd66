#include "intercept/record/transfers.hpp"

namespace mpitrace::intercept {
namespace {

void completed_messages(Call& call, const Holder& request, const mpi::Status* status) {
    const auto transfer = request.transfer();
    if (transfer.operation == Operation::sendrecv && !abi.fills_isendrecv_status) status = nullptr;
    const bool cancelled = request.has(flag::cancelled) && status != nullptr && was_cancelled(status);
    if (sends(transfer)) {
        if (cancelled) {
            call.put(event::Cancelled{request.id});
        } else if (status == nullptr && request.has(flag::cancelled)) {
            call.put(event::SendUnknown{request.id});
        } else {
            call.put(event::SendDone{request.id});
        }
    }
    if (!receives(transfer)) return;
    const auto id = receive_id(transfer, request.id);
    if (cancelled) {
        call.put(event::Cancelled{id});
    } else if (request.has(flag::partitioned)) {
        // A partitioned message is what both sides declared.
        call.put(
            event::Receive{transfer.context, transfer.source, transfer.receive_tag, transfer.received, id});
    } else if (status == nullptr && request.has(flag::cancelled)) {
        call.put(event::Receive{transfer.context, any_peer, any_tag, event::unknown_length, id});
    } else {
        call.put(receipt(awaited(transfer, id), status));
    }
}

}  // namespace

void put_awaited(Call call, const Origin& origin) {  // NOLINT(performance-unnecessary-value-param): see Call
    const auto& transfer = origin.transfer;
    if (!is_traced(transfer)) return;
    if (transfer.operation == Operation::collective)
        return put_collective(call, transfer, transfer.ordinal, trace::HandleId::none);
    if (!is_messages(transfer)) return;
    if (sends(transfer)) {
        call.put(event::Send{transfer.context, transfer.destination, transfer.send_tag, transfer.sent,
                             trace::HandleId::none, origin.flags});
    }
    if (receives(transfer)) {
        call.put(event::Await{transfer.operation, transfer.context, transfer.source, transfer.receive_tag,
                              origin.flags});
    }
}

void completed(Call& call, const Holder& request, const mpi::Status* status) {
    const auto transfer = request.transfer();
    if (!request.start_shown || transfer.context == trace::ContextId::none) return;
    switch (transfer.operation) {
        case Operation::send:
        case Operation::receive:
        case Operation::sendrecv: return completed_messages(call, request, status);
        case Operation::collective: return put_collective(call, transfer, 0, request.id);
        case Operation::rma: return call.put(event::RmaDone{transfer.context, request.id});
        case Operation::io:
            return call.put(event::IoDone{
                transfer.context, status != nullptr ? bytes_in(status) : event::unknown_length, request.id});
        default: return;
    }
}

}  // namespace mpitrace::intercept
