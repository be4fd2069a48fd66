#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "intercept/abi/functions.hpp"
#include "intercept/process/python.hpp"
#include "trace/flat_map.hpp"
#include "trace/journal/journal.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::intercept {

/// The handles of one kind that a site has made.
struct Tally : trace::TallyCell {
    std::uint64_t next_milestone = 1;
};

/// No MPI_TAG_UB is lower.
inline constexpr std::uint32_t least_tag_limit = 32767;

/// A function together with a call stack. Each exists once in a process, and for ever.
struct Site {
    trace::SiteId id{};
    Family family{};
    /// Only the native start of a stack that goes on in Python. It is not in the journal.
    bool partial = false;
    std::atomic<bool> has_world_attribute{};  ///< Whether the journal has its WorldAttributeCell.
    /// Higher tags are examined.
    std::atomic<std::uint32_t> tag_limit = least_tag_limit;
    std::atomic<std::uint32_t> examined = 0;  ///< Calls whose buffers were, up to a bound.
    std::atomic<std::uint64_t> longest_buffer = 0;
    std::vector<trace::Frame> stack;
    trace::Journal* journal = nullptr;
    std::array<std::atomic<Tally*>, handle_kind_count> tallies{};
};

/// The sites of one rank. Any thread may use it.
class Sites {
public:
    explicit Sites(trace::Journal& journal) : journal_(journal) {}

    /// The site of a call that the application made. `callback` is the callback that it is running in, if
    /// any. The trace loses the frames of a Python interpreter. To be called aside.
    Site& of_call(const SiteName& name, trace::Backtrace& trace, const Site* callback);
    /// A partial site together with this thread's Python frames.
    Site& complete(const SiteName& name, const Site& partial, trace::FlatMap<Site*>& cache);
    /// The site of a function of the application's that MPI has called, within `call` if that is known.
    Site& of_callback(SiteName name, const void* function, const Site* call);
    /// To be called aside.
    trace::Frame frame_at(std::uintptr_t address);

private:
    trace::Frame frame_at(const python::SourceLine& place);
    Site& intern(SiteName name, std::vector<trace::Frame> stack, std::span<const trace::Frame> outer,
                 bool partial = false);

    trace::Journal& journal_;
    std::mutex mutex_;
    /// By address, which can be another library's after dlclose.
    std::map<std::uintptr_t, trace::ModuleId> loaded_;
    std::uintptr_t unloadings_ = 0;
    /// By path and build id.
    std::map<std::pair<std::string, std::string>, trace::ModuleId> modules_;
    /// By file and function.
    std::map<std::pair<std::string, std::string>, trace::ModuleId> python_functions_;
    std::map<std::tuple<std::string, Family, bool, std::vector<trace::Frame>>, Site> sites_;
};

}  // namespace mpitrace::intercept
