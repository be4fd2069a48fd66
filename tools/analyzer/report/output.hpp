#pragma once

#include <fstream>
#include <string>

namespace mpitrace::analyzer {

/// Where a report goes: a file, or stdout if the name is empty or "-". Failures throw trace::Error.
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
