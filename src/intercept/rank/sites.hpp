#pragma once

#include <atomic>
#include <span>
#include <string_view>
#include <vector>

#include "trace/flat_map.hpp"
#include "trace/journal/cells.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::intercept {

/// The handles of one kind that a site has made.
struct Tally : trace::TallyCell {
    std::uint64_t next_milestone = 1;
};

/// A function together with a call stack. Each exists once in a process, and for ever.
struct Site {
    trace::SiteId id{};
    Family family{};
    /// Only the native start of a stack that goes on in Python. It is not in the journal.
    bool partial = false;
    std::vector<trace::Frame> stack;
    std::array<std::atomic<Tally*>, handle_kind_count> tallies{};
};

struct SiteName {
    std::string_view name;
    Family family;
    trace::Role role = trace::Role::function;
};

/// The site of a call that the application made. `callback` is the callback that it is running in, if any.
Site& site_of_call(const SiteName& name, const trace::Backtrace& trace, const Site* callback);
/// A partial site together with this thread's Python frames.
Site& complete_site(const SiteName& name, const Site& partial, trace::FlatMap<Site*>& cache);
/// The site of a function of the application's that MPI has called, within `call` if that is known.
Site& site_of_callback(SiteName name, const void* function, const Site* call);

}  // namespace mpitrace::intercept
