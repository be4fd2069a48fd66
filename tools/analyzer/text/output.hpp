#pragma once

#include <fstream>
#include <string>

namespace mpitrace::analyzer {

/// The file that GitHub Actions shows as the summary of this step; empty elsewhere.
std::string step_summary_file();

/// Where a report goes: a file, or stdout if the name is empty or "-". Failures throw trace::Error.
/// A file is replaced, except that the step summary is added to.
class Output {
public:
    explicit Output(std::string file);

    std::ostream& stream();
    [[nodiscard]] bool colour() const;
    /// Throws if anything could not be written.
    void finish();

private:
    std::string name_;
    std::ofstream file_;
};

}  // namespace mpitrace::analyzer
