// The fresh folder that holds the jobs of one `mpitrace run`.
#pragma once

#include <set>

#include "archive/jobs.hpp"

namespace mpitrace::analyzer {

class RunFolder {
public:
    /// Makes it in `parent`, whose link `latest` then leads to this run's newest job.
    explicit RunFolder(const std::filesystem::path& parent);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Whether this run is part of another's command. That one will want to see all jobs.
    [[nodiscard]] bool nested() const { return is_run_folder(path_.parent_path()); }

    /// The jobs that have finished since the last call.
    std::vector<JobPath> take_finished();
    /// Notes how the jobs that still run stand, before they are ended.
    void note_running() const;
    /// All others, once the command has ended.
    std::vector<JobPath> take_rest();

    /// Mends `latest` after jobs were deleted. If none is left, removes the folder and returns false.
    bool close() const;

private:
    std::filesystem::path path_;
    std::set<std::filesystem::path> taken_;
};

}  // namespace mpitrace::analyzer
