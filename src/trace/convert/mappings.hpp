#pragma once

#include "trace/convert/call_tree.hpp"
#include "trace/convert/clock_fit.hpp"
#include "trace/job_folder.hpp"

namespace mpitrace::trace {

/// The global ids of what a rank's events refer to.
struct GlobalIds {
    const std::vector<CallTree::GlobalSite>& sites;
    std::vector<std::uint32_t> contexts;
    std::vector<OTF2_StringRef> strings;  ///< From `program_string` on.
};

/// Writes the local definitions of a rank's locations: mapping tables and clock offsets.
void write_mappings(const JobFolder& job, const Ledger& receipt, const GlobalIds& ids, const ClockFit& clocks,
                    std::uint64_t longest_list);

}  // namespace mpitrace::trace
