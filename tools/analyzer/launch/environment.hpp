// The variables that make every rank of a command load the library, on other hosts too.
#pragma once

#include "archive/archive.hpp"
#include "launch/child.hpp"

namespace mpitrace::analyzer {

class TracingEnvironment {
public:
    /// `label` may be empty.
    TracingEnvironment(const std::filesystem::path& library, const std::filesystem::path& traces,
                       const std::string& label);

    /// Sets one of our variables, unless the user has.
    void set_default(const std::string& name, const std::string& value) {
        if (variables_[name].empty()) variables_[name] = value;
    }

    /// Has Open MPI pass the variables on to other hosts, as other launchers do unasked.
    /// If `command` has its own list of variables to pass on, that list is extended.
    void forward(Words& command);

    [[nodiscard]] const Variables& variables() const { return variables_; }

private:
    std::filesystem::path loadable_path(const std::filesystem::path& library,
                                        const std::filesystem::path& traces);
    [[nodiscard]] std::string forwarding_list(const std::string& separator) const;

    Variables variables_;
    std::optional<ScratchFolder> scratch_;
};

}  // namespace mpitrace::analyzer
