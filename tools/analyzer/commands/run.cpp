#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "commands/check.hpp"
#include "commands/marks.hpp"
#include "launch/ctest.hpp"
#include "launch/environment.hpp"
#include "launch/preload.hpp"
#include "launch/run_folder.hpp"
#include "text/terminal.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {
namespace {

void label_after_test(const JobPath& job, const CTestSuite& suite) {
    if (suite.empty()) return;
    try {
        const Archive archive(job, Archive::Foreign::refuse);
        if (!archive.description().label.empty()) return;
        const auto test = suite.test_of(archive.description(), archive.ranks());
        if (!test.empty()) trace::replace_file(label_file(job), test + "\n");
    } catch (const std::runtime_error&) {
        // Checking the job says why it cannot be read.
    }
}

std::string signal_text(int number) { return fmt::format("signal {} ({})", number, strsignal(number)); }

std::string verdict_text(int check_status) {
    switch (check_status) {
        case 0: return "the check is clean";
        case 1: return "the check has findings";
        case status_unusable: return "the check could not be done";
        default: return "the check is inconclusive";
    }
}

class Run {
public:
    Options options() {
        Options options = {
            {"--mpi", &mpi_, "NAME",
             "The path of another libmpitrace.so to preload; the name of an MPI, such as mpich, has no "
             "effect"},
            {"--timeout", &timeout_, "SECONDS",
             "End the command after this long, explain where it hung and return 124; 0 is no limit"},
            {"--keep",
             &keep_,
             "WHICH",
             "Whose traces to keep; the others are deleted as the jobs end (default: all)",
             {"all", "failed", "none"}},
            {"--label", &label_, "TEXT", "What reports call the jobs (default: the test's name)"},
            {"--no-forward", &no_forward_, "", "Do not ask Open MPI to pass the settings on to other hosts"},
        };
        return options + check_.options() + Options{{"COMMAND", &command_, "", "What to run, after --"}};
    }

    int run() {
        if (command_.empty())
            throw std::runtime_error("name a command, as in: mpitrace run -- mpirun -n 4 ./app");
        check_.validate();
        if (timeout_ == 0.0) timeout_.reset();
        const CTestSuite suite(command_);
        const auto library = library_for(mpi_);
        RunFolder folder(trace_folder());
        if (keep_.empty() || folder.nested()) keep_ = "all";
        TracingEnvironment environment(library, folder.path(), label_);
        if (check_.is_strict()) environment.set_default("MPITRACE_CHECKS", "full");
        if (!no_forward_) environment.forward(command_);

        int check_status = status_unusable;
        try {
            auto result = check_.check([&](const JobSink& add) { trace(environment, folder, suite, add); });
            add_problems(result);
            // An outer run may be reading them.
            if (!folder.nested()) mark_findings(result, false);
            if (!report_unreadable(result)) check_status = check_.report(result);
            if (folder.close()) print_error("the traces are in " + folder.path().string());
        } catch (const std::runtime_error& error) {
            if (!outcome_) throw;
            print_error(error.what());
        }
        print_error(last_line(check_status));
        return outcome_->status != 0 ? outcome_->status : check_status;
    }

private:
    void trace(const TracingEnvironment& environment, RunFolder& folder, const CTestSuite& suite,
               const JobSink& add) {
        const auto take = [&](const std::vector<JobPath>& jobs) {
            for (const auto& job : jobs) {
                label_after_test(job, suite);
                add(job);
                ++jobs_;
                std::error_code ignored;
                if (!worth_keeping(job)) std::filesystem::remove_all(job.folder, ignored);
            }
        };
        const auto meanwhile = [&] {
            if (keep_ != "all") take(folder.take_finished());
        };
        outcome_ =
            run_child(command_, environment.variables(), timeout_, meanwhile, [&] { folder.note_running(); });
        take(folder.take_rest());
    }

    [[nodiscard]] bool worth_keeping(const JobPath& job) const {
        if (keep_ != "failed") return keep_ == "all";
        if (check_.excludes(job)) return false;
        const auto result = check_.check_alone(job);
        const auto& endings = result.jobs.front().endings;
        return result.verdict() != Verdict::clean || std::ranges::any_of(endings, &RankEnding::has_failed);
    }

    /// Each job may be whole though the suite is not.
    void add_problems(CheckResult& result) const {
        if (outcome_->timed_out) {
            result.problems.push_back(
                fmt::format("the command was ended after {} s by --timeout", *timeout_));
        } else if (outcome_->interruption != 0) {
            result.problems.push_back("the command was interrupted by " +
                                      signal_text(outcome_->interruption));
        }
        if (jobs_ == 0) {
            result.problems.emplace_back(
                "the command started no MPI job that could be traced; 'mpitrace doctor PROGRAM' says whether "
                "a program can be");
        }
    }

    [[nodiscard]] std::string last_line(int check_status) const {
        const auto verdict = verdict_text(check_status);
        if (outcome_->status == 0)
            return fmt::format("exit status {} is the check's: the command succeeded, and {}", check_status,
                               verdict);
        const auto how = outcome_->timed_out ? fmt::format("timed out after {} s", *timeout_)
                         : outcome_->fatal_signal != 0
                             ? "was killed by " + signal_text(outcome_->fatal_signal)
                             : "failed";
        return fmt::format("exit status {} is the command's: it {}, and {}", outcome_->status, how, verdict);
    }

    CheckOptions check_;
    Words command_;
    std::string mpi_;
    std::optional<double> timeout_;
    std::string keep_;
    std::string label_;
    bool no_forward_ = false;

    std::optional<CommandOutcome> outcome_;
    std::uint64_t jobs_ = 0;
};

}  // namespace

int run_command(const Parse& parse) {
    Run run;
    parse(run.options());
    return run.run();
}

}  // namespace mpitrace::analyzer
