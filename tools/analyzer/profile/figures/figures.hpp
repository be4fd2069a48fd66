// Where a job's time went. Reports format this, and decide nothing. docs/profile.md defines each figure.
// Times are in seconds and, unless they belong to one rank, summed over ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/call_stack.hpp"
#include "archive/rank_set.hpp"
#include "archive/selection.hpp"
#include "archive/site_labels.hpp"
#include "replay/operations.hpp"

namespace mpitrace::analyzer {

/// Percentiles come from a histogram, and are within this part of the true value.
inline constexpr double percentile_error = 1.0 / 16;

/// The calls of a function, of a call site, of a callback or of a region.
struct CallProfile {
    std::string name;
    CallSite site;  ///< Null for a row that covers all call sites. Another tool's archive has no frames.
    std::uint64_t calls = 0;
    double total = 0;  ///< For an MPI function, without the callbacks that it ran.
    double p50 = 0;
    double p90 = 0;
    double p99 = 0;
    double longest = 0;
    std::uint64_t sent = 0;      ///< Bytes. A request's bytes belong to the call that started it.
    std::uint64_t received = 0;  ///< Bytes.
    std::uint64_t moved = 0;     ///< Bytes of one-sided communication and of I/O.
    double in_mpi = 0;           ///< Of a region or callback: the part of `total` spent in MPI calls.

    /// Whether it starts or ends MPI, and so is no part of the run time.
    [[nodiscard]] bool outside_run() const {
        return name == "MPI_Init" || name == "MPI_Init_thread" || name == "MPI_Finalize" ||
               name == "MPI_Session_init" || name == "MPI_Session_finalize";
    }
    [[nodiscard]] double mean() const { return calls == 0 ? 0 : total / static_cast<double>(calls); }
    [[nodiscard]] std::uint64_t bytes() const { return sent + received + moved; }
};

/// A rank's main thread, between the start-up and the shut-down of MPI.
struct RankProfile {
    Rank rank = 0;
    double run = 0;
    double mpi = 0;
    double waiting = 0;    ///< Of all its threads.
    double caused = 0;     ///< How long others waited for it.
    double preempted = 0;  ///< How long it was kept from a core, over the whole run.

    [[nodiscard]] double useful() const { return run - mpi; }
    [[nodiscard]] double mpi_share() const { return run > 0 ? mpi / run : 0; }
};

/// The POP metrics, each from 0 to 1.
struct Efficiency {
    double load_balance = 1;
    double communication = 1;
    double parallel = 1;
    /// The factors of `communication`, and the run time on an ideal network. They need a whole timeline.
    struct Split {
        double serialisation = 1;
        double transfer = 1;
        double ideal_run_time = 0;
    };
    std::optional<Split> split{};
};

/// Messages or one-sided accesses from one rank to another, or between blocks of ranks: see Profile::block.
struct Traffic {
    Rank from = 0;
    Rank to = 0;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
};

/// The messages of `least` to `most` bytes.
struct SizeClass {
    std::uint64_t least = 0;
    std::uint64_t most = 0;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
};

struct Volume {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;

    void add(const Volume& other) { *this = {count + other.count, bytes + other.bytes}; }
};

/// A communicator, with its windows and files.
struct CommProfile {
    std::string name;
    std::uint64_t size = 0;
    std::string members;
    double time = 0;  ///< In the calls that start or complete its operations.
    Volume messages{};
    Volume collectives{};  ///< Once for each member, with the bytes that it gives.
    Volume accesses{};
};

/// The collectives that one function has started on one communicator, once for each member.
struct CollectiveProfile {
    std::string call;
    std::string communicator;
    std::uint64_t size = 0;
    std::uint64_t calls = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
};

using replay::WaitKind;

/// The time that one call site spent waiting for another.
struct WaitProfile {
    WaitKind kind = WaitKind::late_sender;
    CallSite site;       ///< The call that waited.
    CallSite late_site;  ///< The call that came late.
    std::uint64_t count = 0;
    double total = 0;
    double longest = 0;
    Rank late_rank = 0;          ///< The rank that caused the most of it,
    double late_rank_total = 0;  ///< and how much.
};

/// The requests of the call site that made them. A persistent request counts once for each start.
struct RequestProfile {
    CallSite site;
    std::uint64_t count = 0;
    double lifetime = 0;  ///< From the start of the call that started each to its completion.
    double longest = 0;
    double blocked = 0;       ///< In the Wait call that completed it, which its requests share equally.
    double overlapped = 0;    ///< The part of `lifetime` that the thread spent outside MPI,
    double stalled = 0;       ///< but for that in which the transfer stood still.
    std::uint64_t polls = 0;  ///< Tests in vain.
};

/// The main threads' own time between two call sites.
struct StretchProfile {
    CallSite after;
    CallSite before;
    /// The region that holds it, or else the innermost function that is under way at both ends.
    std::string within;
    double total = 0;
    std::uint64_t ranks = 0;  ///< How many spent time in it,
    double least = 0;
    double most = 0;
    Rank most_rank = 0;
    double critical = 0;  ///< Its time on the critical path.

