#include "trace/recovery.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include <atomic>
#include <csignal>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <sstream>

#include "trace/checksums.hpp"
#include "trace/convert/finish.hpp"
#include "trace/convert/rank.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"
#include "trace/tasks.hpp"

namespace mpitrace::trace {
namespace {

namespace fs = std::filesystem;

/// The ranks that have a ledger or a receipt.
std::set<std::uint32_t> ranks_in(const JobFolder& job) {
    std::set<std::uint32_t> ranks;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(job.journal(), ignored)) {
        if (const auto rank = JobFolder::rank_of(entry.path())) ranks.insert(*rank);
    }
    return ranks;
}

/// Unchecked, and all zero if there is none.
Header peek_header(const fs::path& path) {
    Header header;
    try {
        if (File(path, O_RDONLY).read_at(0, &header, sizeof header) == sizeof header) return header;
    } catch (const Error&) {
        // Reading the whole file reports it.
    }
    return {};
}

bool is_on_this_host(const Header& header) { return Clock(header.clock_source).identity() == header.clock; }

bool is_alive(const JobFolder& job, std::uint32_t rank) {
    try {
        if (flock(File(job.ledger(rank), O_RDONLY).descriptor(), LOCK_SH | LOCK_NB) == 0) return false;
    } catch (const Error&) {
        return false;
    }
    if (errno == EWOULDBLOCK) return true;
    // The file system has no locks. The process id tells only on the rank's own host.
    const auto header = peek_header(job.ledger(rank));
    return is_on_this_host(header) && kill(static_cast<pid_t>(header.pid), 0) == 0;
}

/// Of a live rank on this host. Below MPI_THREAD_MULTIPLE, its other threads do not matter.
std::vector<std::uint32_t> look_at_threads(const fs::path& ledger) {
    return peek_header(ledger).thread_multiple != 0 ? awake_threads(Ledger::read(ledger))
                                                    : std::vector{TaskCell::no_thread};
}

void adopt_sighting(const fs::path& file, Ledger& ledger) {
    std::istringstream numbers(read_system_file(file.c_str()));
    ClockReading seen;
    if (!(numbers >> seen.ticks >> seen.steady_ns >> seen.real_ns) || seen.ticks < ledger.header.last.ticks)
        return;
    ledger.header.last = seen;
    ledger.awake.assign(std::istream_iterator<std::uint32_t>(numbers), {});
}

/// Throws Error if the rank's journal is node-local and not on this host.
void require_reachable(const JobFolder& job, std::uint32_t rank) {
    const auto path = job.ledger(rank);
    if (path.parent_path() != job.journal() && !fs::exists(path)) {
        throw Error(path, "the journal is on another host's storage; run `mpitrace recover` there");
    }
}

/// What most ranks say, so that one damaged header does not decide it.
std::uint32_t job_size(const JobFolder& job, const std::set<std::uint32_t>& present) {
    std::map<std::uint32_t, std::uint32_t> votes;
    std::string cause = job.journal().string() + ": no rank has written a journal";
    for (const auto rank : present) {
        for (const auto& path : {job.receipt(rank), job.ledger(rank)}) {
            try {
                if (path != job.receipt(rank)) require_reachable(job, rank);
                if (!fs::exists(path)) continue;
                ++votes[Ledger::read(path).header.ranks];
                break;
            } catch (const Error& error) {
                cause = error.what();
            }
        }
        if (std::any_of(votes.begin(), votes.end(), [](auto vote) { return vote.second >= 2; })) break;
    }
    if (votes.empty()) throw Error(cause);
    const auto most =
        std::max_element(votes.begin(), votes.end(), [](auto a, auto b) { return a.second < b.second; });
    return most->first;
}

class Recovery {
public:
    Recovery(const JobFolder& job, const JobFolder& target) : job_(job), target_(target) {}

    /// Returns whether the journals hold nothing that the archive lacks.
    bool run(const ForEachRank& for_each_rank) {
        const auto present = ranks_in(job_);
        ranks_ = job_size(job_, present);
        make_folders(target_.journal());
        std::atomic<bool> whole = *present.rbegin() < ranks_;
        for_each_rank(ranks_, [&](std::uint32_t rank) {
            if (!present.contains(rank)) {
                convert_lost_rank(rank, ranks_, Ending::missing, {}, target_);
            } else if (!adopt_receipt(rank) && !convert(rank)) {
                whole = false;
            } else if (&job_ == &target_) {
                // Now, as a rank does, since the archive may be finished on another host.
                remove_if_local(job_.ledger(rank));
            }
        });
        finish_archive(target_, ranks_);
        return whole;
    }

private:
    /// Takes over the work of a rank that has converted itself, or of an earlier recovery.
    bool adopt_receipt(std::uint32_t rank) {
        std::vector<fs::path> files = {fs::path("journal") / job_.receipt(rank).filename()};
        try {
            const auto receipt = Ledger::read(job_.receipt(rank));
            const auto& header = receipt.header;
            if (header.sealed == 0 || header.rank != rank || header.ranks != ranks_ ||
                header.ending > Ending::cut_short) {
                return false;
            }
            for (std::uint32_t thread = 0; thread < receipt.locations.size(); ++thread) {
                files.emplace_back(location_file(location_of(rank, thread), ".evt"));
                if (digest_file(job_.root() / files.back()) != receipt.locations[thread]->digest)
                    return false;
            }
        } catch (const Error&) {
            return false;
        }
        if (&job_ == &target_) return true;
        make_folders(target_.locations());
        for (const auto& file : files) fs::copy_file(job_.root() / file, target_.root() / file);
        return true;
    }

