// The builds of libmpitrace.so that lie beside this command, one for each MPI.
#pragma once

#include "launch/program.hpp"

namespace mpitrace::analyzer {

struct Build {
    std::string mpi;
    std::filesystem::path library;
};

class Builds {
public:
    Builds();

    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
    [[nodiscard]] const std::vector<Build>& all() const { return builds_; }

    /// The build for `mpi`, else the newest of its family. Throws an error that says how to get one.
    [[nodiscard]] const Build& serving(const std::string& mpi) const;
    /// `request` is the value of --mpi: a build, a family, a library's path, or empty to go by the commands.
    /// Says on stderr if it had to guess, and throws if no build will do.
    [[nodiscard]] Build choose(const std::string& request, const std::vector<Invocation>& invocations) const;

private:
    [[nodiscard]] std::string names() const;

    std::filesystem::path folder_;
    std::vector<Build> builds_;  ///< By name.
};

}  // namespace mpitrace::analyzer
