// The rules about the buffers of one call. docs/rules.md says which calls are examined, and how far.
#pragma once

#include "intercept/memory/loans.hpp"

namespace mpitrace::intercept {

struct Buffers {
    Block read;
    Block written;
    Block exposed{};
};

/// How long MPI has the buffers.
enum class Term : std::uint8_t {
    call,
    request,  ///< Or any other that outlasts the call.
    starts,   ///< From each start of a persistent request.
};

/// Whether this call of the site is to lend its buffers, and be held against the live loans. It counts the
/// call.
bool takes_turn(Thread& thread, Site& site);

/// To be called before the call is forwarded, unless `key` is a known case. Returns what it is to lend, if
/// anything.
Offer* examine_buffers(const Caller& caller, trace::ArgumentsKey key, Term term, const Buffers& buffers);

}  // namespace mpitrace::intercept
