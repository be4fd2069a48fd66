// The conversion of one rank's journal.
#pragma once

#include "trace/job_folder.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Writes the rank's event files into `target`, and then its receipt: all that the job's definitions need.
/// Events after any damage are left out, the rank's ending then says so, and the result is false.
/// Throws Error if it cannot write.
bool convert_rank(Ledger ledger, const JobFolder& target);

/// Does the same for a rank of which nothing can be read.
void convert_lost_rank(std::uint32_t rank, std::uint32_t ranks, Ending ending, std::string_view problem,
                       const JobFolder& target);

}  // namespace mpitrace::trace
