// A quick look at each call's arguments. What passes is valid; the rest is examined.
#pragma once

#include "intercept/checks/own_checks.hpp"
#include "intercept/record/invocation.hpp"

namespace mpitrace::intercept::checks {

inline bool is_unready(Call& call, mpi::Datatype type) {
    const auto* value = call.thread.find(HandleKind::datatype, value_of(type));
    return value == nullptr || value->unready.load(std::memory_order_relaxed);
}

inline bool may_not_apply(Call& call, mpi::Op op, mpi::Datatype type) {
    const auto* known = call.thread.find(HandleKind::op, value_of(op));
    const auto* elements = call.thread.find(HandleKind::datatype, value_of(type));
    return known == nullptr ||
           (known->predefined.load(std::memory_order_relaxed) &&
            (elements == nullptr || (elements->reductions >> known->reduction & 1U) == 0));
}

/// The letters are those of generate.py.
template <std::size_t Index, class AnyCall>
bool is_suspect(AnyCall& call) {
    constexpr auto roles = AnyCall::signature;
    constexpr char role = roles[Index];
    constexpr auto is_any_of = [](std::string_view letters) { return letters.find(role) != letters.npos; };
    const auto given = std::get<Index>(call.arguments);
    if constexpr (role == '#' && roles.starts_with("#R")) {
        const auto last = word_of(std::get<roles.size() - 1>(call.arguments));
        return given < 0 ||
               (given > 1 && call.thread.known_cases.add(trace::ArgumentsKey().add(
                                 call.site.id, given, word_of(std::get<1>(call.arguments)), last)));
    } else if constexpr (role == '#') {
        return given < 0;
    } else if constexpr (role == '.' && Index > 0 && roles[Index - (Index > 0 ? 1 : 0)] == '@') {
        return static_cast<std::int64_t>(word_of(given)) < 0;
    } else if constexpr (is_any_of("><^@")) {
        if (call.context == nullptr || likely(static_cast<std::uint32_t>(given) < call.context->peers()))
            return false;
        return role == '^' || (given != abi.proc_null && (role != '<' || given != abi.any_source));
    } else if constexpr (role == '=') {
        return unlikely(static_cast<std::uint32_t>(given) > least_tag_limit) &&
               static_cast<std::uint32_t>(given) > call.site.tag_limit.load(std::memory_order_relaxed) &&
               (roles[Index - 1] != '<' || given != abi.any_tag);
    } else if constexpr (role == '[' && roles.find_first_of("^>") == roles.npos) {
        return given == nullptr;
    } else if constexpr (is_any_of("[]|")) {
        return word_of(given) + 1 <= 2;  // Null, or MPI_IN_PLACE of any ABI.
    } else if constexpr (role == '$') {
        return given == nullptr && !is_ignored(given);
    } else if constexpr (role == '*' || is_any_of(pointer_letters)) {
        return given == nullptr;
    } else if constexpr (role == 't') {
        return is_unready(call, given);
    } else if constexpr (role == 'o' && AnyCall::has('@')) {
        const auto* known = call.thread.find(HandleKind::op, value_of(given));
        return may_not_apply(call, given, call.template first<'t'>()) || !known->predefined;
    } else if constexpr (role == 'o' && AnyCall::has('t')) {
        return may_not_apply(call, given, call.template first<'t'>());
    } else if constexpr (is_any_of("cwf") && Index == roles.find_first_of("cwf")) {
        return call.context == nullptr;
    } else if constexpr (is_any_of("cgo")) {
        return is_null(given) || call.thread.find(given.kind, value_of(given)) == nullptr;
    } else {
        return is_any_of("%&");
    }
}

/// Examines each new set of places for ierror, the requests and the statuses.
template <class AnyCall>
void watch_fortran(AnyCall& call) {
    constexpr auto roles = AnyCall::signature;
    const auto given = call.fortran()->arguments;
    trace::poke(call.thread.binding->site, call.site.id);
    auto key = trace::ArgumentsKey().add(call.site.id, given[std::min(roles.size(), given.size() - 1)]);
    if constexpr (roles.ends_with('$')) key.add(given[roles.size() - 1]);
    if constexpr (roles.starts_with("#R")) key.add(std::get<0>(call.arguments), given[1]);
    if (unlikely(call.thread.known_cases.add(key))) examine_fortran(call);
}

/// For each call, before it is forwarded.
template <class AnyCall>
void watch(AnyCall& call) {
    if (unlikely(call.fortran() != nullptr)) watch_fortran(call);
    if (unlikely(call.recorder().has_full_checks())) review_loans(call.thread, call.site);
}

/// After that, unless the same arguments have passed before.
template <class AnyCall>
void screen(AnyCall& call, const Function& called) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        if (unlikely(own_check_of(called) != nullptr || (is_suspect<Index>(call) || ...))) examine(call);
    }
    (std::make_index_sequence<AnyCall::signature.size()>());
}

}  // namespace mpitrace::intercept::checks
