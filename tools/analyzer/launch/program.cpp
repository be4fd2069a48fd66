#include "launch/program.hpp"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

bool is_executable(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& word) {
    if (const char* path = std::getenv("PATH"); path != nullptr && word.find('/') == std::string::npos) {
        std::istringstream entries(path);
        for (std::string entry; std::getline(entries, entry, ':');) {
            if (is_executable(fs::path(entry) / word)) return fs::path(entry) / word;
        }
    }
    if (is_executable(word)) return word;
    return std::nullopt;
}

Linkage::Linkage(const fs::path& file) {
    std::istringstream lines(output_of({"env", "-u", "LD_PRELOAD", "ldd", fs::absolute(file)}).value_or(""));
    for (std::string line; std::getline(lines >> std::ws, line);) {
        const auto arrow = line.find(" => ");
        // A library that is named by its path has no arrow.
        const auto place = arrow == std::string::npos ? line : line.substr(arrow + 4);
        if (place == "not found") {
            missing.push_back(line.substr(0, arrow));
        } else if (place.find('/') != std::string::npos) {
            libraries.emplace_back(place.substr(0, place.rfind(" (")));
        }
    }
}

}  // namespace mpitrace::analyzer
