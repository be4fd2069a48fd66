#include <dlfcn.h>
#include <unistd.h>

#include <ostream>

#include "archive/jobs.hpp"
#include "commands/command.hpp"
#include "launch/builds.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

constexpr int status_cannot = 1;
constexpr int status_unknown = 3;

/// The part of mpi4py that links MPI, if `program` is a Python that has it. Importing it would start MPI.
std::optional<fs::path> mpi4py_of(const fs::path& program) {
    if (!program.filename().string().starts_with("python")) return std::nullopt;
    return output_of({fs::absolute(program), "-c",
                      "import importlib.util as u; print(u.find_spec('mpi4py.MPI').origin, end='')"});
}

class Examination {
public:
    explicit Examination(Output& output) : out_(output.stream()), paint_(output.colour()) {}

    void installation() {
        if (builds_.all().empty()) problem(builds_.folder().string() + " holds no build of libmpitrace.so");
        for (const auto& build : builds_.all()) {
            const auto text = "the build for " + build.mpi + ", " + build.library.string();
            if (!ElfFile::read(build.library)) {
                problem(text + ", is no library that can be read");
            } else if (finds_its_libraries(text + ",", Linkage(build.library))) {
                ok(text);
            }
        }
        if (void* libdw = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL)) {
            dlclose(libdw);
        } else {
            warning("libdw.so.1 (elfutils) is missing, so findings will have no source lines");
        }
        auto existing = fs::absolute(trace_folder());
        std::error_code ignored;
        while (!fs::exists(existing, ignored) && existing.has_relative_path())
            existing = existing.parent_path();
        if (fs::is_directory(existing, ignored) && access(existing.c_str(), W_OK | X_OK) == 0) {
            ok("traces go to " + trace_folder().string());
        } else {
            problem(existing.string() + " is no folder that can be written to: set MPITRACE_DIR");
        }
    }

    void program(const fs::path& path) {
        const auto name = path.string();
        const auto elf = ElfFile::read(path);
        if (!elf)
            return unknown(name + " is a script, or no 64-bit program: name the MPI program that it starts");
        if (elf->machine != ElfFile::read("/proc/self/exe").value_or(*elf).machine)
            return problem(name + " is built for another processor");
        if (!elf->dynamic)
            return problem(name +
                           " is linked statically, so LD_PRELOAD does not act on it: link it dynamically");
        if ((fs::status(path).permissions() & (fs::perms::set_uid | fs::perms::set_gid)) != fs::perms::none)
            problem(name + " is setuid or setgid, so the loader ignores LD_PRELOAD for other users");

        const auto mpi4py = mpi4py_of(path);
        const Linkage linkage(mpi4py.value_or(path));
        finds_its_libraries(name, linkage);
        if (linkage.mpi.empty() && elf->names_mpi_init)
            return problem(name + " has MPI linked into it: link it with the shared MPI library");
        if (linkage.mpi.empty())
            return unknown(name + " links no MPI. If it loads one later, choose the build with run's --mpi");
        ok(name + " uses " + linkage.mpi + (mpi4py ? " through mpi4py, " : ", ") + linkage.mpi_library);
        build_for(linkage.mpi);
        if (const auto launcher = find_program("mpirun")) {
            if (const auto mpi = mpi_of_launcher(*launcher); !mpi.empty() && !mpi.starts_with(linkage.mpi))
                warning(launcher->string() + " is the launcher of " + mpi +
                        ": start the program with its own");
        }
        if (!mpi4py && !elf->debug_information)
            warning(name +
                    " has no debug information, so findings will have no source lines: compile with -g");
    }

    int conclude(const std::string& subject) {
        const int status = failed_ ? status_cannot : undecided_ ? status_unknown : 0;
        const auto* verdict = failed_ ? "cannot trace " : undecided_ ? "may or may not trace " : "can trace ";
        out_ << "mpitrace: this installation " << verdict << printable(subject) << '\n';
        return status;
    }

private:
    void build_for(const std::string& mpi) {
        try {
            const auto& build = builds_.serving(mpi);
            if (build.mpi.starts_with(mpi)) return ok("preload " + build.library.string());
            warning("there is no build for " + mpi + ". The one for " + build.mpi +
                    " records the functions that both have; a job that uses others is inconclusive");
        } catch (const std::runtime_error& error) {
            problem(error.what());
        }
    }

    bool finds_its_libraries(const std::string& name, const Linkage& linkage) {
        for (const auto& library : linkage.missing)
            problem(name + " needs " + library + ", which the loader does not find");
        return linkage.missing.empty();
    }

    void say(Style style, const char* word, const std::string& text) {
        out_ << paint_(style, word) << printable(text) << '\n';
    }
    void ok(const std::string& text) { say(Style::good, "ok:      ", text); }
    void warning(const std::string& text) { say(Style::warning, "warning: ", text); }
    void unknown(const std::string& text) {
        say(Style::warning, "unknown: ", text);
        undecided_ = true;
    }
    void problem(const std::string& text) {
        say(Style::error, "problem: ", text);
        failed_ = true;
    }

    std::ostream& out_;
    Painter paint_;
    Builds builds_;
    bool failed_ = false;
    bool undecided_ = false;
};

class DoctorCommand : public Command {
public:
    Options options() override {
        return {{"PROGRAM", &program_, "", "An MPI program, or a Python that has mpi4py"}};
    }

    int run() override {
        const auto program = find_program(program_);
        if (!program && !program_.empty()) throw std::runtime_error(program_ + ": no such executable file");
        Output output("");
        Examination examination(output);
        examination.installation();
        if (program) examination.program(*program);
        const int status = examination.conclude(program ? program_ : "MPI programs");
        output.finish();
        return status;
    }

private:
    std::string program_;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace mpitrace::analyzer
