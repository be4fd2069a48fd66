// What a viewer such as Vampir shows of a job's faults.
#pragma once

#include <bitset>

#include "trace/convert/call_tree.hpp"
#include "trace/convert/clock_fit.hpp"

namespace mpitrace::trace {

class Markers {
public:
    using Sites = std::vector<CallTree::GlobalSite>;

    Markers(const Otf2Archive& archive, const ClockFit& clocks);

    /// Marks the rank's leaks, and the misuses in its ledger.
    void add(const Ledger& receipt, const Sites& sites);

    struct Occurrence {
        SiteId site;
        std::uint32_t thread;
        std::uint64_t time;
    };
    /// Only the first line of `text` is shown.
    void add(const Ledger& receipt, const Sites& sites, Misuse misuse, Occurrence where,
             std::string_view text);

private:
    void write(const Ledger& receipt, const Sites& sites, std::size_t kind, Occurrence where,
               std::string_view more);

    const Otf2Archive& archive_;
    const ClockFit& clocks_;
    OTF2_MarkerWriter* writer_;
    std::bitset<misuse_names.size()> defined_;
};

}  // namespace mpitrace::trace
