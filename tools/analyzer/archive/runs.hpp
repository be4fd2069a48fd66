// What `mpitrace run` adds to a folder of jobs.
#pragma once

#include "archive/jobs.hpp"

namespace mpitrace::analyzer {

/// A run keeps its jobs in a folder such as 20260131-142501.042113-run.
inline constexpr std::string_view run_folder_suffix = "-run";
bool is_run_folder(const std::filesystem::path& folder);

/// Holds a label that was found after the job had started.
inline std::filesystem::path label_file(const JobPath& job) { return job.folder / "label"; }

}  // namespace mpitrace::analyzer
