// Messages, collectives, one-sided communication and I/O.
#include "trace/convert/timeline.hpp"
#include "trace/hash.hpp"

namespace mpitrace::trace {
namespace {

static_assert(index_of(CollectiveOp::destroy_handle) == OTF2_COLLECTIVE_OP_DESTROY_HANDLE &&
              static_cast<std::uint32_t>(root_in_this_group) == OTF2_COLLECTIVE_ROOT_THIS_GROUP);

/// A call that MPI goes on to refuse can name any peer.
bool is_peer(const ContextCell& context, std::int32_t peer) {
    return static_cast<std::uint32_t>(peer) <
           (context.remote_members > 0 ? context.remote_members : context.members);
}

std::uint64_t message_hash(const ContextCell& comm, bool sent, std::int32_t peer, std::int32_t tag) {
    const auto other = static_cast<std::uint32_t>(peer);
    const auto senders_side = comm.remote_members > 0 && (comm.side == 1) == sent;
    return sent ? mix(comm.key, std::uint64_t{comm.rank} << 32U | other,
                      2 * std::int64_t{tag} + (senders_side ? 1 : 0))
                : mix(comm.key, std::uint64_t{other} << 32U | comm.rank,
                      2 * std::int64_t{tag} + (senders_side ? 1 : 0));
}

}  // namespace

void Timeline::on(const event::Send& send) {
    auto& open = call();
    open.posted = send.request;
    if (send.request == HandleId::none) {
        open.flags = send.flags;
        auto& transfer = open.describe();
        transfer.operation = Operation::send;
        transfer.context = send.comm;
        transfer.destination = send.destination;
        transfer.send_tag = send.tag;
        transfer.sent = send.bytes;
    }
    const auto [comm, index] = context(send.comm, HandleKind::comm);
    if (comm == nullptr || !is_peer(*comm, send.destination)) return;
    balance_ += message_hash(*comm, true, send.destination, send.tag);
    meetings_.message(*comm, true, send.destination, time_);
    if (send.request == HandleId::none) {
        out_.at(time_).write(otf2::mpi_send, send.destination, index, send.tag, send.bytes);
    } else {
        out_.at(time_).write(otf2::mpi_isend, send.destination, index, send.tag, send.bytes, send.request);
    }
}

void Timeline::on(const event::SendDone& done) {
    out_.at(time_).write(otf2::mpi_isend_complete, done.request);
}

void Timeline::on(const event::Await& await) {
    reader_.require(
        index_of(await.operation) < operation_names.size() && await.operation != Operation::collective,
        "an operation is unknown");
    auto& open = call();
    open.flags |= await.flags;
    auto& transfer = open.describe();
    transfer.operation = await.operation;
    transfer.context = await.comm;
    transfer.source = await.source;
    transfer.receive_tag = await.tag;
}

void Timeline::on(const event::ReceivePosted& posted) {
    call().posted = posted.request;
    out_.at(time_).write(otf2::mpi_irecv_request, posted.request);
}

void Timeline::on(const event::Receive& receive) {
    const auto [comm, index] = context(receive.comm, HandleKind::comm);
    if (comm == nullptr) return;
    if (!is_peer(*comm, receive.source) || receive.tag < 0) {
        out_.at(time_)
            .with(Attribute::communicator, index)
            .write_parameter(Parameter::unknown_receive, receive.request);
        return;
    }
    balance_ -= message_hash(*comm, false, receive.source, receive.tag);
    meetings_.message(*comm, false, receive.source, time_);
    if (receive.request == HandleId::none) {
        out_.at(time_).write(otf2::mpi_recv, receive.source, index, receive.tag, receive.bytes);
    } else {
        out_.at(time_).write(otf2::mpi_irecv, receive.source, index, receive.tag, receive.bytes,
                             receive.request);
    }
}

void Timeline::on(const event::Cancelled& cancelled) {
    out_.at(time_).write(otf2::mpi_request_cancelled, cancelled.request);
}

void Timeline::on(const event::Collective& collective) {
    reader_.require(
        collective.op <= CollectiveOp::destroy_handle && collective.reduction < reduction_names.size(),
        "a collective is unknown");
    const auto* cell = ledger_.context(collective.context).cell;
    if (cell == nullptr) return;
    Transfer transfer;
    transfer.operation = Operation::collective;
    transfer.context = collective.context;
    transfer.collective = collective.op;
    transfer.root = static_cast<std::int32_t>(collective.root_plus_3 - 3);
    if (transfer.root < root_in_this_group || (transfer.root >= 0 && !is_peer(*cell, transfer.root))) {
        transfer.root = no_root;
    }
    transfer.sent = collective.sent;
    transfer.received = collective.received;
    transfer.ordinal = collective.ordinal;
    transfer.reduction = collective.reduction;
    transfer.op_handle = collective.op_handle;
    transfer.neighbours = collective.neighbours;
    if (collective.request != HandleId::none) return end_collective(transfer, collective.request);

    call().transfer = transfer;
    if (cell->kind == HandleKind::comm) out_.at(time_).write(otf2::mpi_collective_begin);
    if (cell->kind == HandleKind::win) out_.at(time_).write(otf2::rma_collective_begin);
}

void Timeline::end_collective(const Transfer& transfer, HandleId request) {
    if (transfer.operation != Operation::collective) return;
    if (const auto [window, index] = context(transfer.context, HandleKind::win); window != nullptr) {
        complete_rma(index, any_peer);
        out_.at(time_).write(otf2::rma_collective_end, transfer.collective,
                             OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, index, no_root, 0, 0);
    }
    const auto [comm, index] = context(transfer.context, HandleKind::comm);
    if (comm == nullptr) return;
    auto event = out_.at(time_);
    event.with_any(Attribute::op, transfer.reduction)
        .with_any(Attribute::op_handle, transfer.op_handle)
        .with_any(Attribute::neighbours, transfer.neighbours);
    if (request == HandleId::none) {
        event.write(otf2::mpi_collective_end, transfer.collective, index, transfer.root, transfer.sent,
                    transfer.received);
    } else {
        event.write(otf2::non_blocking_collective_complete, transfer.collective, index, transfer.root,
                    transfer.sent, transfer.received, request);
    }
}

void Timeline::on(const event::CollectivePosted& posted) {
    call().posted = posted.request;
    out_.at(time_).write(otf2::non_blocking_collective_request, posted.request);
}

void Timeline::on(const event::LocalReduction& reduction) {
    reader_.require(reduction.reduction < reduction_names.size(), "an op is unknown");
    call().describe().reduction = reduction.reduction;
    call().describe().op_handle = reduction.op_handle;
}

// Operations without a request are completed together, so those on one target share a matching id.
void Timeline::on(const event::Rma& rma) {
    const auto [window, index] = context(rma.window, HandleKind::win);
    if (window == nullptr || !is_peer(*window, rma.target)) return;
    auto id = static_cast<std::uint64_t>(rma.request);
    if (rma.request == HandleId::none) {
        id = epochs_.try_emplace({index, rma.target}, receive_half + epoch_count_++).first->second;
    }
    const auto atomic = [&, index = index](OTF2_RmaAtomicType type) {
        out_.at(time_).write(otf2::rma_atomic, index, rma.target, type, rma.sent, rma.received, id);
    };
    switch (rma.op) {
        case event::RmaOp::put: return out_.at(time_).write(otf2::rma_put, index, rma.target, rma.sent, id);
        case event::RmaOp::get:
            return out_.at(time_).write(otf2::rma_get, index, rma.target, rma.received, id);
        case event::RmaOp::accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_ACCUMULATE);
        case event::RmaOp::fetch_and_accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE);
        case event::RmaOp::compare_and_swap: return atomic(OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP);
    }
    reader_.require(false, "a one-sided operation is unknown");
}

