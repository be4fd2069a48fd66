#include "launch/program.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>
#include <sstream>

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

/// Each costs a run of ldd, and a suite can name thousands.
constexpr std::size_t most_programs_inspected = 200;

bool is_executable(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// A word, and its parts if it is a command for a shell.
Words candidates_in(const std::string& word) {
    Words candidates = {word};
    std::istringstream parts(word);
    for (std::string part; parts >> part && part != word;) candidates.push_back(part);
    return candidates;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& word, const fs::path& folder) {
    if (const char* path = std::getenv("PATH"); path != nullptr && word.find('/') == std::string::npos) {
        std::istringstream entries(path);
        for (std::string entry; std::getline(entries, entry, ':');) {
            if (is_executable(fs::path(entry) / word)) return fs::path(entry) / word;
        }
    }
    if (is_executable(folder / word)) return folder / word;
    return std::nullopt;
}

Linkage::Linkage(const fs::path& file) {
    std::istringstream lines(output_of({"env", "-u", "LD_PRELOAD", "ldd", fs::absolute(file)}).value_or(""));
    std::string version;
    for (std::string name, rest; lines >> name && std::getline(lines, rest);) {
        const bool found = rest != " => not found";
        if (!found) missing.push_back(name);
        // Open MPI 4 and 5 have the same soname, but their support library does not.
        if (name == "libopen-pal.so.40") version = "4";
        if (name == "libopen-pal.so.80") version = "5";
        if (!mpi.empty() || !(name.starts_with("libmpi.so") || name.starts_with("libmpich.so"))) continue;
        mpi = name.starts_with("libmpich") || name.ends_with(".12") ? "mpich" : "openmpi";
        mpi_library = found && rest.starts_with(" => ") ? rest.substr(4, rest.rfind(" (") - 4) : name;
    }
    if (mpi == "openmpi") mpi += version;
}

std::optional<ElfFile> ElfFile::read(const fs::path& path) {
    elf_version(EV_CURRENT);
    const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
    close(descriptor);
    const auto* header = elf64_getehdr(elf.get());
    if (header == nullptr) return std::nullopt;
    ElfFile file{.machine = header->e_machine};
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index)
        file.dynamic |= segment.p_type == PT_INTERP;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        const auto* about = elf64_getshdr(section);
        const char* text =
            about != nullptr ? elf_strptr(elf.get(), header->e_shstrndx, about->sh_name) : nullptr;
        const std::string_view name = text != nullptr ? text : "";
        file.debug_information |= name == ".debug_line" || name == ".zdebug_line" || name == ".gnu_debuglink";
        if (const auto* data = name == ".strtab" ? elf_getdata(section, nullptr) : nullptr)
            file.names_mpi_init = memmem(data->d_buf, data->d_size, "MPI_Init", 8) != nullptr;
    }
    return file;
}

std::string mpi_of_launcher(const fs::path& program) {
    std::error_code ignored;
    const auto real = fs::canonical(program, ignored);
    const auto name = real.filename().string();
    if (name == "orterun") return "openmpi4";
    if (name == "mpiexec.hydra") return "mpich";
    const bool launcher = name.starts_with("mpirun") || name.starts_with("mpiexec");
    if (name == "prterun" || (launcher && fs::exists(real.parent_path() / "prterun", ignored)))
        return "openmpi5";
    return {};
}

std::string mpi_shown_by(const std::vector<Invocation>& invocations) {
    std::set<fs::path> seen;
    std::string of_launcher;
    for (const auto& [command, folder] : invocations) {
        for (const auto& word : command) {
            for (const auto& candidate : candidates_in(word)) {
                const auto program = find_program(candidate, folder);
                if (!program || !seen.insert(*program).second) continue;
                if (seen.size() > most_programs_inspected) return of_launcher;
                if (of_launcher.empty()) of_launcher = mpi_of_launcher(*program);
                if (!mpi_of_launcher(*program).empty()) continue;
                const auto mpi = Linkage(*program).mpi;
                if (!mpi.empty()) return of_launcher.starts_with(mpi) ? of_launcher : mpi;
            }
        }
    }
    return of_launcher;
}

}  // namespace mpitrace::analyzer
