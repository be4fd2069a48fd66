// What check has to say. Reports format these, and decide nothing.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/call_stack.hpp"
#include "archive/rank_set.hpp"
#include "archive/summary.hpp"
#include "check/candidates.hpp"
#include "check/rule.hpp"

namespace mpitrace::analyzer {

/// What a handle or a call works on.
struct Subject {
    Transfer transfer;
    std::string communicator;  ///< Empty if there is none.
    std::string text;          ///< "send of 4 bytes to rank 1, tag 7, on MPI_COMM_WORLD"; may be empty.
};

/// One of the handles or messages that a finding counts.
struct Example {
    std::size_t job = 0;  ///< In CheckResult::jobs.
    Rank rank = 0;
    std::uint32_t thread = 0;
    Ticks time = 0;  ///< When it was made, on the archive's clock.
    Subject subject;
};

/// Something that happened to the handles of a finding.
struct HistoryEntry {
    std::string_view step;  ///< "made", "released" or one of step_names.
    CallSite site;
    std::uint64_t times = 0;
};

struct Note {
    std::string text;
    CallSite site{};  ///< May be null.

    [[nodiscard]] std::string line() const { return site ? text + ": " + site->text() : text; }
};

struct Cause {
    std::string_view id;  ///< Stable; docs/rules.md lists them.
    std::string text;
    std::string_view fix = "{}";  ///< What to do about it; {} is the rule's own advice.
};

enum class Trend : std::uint8_t {
    steady,       ///< Handles came and went, or there was only one.
    accumulated,  ///< It ended with several handles open, and never had more.
    growing,      ///< They piled up all through the run.
};
std::string_view name_of(Trend trend);

/// The handles of one call site on one rank.
struct Usage {
    std::uint64_t made = 0;
    std::uint64_t open = 0;
    std::uint64_t peak = 0;
    Trend trend = Trend::steady;
    std::uint64_t ceiling = 0;   ///< How many the MPI allows; 0 if that is not known.
    std::string ceiling_text{};  ///< How far off it is.

    /// Keeps the worse of the two.
    void merge(const Usage& other);
    auto members() { return std::tie(made, open, peak, trend, ceiling, ceiling_text); }
};

/// A finding's part in one job.
struct JobShare {
    std::size_t job = 0;  ///< In CheckResult::jobs.
    std::uint64_t count = 0;
    RankSet ranks;
};

/// Consecutive ranks of one job, on which a finding has the same count.
struct RankCounts {
    std::size_t job = 0;
    Rank first = 0;
    Rank last = 0;
    std::uint64_t each = 0;
};

/// One rule at one call stack.
struct Finding {
    static constexpr std::size_t most_examples = 4;

    const Rule* rule = nullptr;
    CallSite site;
    Severity severity;          ///< Its rule's, unless the gate is strict.
    bool fails = false;         ///< Whether it fails the gate; at first, whether it is an error.
    bool excused = false;       ///< It would fail, but is a leak that does not repeat.
    bool proven = true;         ///< If not, it stays a warning with --strict.
    std::uint32_t failure = 0;  ///< The flags of a call that failed, which this finding is or explains.
    std::uint64_t count = 0;
    std::uint64_t most_on_one_rank = 0;  ///< Of one job.
    RankSet ranks;
    std::vector<JobShare> jobs;
    std::vector<RankCounts> rank_counts;
    std::string fingerprint;   ///< The same from one commit to the next.
    std::string_view novelty;  ///< Against a baseline, "new" or "worse".

    std::optional<HandleKind> kind;
    std::vector<Example> examples;
    std::vector<HistoryEntry> history;
    Candidates candidates;
    std::vector<Note> notes;
    std::vector<Rank> cycle;  ///< Of a deadlock: each waits for the next. The first, if several merged.
    std::optional<Cause> cause;
    /// The site of a finding that follows from this one, and is shown with it; may be null.
    CallSite explains;
    std::optional<Usage> usage;  ///< On the rank where it is worst.
    std::string fix;

    Finding(const Rule& broken, CallSite where, std::uint64_t times);

    /// "leaked 6 requests made by MPI_Isend"
    [[nodiscard]] std::string message() const;
    /// How to get a source line, if there is none; else empty.
    [[nodiscard]] std::string debug_hint() const;

    /// Says that all of `count` is on this rank.
    void assign_to(Rank rank);
    void add_rank_counts(const RankCounts& counts);
    void add_history(const HistoryEntry& entry);
    void merge(Finding other);
};

/// Checks that did not run, or could not see all of a job.
struct Unchecked {
    std::string what;  ///< "the buffers"
    std::string why;   ///< "were not read: ..."
    /// It is how most jobs are run, and so makes none inconclusive.
    bool is_only_a_remark = false;

    [[nodiscard]] std::string text(const std::string& jobs) const { return what + " of " + jobs + " " + why; }
    auto operator<=>(const Unchecked&) const = default;
};

/// Merges findings of the same rule and stack.
class Findings {
public:
    void add(Finding finding);
    /// In the order of their first addition.
    std::vector<Finding> take() &&;
    /// Errors first, then what ended the job, misuse before leaks, and what repeats before what happened
    /// once.
    std::vector<Finding> ranked() &&;

    // What a JobDetector has to say besides, for the JobReport.
    std::vector<std::string> remarks;
    std::vector<Unchecked> unchecked;

private:
    std::vector<Finding> findings_;
    std::map<std::pair<const Rule*, const CallStack*>, std::size_t> index_;
};

}  // namespace mpitrace::analyzer
