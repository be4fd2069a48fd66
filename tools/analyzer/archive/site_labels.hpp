// What the rows of a profile are called, wherever they are named.
#pragma once

#include <set>

#include "archive/call_stack.hpp"

namespace mpitrace::analyzer {

class SiteLabels {
public:
    SiteLabels() = default;
    /// Those of `sites` that would read the same also name the frames in which they differ.
    explicit SiteLabels(const std::set<const CallStack*>& sites);

    /// "src/halo.c:41 in exchange", with any callers after it; empty without frames.
    [[nodiscard]] std::string place(const CallSite& site) const;
    /// "MPI_Isend at src/halo.c:41 in exchange"
    [[nodiscard]] std::string text(const CallSite& site) const;

private:
    void tell_apart(const std::vector<const CallStack*>& alike, std::size_t frame);

    std::unordered_map<const CallStack*, std::string> differences_;
};

}  // namespace mpitrace::analyzer
