// Point-to-point communication, requests and collectives.
#include "intercept/checks/own_checks.hpp"

namespace mpitrace::intercept::checks {
namespace {

/// It is not followed when earlier messages have left the buffer, so only one that cannot fit alone is known.
void check_room(const Arguments& call) {
    const std::uint64_t room = call.caller.thread.rank.attached_bytes;
    const auto bytes = call.bytes(1);
    if (bytes == 0 || bytes < room || call.number(3) == abi.proc_null) return;
    const char* fix =
        "attach a buffer with MPI_Buffer_attach that has each message's size plus MPI_BSEND_OVERHEAD";
    if (room == 0)
        return call.reject(1, "the count", {"needs a buffer for ", bytes, " bytes, but none is attached"},
                           fix);
    call.reject(1, "the count",
                {"needs ", bytes, " bytes and an envelope, but the attached buffer has ", room}, fix);
}

void check_start(const Arguments& call) {
    if (const auto* request = check_variable(call); request != nullptr && !request->has(flag::persistent))
        call.reject(0, "the request", {"is not persistent"},
                    "start only a request from a call whose name ends in _init");
}

void check_starts(const Arguments& call) {
    for (std::int64_t index = 0; call.pointer(1) != nullptr && index < call.number(0); ++index) {
        const auto number = value_at(HandleKind::request, call.pointer(1), static_cast<std::size_t>(index));
        const auto* request = call.caller.thread.rank.values.latest(HandleKind::request, number);
        if (is_null(HandleKind::request, number) || (request != nullptr && !request->has(flag::persistent))) {
            return call.reject(1, "the array of requests",
                               {"has one that is null or not persistent, at ", index},
                               "start only requests from calls whose names end in _init");
        }
    }
}

void check_cancel(const Arguments& call) {
    const auto* request = check_variable(call);
    // A value that several requests share tells nothing of this one.
    if (request == nullptr || !request->held->has_one_holder()) return;
    const auto operation = request->operation;
    if (operation == Operation::collective || operation == Operation::rma) {
        call.reject(0, "the request",
                    {"is that of a ", operation == Operation::rma ? "one-sided call" : "collective",
                     ", which cannot be cancelled"},
                    "complete it with MPI_Wait");
    }
}

void check_partitions(const Arguments& call) {
    if (call.number(1) < 0 || call.number(2) < 0)
        call.reject(call.number(1) < 0 ? 1 : 2, "a number of partitions or elements", {"is negative"},
                    "give 0 or more");
    if (call.has('<') && (call.number(4) == abi.any_source || call.number(5) == abi.any_tag)) {
        call.reject(call.number(4) == abi.any_source ? 4 : 5, "the source or tag", {"is a wildcard"},
                    "name the sender and its tag: a partitioned receive takes no wildcard");
    }
}

void check_message(const Arguments& call) {
    if (call.pointer(3) != nullptr &&
        is_null(HandleKind::message, value_at(HandleKind::message, call.pointer(3))))
        call.reject(3, "the message", {"is the null handle"},
                    "receive a message once, and only if the probe has found one");
}

}  // namespace

std::span<const OwnCheck> checks_of_messages() {
    static constexpr auto checks = std::to_array<OwnCheck>({
        {"Bsend", check_room},
        {"Ibsend", check_room},
        {"Start", check_start},
        {"Startall", check_starts},
        {"Cancel", check_cancel},
        {"Psend_init", check_partitions},
        {"Precv_init", check_partitions},
        {"Mrecv", check_message},
        {"Imrecv", check_message},
        {"*Scan", require_intra},
        {"*scan", require_intra},
    });
    return checks;
}

}  // namespace mpitrace::intercept::checks
