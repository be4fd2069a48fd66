// The program's own functions that only pass an MPI call on. docs/check.md lists those that are recognised.
#pragma once

#include <string>
#include <vector>

namespace mpitrace::analyzer {

class Wrappers {
public:
    Wrappers() = default;
    /// Each pattern is for a function or a file. "none" leaves out those that are recognised unasked.
    explicit Wrappers(std::vector<std::string> patterns);

    /// `call` is the MPI function that is made further in. `file` is empty if it is not known.
    [[nodiscard]] bool include(const std::string& function, const std::string& file,
                               const std::string& call) const;

private:
    std::vector<std::string> patterns_;
    bool recognise_ = true;
};

}  // namespace mpitrace::analyzer
