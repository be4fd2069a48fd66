// What can be told about a program without running it. An MPI is named as its build is: "openmpi4",
// "openmpi5" or "mpich", and "openmpi" if its version does not show.
#pragma once

#include <filesystem>

#include "launch/child.hpp"

namespace mpitrace::analyzer {

/// The executable file that `word` names, on the PATH or in `folder`.
std::optional<std::filesystem::path> find_program(const std::string& word,
                                                  const std::filesystem::path& folder = {});

/// The shared libraries that a file loads, directly or not.
struct Linkage {
    std::string mpi;  ///< Empty if there is none.
    std::string mpi_library;
    Words missing;

    explicit Linkage(const std::filesystem::path& file);
};

struct ElfFile {
    bool dynamic = false;  ///< Whether the dynamic loader starts it.
    bool debug_information = false;
    bool names_mpi_init = false;  ///< Whether its symbols include MPI_Init.
    int machine = 0;

    /// Nothing for a script, or whatever else is no 64-bit ELF file.
    static std::optional<ElfFile> read(const std::filesystem::path& path);
};

/// The MPI whose launcher `program` is, or an empty string.
std::string mpi_of_launcher(const std::filesystem::path& program);

struct Invocation {
    Words command;
    std::filesystem::path folder;
};

/// The MPI of the first program that these commands name, else of the first launcher, else an empty string.
std::string mpi_shown_by(const std::vector<Invocation>& invocations);

}  // namespace mpitrace::analyzer
