// The one place where events become operations and ranks are joined.
//
// To analyse a job, derive from Consumer. If it has Terms and a Result, `analyse` runs it on all the
// analyzer's processes. `run` keeps it on this one, for a consumer that must see everything.
#pragma once

#include "parallel/processes.hpp"
#include "replay/consumer.hpp"

namespace mpitrace::analyzer::replay {

/// Follows the ranks that these processes share, joins them, and hands this one's part to `consumer`. Throws
/// trace::Error.
void run(const Archive& archive, Consumer& consumer, Processes& processes);

inline void run(const Archive& archive, Consumer& consumer) {
    Processes alone;
    run(archive, consumer, alone);
}

/// Follows one rank, on this thread, and does not call RankConsumer::merge. Endpoints have the same numbers
/// as in `run`. Throws trace::Error.
void follow(const Archive& archive, Rank rank, RankConsumer& consumer);

/// From now on, the leader says on stderr how many endpoints each process has joined.
void show_statistics(bool show);

/// What the other processes do with a job, given the terms of a task.
using ServeJob = void (*)(const Archive& archive, const std::string& terms, Processes& processes);

/// The job's folder, its anchor and the terms.
using JobTerms = std::tuple<std::string, std::string, std::string>;

template <ServeJob serve>
void open_and_serve(const std::string& bytes, Processes& processes) {
    const auto [folder, anchor, terms] = unpack<JobTerms>(bytes);
    serve(Archive({folder, anchor}, Archive::Foreign::accept), terms, processes);
}

/// Runs `work` here, while the other processes open the job and `serve`.
template <ServeJob serve>
void share_job(const Archive& archive, const std::string& terms, const Processes::Work& work) {
    // The archive of an unfinished job can be in a temporary folder, which other hosts may not see.
    if (Processes alone; archive.origin() != Archive::Origin::finished) return work(alone);
    const auto anchor = std::filesystem::absolute(archive.anchor());
    Processes::share<open_and_serve<serve>>(pack(JobTerms{anchor.parent_path(), anchor.filename(), terms}),
                                            work);
}

template <class Analysis>
void serve_analysis(const Archive& archive, const std::string& terms, Processes& processes) {
    Analysis analysis(archive, unpack<typename Analysis::Terms>(terms));
    run(archive, analysis, processes);
    processes.gather(pack(std::move(analysis.result)));
}

/// An Analysis is a Consumer that is made from the archive and its Terms, and that leaves a `result`. Both
/// travel by parallel/wire.hpp. `result.merge(other)` adds that of a process with higher ranks, and the sum
/// must not depend on how the operations were shared out.
template <class Analysis>
auto analyse(const Archive& archive, const typename Analysis::Terms& terms) {
    Analysis analysis(archive, terms);
    using Result = decltype(analysis.result);
    share_job<serve_analysis<Analysis>>(archive, pack(terms), [&](Processes& processes) {
        run(archive, analysis, processes);
        const auto parts = processes.gather({});
        for (std::size_t other = 1; other < parts.size(); ++other)
            analysis.result.merge(unpack<Result>(parts[other]));
    });
    return std::move(analysis.result);
}

}  // namespace mpitrace::analyzer::replay
