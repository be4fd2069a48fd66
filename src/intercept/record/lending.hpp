// Takes a call's buffers to the rules in memory/. A call that is a known case pays only for a hash.
#pragma once

#include "intercept/record/arguments.hpp"

namespace mpitrace::intercept {

template <class Detail>
concept OwnBuffer = Detail::is_own;

template <class... Details>
[[gnu::noinline, gnu::cold]] Offer* examine_details(Caller caller, trace::ArgumentsKey key, Term term,
                                                    bool reads, bool writes, const Details&... details) {
    Buffers buffers;
    [[maybe_unused]] const auto add = [&]<class Detail>(const Detail& detail) {
        if constexpr (OwnBuffer<Detail>) {
            if (Detail::is_sent ? reads : writes)
                (Detail::is_sent ? buffers.read : buffers.written) = detail.buffer.block();
        }
    };
    (add(details), ...);
    return examine_buffers(caller, key, term, buffers);
}

inline trace::ArgumentsKey case_of(const Call& call, const auto&... details) {
    return key_of_details(details...).add(call.site.id);
}

/// Whether there is nothing more to learn from these buffers at this site.
template <class... Details>
bool is_known_case(const Call& call, const Details&... details) {
    return !(OwnBuffer<Details> || ...) || call.thread.known_cases.has(case_of(call, details...));
}

/// Before an operation starts. Returns what it is to lend, if anything.
template <class... Details>
OwnedOffer inspect(Call& call, const Origin& origin, Term term, const Details&... details) {
    if (is_known_case(call, details...)) return nullptr;
    const auto& transfer = origin.transfer;
    const auto operation = transfer.operation;
    const bool has_peers =
        operation != Operation::collective && operation != Operation::io && operation != Operation::none;
    const bool writes =
        !has_peers || (operation == Operation::rma ? transfer.destination : transfer.source) != no_peer;
    const bool replaces = has_peers && writes && (origin.flags & flag::in_place) != 0;
    const bool reads = !has_peers || (transfer.destination != no_peer && !replaces);
    return OwnedOffer(
        examine_details(call.caller(), case_of(call, details...), term, reads, writes, details...));
}

// These are for an operation that has started.

[[gnu::cold]] void lend_to_request(Call call, Holder& request, Offer&& offer);
/// For a one-sided access to `target`, or a split collective.
void lend_to_context(Call call, Loan*& list, Offer&& offer, std::int32_t target = any_peer);
/// For a persistent request that has an offer.
void lend_again(Call call, Holder& request);

/// Before MPI_Pready and its kin. Returns false unless the request is known to have that partition.
bool ready_partition(Call call, mpi::Request request, int partition);
/// Before MPI_Parrived.
void ask_for_partition(Call call, mpi::Request request, int partition);

}  // namespace mpitrace::intercept
