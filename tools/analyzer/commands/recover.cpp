#include <ostream>

#include "archive/archive.hpp"
#include "commands/command.hpp"
#include "parallel/map_ranks.hpp"
#include "text/numbers.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"
#include "trace/recovery.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr int status_incomplete = 3;

/// Says what became of a job, and returns whether it now has an archive with every journal in it.
bool recover(const JobPath& job, std::ostream& out) {
    const auto say = [&](const std::string& text) {
        out << printable("job " + job.name() + ": " + text) << '\n';
    };
    const auto state = trace::job_state(job.folder);
    if (state == trace::JobState::running) {
        say("still running, so it was left alone; 'mpitrace status' shows where it is");
        return false;
    }
    // Journals beside an anchor could not be read the last time, or were being deleted.
    const bool unfinished = state == trace::JobState::dead || std::filesystem::exists(job.folder / "journal");
    if (unfinished) trace::recover(job.folder, recover_on_all_cores);

    const Archive archive(job, Archive::Foreign::refuse);
    say(unfinished ? "recovered " + counted(archive.ranks(), "rank") + " into " + archive.anchor().string()
                   : "already finished");
    auto damages = archive.verify_other_files();
    for (const auto& process : archive.definitions().ranks) {
        if (process.ending == Ending::damaged) damages.emplace_back(process.problem);
        try {
            for (const auto& thread : process.threads) archive.verify(thread);
        } catch (const std::runtime_error& error) {
            damages.emplace_back(error.what());
        }
    }
    for (const auto& damage : damages) out << "  " << printable(damage) << '\n';
    return damages.empty();
}

}  // namespace

int recover_command(const Parse& parse) {
    std::string file;
    std::vector<std::string> paths;
    parse(Options{{"-o,--output", &file, "FILE", "Write the account of what was done to FILE"}} +
          job_paths_option(paths));
    const auto jobs = find_jobs(paths);
    Output output(file);
    await_ending_jobs(jobs);
    std::size_t failures = 0;
    bool complete = true;
    for (const auto& job : jobs) {
        try {
            complete = recover(job, output.stream()) && complete;
        } catch (const std::runtime_error& error) {
            print_error(error.what());
            ++failures;
        }
    }
    output.finish();
    if (failures == jobs.size()) return status_unusable;
    return complete && failures == 0 ? 0 : status_incomplete;
}

}  // namespace mpitrace::analyzer
