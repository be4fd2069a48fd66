// Where a job's files are, and how its ranks agree on them without a message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace mpitrace::trace {

class JobFolder {
public:
    explicit JobFolder(std::filesystem::path root) : root_(std::move(root)) {}

    struct Claim {
        std::filesystem::path parent;  ///< The folder of jobs.
        std::uint64_t key = 0;         ///< Shared by the job's ranks.
        std::string_view program;      ///< For the folder's name.
        std::uint32_t rank = 0;
        std::filesystem::path local = {};  ///< If given, the rank's journal is kept here and linked to.
        bool becomes_latest = true;
    };
    /// Finds or makes the job's folder, and makes the rank's ledger in it, empty. Throws Error.
    static JobFolder claim(const Claim& claim);

    /// An empty file that stands for a job while it starts MPI and has no folder. If the job dies there,
    /// neither an earlier nor a later one hides it.
    struct Announcement {
        std::filesystem::path file;
        /// Where `latest` led (empty if there was none), unless another rank has been here first.
        std::optional<std::filesystem::path> earlier;

        /// Once the job has its folder, or has said why not.
        void withdraw() const;
    };
    /// Also makes `latest` lead to the file, which `claim` undoes. Ranks with one `key` share the file.
    static Announcement announce(const std::filesystem::path& parent, std::string_view program,
                                 std::uint64_t key);
    /// For a job that runs untraced: leaves a file with the cause in place of its folder, so that no later
    /// job hides it. All such jobs of one program share the file.
    static void leave_untraced(const std::filesystem::path& parent, std::string_view cause);
    /// Undoes `announce`, for a job that is not to be the latest.
    static void restore_latest(const std::filesystem::path& parent, const std::filesystem::path& earlier);
    /// Whether this name comes from `announce` or `leave_untraced`.
    static bool is_untraced(const std::filesystem::path& name);

    [[nodiscard]] const std::filesystem::path& root() const { return root_; }
    [[nodiscard]] std::filesystem::path anchor() const { return root_ / "traces.otf2"; }
    [[nodiscard]] std::filesystem::path locations() const { return root_ / "traces"; }
    [[nodiscard]] std::filesystem::path journal() const { return root_ / "journal"; }
    /// Where the rank's ledger really is, which is outside the folder if the journal is node-local.
    [[nodiscard]] std::filesystem::path ledger(std::uint32_t rank) const;
    /// Written once the rank's events are in the archive.
    [[nodiscard]] std::filesystem::path receipt(std::uint32_t rank) const;
    /// What was seen of the rank just before it was ended from outside.
    [[nodiscard]] std::filesystem::path sighting(std::uint32_t rank) const {
        return journal() / (std::to_string(rank) + ".sighting");
    }
    /// The rank whose ledger or receipt has this name.
    static std::optional<std::uint32_t> rank_of(const std::filesystem::path& file);

    /// Says that a rank has its receipt. True for the one rank that says so last.
    [[nodiscard]] bool arrive(std::uint32_t rank, std::uint32_t ranks) const;
    /// True for the first rank that asks, so that a failure of the whole job is told once.
    [[nodiscard]] bool first_to_complain() const;

    /// Deleting a file waits for the disk, so `helpers` threads shorten it. A rank must start none.
    void remove_journal(std::size_t helpers = 0) const;

private:
    std::filesystem::path root_;
};

/// Makes the link `latest` in `folder` lead to `target`. It is a convenience, so failing is no error.
void point_latest_at(const std::filesystem::path& folder, const std::filesystem::path& target);
/// Deletes a rank's journal if it is node-local, where removing the job's journal does not reach it.
void remove_if_local(const std::filesystem::path& ledger);
std::filesystem::path log_path(const std::filesystem::path& ledger, std::uint32_t thread);
/// The name of a location's file within its archive, such as "traces/0.evt".
std::string location_file(std::uint64_t location, const char* extension);

}  // namespace mpitrace::trace
