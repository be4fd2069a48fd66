#include "commands/check.hpp"
#include "report/formats.hpp"
#include "text/output.hpp"

namespace mpitrace::analyzer {
namespace {

class StatusCommand : public Command {
public:
    Options options() override {
        const Options options = {{"--format", &format_, "FORMAT", "Default: text", {"text", "json"}},
                                 {"-o,--output", &output_, "FILE", "Write the report to FILE"}};
        return options + job_paths_option(paths_) + source_.options();
    }

    int run() override {
        auto result = check_jobs(find_jobs(paths_), source_.root());
        if (report_unreadable(result)) return status_unusable;
        Output output(output_);
        if (format_ == "json") {
            write_json(result, {}, output.stream());
        } else {
            std::erase_if(result.findings,
                          [](const Finding& finding) { return finding.rule->name != "deadlock"; });
            write_status_text(result, output.colour(), output.stream());
        }
        output.finish();
        return 0;
    }

private:
    std::string format_;
    std::string output_;
    SourceOptions source_;
    std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_status_command() { return std::make_unique<StatusCommand>(); }

}  // namespace mpitrace::analyzer
