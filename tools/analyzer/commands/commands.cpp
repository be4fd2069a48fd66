#include "commands/command.hpp"
#include "replay/replay.hpp"

namespace mpitrace::analyzer {

int run_command(const Parse& parse);
int doctor_command(const Parse& parse);
int check_command(const Parse& parse);
int profile_command(const Parse& parse);
int diff_command(const Parse& parse);
int status_command(const Parse& parse);
int recover_command(const Parse& parse);
int report_command(const Parse& parse);
int export_command(const Parse& parse);

const std::vector<Command>& all_commands() {
    static const std::vector<Command> commands = {
        {"run", "Trace a command and check its jobs, as in: run -- mpirun -n 4 ./app", run_command},
        {"check", "Report leaked handles, misuse and deadlocks", check_command},
        {"profile", "Show where the time went", profile_command},
        {"diff", "Show what became slower between two runs, and which leaks came or went", diff_command},
        {"status", "Show what each rank of a running or dead job waits for", status_command},
        {"recover", "Make the archive of a job that died", recover_command},
        {"doctor", "Say whether this installation can trace a program", doctor_command},
        {"report", "Write the findings, timeline and profile as one HTML page", report_command},
        {"export", "Write a timeline for Perfetto, or cut an archive down for Vampir", export_command},
    };
    return commands;
}

int Command::run(const Parse& parse) const {
    std::uint64_t threads = 0;
    bool statistics = false;
    const Options common = {
        {"--threads", &threads, "N", "Threads that read ranks (default: one for each core)"},
        {"--statistics", &statistics, "", "Say on stderr how much of the matching each process has done"}};
    return function([&](const Options& own) {
        parse(own + common);
        set_thread_count(static_cast<unsigned>(std::min<std::uint64_t>(threads, UINT32_MAX)));
        replay::show_statistics(statistics);
    });
}

Options job_paths_option(std::vector<std::string>& paths) {
    return {{"PATH", &paths, "", "Anchor files, job folders or folders of jobs (default: the latest job)"}};
}

}  // namespace mpitrace::analyzer
