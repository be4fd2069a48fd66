#include "intercept/process/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <numeric>

#include "trace/file.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

std::array<char, PATH_MAX> first_directory{};

// A relative MPITRACE_DIR means the place where the job was started, whatever the program changes to.
[[gnu::constructor]] void remember_directory() {
    const trace::Unnoticed unnoticed;
    if (getcwd(first_directory.data(), first_directory.size()) == nullptr) first_directory = {'.'};
}

// The pytest test that started this process. One that runs within it does not speak for the whole job.
const char* starting_test = nullptr;

[[gnu::constructor]] void remember_test() { starting_test = std::getenv("PYTEST_CURRENT_TEST"); }

std::string normalized(std::string_view text) {
    std::string plain;
    for (const char letter : text) {
        if (letter >= 'A' && letter <= 'Z') {
            plain += static_cast<char>(letter - 'A' + 'a');
        } else if (letter != ' ' && letter != '\t' && letter != '\r') {
            plain += letter;
        }
    }
    return plain;
}

/// The parsers return what they expected, or nothing if the value is valid.
using Expectation = std::string;

Expectation parse_choice(std::string_view value, const std::string& usual, const std::string& other,
                         bool& is_other) {
    is_other = normalized(value) == other;
    return is_other || normalized(value) == usual ? "" : usual + " or " + other;
}

Expectation parse_mode(std::string_view value, Settings::Mode& mode) {
    constexpr std::array<std::string_view, 3> names = {"full", "profile", "leaks"};
    const auto* found = std::ranges::find(names, normalized(value));
    if (found == names.end()) return "full, profile or leaks";
    mode = static_cast<Settings::Mode>(found - names.begin());
    return {};
}

Expectation parse_checks(std::string_view value, Checks& checks) {
    const auto* found = std::find(checks_names.begin() + 1, checks_names.end(), normalized(value));
    if (found == checks_names.end()) return "default, full or off";
    checks = static_cast<Checks>(found - checks_names.begin());
    return {};
}

Expectation parse_size(std::string_view value, std::uint64_t& size) {
    const auto text = normalized(value);
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    std::string_view unit = end;
    if (const auto power = std::string_view("kmgt").find(unit.substr(0, 1));
        !unit.empty() && power != unit.npos) {
        number *= static_cast<double>(std::uint64_t{1} << (10 * (power + 1)));
        unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
    }
    if (error != std::errc() || !(unit.empty() || unit == "b") || !(number >= 0x1p16 && number < 0x1p63)) {
        return "a size of 64K or more, such as 500M or 2G";
    }
    size = static_cast<std::uint64_t>(number);
    return {};
}

Expectation parse_families(std::string_view value, std::uint32_t& families) {
    const auto* const first = family_names.begin();
    const auto* const last = first + index_of(Family::callback);
    const auto text = normalized(value);
    for (std::size_t start = 0; start < text.size();) {
        const auto name = text.substr(start, text.find(',', start) - start);
        start += name.size() + 1;
        if (const auto* found = std::find(first, last, name); found != last) {
            families |= 1U << static_cast<unsigned>(found - first);
        } else if (!name.empty()) {
            return std::accumulate(first + 1, last, "a list of " + std::string(*first),
                                   [](auto list, auto family) { return list + ", " + std::string(family); });
        }
    }
    return {};
}

template <class Text>
Expectation assign(std::string_view value, Text& text) {
    text = value;
    return {};
}

struct Variable {
    std::string_view name;
    Expectation (*parse)(std::string_view value, Settings& settings);
};

constexpr std::array<Variable, 9> variables = {{
    {"MPITRACE_DIR", [](auto value, auto& to) { return assign(value, to.directory); }},
    {"MPITRACE_BUFFER_DIR", [](auto value, auto& to) { return assign(value, to.buffer_directory); }},
    {"MPITRACE_LABEL", [](auto value, auto& to) { return assign(value, to.label); }},
    {"MPITRACE_MAX_SIZE", [](auto value, auto& to) { return parse_size(value, to.max_size); }},
    {"MPITRACE_EXCLUDE", [](auto value, auto& to) { return parse_families(value, to.excluded_families); }},
    {"MPITRACE_MODE", [](auto value, auto& to) { return parse_mode(value, to.mode); }},
    {"MPITRACE_CHECKS", [](auto value, auto& to) { return parse_checks(value, to.checks); }},
    {"MPITRACE_CONVERT",
     [](auto value, auto& to) { return parse_choice(value, "exit", "later", to.convert_later); }},
    {"MPITRACE_CLOCK",
     [](auto value, auto& to) { return parse_choice(value, "auto", "monotonic", to.monotonic_clock); }},
}};

std::string unknown_variable(std::string_view name) {
    auto message = std::string(name) + " is no setting, and is ignored. The settings are";
    for (const auto& variable : variables) message += " " + std::string(variable.name);
    return message + ".";
}

}  // namespace

Settings Settings::read() {
    Settings settings;
    settings.directory = "mpitrace-out";
    for (char** item = environ; item != nullptr && *item != nullptr; ++item) {
        const std::string_view text = *item;
        if (!text.starts_with("MPITRACE_")) continue;
        const auto name = text.substr(0, text.find('='));
        const auto value = text.substr(std::min(text.size(), name.size() + 1));
        const auto* variable =
            std::find_if(variables.begin(), variables.end(), [&](auto& v) { return v.name == name; });
        if (variable == variables.end()) {
            settings.warnings.push_back(unknown_variable(name));
        } else if (const auto expected = value.empty() ? "" : variable->parse(value, settings);
                   !expected.empty()) {
            if (settings.error.empty())
                settings.error = std::string(text.substr(0, 200)) + " is invalid: expected " + expected;
        }
    }
    if (settings.label.empty() && starting_test != nullptr) {
        const std::string_view test = starting_test;
        settings.label = test.substr(0, test.rfind(" ("));  // Without the phase, such as " (call)".
    }
    // Another library's constructor can start MPI before ours has run.
    if (first_directory[0] == '\0') remember_directory();
    settings.working_directory = first_directory.data();
    settings.directory = settings.working_directory / settings.directory;
    if (!settings.buffer_directory.empty())
        settings.buffer_directory = settings.working_directory / settings.buffer_directory;
    return settings;
}

void tell(const std::string& message) {
    const trace::Unnoticed unnoticed;
    auto line = "mpitrace: " + message;
    std::replace_if(
        line.begin(), line.end(), [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    line += '\n';
    const trace::FileSizeSignalBlock block;
    [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace mpitrace::intercept
