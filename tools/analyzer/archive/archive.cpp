#include "archive/archive.hpp"

#include <unistd.h>

#include <cstdlib>

#include "archive/otf2.hpp"
#include "parallel/map_ranks.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"
#include "trace/recovery.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;
using trace::Error;
using trace::JobState;

constexpr std::uint64_t largest_anchor = OTF2_CHUNK_SIZE_MIN;

std::string property_of(OTF2_Reader* reader, const char* name) {
    char* value = nullptr;
    if (OTF2_Reader_GetProperty(reader, name, &value) != OTF2_SUCCESS || value == nullptr) return {};
    return owned(value, std::free).get();
}

/// Decided without OTF2, which must not see a damaged anchor of ours.
bool is_foreign(const fs::path& anchor) {
    if (anchor.filename() == JobPath{}.anchor &&
        fs::exists(trace::Checksums::path_in(anchor.parent_path()))) {
        return false;
    }
    const auto content = trace::read_file(anchor, largest_anchor);
    if (content.substr(0, 8).find("OTF2") == std::string::npos)
        throw Error(anchor, "not an OTF2 anchor file");
    return content.find(property::format_version) == std::string::npos;
}

}  // namespace

Archive::Archive(const JobPath& job, Foreign foreign) : anchor_(job.folder / job.anchor) {
    description_.name = job.name();
    if (job.is_untraced()) {
        const auto cause = trace::read_system_file(job.folder.c_str());
        throw Error(job.folder, !cause.empty() ? "the job has no trace: " + cause
                                               : "the job has no trace: it has not got through MPI_Init, or "
                                                 "mpitrace said on its stderr why it could not record it");
    }
    if (job.is_latest) description_.age_as_latest = job.age();
    if (job.anchor == JobPath{}.anchor) finish_job(job);
    if (!is_foreign(anchor_)) {
        checksums_ = trace::Checksums::read(anchor_.parent_path());
        verify_file(anchor_.filename());
        verify_file("traces.def");
    } else if (foreign == Foreign::refuse) {
        throw Error(anchor_, "holds no handle lifecycles: this OTF2 archive was not written by mpitrace");
    }
    read_anchor();
    if (description_.label.empty()) description_.label = trace::read_system_file(label_file(job).c_str());
    definitions_ = read_definitions(anchor_, !checksums_);
}

void Archive::finish_job(const JobPath& job) {
    const auto state = trace::job_state(job.folder);
    if (state != JobState::dead && state != JobState::running) return;
    origin_ = state == JobState::dead ? Origin::recovered : Origin::running;
    if (state == JobState::dead && access(job.folder.c_str(), W_OK) == 0) {
        try {
            trace::recover(job.folder, recover_on_all_cores);
            return;
        } catch (const std::runtime_error&) {
            // The disk may be full. If the journals are at fault, the snapshot fails with the same message.
        }
    }
    try {
        trace::snapshot(job.folder, scratch_.emplace().path(), recover_on_all_cores);
    } catch (const std::runtime_error&) {
        if (trace::job_state(job.folder) != JobState::finished) throw;
    }
    // A job that ends meanwhile deletes the journals under the snapshot.
    if (trace::job_state(job.folder) == JobState::finished) {
        origin_ = Origin::finished;
    } else {
        anchor_ = scratch_->path() / job.anchor;
    }
}

void Archive::read_anchor() {
    const auto reader = open_otf2(anchor_);
    std::uint64_t of_definitions = 0;
    expect_success(OTF2_Reader_GetChunkSize(reader.get(), &chunk_size_, &of_definitions), anchor_);
    description_.label = property_of(reader.get(), property::label);
    description_.command = property_of(reader.get(), property::command);
    description_.working_directory = property_of(reader.get(), property::working_directory);
    description_.mpi = property_of(reader.get(), property::mpi);
    description_.communication_complete =
        property_of(reader.get(), property::communication_complete) == "true";
}

fs::path Archive::file_of(const Location& location, const char* extension) const {
    return anchor_.parent_path() / anchor_.stem() / (std::to_string(location.id) + extension);
}

void Archive::verify_file(const std::string& name) const {
    if (!checksums_) return;
    if (const auto damage = checksums_->verify(anchor_.parent_path(), name)) throw Error(*damage);
}

void Archive::verify(const Location& location) const {
    if (const std::lock_guard lock(mutex_); verified_.contains(location.id)) return;
    for (const auto* extension : {".def", ".evt"})
        verify_file("traces/" + std::to_string(location.id) + extension);
    const std::lock_guard lock(mutex_);
    verified_.insert(location.id);
}

std::vector<std::string> Archive::verify_other_files() const {
    std::vector<std::string> damages;
    if (!checksums_) return damages;
    for (const auto& file : checksums_->files()) {
        const auto& name = file.first;
        if (name.starts_with("traces/") || name == "traces.def" || name == anchor_.filename()) continue;
        if (auto damage = checksums_->verify(anchor_.parent_path(), name))
            damages.push_back(std::move(*damage));
    }
    return damages;
}

}  // namespace mpitrace::analyzer
