#include "launch/builds.hpp"

#include <algorithm>

#include "text/terminal.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

std::string family_of(const std::string& mpi) { return mpi.substr(0, mpi.find_first_of("0123456789")); }

}  // namespace

Builds::Builds() {
    const auto programs = fs::read_symlink("/proc/self/exe").parent_path();
    std::error_code ignored;
    // The second is the build tree's, whatever the installation calls its folder of libraries.
    for (const auto* libraries : {MPITRACE_BIN_TO_LIB, "../lib"}) {
        folder_ = (programs / libraries / "mpitrace").lexically_normal();
        if (fs::is_directory(folder_, ignored)) break;
    }
    for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
        const auto library = entry.path() / "libmpitrace.so";
        if (fs::exists(library, ignored)) builds_.push_back({entry.path().filename(), library});
    }
    std::sort(builds_.begin(), builds_.end(), [](const auto& a, const auto& b) { return a.mpi < b.mpi; });
}

std::string Builds::names() const {
    std::string names;
    for (const auto& build : builds_) names += (names.empty() ? "" : ", ") + build.mpi;
    return names.empty() ? "none" : names;
}

const Build& Builds::serving(const std::string& mpi) const {
    const Build* relative = nullptr;
    for (const auto& build : builds_) {
        if (build.mpi == mpi) return build;
        if (family_of(build.mpi) == family_of(mpi)) relative = &build;
    }
    if (relative != nullptr) return *relative;
    throw trace::Error("there is no build for " + mpi + " (" + folder_.string() + " has " + names() +
                       "): build mpitrace with -DMPI_C_COMPILER set to that MPI's mpicc, and install it into "
                       "the same prefix");
}

Build Builds::choose(const std::string& request, const std::vector<Invocation>& invocations) const {
    if (request.find('/') != std::string::npos) {
        if (!ElfFile::read(request)) throw trace::Error(request, "is no library that can be read");
        return {request, fs::absolute(request).lexically_normal()};
    }
    if (request != family_of(request)) return serving(request);
    if (builds_.empty()) throw trace::Error(folder_, "holds no build of libmpitrace.so");
    const auto shown = mpi_shown_by(invocations);
    if (!request.empty()) return serving(family_of(shown) == request ? shown : request);
    if (!shown.empty()) return serving(shown);
    if (builds_.size() == 1) return builds_.front();

    const auto usual = mpi_shown_by({{{"mpirun", "mpiexec"}, {}}});
    if (usual.empty())
        throw trace::Error("the command does not show its MPI: give --mpi with one of " + names());
    const auto& build = serving(usual);
    print_error(
        "the command does not show its MPI. Going by the mpirun on the PATH, this uses the build for " +
        build.mpi + "; --mpi chooses among " + names());
    return build;
}

}  // namespace mpitrace::analyzer
