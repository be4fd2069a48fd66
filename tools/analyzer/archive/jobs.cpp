#include "archive/jobs.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <set>
#include <thread>

#include "text/terminal.hpp"
#include "trace/error.hpp"
#include "trace/job_folder.hpp"
#include "trace/recovery.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;
using trace::Error;

constexpr std::string_view latest = "latest";

std::vector<fs::path> visible_entries(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::path> entries;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
    }
    if (error) throw Error(folder, error.message());
    std::sort(entries.begin(), entries.end());
    return entries;
}

/// The library's names start with the date and time.
bool has_job_name(const fs::path& folder) {
    constexpr std::string_view shape = "00000000-000000.000-";
    const auto name = folder.filename().string().substr(0, shape.size());
    return std::equal(name.begin(), name.end(), shape.begin(), shape.end(),
                      [](char c, char model) { return model == '0' ? c >= '0' && c <= '9' : c == model; });
}

/// What is left of a damaged job counts too: passing over it would make a suite look clean.
bool is_own_job(const fs::path& folder) {
    if (has_job_name(folder) && fs::is_directory(folder)) return true;
    for (const auto* part : {"traces.otf2", "traces.def", "traces/checksums", "traces/0.evt"}) {
        std::error_code error;
        if (fs::exists(folder / part, error) || error == std::errc::permission_denied) return true;
    }
    return trace::job_state(folder) != trace::JobState::none;
}

/// "mpitrace-out/latest" is named after the job that it points to now.
JobPath follow_latest(fs::path folder) {
    while (!folder.has_filename() && folder.has_relative_path()) folder = folder.parent_path();
    const bool is_latest = folder.filename() == latest;
    std::error_code error;
    // After `mpitrace run`, it leads to the run's own link.
    for (int link = 0; link < 2 && folder.filename() == latest; ++link) {
        const auto target = fs::read_symlink(folder, error);
        if (!error) folder = folder.parent_path() / target;
    }
    return {.folder = folder, .is_latest = is_latest};
}

/// The job that `folder` is, or the archives of other tools in it.
std::vector<JobPath> jobs_at(const fs::path& folder) {
    if (is_own_job(folder)) return {follow_latest(folder)};
    std::vector<JobPath> jobs;
    for (const auto& entry : visible_entries(folder)) {
        if (entry.extension() == ".otf2" && fs::is_regular_file(entry)) {
            jobs.push_back({folder, entry.filename().string()});
        }
    }
    return jobs;
}

std::vector<JobPath> jobs_named_by(const fs::path& path) {
    std::error_code error;
    const auto status = fs::status(path, error);
    if (fs::is_directory(status)) {
        auto jobs = jobs_at(path);
        if (jobs.empty()) jobs = jobs_in(path);
        if (jobs.empty()) throw Error(path, "holds no trace: no traces.otf2, no journal and no job folder");
        return jobs;
    }
    if (const auto job = follow_latest(path); job.is_untraced()) return {job};
    auto job = follow_latest(path.has_parent_path() ? path.parent_path() : ".");
    // The anchor of an unfinished job does not exist yet.
    if (path.filename() == job.anchor && (is_own_job(job.folder) || job.is_untraced())) return {job};
    if (error) throw Error(path, "holds no trace: " + error.message());
    if (path.extension() != ".otf2") {
        throw Error(path,
                    "holds no trace: expected an .otf2 anchor file, a job's folder or a folder of jobs");
    }
    job.anchor = path.filename().string();
    return {job};
}

std::vector<JobPath> latest_job() {
    const auto folder = trace_folder();
    std::error_code error;
    // A link that dangles is an error: an older job must not pass for the latest.
    if (fs::exists(fs::symlink_status(folder / latest, error))) return jobs_named_by(folder / latest);
    // Artifact stores and some file systems drop links.
    auto jobs = jobs_in(folder);
    if (jobs.empty()) {
        throw Error(folder, "holds no trace; run the program with LD_PRELOAD=libmpitrace.so, or name a path");
    }
    jobs.back().is_latest = true;
    return {jobs.back()};
}

}  // namespace

std::string JobPath::name() const { return (anchor == JobPath{}.anchor ? folder : folder / anchor).string(); }

bool JobPath::is_untraced() const {
    std::error_code error;
    return trace::JobFolder::is_untraced(folder.filename()) && !fs::is_directory(folder, error);
}

std::optional<double> JobPath::age() const {
    tm start{};
    if (!has_job_name(folder) || strptime(folder.filename().c_str(), "%Y%m%d-%H%M%S", &start) == nullptr)
        return std::nullopt;
    return std::max(0.0, std::difftime(std::time(nullptr), timegm(&start)));
}

fs::path trace_folder() {
    const char* folder = std::getenv("MPITRACE_DIR");
    return folder != nullptr && *folder != '\0' ? folder : "mpitrace-out";
}

bool is_run_folder(const fs::path& folder) {
    const auto name = folder.filename().string();
    const auto time = std::string_view("20260131-142501.042113").size();
    return name.find_first_not_of("0123456789-.") > time && name.size() > time &&
           name.substr(time) == run_folder_suffix;
}

std::vector<JobPath> jobs_in(const fs::path& folder) {
    std::vector<JobPath> jobs;
    std::error_code error;
    if (!fs::is_directory(folder, error)) return jobs;
    for (const auto& entry : visible_entries(folder)) {
        if (const JobPath job{entry}; job.is_untraced()) jobs.push_back(job);
        if (entry.filename() == latest || !fs::is_directory(entry, error)) continue;
        for (auto& job : is_run_folder(entry) ? jobs_in(entry) : jobs_at(entry))
            jobs.push_back(std::move(job));
    }
    if (const JobPath job{folder / fs::read_symlink(folder / latest, error)};
        job.is_untraced() && !fs::exists(job.folder, error))
        jobs.push_back(job);
    if (jobs.empty() && is_own_job(folder / latest)) return jobs_at(folder / latest);
    return jobs;
}

std::vector<JobPath> find_jobs(const std::vector<std::string>& paths) {
    if (paths.empty()) return latest_job();
    std::vector<JobPath> jobs;
    std::set<fs::path> seen;
    for (const auto& path : paths) {
        for (auto& job : jobs_named_by(path)) {
            if (seen.insert(fs::weakly_canonical(job.folder) / job.anchor).second)
                jobs.push_back(std::move(job));
        }
    }
    return jobs;
}

std::vector<JobPath> find_traced_jobs(const std::vector<std::string>& paths) {
    auto jobs = find_jobs(paths);
    const auto untraced = std::stable_partition(jobs.begin(), jobs.end(), std::not_fn(&JobPath::is_untraced));
    if (untraced == jobs.begin()) return jobs;
    for (auto job = untraced; job != jobs.end(); ++job)
        print_error(job->name() + " was not traced, and is left out");
    jobs.erase(untraced, jobs.end());
    return jobs;
}

void await_ending_jobs(const std::vector<JobPath>& jobs) {
    const auto running = [](const JobPath& job) {
        return trace::job_state(job.folder) == trace::JobState::running;
    };
    for (int round = 0; round < 40 && std::any_of(jobs.begin(), jobs.end(), running); ++round) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
}

}  // namespace mpitrace::analyzer
