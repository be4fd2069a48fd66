#include <stdexcept>

#include "commands/check.hpp"
#include "commands/scope.hpp"
#include "export/excerpt.hpp"
#include "export/perfetto.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

/// These two return where they have written.
std::string cut(const Archive& archive, const Selection& selection, std::filesystem::path folder) {
    if (archive.foreign()) {
        throw std::runtime_error(archive.description().name +
                                 ": --format otf2 cuts only archives that mpitrace wrote");
    }
    if (folder.filename() == JobPath{}.anchor) folder = folder.has_parent_path() ? folder.parent_path() : ".";
    write_excerpt(archive, selection, folder);
    return folder / JobPath{}.anchor;
}

std::string convert(const Archive& archive, const Selection& selection, SourceRoot root,
                    const std::string& file) {
    verify_events(archive, selection);
    StackTable stacks(std::move(root));
    Output output(file);
    write_perfetto(archive, selection, stacks, output.stream());
    output.finish();
    return file.empty() || file == "-" ? "standard output" : file;
}

}  // namespace

int export_command(const Parse& parse) {
    std::string format;
    std::string target;
    ScopeOptions part;
    SourceOptions source;
    std::vector<std::string> paths;
    const Options own = {
        {"--format", &format, "FORMAT", "What to write (default: perfetto)", {"perfetto", "otf2"}},
        {"-o,--output", &target, "PATH", "The file for perfetto, or the new folder for otf2"}};
    parse(own + part.options() + job_paths_option(paths) + source.options());
    const bool otf2 = format == "otf2";
    if (otf2 && (target.empty() || target == "-"))
        throw std::runtime_error("an OTF2 archive is a folder: name a new one with -o");
    const auto scope = part.scope();
    const auto jobs = find_traced_jobs(paths);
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
    const auto written =
        otf2 ? cut(archive, selection, target) : convert(archive, selection, source.root(), target);
    print_error("exported " + archive.description().name + " to " + written);
    return 0;
}

}  // namespace mpitrace::analyzer
