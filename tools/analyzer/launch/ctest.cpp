#include "launch/ctest.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_names = 3;

/// Only the options that choose tests: others would build, submit or overwrite something a second time.
Words listing_command(const Words& command) {
    constexpr std::array<std::string_view, 12> choosers = {
        "--test-dir", "--preset",        "-C", "--build-config", "-R",  "--tests-regex",
        "-E",         "--exclude-regex", "-L", "--label-regex",  "-LE", "--label-exclude"};
    Words listing = {command.front(), "--show-only=json-v1"};
    for (std::size_t index = 1; index < command.size(); ++index) {
        const auto& word = command[index];
        if (std::count(choosers.begin(), choosers.end(), word.substr(0, word.find('='))) == 0) continue;
        listing.push_back(word);
        if (word.find('=') == std::string::npos && index + 1 < command.size())
            listing.push_back(command[++index]);
    }
    return listing;
}

/// Whether a test's command ends in the job's, and starts it with that many ranks if it says how many.
bool starts(const Words& command, const std::string& job, Rank ranks) {
    std::string tail;
    auto program = command.end();
    while (program != command.begin() && tail.size() < job.size()) {
        --program;
        tail = tail.empty() && program + 1 == command.end() ? *program : *program + " " + tail;
    }
    if (tail != job) return false;
    const auto count = std::find_if(command.begin(), program, [](const auto& word) {
        return word == "-n" || word == "-np" || word == "--np" || word == "--ntasks";
    });
    return program - count < 2 || count[1] == std::to_string(ranks);
}

}  // namespace

CTestSuite::CTestSuite(const Words& command) {
    const auto program = fs::path(command.front()).filename();
    if (program != "ctest" && program != "ctest3") return;
    const auto text = output_of(listing_command(command)).value_or("");
    // With --test-dir, a line about the folder can come first.
    const auto start = text.starts_with('{') ? 0 : std::min(text.find("\n{"), text.size());
    const auto listing = nlohmann::json::parse(text.substr(start), nullptr, false);
    if (!listing.contains("tests")) return;
    for (const auto& test : listing["tests"]) {
        if (!test.contains("command")) continue;  // Its program was not built.
        tests_.push_back({test.value("name", ""), test["command"].get<Words>()});
        for (const auto& property : test.value("properties", nlohmann::json::array())) {
            if (property.value("name", "") == "WORKING_DIRECTORY")
                tests_.back().folder = property.value("value", "");
        }
    }
}

std::string CTestSuite::test_of(const JobDescription& job, Rank ranks) const {
    std::string names;
    std::size_t count = 0;
    for (const auto& test : tests_) {
        std::error_code ignored;
        if (!starts(test.command, job.command, ranks) ||
            !fs::equivalent(test.folder, job.working_directory, ignored))
            continue;
        if (++count <= most_names) names += (names.empty() ? "" : " or ") + test.name;
    }
    return count > most_names ? names + " or " + std::to_string(count - most_names) + " more" : names;
}

}  // namespace mpitrace::analyzer
