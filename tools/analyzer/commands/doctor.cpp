#include <dlfcn.h>
#include <unistd.h>

#include <ostream>

#include "archive/jobs.hpp"
#include "commands/command.hpp"
#include "launch/elf_image.hpp"
#include "launch/linked_mpi.hpp"
#include "launch/preload.hpp"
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
        const auto library = own_library().string();
        if (!ElfImage(library).readable()) {
            problem(library + " is no library that can be read");
        } else if (finds_its_libraries(library, Linkage(library))) {
            ok("preload " + library);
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
        const ElfImage elf(path);
        if (!elf.readable())
            return unknown(name + " is a script, or no 64-bit program: name the MPI program that it starts");
        if (elf.machine() != ElfImage("/proc/self/exe").machine())
            return problem(name + " is built for another processor");
        if (!elf.dynamic())
            return problem(name +
                           " is linked statically, so LD_PRELOAD does not act on it: link it dynamically");
        if ((fs::status(path).permissions() & (fs::perms::set_uid | fs::perms::set_gid)) != fs::perms::none)
            problem(name + " is setuid or setgid, so the loader ignores LD_PRELOAD for other users");

        const auto mpi4py = mpi4py_of(path);
        const Linkage linkage(mpi4py.value_or(path));
        finds_its_libraries(name, linkage);
        const auto mpi = find_mpi(linkage);
        if (!mpi) return no_shared_mpi(name, elf);
        shared_mpi(name, *mpi, mpi4py ? " through mpi4py" : "");
        if (!mpi4py && !elf.has_debug_information())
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
    void shared_mpi(const std::string& user, const LinkedMpi& mpi, const char* how) {
        const auto what = mpi.library.string() + " (" + mpi.title + ")";
        if (mpi.name.empty()) return problem(user + " uses " + what + ": it would run untraced");
        ok(user + " uses " + mpi.name + how + ", " + what);
        const auto mpirun = find_program("mpirun");
        const auto launcher = mpirun ? launcher_kind(*mpirun) : Launcher::unknown;
        if (launcher != Launcher::unknown && mpi.launcher != Launcher::unknown && launcher != mpi.launcher)
            warning(mpirun->string() + " is the launcher of " + maker_of(launcher) +
                    ": start the program with its own");
    }

    void no_shared_mpi(const std::string& name, const ElfImage& elf) {
        if (!elf.defines("MPI_Init"))
            return unknown(name + " links no MPI. One that it loads later is traced");
        if (elf.contains("Adaptive MPI")) {
            if (elf.defines("__wrap_MPI_Init")) return ok(name + " uses ampi, linked into it with our flags");
            const auto folder = own_library().parent_path().string();
            return problem(name + " has AMPI linked into it: link it with -charm-shared, or with -Wl,@" +
                           folder + "/mpitrace/ampi.flags -L" + folder + " -lmpitrace_ampi");
        }
        problem(name + " has MPI linked into it: link it with the shared MPI library");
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
    bool failed_ = false;
    bool undecided_ = false;
};

}  // namespace

int doctor_command(const Parse& parse) {
    std::string name;
    parse({{"PROGRAM", &name, "", "An MPI program, or a Python that has mpi4py"}});
    const auto program = find_program(name);
    if (!program && !name.empty()) throw std::runtime_error(name + ": no such executable file");
    Output output("");
    Examination examination(output);
    examination.installation();
    if (program) examination.program(*program);
    const int status = examination.conclude(program ? name : "MPI programs");
    output.finish();
    return status;
}

}  // namespace mpitrace::analyzer
