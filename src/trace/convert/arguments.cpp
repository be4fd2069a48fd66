#include "trace/convert/arguments.hpp"

namespace mpitrace::trace {

/// The attributes of one buffer.
struct ArgumentsTable::Side {
    Attribute signature, units, address, extent;

    static Side of(bool sent) {
        using enum Attribute;
        return sent ? Side{send_signature, send_units, send_address, send_extent}
                    : Side{receive_signature, receive_units, receive_address, receive_extent};
    }
};

Location::Event& with_context(Location::Event& event, Ledger::Context context) {
    if (context.cell == nullptr) return event;
    const auto kind = context.cell->kind;
    return event.with(kind == HandleKind::comm  ? Attribute::communicator
                      : kind == HandleKind::win ? Attribute::window
                                                : Attribute::file,
                      context.index);
}

// A running rank can add a string after its ledger was read.
Location::Event& with_string(Location::Event& event, Attribute attribute, const Ledger& ledger, StringId id) {
    return index_of(id) - 1 < ledger.strings.size() ? event.with(attribute, program_string + index_of(id))
                                                    : event;
}

Definition ArgumentsTable::checked(const event::Arguments& arguments) const {
    Definition definition{{}, arguments, ledger_.context(arguments.transfer.context)};
    const auto& transfer = arguments.transfer;
    reader_.require(index_of(transfer.operation) < operation_names.size() &&
                        transfer.collective <= CollectiveOp::destroy_handle &&
                        transfer.reduction < reduction_names.size() &&
                        arguments.access <= event::RmaOp::compare_and_swap &&
                        index_of(arguments.synchronization) < synchronization_names.size(),
                    "an operation is unknown");
    return definition;
}

// Ids come in order, and start again from 1.
[[gnu::noinline]] void ArgumentsTable::define(const event::Define& record, std::uint64_t time) {
    const auto index = index_of(record.id) - 1;
    reader_.require(index <= definitions_.size() && index < limit::arguments, "a definition is out of order");
    auto definition = checked(record.arguments);
    definition.id = record.id;
    auto event = out_.at(time);
    describe(event, definition);
    event.write_parameter(Parameter::arguments, record.id);
    (index == definitions_.size() ? definitions_.emplace_back() : definitions_[index]) = definition;
}

// No operation has all the attributes, which would not fit in one event.
void ArgumentsTable::describe(Location::Event& event, const Definition& definition) const {
    const auto& arguments = definition.arguments;
    const auto& transfer = arguments.transfer;
    with_context(event, definition.context)
        .with(Attribute::operation, transfer.operation)
        .with_any(Attribute::flags, arguments.flags)
        .with_any(Attribute::op, transfer.reduction)
        .with_any(Attribute::op_handle, transfer.op_handle)
        .with_any(Attribute::synchronization, arguments.synchronization)
        .with_any(Attribute::bytes, transfer.sent)
        .with_any(Attribute::capacity, transfer.received);
    describe(event, Side::of(true), arguments.send, transfer.sent);
    describe(event, Side::of(false), arguments.receive, transfer.received);

    const auto operation = transfer.operation;
    if (operation == Operation::send || operation == Operation::sendrecv)
        event.with(Attribute::destination, transfer.destination).with(Attribute::send_tag, transfer.send_tag);
    if (operation == Operation::receive || operation == Operation::sendrecv || operation == Operation::probe)
        event.with(Attribute::source, transfer.source).with(Attribute::receive_tag, transfer.receive_tag);
    if (operation == Operation::collective) {
        if (transfer.root != no_root) event.with(Attribute::root, transfer.root);
        event.with(Attribute::collective, transfer.collective)
            .with_any(Attribute::neighbours, transfer.neighbours)
            .with_any(Attribute::send_digest, arguments.send.digest)
            .with_any(Attribute::receive_digest, arguments.receive.digest);
    }
    if (operation == Operation::rma) {
        if (transfer.destination != no_peer) event.with(Attribute::destination, transfer.destination);
        describe(event,
                 {Attribute::target_signature, Attribute::target_units, Attribute::target_offset,
                  Attribute::target_extent},
                 arguments.target, 0);
    }
}

void ArgumentsTable::describe(Location::Event& event, const Side& side, const event::Buffer& buffer,
                              std::uint64_t bytes) const {
    with_string(event, side.signature, ledger_, buffer.signature)
        .with_any(side.units, buffer.units)
        .with_any(side.address, buffer.address);
    if (buffer.extent != bytes) event.with_any(side.extent, buffer.extent);
}

[[gnu::noinline]] void ArgumentsTable::add(const event::Blocks& blocks, std::uint64_t time) {
    auto event = out_.at(time);
    describe(event, Side::of(blocks.sent), {blocks.signature, blocks.units}, 0);
    event.with_any(Attribute::bytes, blocks.bytes)
        .write_parameter(blocks.sent ? Parameter::send_blocks : Parameter::receive_blocks, blocks.peers);
}

void ArgumentsTable::add(const event::Members& members, std::uint64_t time) {
    out_.at(time)
        .with(Attribute::destination, members.first)
        .write_parameter(Parameter::members, members.count);
}

}  // namespace mpitrace::trace
