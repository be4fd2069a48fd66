#include "launch/linked_mpi.hpp"

#include <algorithm>

#include "launch/elf_image.hpp"

namespace mpitrace::analyzer {
namespace {

struct Vendor {
    std::string_view mark;  ///< A part of what its MPI_Get_library_version says.
    const char* name;
    const char* title;
    Launcher launcher;
};

/// MPICH is last, since its kin hold its mark too.
constexpr Vendor vendors[] = {
    {"Open MPI v", "openmpi", "Open MPI", Launcher::later_open_mpi},
    {"Adaptive MPI", "ampi", "AMPI", Launcher::unknown},
    {"Intel(R) MPI Library", "intel", "Intel MPI", Launcher::mpich},
    {"MVAPICH", "mvapich", "MVAPICH", Launcher::mpich},
    {"MPICH Version", "mpich", "MPICH", Launcher::mpich},
};

/// From version 6, it lies in another library than the functions.
std::string open_mpi_version(const Linkage& linkage) {
    for (const auto& library : linkage.libraries) {
        auto version = ElfImage(library).exported_text("ompi_version_string");
        if (version.find_first_of("0123456789") == 0) return version;
    }
    return {};
}

LinkedMpi identify(const std::filesystem::path& library, const Linkage& linkage) {
    const ElfImage image(library);
    LinkedMpi mpi{library, "", "an unknown MPI"};
    const auto* vendor = std::find_if(std::begin(vendors), std::end(vendors),
                                      [&](const Vendor& each) { return image.contains(each.mark); });
    if (vendor != std::end(vendors)) {
        mpi = {library, vendor->name, vendor->title, vendor->launcher};
    } else if (image.exports("MPIR_Dup_fn")) {
        mpi = {library, "mpich", "a relative of MPICH"};
    }
    // The standard prescribes this name.
    if (library.filename().string().starts_with("libmpi_abi."))
        return {library, "abi", "the MPI standard ABI, from " + mpi.title, mpi.launcher};
    if (const auto version = mpi.name == "openmpi" ? open_mpi_version(linkage) : ""; !version.empty()) {
        mpi.name += version.substr(0, version.find('.'));
        mpi.title += " " + version;
        if (std::stoi(version) < 5) mpi.launcher = Launcher::open_mpi_4;
    }
    return mpi;
}

}  // namespace

std::optional<LinkedMpi> find_mpi(const Linkage& linkage) {
    // Another tool defines MPI_Init too, and perhaps its profiling name.
    for (const auto* function : {"PMPI_Initialized", "MPI_Init"}) {
        for (const auto& library : linkage.libraries) {
            if (ElfImage(library).exports(function)) return identify(library, linkage);
        }
    }
    return std::nullopt;
}

Launcher launcher_kind(const std::filesystem::path& program) {
    std::error_code ignored;
    const auto real = canonical(program, ignored);
    if (real.filename() == "orterun") return Launcher::open_mpi_4;
    if (real.filename() == "mpiexec.hydra") return Launcher::mpich;
    return exists(real.parent_path() / "prterun", ignored) ? Launcher::later_open_mpi : Launcher::unknown;
}

const char* maker_of(Launcher launcher) {
    switch (launcher) {
        case Launcher::open_mpi_4: return "Open MPI 4";
        case Launcher::later_open_mpi: return "Open MPI 5 or later";
        case Launcher::mpich: return "MPICH or its kin";
        default: return "an unknown MPI";
    }
}

}  // namespace mpitrace::analyzer
