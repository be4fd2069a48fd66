#include "check/wording.hpp"

#include <fmt/core.h>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

std::string name_of(const Definitions& definitions, CommId id) {
    const auto* comm = definitions.communicators.find(id);
    return comm != nullptr ? comm->label(id) : "";
}

std::string envelope(const Definitions& definitions, Rank own, CommId comm, std::int32_t peer,
                     std::int32_t tag) {
    if (peer == no_peer) return "MPI_PROC_NULL";
    auto text = peer == any_peer ? "any rank" : fmt::format("rank {}", peer);
    if (const auto rank = definitions.rank_of(comm, own, peer); rank && *rank != static_cast<Rank>(peer)) {
        text += fmt::format(" (world rank {})", *rank);
    }
    return text + (tag == any_tag ? ", any tag" : fmt::format(", tag {}", tag));
}

}  // namespace

std::string_view noun_of(HandleKind kind) {
    constexpr std::array<std::string_view, handle_kind_count> nouns = {
        "request", "group", "op",      "communicator", "datatype",      "info object",
        "window",  "file",  "message", "session",      "error handler", "keyval"};
    return nouns.at(index_of(kind));
}

Subject describe(const Definitions& definitions, Rank rank, const Transfer& transfer) {
    Subject subject{transfer, name_of(definitions, transfer.comm), {}};
    auto& text = subject.text;
    if (transfer.operation == Operation::collective) {
        text = transfer.ordinal == 0 ? "collective" : fmt::format("collective {}", transfer.ordinal);
        if (!subject.communicator.empty()) text += " on " + subject.communicator;
        if (transfer.source) text += fmt::format(", root {}", *transfer.source);
        return subject;
    }
    if (transfer.destination) {
        text = transfer.bytes ? "send of " + counted(*transfer.bytes, "byte") + " to " : "send to ";
        text += envelope(definitions, rank, transfer.comm, *transfer.destination, transfer.send_tag);
    }
    if (transfer.source) {
        if (!text.empty()) text += ", and ";
        text += transfer.operation == Operation::probe ? "probe for a message from " : "receive from ";
        text += envelope(definitions, rank, transfer.comm, *transfer.source, transfer.receive_tag);
    }
    if (!text.empty() && !subject.communicator.empty()) text += ", on " + subject.communicator;
    return subject;
}

Subject describe(const Definitions& definitions, Rank rank, const OpenHandle& handle) {
    auto subject = describe(definitions, rank, handle.transfer);
    const auto* comm = definitions.communicators.find(handle.transfer.comm);
    if (handle.kind == HandleKind::group && handle.size)
        subject.text = "group of " + counted(*handle.size, "rank");
    if (handle.kind == HandleKind::comm && comm != nullptr)
        subject.text =
            subject.communicator + ", of " + counted(std::max<std::size_t>(comm->size(), 1), "rank");
    return subject;
}

Transfer transfer_of(const replay::Endpoint& endpoint) {
    using Kind = replay::Endpoint::Kind;
    Transfer transfer;
    transfer.comm = endpoint.comm;
    const bool has_length = endpoint.kind != Kind::receive || endpoint.completed();
    if (has_length && endpoint.bytes != unknown_length) transfer.bytes = endpoint.bytes;
    if (endpoint.kind == Kind::send) {
        transfer.operation = Operation::send;
        transfer.destination = endpoint.named_peer;
        transfer.send_tag = endpoint.tag;
    } else if (endpoint.kind == Kind::receive || endpoint.kind == Kind::probe) {
        transfer.operation = endpoint.kind == Kind::probe ? Operation::probe : Operation::receive;
        transfer.source = endpoint.named_peer;
        transfer.receive_tag = endpoint.tag;
    } else if (endpoint.kind == Kind::collective) {
        transfer.operation = Operation::collective;
        transfer.ordinal = endpoint.ordinal;
        if (endpoint.on != replay::Endpoint::On::communicator) transfer.comm = CommId::none;
    } else {
        transfer.operation = Operation::rma;
    }
    return transfer;
}

std::string step_text(Rank rank, Rank awaited, const std::string& subject, std::string_view verb) {
    return fmt::format("rank {} {} for rank {}{}", rank, verb, awaited,
                       subject.empty() ? "" : " (" + subject + ")");
}

std::string rest_of_cycle_text(std::size_t steps) {
    return fmt::format("and so on, round a cycle of {} ranks", steps);
}

}  // namespace mpitrace::analyzer
