// The rows of a profile.
#pragma once

#include "archive/call_stack.hpp"
#include "replay/operations.hpp"

namespace mpitrace::analyzer {

/// A call site in a sentence: "MPI_Isend at src/halo.c:41". Without a line, it has the function that the
/// tables show.
std::string mention(const CallSite& site);

class Places {
public:
    Places(const Definitions& definitions, StackTable& stacks, std::uint64_t depth)
        : definitions_(definitions), stacks_(stacks), sites_(definitions, stacks), depth_(depth) {}

    [[nodiscard]] const Region& function_of(replay::CallId call) const {
        return definitions_.regions[call.region];
    }
    /// A call site cut to the profile's depth, a callback or a region.
    const CallSite& site_of(replay::CallId call);
    /// The innermost function that both calls are made from, directly or not; empty if none is known.
    std::string function_around(replay::CallId first, replay::CallId second);

private:
    const Definitions& definitions_;
    StackTable& stacks_;
    CallSites sites_;
    std::uint64_t depth_;
    std::unordered_map<std::uint64_t, CallSite> known_;
};

}  // namespace mpitrace::analyzer