    Ledger read_ledger(std::uint32_t rank) {
        const auto path = job_.ledger(rank);
        require_reachable(job_, rank);
        const bool alive = is_alive(job_, rank);
        // First, so that whatever a thread did before it fell asleep is in the ledger.
        const auto awake =
            alive && is_on_this_host(peek_header(path)) ? std::optional(look_at_threads(path)) : std::nullopt;
        auto ledger = Ledger::read(path);
        auto& header = ledger.header;
        if (header.rank != rank || header.ranks != ranks_)
            throw DamageError(path, "it is of another rank or job");
        // An end record without its checksum is still being written, or a kill interrupted it.
        if (header.ending == Ending::exited && header.sealed == 0) header.ending = Ending::killed;
        if (header.ending == Ending::killed && alive) {
            header.ending = Ending::running;
            if (awake) {
                header.last = Clock(header.clock_source).read();
                ledger.awake = *awake;
            }
        } else if (header.ending == Ending::killed) {
            adopt_sighting(job_.sighting(rank), ledger);
        }
        return ledger;
    }

    bool convert(std::uint32_t rank) {
        std::optional<Ledger> ledger;
        try {
            ledger.emplace(read_ledger(rank));
        } catch (const Error& error) {
            convert_lost_rank(rank, ranks_, Ending::damaged, error.what(), target_);
            return false;
        }
        return convert_rank(std::move(*ledger), target_);
    }

    const JobFolder& job_;
    const JobFolder& target_;
    std::uint32_t ranks_ = 0;
};

auto lock_folder(const fs::path& job, int how) {
    std::unique_ptr<DIR, int (*)(DIR*)> lock(opendir(job.c_str()), closedir);
    if (!lock) throw_system_error(job);
    flock(dirfd(lock.get()), how);
    return lock;
}

template <class Work>
void with_path_errors(Work work) {
    try {
        work();
    } catch (const fs::filesystem_error& error) {
        throw Error(error.path1(), error.code().message());
    }
}

}  // namespace

JobState job_state(const fs::path& job) {
    const JobFolder folder(job);
    std::error_code code;
    const auto ranks = fs::exists(folder.anchor(), code) ? std::set<std::uint32_t>() : ranks_in(folder);
    if (std::any_of(ranks.begin(), ranks.end(), [&](auto rank) { return is_alive(folder, rank); })) {
        return JobState::running;
    }
    if (fs::exists(folder.anchor(), code)) return JobState::finished;
    return fs::is_directory(folder.journal(), code) ? JobState::dead : JobState::none;
}

void note_live_ranks(const fs::path& job) {
    const JobFolder folder(job);
    for (const auto rank : ranks_in(folder)) {
        const auto header = peek_header(folder.ledger(rank));
        if (!is_on_this_host(header) || !is_alive(folder, rank)) continue;
        try {
            const auto now = Clock(header.clock_source).read();
            std::ostringstream numbers;
            numbers << now.ticks << ' ' << now.steady_ns << ' ' << now.real_ns;
            for (const auto thread : look_at_threads(folder.ledger(rank))) numbers << ' ' << thread;
            replace_file(folder.sighting(rank), numbers.str());
        } catch (const Error&) {
            // The rank has ended meanwhile, or the disk is full: its hang is then only described.
        }
    }
}

void conclude_rank(const SealedRank& sealed) {
    const auto& [job, rank] = sealed;
    const JobFolder folder(job);
    // A rank that has replaced its program has let go of its ledger, so the job may have passed for dead.
    const auto no_recovery = lock_folder(job, LOCK_SH);
    if (fs::exists(folder.anchor())) return;
    // The last rank keeps its ledger to the end, since the lock on it shows that the job is running.
    const auto ledger = folder.ledger(rank);
    const File alive(ledger, O_RDWR);
    flock(alive.descriptor(), LOCK_EX | LOCK_NB);

    auto content = Ledger::read(ledger);
    const auto ranks = content.header.ranks;
    if (!convert_rank(std::move(content), folder)) throw DamageError(ledger, "it cannot be read back");
    const bool last = folder.arrive(rank, ranks);
    if (last) finish_archive(folder, ranks);
    remove_if_local(ledger);
    if (last) folder.remove_journal();
}

void recover(const fs::path& job, const ForEachRank& for_each_rank) {
    const JobFolder folder(job);
    const auto lock = lock_folder(job, LOCK_EX);
    const auto state = job_state(job);
    if (state == JobState::running) throw Error(job, "the job is still running");
    with_path_errors([&] {
        const auto present = ranks_in(folder);
        if (state == JobState::finished) {
            // Journals beside an anchor were kept because of damage, or their removal was interrupted.
            const bool alive = std::any_of(present.begin(), present.end(),
                                           [&](auto rank) { return is_alive(folder, rank); });
            if (alive) return;
            if (present.empty()) return folder.remove_journal();
        }
        if (!Recovery(folder, folder).run(for_each_rank)) return;
        folder.remove_journal(std::min<std::size_t>(present.size() / 64, 16));
    });
}

void snapshot(const fs::path& job, const fs::path& scratch, const ForEachRank& for_each_rank) {
    const JobFolder source(job);
    const JobFolder target(scratch);
    with_path_errors([&] { Recovery(source, target).run(for_each_rank); });
    target.remove_journal();
}

}  // namespace mpitrace::trace