void Timeline::on(const event::RmaDone& done) {
    const auto [window, index] = context(done.window, HandleKind::win);
    if (window != nullptr) out_.at(time_).write(otf2::rma_op_complete_non_blocking, index, done.request);
}

void Timeline::complete_rma(std::uint32_t window, std::int32_t target) {
    auto epoch = epochs_.lower_bound({window, target});
    while (epoch != epochs_.end() && epoch->first.first == window &&
           (target == any_peer || epoch->first.second == target)) {
        out_.at(time_).write(otf2::rma_op_complete_non_blocking, window, epoch->second);
        epoch = epochs_.erase(epoch);
    }
}

void Timeline::on(const event::RmaSync& sync) {
    const auto [window, index] = context(sync.window, HandleKind::win);
    if (window == nullptr || (sync.target != any_peer && !is_peer(*window, sync.target))) return;
    if (sync.op == event::RmaSyncOp::lock_exclusive || sync.op == event::RmaSyncOp::lock_shared) {
        const auto type = sync.op == event::RmaSyncOp::lock_shared ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE;
        return out_.at(time_).write(otf2::rma_request_lock, index, sync.target, 0, type);
    }
    complete_rma(index, sync.target);
    if (sync.op == event::RmaSyncOp::unlock)
        out_.at(time_).write(otf2::rma_release_lock, index, sync.target, 0);
}

void Timeline::on(const event::Io& io) {
    const auto [file, index] = context(io.file, HandleKind::file);
    if (file == nullptr) return;
    const auto flags = (io.collective ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : OTF2_IO_OPERATION_FLAG_NONE) |
                       (io.blocking ? OTF2_IO_OPERATION_FLAG_NONE : OTF2_IO_OPERATION_FLAG_NON_BLOCKING);
    out_.at(time_).write(otf2::io_operation_begin, index,
                         io.writes ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ, flags,
                         io.bytes, io.id);
    if (!io.blocking) out_.at(time_).write(otf2::io_operation_issued, index, io.id);
}

void Timeline::on(const event::IoDone& done) {
    const auto [file, index] = context(done.file, HandleKind::file);
    if (file != nullptr) out_.at(time_).write(otf2::io_operation_complete, index, done.bytes, done.id);
}

}  // namespace mpitrace::trace
