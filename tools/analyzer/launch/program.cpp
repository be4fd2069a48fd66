#include "launch/program.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <set>
#include <sstream>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

/// Each costs a run of ldd, and a suite can name thousands.
constexpr std::size_t most_programs_inspected = 200;

bool is_executable(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

template <class Record>
Record record_at(const trace::File& file, std::uint64_t offset) {
    Record record{};
    file.read_at(offset, &record, sizeof record);
    return record;
}

std::string content_of(const trace::File& file, const Elf64_Shdr& section) {
    std::string content(std::min<std::uint64_t>(section.sh_size, file.size()), '\0');
    file.read_at(section.sh_offset, content.data(), content.size());
    return content;
}

void read_sections(const trace::File& file, const Elf64_Ehdr& header, ElfFile& elf) {
    const auto section_at = [&](std::uint64_t index) {
        return record_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
    };
    const auto names = content_of(file, section_at(header.e_shstrndx));
    for (unsigned index = 0; index < header.e_shnum; ++index) {
        const auto section = section_at(index);
        const std::string_view name = section.sh_name < names.size() ? &names[section.sh_name] : "";
        if (name == ".debug_line" || name == ".zdebug_line" || name == ".gnu_debuglink")
            elf.debug_information = true;
        if (name == ".strtab" && content_of(file, section).find("MPI_Init") != std::string::npos)
            elf.names_mpi_init = true;
    }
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
    try {
        const trace::File file(path, O_RDONLY);
        const auto header = record_at<Elf64_Ehdr>(file, 0);
        if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
            return std::nullopt;
        ElfFile elf;
        elf.machine = header.e_machine;
        for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
            if (record_at<Elf64_Phdr>(file, header.e_phoff + index * sizeof(Elf64_Phdr)).p_type == PT_INTERP)
                elf.dynamic = true;
        }
        read_sections(file, header, elf);
        return elf;
    } catch (const trace::Error&) {
        return std::nullopt;
    }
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
