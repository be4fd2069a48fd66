// A job, opened for reading.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "archive/definitions.hpp"
#include "archive/jobs.hpp"
#include "parallel/scratch_folder.hpp"
#include "trace/checksums.hpp"

namespace mpitrace::analyzer {

/// What the anchor says about a job.
struct JobDescription {
    std::string name;  ///< The job's path.
    std::string label;
    std::string command;
    std::string working_directory;
    std::string mpi;
    bool communication_complete = false;
    std::optional<double> age_as_latest{};  ///< In seconds, if the job was found as the latest.
};

/// Its const members can be used by several threads at once.
class Archive {
public:
    enum class Origin : std::uint8_t {
        finished,
        recovered,  ///< The job had died, and its archive was made just now.
        running,    ///< This is a snapshot.
    };
    /// Whether to read an archive that another tool wrote.
    enum class Foreign : std::uint8_t { refuse, accept };

    /// Recovers a dead job, and takes a snapshot of one that is running or cannot be written to.
    /// Throws trace::Error if the anchor or the global definitions cannot be read.
    Archive(const JobPath& job, Foreign foreign);

    [[nodiscard]] const JobDescription& description() const { return description_; }
    [[nodiscard]] const Definitions& definitions() const { return definitions_; }
    [[nodiscard]] Rank ranks() const { return static_cast<Rank>(definitions_.ranks.size()); }
    [[nodiscard]] Origin origin() const { return origin_; }
    [[nodiscard]] bool foreign() const { return !checksums_; }
    /// The anchor that is read, which may be in a scratch folder.
    [[nodiscard]] const std::filesystem::path& anchor() const { return anchor_; }
    /// Of the files of events.
    [[nodiscard]] std::uint64_t chunk_size() const { return chunk_size_; }
    /// `extension` is ".evt" or ".def".
    [[nodiscard]] std::filesystem::path file_of(const Location& location, const char* extension) const;

    /// Throws trace::Error unless the location's files are as they were written.
    void verify(const Location& location) const;
    /// What is wrong with files that belong to no location.
    [[nodiscard]] std::vector<std::string> verify_other_files() const;

private:
    void finish_job(const JobPath& job);
    void verify_file(const std::string& name) const;
    void read_anchor();

    std::optional<ScratchFolder> scratch_;
    std::filesystem::path anchor_;
    Origin origin_ = Origin::finished;
    std::optional<trace::Checksums> checksums_;
    mutable std::mutex mutex_;
    mutable std::set<std::uint64_t> verified_;  ///< Locations. Hashing one takes a tenth of reading it.
    std::uint64_t chunk_size_ = 0;
    JobDescription description_;
    Definitions definitions_;
};

}  // namespace mpitrace::analyzer
