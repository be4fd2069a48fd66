// Finds the jobs that the paths on a command line stand for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mpitrace::analyzer {

struct JobPath {
    std::filesystem::path folder;
    std::string anchor = "traces.otf2";  ///< Other tools choose other names.
    bool is_latest = false;  ///< It was not asked for by its name, so it may be older than the user thinks.

    /// What reports call the job.
    [[nodiscard]] std::string name() const;
    /// The job began to start MPI, and has no folder. A file in its place says why, if the library could
    /// tell.
    [[nodiscard]] bool is_untraced() const;
    /// The seconds since it started, if its name tells.
    [[nodiscard]] std::optional<double> age() const;
};

/// $MPITRACE_DIR, or mpitrace-out.
std::filesystem::path trace_folder();

/// The jobs directly in `folder`, by name; there may be none, and no such folder.
std::vector<JobPath> jobs_in(const std::filesystem::path& folder);

/// Each path is an anchor file, a job's folder or a folder of jobs; no path means the latest job.
/// Each job comes once. Throws trace::Error for a path that holds no trace.
std::vector<JobPath> find_jobs(const std::vector<std::string>& paths);

/// The same without the jobs that have no trace, unless there are no others. Says which it leaves out.
std::vector<JobPath> find_traced_jobs(const std::vector<std::string>& paths);

/// Gives jobs that are still running two seconds to end: a launcher can exit before the ranks that it has
/// killed.
void await_ending_jobs(const std::vector<JobPath>& jobs);

/// `mpitrace run` keeps its jobs in a folder such as 20260131-142501.042113-run.
inline constexpr std::string_view run_folder_suffix = "-run";
bool is_run_folder(const std::filesystem::path& folder);

/// Holds a label that was found after the job had started.
inline std::filesystem::path label_file(const JobPath& job) { return job.folder / "label"; }

}  // namespace mpitrace::analyzer
