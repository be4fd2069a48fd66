// Makes an archive from a job's journals: at the end of each rank, or after the job has died.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

namespace mpitrace::trace {

enum class JobState {
    none,      ///< The folder holds neither an anchor nor journals.
    running,   ///< A rank is alive.
    dead,      ///< There are journals, and no process will convert them.
    finished,  ///< The anchor exists.
};

JobState job_state(const std::filesystem::path& job);

struct SealedRank {
    std::filesystem::path job;
    std::uint32_t rank = 0;
};

/// Converts the rank's journal and, if it is the last of its job, finishes the archive.
/// Throws Error, and leaves the journal to `recover`.
void conclude_rank(const SealedRank& sealed);

/// For one who is about to end the job. A kill leaves neither its time nor the state of the threads, so this
/// notes both for the live ranks on this host. Failing is no error.
void note_live_ranks(const std::filesystem::path& job);

/// Calls `work` once for each rank, on any threads, and passes on what it throws.
using ForEachRank = std::function<void(std::uint32_t ranks, const std::function<void(std::uint32_t)>& work)>;

/// Finishes a dead job in place, and then deletes its journals. It can be interrupted and repeated, and it
/// waits for another process that does the same. A damaged journal costs its rank alone, and is kept.
/// Throws Error if the job is running, or if no rank can be read.
void recover(const std::filesystem::path& job, const ForEachRank& for_each_rank);

/// Writes the archive of an unfinished job, running or dead, into the empty folder `scratch`.
/// It changes nothing in `job`. Throws Error.
void snapshot(const std::filesystem::path& job, const std::filesystem::path& scratch,
              const ForEachRank& for_each_rank);

}  // namespace mpitrace::trace
