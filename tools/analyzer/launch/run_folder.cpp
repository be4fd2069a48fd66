#include "launch/run_folder.hpp"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "trace/error.hpp"
#include "trace/file.hpp"
#include "trace/job_folder.hpp"
#include "trace/recovery.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

std::string new_name() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return fmt::format("{:%Y%m%d-%H%M%S}.{:06}{}", fmt::gmtime(now.tv_sec), now.tv_nsec / 1000,
                       run_folder_suffix);
}

}  // namespace

RunFolder::RunFolder(const fs::path& parent) {
    trace::make_folders(parent);
    while (mkdir((path_ = parent / new_name()).c_str(), 0777) != 0) {
        if (errno != EEXIST) trace::throw_system_error(parent);
    }
    if (!nested()) trace::point_latest_at(parent, path_.filename() / "latest");
}

std::vector<JobPath> RunFolder::take_finished() {
    std::vector<JobPath> jobs;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(path_, ignored)) {
        if (taken_.contains(entry) || entry.is_symlink(ignored)) continue;
        // The last rank removes the journal after it has written the anchor.
        const trace::JobFolder job(entry);
        if (!fs::exists(job.anchor(), ignored) || fs::exists(job.journal(), ignored)) continue;
        taken_.insert(entry);
        jobs.push_back({entry});
    }
    return jobs;
}

void RunFolder::note_running() const {
    for (const auto& job : jobs_in(path_)) trace::note_live_ranks(job.folder);
}

std::vector<JobPath> RunFolder::take_rest() {
    auto jobs = jobs_in(path_);
    std::erase_if(jobs, [&](const JobPath& job) { return !taken_.insert(job.folder).second; });
    await_ending_jobs(jobs);
    return jobs;
}

bool RunFolder::close() const {
    std::error_code ignored;
    const auto jobs = jobs_in(path_);
    if (jobs.empty()) {
        // The parent's `latest` stays and leads nowhere, so that no older job passes for this run's.
        fs::remove_all(path_, ignored);
    } else if (!fs::exists(path_ / "latest", ignored)) {
        trace::point_latest_at(path_, jobs.back().folder.lexically_relative(path_));
    }
    return !jobs.empty();
}

}  // namespace mpitrace::analyzer
