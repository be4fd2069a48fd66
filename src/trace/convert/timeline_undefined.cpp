// The starts whose arguments have no definition: see events.hpp.
#include "trace/convert/timeline.hpp"

namespace mpitrace::trace {

void Timeline::on(const event::Send& record) {
    call().posted = record.request;
    event::Arguments arguments;
    arguments.flags = record.flags;
    auto& transfer = arguments.transfer;
    transfer.operation = Operation::send;
    transfer.context = record.comm;
    transfer.destination = record.destination;
    transfer.send_tag = record.tag;
    transfer.sent = record.bytes;
    if (record.request == HandleId::none) wait_for(arguments);
    if (const auto comm = context(record.comm, HandleKind::comm); comm.cell != nullptr)
        send(transfer, comm, event::ArgumentsId::none, record.request);
}

void Timeline::on(const event::Await& await) {
    reader_.require(
        index_of(await.operation) < operation_names.size() && await.operation != Operation::collective,
        "an operation is unknown");
    call().flags |= await.flags;
    auto& awaited = transfer();
    awaited.operation = await.operation;
    awaited.context = await.comm;
    awaited.source = await.source;
    awaited.receive_tag = await.tag;
}

void Timeline::on(const event::ReceivePosted& posted) {
    call().posted = posted.request;
    out_.at(time_).write(otf2::mpi_irecv_request, posted.request);
}

void Timeline::on(const event::CollectivePosted& posted) {
    call().posted = posted.request;
    out_.at(time_).write(otf2::non_blocking_collective_request, posted.request);
}

[[gnu::noinline]] void Timeline::on(const event::Rma& rma) {
    event::Arguments arguments;
    arguments.access = rma.op;
    arguments.transfer.operation = Operation::rma;
    arguments.transfer.context = rma.window;
    arguments.transfer.destination = rma.target;
    arguments.transfer.sent = rma.sent;
    arguments.transfer.received = rma.received;
    start(arguments_.checked(arguments), rma.request, 0);
}

void Timeline::on(const event::RmaSync& sync) {
    using enum Synchronization;
    constexpr std::array meanings = {lock_exclusive, lock_shared, unlock, flush};
    reader_.require(index_of(sync.op) < meanings.size(), "an operation is unknown");
    end_synchronization(meanings.at(index_of(sync.op)), sync.window, sync.target);
}

[[gnu::noinline]] void Timeline::on(const event::Io& io) {
    event::Arguments arguments;
    arguments.flags = (io.writes ? flag::writes : 0) | (io.collective ? flag::collective : 0);
    arguments.blocking = io.blocking;
    arguments.transfer.operation = Operation::io;
    arguments.transfer.context = io.file;
    (io.writes ? arguments.transfer.sent : arguments.transfer.received) = io.bytes;
    start(arguments_.checked(arguments), io.id, 0);
}

}  // namespace mpitrace::trace
