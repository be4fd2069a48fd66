// Numbers the rows of a profile, and knows what each one's function does.
#pragma once

#include <deque>

#include "archive/call_stack.hpp"

namespace mpitrace::analyzer {

/// A call site cut to the profile's depth, a callback or a region.
struct CallPlace {
    /// Told from the name, which is all that another tool's archive has.
    enum class Role : std::uint8_t {
        plain,
        starts_mpi,
        ends_mpi,
        ends_session,
        waits,   ///< MPI_Wait and its kin.
        probes,  ///< A probe that blocks.
        makes_persistent,
        makes_partitioned,
        buffers,       ///< A send that never waits for its receive.
        involves_few,  ///< A collective that only some of the communicator's ranks wait for.
    };

    std::uint32_t number = 0;
    CallSite site;
    Family family = Family::other;
    Role role = Role::plain;
    // One of the calls that are here.
    RegionId region{};
    CallingContextId context{};

    [[nodiscard]] bool is_mpi() const { return family <= Family::other; }
    [[nodiscard]] bool bounds_run() const {
        return role == Role::starts_mpi || role == Role::ends_mpi || role == Role::ends_session;
    }
    [[nodiscard]] bool is_persistent() const {
        return role == Role::makes_persistent || role == Role::makes_partitioned;
    }
};

/// Threads may share it. Numbers depend on which thread comes first, so no result may.
class Places {
public:
    Places(const Definitions& definitions, StackTable& stacks, std::uint64_t depth)
        : definitions_(definitions), stacks_(stacks), sites_(definitions, stacks), depth_(depth) {}

    const CallPlace& at(RegionId region, CallingContextId context);
    /// Only once no thread adds any more.
    [[nodiscard]] const std::deque<CallPlace>& all() const { return places_; }

private:
    CallSite site_of(RegionId region, CallingContextId context, Family family);

    const Definitions& definitions_;
    StackTable& stacks_;
    CallSites sites_;
    std::uint64_t depth_;
    std::mutex mutex_;
    std::deque<CallPlace> places_;
    std::unordered_map<std::uint64_t, const CallPlace*> by_context_;
    std::array<std::unordered_map<const CallStack*, const CallPlace*>, family_names.size()> by_site_;
};

}  // namespace mpitrace::analyzer
