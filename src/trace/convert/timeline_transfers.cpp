// Messages, collectives, one-sided communication and I/O.
#include "trace/convert/timeline.hpp"
#include "trace/hash.hpp"

namespace mpitrace::trace {
namespace {

static_assert(index_of(CollectiveOp::destroy_handle) == OTF2_COLLECTIVE_OP_DESTROY_HANDLE &&
              static_cast<std::uint32_t>(root_in_this_group) == OTF2_COLLECTIVE_ROOT_THIS_GROUP);

std::uint64_t message_hash(const ContextCell& comm, bool sent, std::int32_t peer, std::int32_t tag) {
    const auto other = static_cast<std::uint32_t>(peer);
    const auto senders_side = comm.remote_members > 0 && (comm.side == 1) == sent;
    return sent ? mix(comm.key, std::uint64_t{comm.rank} << 32U | other,
                      2 * std::int64_t{tag} + (senders_side ? 1 : 0))
                : mix(comm.key, std::uint64_t{other} << 32U | comm.rank,
                      2 * std::int64_t{tag} + (senders_side ? 1 : 0));
}

}  // namespace

void Timeline::start(const Definition& definition, HandleId request, std::uint64_t number) {
    call().posted = request;
    if (definition.context.cell == nullptr) return;
    switch (definition.arguments.transfer.operation) {
        case Operation::collective: return start_collective(definition, request, number);
        case Operation::rma:
            if (definition.arguments.synchronization != Synchronization::none)
                return start_synchronization(definition);
            return start_access(definition, request, number);
        case Operation::io: return start_io(definition, request, number);
        default: return start_messages(definition, request, number);
    }
}

void Timeline::start_messages(const Definition& definition, HandleId request, std::uint64_t message) {
    const auto& transfer = definition.arguments.transfer;
    if (request == HandleId::none) wait_for(definition.arguments);
    if (definition.context.cell->kind != HandleKind::comm) return;
    if (transfer.destination != no_peer) send(transfer, definition.context, definition.id, request);
    if (transfer.source == no_peer) return;
    auto event = out_.at(time_);
    event.with_any(Attribute::message, message);
    if (request == HandleId::none) return event.write_parameter(Parameter::posted, definition.id);
    event.with(Attribute::arguments, definition.id)
        .write(otf2::mpi_irecv_request,
               index_of(request) | (transfer.operation == Operation::sendrecv ? receive_half : 0));
}

void Timeline::send(const Transfer& transfer, Ledger::Context context, event::ArgumentsId arguments,
                    HandleId request) {
    const auto [comm, index] = context;
    if (!is_peer(*comm, transfer.destination)) return;
    balance_ += message_hash(*comm, true, transfer.destination, transfer.send_tag);
    meetings_.message(*comm, true, transfer.destination, time_);
    auto event = out_.at(time_);
    event.with_any(Attribute::arguments, arguments);
    if (request == HandleId::none) {
        event.write(otf2::mpi_send, transfer.destination, index, transfer.send_tag, transfer.sent);
    } else {
        event.write(otf2::mpi_isend, transfer.destination, index, transfer.send_tag, transfer.sent, request);
    }
}

void Timeline::on(const event::SendDone& done) {
    out_.at(time_).write(otf2::mpi_isend_complete, done.request);
}

void Timeline::on(const event::SendUnknown& unknown) {
    out_.at(time_).write_parameter(Parameter::unknown_send, unknown.request);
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

void Timeline::on(const event::Probed& probed) {
    const auto arguments = arguments_[probed.arguments].id;
    out_.at(time_)
        .with(Attribute::arguments, arguments)
        .with(Attribute::source, probed.source)
        .with(Attribute::receive_tag, probed.tag)
        .with(Attribute::bytes, probed.bytes)
        .write_parameter(Parameter::probed, probed.message);
}

void Timeline::on(const event::Cancelled& cancelled) {
    out_.at(time_).write(otf2::mpi_request_cancelled, cancelled.request);
}

void Timeline::start_collective(const Definition& definition, HandleId request, std::uint64_t ordinal) {
    const auto& comm = *definition.context.cell;
    auto event = out_.at(time_);
    if (definition.id != event::ArgumentsId::none) event.with(Attribute::ordinal, ordinal);
    if (request != HandleId::none) {
        return event.with(Attribute::arguments, definition.id)
            .write(otf2::non_blocking_collective_request, request);
    }
    // Making a persistent collective moves nothing, and OTF2 has no collectives on files.
    const bool has_end =
        (definition.arguments.flags & flag::persistent) == 0 && comm.kind != HandleKind::file;
    wait_for(definition.arguments).ordinal = ordinal;
    calls_.back().ends_collective = has_end;
    if (!has_end) return event.write_parameter(Parameter::posted, definition.id);
    event.with_any(Attribute::arguments, definition.id)
        .write(comm.kind == HandleKind::comm ? otf2::mpi_collective_begin : otf2::rma_collective_begin);
}

void Timeline::end_collective(const Transfer& transfer, HandleId request) {
    const auto [comm, index] = context(transfer.context, HandleKind::comm);
    if (comm == nullptr) {
        const auto window = context(transfer.context, HandleKind::win);
        if (window.cell == nullptr) return;
        complete_rma(window.index, any_peer);
        return out_.at(time_).write(otf2::rma_collective_end, transfer.collective,
                                    OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, window.index,
                                    no_root, 0, 0);
    }
    const bool has_root =
        transfer.root < 0 ? transfer.root >= root_in_this_group : is_peer(*comm, transfer.root);
    const auto root = has_root ? transfer.root : no_root;
    auto event = out_.at(time_);
    event.with_any(Attribute::op, transfer.reduction)
        .with_any(Attribute::op_handle, transfer.op_handle)
        .with_any(Attribute::neighbours, transfer.neighbours);
    if (request == HandleId::none) {
        event.write(otf2::mpi_collective_end, transfer.collective, index, root, transfer.sent,
                    transfer.received);
    } else {
        event.write(otf2::non_blocking_collective_complete, transfer.collective, index, root, transfer.sent,
                    transfer.received, request);
    }
}

[[gnu::noinline]] void Timeline::on(const event::Collective& collective) {
    event::Arguments arguments;
    auto& transfer = arguments.transfer;
    transfer.operation = Operation::collective;
    transfer.context = collective.context;
    transfer.collective = collective.op;
    transfer.root = static_cast<std::int32_t>(collective.root_plus_3 - 3);
    transfer.sent = collective.sent;
    transfer.received = collective.received;
    transfer.reduction = collective.reduction;
    transfer.op_handle = collective.op_handle;
    transfer.neighbours = collective.neighbours;
    const auto definition = arguments_.checked(arguments);
    if (collective.request != HandleId::none) return end_collective(transfer, collective.request);
    start(definition, HandleId::none, collective.ordinal);
}

void Timeline::on(const event::LocalReduction& reduction) {
    reader_.require(reduction.reduction < reduction_names.size(), "an op is unknown");
    transfer().reduction = reduction.reduction;
    transfer().op_handle = reduction.op_handle;
}

// Operations without a request are completed together, so those on one target share a matching id.
[[gnu::noinline]] void Timeline::start_access(const Definition& definition, HandleId request,
                                              std::uint64_t displacement) {
    const auto& transfer = definition.arguments.transfer;
    const auto& window = *definition.context.cell;
    const auto index = definition.context.index;
    const auto target = transfer.destination;
    if (window.kind != HandleKind::win || !is_peer(window, target)) return;
    auto id = static_cast<std::uint64_t>(request);
    if (request == HandleId::none)
        id = epochs_.try_emplace({index, target}, receive_half + epoch_count_++).first->second;
    auto event = out_.at(time_);
    if (definition.id != event::ArgumentsId::none)
        event.with(Attribute::arguments, definition.id).with(Attribute::displacement, displacement);
    const auto atomic = [&](OTF2_RmaAtomicType type) {
        event.write(otf2::rma_atomic, index, target, type, transfer.sent, transfer.received, id);
    };
    switch (definition.arguments.access) {
        case event::RmaOp::put: return event.write(otf2::rma_put, index, target, transfer.sent, id);
        case event::RmaOp::get: return event.write(otf2::rma_get, index, target, transfer.received, id);
        case event::RmaOp::accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_ACCUMULATE);
        case event::RmaOp::fetch_and_accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE);
        case event::RmaOp::compare_and_swap: return atomic(OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP);
    }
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

void Timeline::start_synchronization(const Definition& definition) {
    wait_for(definition.arguments);
    calls_.back().synchronization = definition.arguments.synchronization;
    out_.at(time_).write_parameter(Parameter::posted, definition.id);
}

[[gnu::noinline]] void Timeline::end_synchronization(Synchronization what, ContextId id,
                                                     std::int32_t target) {
    using enum Synchronization;
    if (what == complete) target = any_peer;
    const auto [window, index] = context(id, HandleKind::win);
    if (window == nullptr || (target != any_peer && !is_peer(*window, target))) return;
    if (what == lock_exclusive || what == lock_shared) {
        const auto type = what == lock_shared ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE;
        return out_.at(time_).write(otf2::rma_request_lock, index, target, 0, type);
    }
    complete_rma(index, target);
    if (what == unlock) out_.at(time_).write(otf2::rma_release_lock, index, target, 0);
}

[[gnu::noinline]] void Timeline::start_io(const Definition& definition, HandleId id, std::uint64_t ordinal) {
    const auto& arguments = definition.arguments;
    const auto [file, index] = definition.context;
    if (file->kind != HandleKind::file) return;
    if (arguments.blocking) wait_for(arguments).ordinal = ordinal;
    const bool writes = (arguments.flags & flag::writes) != 0;
    const bool collective = (arguments.flags & flag::collective) != 0;
    const auto flags =
        (collective ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : OTF2_IO_OPERATION_FLAG_NONE) |
        (arguments.blocking ? OTF2_IO_OPERATION_FLAG_NONE : OTF2_IO_OPERATION_FLAG_NON_BLOCKING);
    out_.at(time_)
        .with_any(Attribute::arguments, definition.id)
        .with_any(Attribute::ordinal, ordinal)
        .write(otf2::io_operation_begin, index,
               writes ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ, flags,
               writes ? arguments.transfer.sent : arguments.transfer.received, id);
    if (!arguments.blocking) out_.at(time_).write(otf2::io_operation_issued, index, id);
}

void Timeline::on(const event::IoDone& done) {
    const auto [file, index] = context(done.file, HandleKind::file);
    if (file != nullptr) out_.at(time_).write(otf2::io_operation_complete, index, done.bytes, done.id);
}

}  // namespace mpitrace::trace