    [[nodiscard]] double mean() const { return total / static_cast<double>(ranks); }
};

struct PathShare {
    Rank rank = 0;
    double seconds = 0;
};

/// A stretch in which one rank fell behind.
struct Delay {
    Rank rank = 0;
    CallSite after;
    CallSite before;
    std::string within;
    double seconds = 0;  ///< The waiting that it caused, directly and down the chain.
    double gain = 0;     ///< An estimate of the run time that removing it would save.
    /// Over the whole run, how much longer the rank works after `after` than the others do.
    double excess = 0;
};

/// A part of one rank's timeline, on the archive's clock.
struct RankSpan {
    Rank rank = 0;
    Ticks from = 0;
    Ticks to = 0;
};

enum class HindranceKind : std::uint8_t { stalled_transfer, shared_core, backlog, tiny_messages };
inline constexpr std::array<std::string_view, 4> hindrance_names = {"stalled-transfer", "shared-core",
                                                                    "backlog", "tiny-messages"};

/// A cause that is not load.
struct Hindrance {
    HindranceKind kind{};
    Rank rank = 0;  ///< Where it is worst.
    CallSite site;
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    double gain = 0;  ///< An estimate of the run time that its cure would save; 0 if there is none.
    std::string text;
    std::string fix;
    std::optional<RankSpan> example{};

    /// What a backlog costs is memory, so it always counts.
    [[nodiscard]] bool costs(double seconds) const {
        return gain > seconds || kind == HindranceKind::backlog;
    }
};

/// One of the few things that matter most.
struct Highlight {
    std::string text;
    CallSite site;      ///< May be null.
    std::string fix{};  ///< Only a cause has one.
    std::optional<RankSpan> example{};
};

/// Each table is sorted by time, longest first, unless it says otherwise.
struct Profile {
    JobDescription job;
    Rank size = 0;
    bool foreign = false;
    Scope scope;
    std::vector<std::string> caveats;  ///< What the figures leave out, in sentences.
    std::vector<Highlight> highlights;

    double run_time = 0;   ///< Of the rank that ran longest.
    double mpi_share = 0;  ///< Of the ranks' run times together, from 0 to 1.
    Efficiency efficiency;
    std::vector<RankProfile> ranks;  ///< By rank; those in scope that have events.

    std::vector<CallProfile> functions;
    std::vector<CallProfile> call_sites;
    std::vector<CallProfile> callbacks;  ///< The site's frame is the application's function.
    std::vector<CallProfile> regions;

    /// A job with too many pairs of ranks is summed in blocks of this many ranks, named by their first.
    Rank block = 1;
    std::vector<Traffic> traffic;  ///< By sender and receiver; only pairs with messages.
    std::vector<SizeClass> sizes;  ///< Rising; only classes with messages.

    Rank one_sided_block = 1;
    std::vector<Traffic> one_sided;  ///< By origin and target.
    std::vector<CommProfile> communicators;
    std::vector<CollectiveProfile> collectives;  ///< By bytes.

    std::vector<Delay> delays;
    std::vector<Hindrance> hindrances;  ///< By gain.
    std::vector<PathShare> critical_path;
    std::vector<RankSpan> path;  ///< The critical path, in the order of time.
    std::vector<StretchProfile> stretches;
    std::vector<WaitProfile> waits;
    std::vector<RequestProfile> requests;  ///< By time blocked.
};

inline SiteLabels labels_of(const Profile& profile) {
    std::set<const CallStack*> sites;
    for (const auto& row : profile.call_sites) sites.insert(row.site.get());
    return SiteLabels(sites);
}

}  // namespace mpitrace::analyzer
