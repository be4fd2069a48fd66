#include "commands/command.hpp"

namespace mpitrace::analyzer {

std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_profile_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_status_command();
std::unique_ptr<Command> make_recover_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_export_command();

const std::vector<CommandEntry>& all_commands() {
    static const std::vector<CommandEntry> commands = {
        {"run", "Trace a command and check its jobs, as in: run -- mpirun -n 4 ./app", make_run_command},
        {"check", "Report leaked handles, misuse and deadlocks", make_check_command},
        {"profile", "Show where the time went", make_profile_command},
        {"diff", "Show what became slower between two runs, and which leaks came or went", make_diff_command},
        {"status", "Show what each rank of a running or dead job waits for", make_status_command},
        {"recover", "Make the archive of a job that died", make_recover_command},
        {"doctor", "Say whether this installation can trace a program", make_doctor_command},
        {"report", "Write the findings, timeline and profile as one HTML page", make_report_command},
        {"export", "Write a timeline for Perfetto, or cut an archive down for Vampir", make_export_command},
    };
    return commands;
}

Options job_paths_option(std::vector<std::string>& paths) {
    return {{"PATH", &paths, "", "Anchor files, job folders or folders of jobs (default: the latest job)"}};
}

}  // namespace mpitrace::analyzer
