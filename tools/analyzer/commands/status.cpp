#include "commands/check.hpp"
#include "report/formats.hpp"
#include "text/output.hpp"

namespace mpitrace::analyzer {

int status_command(const Parse& parse) {
    std::string format;
    std::string file;
    SourceOptions source;
    std::vector<std::string> paths;
    const Options own = {{"--format", &format, "FORMAT", "Default: text", {"text", "json"}},
                         {"-o,--output", &file, "FILE", "Write the report to FILE"}};
    parse(own + job_paths_option(paths) + source.options());
    auto result = check_jobs(find_jobs(paths), source.root());
    if (report_unreadable(result)) return status_unusable;
    Output output(file);
    if (format == "json") {
        write_json(result, {}, output.stream());
    } else {
        std::erase_if(result.findings,
                      [](const Finding& finding) { return finding.rule->name != "deadlock"; });
        write_status_text(result, output.colour(), output.stream());
    }
    output.finish();
    return 0;
}

}  // namespace mpitrace::analyzer
