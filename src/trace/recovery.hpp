// Makes an archive from the journals that a job left behind.
#pragma once

#include <filesystem>

namespace mpitrace::trace {

enum class JobState {
    none,      ///< The folder holds neither an anchor nor journals.
    running,   ///< A rank is alive, or another process is recovering the job.
    dead,      ///< There are journals, and no process will convert them.
    finished,  ///< The anchor exists.
};

JobState job_state(const std::filesystem::path& job);

/// Finishes a dead job in place, and then deletes its journals. It can be interrupted and repeated, and it
/// waits for another process that does the same. A damaged journal costs its rank alone, and is kept.
/// Throws Error if the job is running, or if no rank can be read.
void recover(const std::filesystem::path& job);

/// Writes the archive of an unfinished job, running or dead, into the empty folder `scratch`.
/// It changes nothing in `job`. Throws Error.
void snapshot(const std::filesystem::path& job, const std::filesystem::path& scratch);

}  // namespace mpitrace::trace
