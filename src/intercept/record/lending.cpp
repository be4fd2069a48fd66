#include "intercept/record/lending.hpp"

#include "intercept/rank/blame.hpp"

namespace mpitrace::intercept {
namespace {

/// The request, if it has that partition and is active. Otherwise the call is reported.
Holder* partitioned(Call& call, mpi::Request request, int partition, Operation wanted) {
    auto* holder = call.values().latest(HandleKind::request, value_of(request));
    if (holder == nullptr) return nullptr;
    const auto reject = [&](Phrases wrong, std::string_view fix) {
        blame(call.thread, {Misuse::invalid_argument, {}, &call.site, holder->made_at}, wrong, fix);
        return nullptr;
    };
    const bool sends = wanted == Operation::send;
    if (!holder->has(flag::partitioned) || holder->operation != wanted)
        return reject({"the request is no partitioned ", sends ? "send" : "receive"},
                      sends ? "give a request from MPI_Psend_init" : "give a request from MPI_Precv_init");
    const auto partitions = holder->details->kept->readied.size();
    if (partition < 0 || static_cast<std::size_t>(partition) >= partitions)
        return reject({"the partition is ", partition, ", but the request has ", partitions},
                      "number the partitions from 0");
    if (sends && !holder->has(flag::active))
        return reject({"the request is not active"}, "call MPI_Start first");
    return holder;
}

void lend_partition(Call& call, Holder& request, std::size_t index) {
    auto loan = request.details->kept->offer->front();
    if (loan.spans().size() != 1) return;
    loan.started = &call.site;
    const auto length = loan.hull.size() / request.details->kept->readied.size();
    loan.dense = true;
    loan.hull = {loan.hull.begin + index * length, loan.hull.begin + (index + 1) * length};
    auto& lendings = Lendings::of(call.rank());
    if (!lendings.check_against(call.thread, loan))
        lendings.lend(call.thread, request.held->loans, std::move(loan));
}

}  // namespace

void lend_to_request(Call call, Holder& request, Offer&& offer) {
    auto& lendings = Lendings::of(call.rank());
    for (auto& loan : offer) {
        if (request.operation == Operation::rma) loan.flushes = lendings.flushes;
        lendings.lend(call.thread, request.held->loans, std::move(loan));
    }
}

void lend_to_context(Call call, Loan*& list, Offer&& offer, std::int32_t target) {
    for (auto& loan : offer) {
        loan.target = target;
        Lendings::of(call.rank()).lend(call.thread, list, std::move(loan));
    }
}

void lend_again(Call call, Holder& request) {
    forget_loans(call, request.held->loans);
    const bool by_parts = request.has(flag::partitioned) && request.operation == Operation::send;
    if (by_parts || !takes_turn(call.thread, call.site)) return;
    auto offer = *request.details->kept->offer;
    for (auto& loan : offer) loan.started = &call.site;
    std::erase_if(
        offer, [&](const Loan& loan) { return Lendings::of(call.rank()).check_against(call.thread, loan); });
    lend_to_request(call, request, std::move(offer));
}

bool ready_partition(Call call, mpi::Request request, int partition) {
    auto* holder = partitioned(call, request, partition, Operation::send);
    if (holder == nullptr) return false;
    const auto index = static_cast<std::size_t>(partition);
    if (holder->details->kept->readied[index].exchange(true)) {
        blame(call.thread, {Misuse::invalid_argument, {}, &call.site, holder->made_at, nullptr, 1},
              {"partition ", partition, " is ready already"},
              "mark each partition once after each MPI_Start");
    } else if (holder->details->kept->offer && takes_turn(call.thread, call.site)) {
        lend_partition(call, *holder, index);
    }
    return true;
}

// A partition that has arrived is the program's again.
void ask_for_partition(Call call, mpi::Request request, int partition) {
    if (auto* holder = partitioned(call, request, partition, Operation::receive))
        forget_loans(call, holder->held->loans);
}

}  // namespace mpitrace::intercept
