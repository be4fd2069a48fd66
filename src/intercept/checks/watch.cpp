// The checks that need the arguments as the program gave them, or that follow up an earlier call.
#include "intercept/checks/arguments.hpp"
#include "intercept/memory/examination.hpp"
#include "intercept/memory/placements.hpp"

namespace mpitrace::intercept::checks {
namespace {

/// Nothing where Fortran's arguments are not known to be C's.
std::optional<std::size_t> index_of_ierror(const Function& function) {
    if (function.starts_mpi()) return function.meaning == "Init" ? 0 : 2;
    const bool differs = function.name.starts_with("MPIX_") ||
                         function.roles.size() >= 2 * few_fortran_words ||
                         (function.family == Family::other && function.id != FunctionId::MPI_Finalize_);
    return differs ? std::nullopt : std::optional(function.roles.size());
}

/// A word that was never passed can only be told from an argument if MPI could not store to it.
void check_ierror(const Arguments& call, const FortranCall& fortran, std::size_t index) {
    const auto address = fortran.arguments[index];
    if (address == 0 ? fortran.may_omit_error : trace::is_writable(address)) return;
    call.reject(index, "ierror",
                {"is missing: where it should be, there is no address that MPI could write to"},
                "add the last argument, an integer; with 'use mpi_f08' it is optional, and the compiler "
                "checks calls");
}

void check_repeats(const Arguments& call) {
    std::vector<std::uint64_t> requests;
    requests.reserve(call.words[0]);
    for (std::size_t index = 0; index < call.words[0]; ++index)
        requests.push_back(value_at(HandleKind::request, call.pointer(1), index));
    std::ranges::make_heap(requests);
    std::ranges::sort_heap(requests);
    for (auto next = requests.begin(); (next = std::adjacent_find(next, requests.end())) != requests.end();
         next = std::upper_bound(next, requests.end(), *next)) {
        auto* value = call.caller.thread.rank.values.find(HandleKind::request, *next);
        const auto* holder = value != nullptr ? value->latest() : nullptr;
        if (holder == nullptr || !holder->has(flag::active) || !value->has_one_holder()) continue;
        return call.reject(1, "the array of requests", {"has one active request twice"},
                           "give each request once");
    }
}

}  // namespace

void place_requests(const Arguments& call, std::span<const Word> addresses, std::size_t request_size) {
    constexpr std::uint64_t most_compared = 1U << 16U;  // Their copy fits in the heap's reserve.
    if (call.number(0) <= 0 || call.pointer(1) == nullptr) return;
    const auto count = call.words[0];
    note_placement(call.caller, addresses[1], count * request_size, trace::Content::requests);
    if (call.roles.ends_with('$')) {
        note_placement(call.caller, addresses[call.roles.size() - 1],
                       (call.mentions("any") ? 1 : count) * abi.status.size, trace::Content::statuses);
    }
    if (count > 1 && count <= most_compared && takes_turn(call.caller.thread, call.caller.site))
        check_repeats(call);
}

void examine_fortran(Call call) {  // NOLINT(performance-unnecessary-value-param): see Call
    const auto& fortran = *call.fortran();
    const auto roles = fortran.function.roles;
    const auto error = index_of_ierror(fortran.function);
    if (!error || call.recorder().checks() == Checks::off) return;
    const auto& given = fortran.arguments;
    const Arguments arguments(call);
    check_ierror(arguments, fortran, *error);
    if (roles.starts_with("#R")) return place_requests(arguments, given, sizeof(int));
    if (roles.ends_with('$'))
        note_placement(arguments.caller, given[roles.size() - 1], abi.status.size, trace::Content::statuses);
}

void review_loans(Thread& thread, const Site& site) {
    if (auto* lendings = thread.rank.lendings.load(); lendings != nullptr && lendings->awaits_review)
        lendings->review(thread, site);
}

}  // namespace mpitrace::intercept::checks
