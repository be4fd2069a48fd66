// Tells which MPI a program links, and whose launcher a program is, without running either.
#pragma once

#include "launch/program.hpp"

namespace mpitrace::analyzer {

enum class Launcher { unknown, open_mpi_4, later_open_mpi, mpich };

struct LinkedMpi {
    std::filesystem::path library;
    std::string name;   ///< As --mpi has it, or empty for an MPI that the tracer does not know.
    std::string title;  ///< As its makers write it.
    Launcher launcher = Launcher::unknown;
};

/// The MPI among the libraries. A file's name tells little: MVAPICH's is libmpi.so.0, and Intel's is MPICH's.
std::optional<LinkedMpi> find_mpi(const Linkage& linkage);

Launcher launcher_kind(const std::filesystem::path& program);
const char* maker_of(Launcher launcher);

}  // namespace mpitrace::analyzer
