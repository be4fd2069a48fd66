#pragma once

#include "trace/job_folder.hpp"

namespace mpitrace::trace {

/// Makes the archive whole from the receipts of all its ranks, of which at least one was converted: mapping
/// tables, global definitions, markers, checksums and, last, the anchor. Throws Error.
void finish_archive(const JobFolder& job, std::uint32_t ranks);

}  // namespace mpitrace::trace
