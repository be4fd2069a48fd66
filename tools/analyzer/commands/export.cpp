#include <stdexcept>

#include "commands/check.hpp"
#include "commands/scope.hpp"
#include "export/excerpt.hpp"
#include "export/perfetto.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

class ExportCommand : public Command {
public:
    Options options() override {
        Options options = {
            {"--format", &format_, "FORMAT", "What to write (default: perfetto)", {"perfetto", "otf2"}},
            {"-o,--output", &output_, "PATH", "The file for perfetto, or the new folder for otf2"},
        };
        return options + scope_.options() + job_paths_option(paths_) + source_.options();
    }

    int run() override {
        const bool otf2 = format_ == "otf2";
        if (otf2 && (output_.empty() || output_ == "-"))
            throw std::runtime_error("an OTF2 archive is a folder: name a new one with -o");
        const auto scope = scope_.scope();
        const auto jobs = find_traced_jobs(paths_);
        if (jobs.size() > 1) {
            throw std::runtime_error("export takes one job, and these are " + std::to_string(jobs.size()) +
                                     ": name one, such as " + jobs.back().name());
        }
        const Archive archive(jobs.front(), Archive::Foreign::accept);
        const Selection selection(archive, scope);
        for (const auto rank : selection.ranks) {
            const auto& process = archive.definitions().ranks[rank];
            if (process.ending != Ending::damaged) continue;
            throw std::runtime_error(std::string(process.problem) + " (rank " + std::to_string(rank) +
                                     "; --ranks can leave it out)");
        }
        const auto written = otf2 ? cut(archive, selection) : convert(archive, selection);
        print_error("exported " + archive.description().name + " to " + written);
        return 0;
    }

private:
    [[nodiscard]] std::string cut(const Archive& archive, const Selection& selection) const {
        if (archive.foreign()) {
            throw std::runtime_error(archive.description().name +
                                     ": --format otf2 cuts only archives that mpitrace wrote");
        }
        std::filesystem::path folder = output_;
        if (folder.filename() == JobPath{}.anchor)
            folder = folder.has_parent_path() ? folder.parent_path() : ".";
        write_excerpt(archive, selection, folder);
        return folder / JobPath{}.anchor;
    }

    [[nodiscard]] std::string convert(const Archive& archive, const Selection& selection) const {
        verify_events(archive, selection);
        StackTable stacks{source_.root()};
        Output output(output_);
        write_perfetto(archive, selection, stacks, output.stream());
        output.finish();
        return output_.empty() || output_ == "-" ? "standard output" : output_;
    }

    std::string format_ = "perfetto";
    std::string output_;
    ScopeOptions scope_;
    SourceOptions source_;
    std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace mpitrace::analyzer
