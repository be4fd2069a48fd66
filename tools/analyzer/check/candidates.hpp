#pragma once

#include <memory>
#include <vector>

#include "archive/call_stack.hpp"

namespace mpitrace::analyzer {

/// The sites that may have made a finding's handles, where MPI gave several handles one value. All findings
/// on that value share one list, since a copy for each would grow with the square of the sites.
class Candidates {
public:
    using List = std::shared_ptr<const std::vector<CallSite>>;
    struct Prefix {
        List list;
        std::size_t length = 0;
    };

    void add(Prefix prefix) { prefixes_.push_back(std::move(prefix)); }
    void add(const Candidates& other);
    [[nodiscard]] const std::vector<Prefix>& prefixes() const { return prefixes_; }

    struct Listing {
        std::vector<CallSite> sites;
        bool has_more = false;
    };
    /// Each site once, but for `own`. At most as many as a report shows.
    [[nodiscard]] Listing beside(const CallSite& own) const;

private:
    std::vector<Prefix> prefixes_;
};

}  // namespace mpitrace::analyzer
