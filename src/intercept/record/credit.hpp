#pragma once

#include "intercept/record/transfers.hpp"

namespace mpitrace::intercept {

/// After a request's completion has been written. Sums keep no table of requests, since any thread can
/// complete one: they are told whose the bytes are.
[[gnu::noinline]] inline void write_credit(Thread& thread, const Holder& request, const mpi::Status* status) {
    const auto transfer = request.transfer();
    if (!request.start_shown || transfer.context == trace::ContextId::none) return;
    const auto* started = request.find(Step::started);
    event::Credit credit{started != nullptr ? started->site : request.site, 0, 0};
    if (transfer.operation == Operation::collective ||
        (receives(transfer) && request.has(flag::partitioned))) {
        credit.sent = transfer.sent;
        credit.received = transfer.received;
    } else if (receives(transfer) && status != nullptr &&
               (transfer.operation != Operation::sendrecv || abi.fills_isendrecv_status) &&
               !(request.has(flag::cancelled) && was_cancelled(status))) {
        credit.received = bytes_in(status);
    }
    if (credit.sent + credit.received > 0) thread.events.put(credit);
}

inline void credit(Call& call, const Holder& request, const mpi::Status* status) {
    if (unlikely(call.recorder().sums())) write_credit(call.thread, request, status);
}

}  // namespace mpitrace::intercept
