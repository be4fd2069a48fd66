// The rows of a profile.
#pragma once

#include "archive/call_stack.hpp"
#include "replay/operations.hpp"

namespace mpitrace::analyzer {

class Places {
public:
    Places(const Definitions& definitions, StackTable& stacks, std::uint64_t depth)
        : definitions_(definitions), stacks_(stacks), sites_(definitions, stacks), depth_(depth) {}

    [[nodiscard]] Region function_of(replay::CallId call) const;
    /// A call site cut to the profile's depth, a callback or a region.
    const CallSite& site_of(replay::CallId call);

private:
    const Definitions& definitions_;
    StackTable& stacks_;
    CallSites sites_;
    std::uint64_t depth_;
    std::unordered_map<std::uint64_t, CallSite> known_;
};

}  // namespace mpitrace::analyzer
