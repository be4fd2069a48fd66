#include "trace/job_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "mpitrace/vocabulary.hpp"
#include "trace/clock.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"
#include "trace/hash.hpp"

namespace mpitrace::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view ledger_suffix = ".ledger";
constexpr std::string_view receipt_suffix = ".receipt";
constexpr std::string_view untraced_prefix = "untraced-";

fs::path latest_in(const fs::path& parent) {
    std::error_code ignored;
    return fs::read_symlink(parent / "latest", ignored);
}

std::string ledger_name(std::uint32_t rank) { return std::to_string(rank) + std::string(ledger_suffix); }

/// Making a link is atomic on every file system, NFS included, and needs no descriptor.
bool make_link(const fs::path& target, const fs::path& link) {
    if (symlink(target.c_str(), link.c_str()) == 0) return true;
    if (errno != EEXIST) throw_system_error(link.parent_path());
    return false;
}

std::string plain_name(std::string_view program) {
    std::string plain;
    for (const char letter : program.substr(0, 32)) {
        const bool safe =
            (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
        plain += safe ? letter : '_';
    }
    return plain;
}

/// Such as 20260131-142501.042-lmp-5f3a9c01, in UTC so that names sort by age.
std::string new_name(std::string_view program) {
    const auto now = nanoseconds(CLOCK_REALTIME);
    const auto seconds = static_cast<time_t>(now / 1'000'000'000U);
    tm calendar{};
    gmtime_r(&seconds, &calendar);
    std::array<char, 128> name{};
    const auto length = strftime(name.data(), name.size(), "%Y%m%d-%H%M%S", &calendar);
    std::snprintf(name.data() + length, name.size() - length, ".%03u-%s-%08x",
                  static_cast<unsigned>(now / 1'000'000U % 1000U), plain_name(program).c_str(),
                  static_cast<unsigned>(mix(now, getpid())));
    return name.data();
}

void unlink_side_by_side(const fs::path& folder, std::size_t threads) {
    std::error_code ignored;
    std::vector<std::string> files;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) files.push_back(entry.path());
    std::vector<std::jthread> running;
    try {
        for (std::size_t first = 0; first < threads; ++first) {
            running.emplace_back([&files, first, threads] {
                for (auto index = first; index < files.size(); index += threads) unlink(files[index].c_str());
            });
        }
    } catch (const std::system_error&) {
        // A limit on threads: the caller deletes what is left.
    }
}

bool claim_ledger(const JobFolder& job, const JobFolder::Claim& claim) {
    const auto ledger = job.journal() / ledger_name(claim.rank);
    if (claim.local.empty()) {
        const int descriptor = open_descriptor(ledger.c_str(), O_WRONLY | O_CREAT | O_EXCL);
        if (descriptor < 0 && errno != EEXIST) throw_system_error(ledger);
        return descriptor >= 0 && close(descriptor) == 0;
    }
    const auto local =
        claim.local / ("mpitrace-" + job.root().filename().string() + "-" + std::to_string(claim.rank));
    if (!make_link(local / ledger.filename(), ledger)) return false;
    make_folders(local);
    const File made(local / ledger.filename(), O_WRONLY | O_CREAT | O_EXCL);
    return true;
}

}  // namespace

// A link named after the key leads to the folder. Launchers can repeat a key: a rank that finds the job
// finished, or its own place taken, belongs to a later job and tries the next link.
JobFolder JobFolder::claim(const Claim& claim) {
    make_folders(claim.parent);
    for (unsigned attempt = 0; attempt < 10000; ++attempt) {
        const auto key = claim.parent / (".job-" + std::to_string(claim.key) + "-" + std::to_string(attempt));
        const bool first = make_link(new_name(claim.program), key);
        std::error_code code;
        const auto name = fs::read_symlink(key, code).filename();
        JobFolder job(claim.parent / name);
        if (code || fs::exists(job.anchor(), code)) continue;
        make_folders(job.journal());
        if (first) make_link(key.filename(), job.journal() / "key");
        // A slow rank can announce the job after the first has claimed it.
        if (claim.becomes_latest && (first || is_untraced(latest_in(claim.parent))))
            point_latest_at(claim.parent, name);
        if (claim_ledger(job, claim)) return job;
    }
    throw Error(claim.parent, "too many unfinished jobs have this job's key");
}

void point_latest_at(const fs::path& folder, const fs::path& target) {
    const auto draft = folder / (".latest-" + new_name("link"));
    if (symlink(target.c_str(), draft.c_str()) == 0 &&
        rename(draft.c_str(), (folder / "latest").c_str()) != 0)
        unlink(draft.c_str());
}

JobFolder::Announcement JobFolder::announce(const fs::path& parent, std::string_view program,
                                            std::uint64_t key) {
    const auto name =
        std::string(untraced_prefix) + plain_name(program) + "-" + std::to_string(key % 1'000'000'000);
    auto earlier = latest_in(parent);
    std::error_code ignored;
    if (earlier.empty()) fs::create_directories(parent, ignored);
    if (const int file = open_descriptor((parent / name).c_str(), O_WRONLY | O_CREAT); file >= 0) close(file);
    if (earlier == name) return {parent / name, std::nullopt};
    point_latest_at(parent, name);
    return {parent / name, is_untraced(earlier) ? std::nullopt : std::optional(std::move(earlier))};
}

void JobFolder::Announcement::withdraw() const { unlink(file.c_str()); }

void JobFolder::leave_untraced(const fs::path& parent, std::string_view cause) {
    const auto name = std::string(untraced_prefix) + plain_name(program_invocation_short_name);
    try {
        make_folders(parent);
        const FileSizeSignalBlock fail_instead;
        File(parent / name, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, std::string(cause) + "\n");
    } catch (const Error&) {
        // The link needs no room, and may yet be made.
    }
    point_latest_at(parent, name);
}

void JobFolder::restore_latest(const fs::path& parent, const fs::path& earlier) {
    if (!is_untraced(latest_in(parent))) return;
    if (earlier.empty()) {
        unlink((parent / "latest").c_str());
    } else {
        point_latest_at(parent, earlier);
    }
}

bool JobFolder::is_untraced(const fs::path& name) { return name.native().starts_with(untraced_prefix); }

fs::path JobFolder::ledger(std::uint32_t rank) const {
    const auto path = journal() / ledger_name(rank);
    std::error_code code;
    auto target = fs::read_symlink(path, code);
    return code ? path : journal() / target;
}

fs::path JobFolder::receipt(std::uint32_t rank) const {
    return journal() / (std::to_string(rank) + std::string(receipt_suffix));
}

std::optional<std::uint32_t> JobFolder::rank_of(const fs::path& file) {
    const auto name = file.filename().string();
    std::uint32_t rank = 0;
    const auto [suffix, error] = std::from_chars(name.data(), name.data() + name.size(), rank);
    if (error != std::errc() || rank >= limit::ranks) return std::nullopt;
    if (suffix != ledger_suffix && suffix != receipt_suffix) return std::nullopt;
    return rank;
}

// A knock-out: of two halves, the first to arrive leaves a mark and the second goes on to the next round.
// That takes two file operations a rank on average, whatever the job's size.
bool JobFolder::arrive(std::uint32_t rank, std::uint32_t ranks) const {
    for (std::uint32_t half = 1; half < ranks; half *= 2) {
        const auto middle = rank / (2 * half) * (2 * half) + half;
        if (middle < ranks && make_link("arrived", journal() / (std::to_string(middle) + ".half")))
            return false;
    }
    return true;
}

bool JobFolder::first_to_complain() const {
    return symlink("told", (journal() / "complaint").c_str()) == 0 || errno != EEXIST;
}

void remove_if_local(const fs::path& ledger) {
    const auto folder = ledger.parent_path();
    // The link may come from a copied folder, so only what a rank makes is deleted.
    if (!JobFolder::rank_of(ledger) || !folder.filename().string().starts_with("mpitrace-")) return;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        if (entry.path() == ledger || entry.path().extension() == ".log") fs::remove(entry, ignored);
    }
    fs::remove(folder, ignored);
}

void JobFolder::remove_journal(std::size_t helpers) const {
    std::error_code ignored;
    if (const auto key = fs::read_symlink(journal() / "key", ignored).filename();
        key.string().starts_with(".job-")) {
        if (fs::read_symlink(root_ / ".." / key, ignored) == fs::canonical(root_, ignored).filename()) {
            fs::remove(root_ / ".." / key, ignored);
        }
    }
    // In one step, since half a journal would be recovered over the whole archive.
    const auto discarded = root_ / ".discarded";
    fs::rename(journal(), discarded, ignored);
    if (helpers > 0) unlink_side_by_side(discarded, helpers);
    fs::remove_all(discarded, ignored);
}

fs::path log_path(const fs::path& ledger, std::uint32_t thread) {
    return fs::path(ledger).replace_extension(std::to_string(thread) + ".log");
}

std::string location_file(std::uint64_t location, const char* extension) {
    return "traces/" + std::to_string(location) + extension;
}

}  // namespace mpitrace::trace
