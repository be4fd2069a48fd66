#include "archive/wrappers.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "archive/function_name.hpp"

namespace mpitrace::analyzer {
namespace {

bool fits(const std::string& pattern, const std::string& name) {
    // Fortran's names are recorded in lower case, however the source spells them.
    return !name.empty() && fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

/// "mpi", "comm" and "dup" for MPI_Comm_dup, mpi::Comm::dup and MpiCommDup.
std::vector<std::string> words_of(std::string_view name) {
    std::vector<std::string> words;
    unsigned char previous = 0;
    for (const unsigned char letter : name) {
        const bool starts =
            std::isalpha(previous) == 0 || (std::islower(previous) != 0 && std::isupper(letter) != 0);
        previous = letter;
        if (std::isalpha(letter) == 0) continue;
        if (starts) words.emplace_back();
        words.back() += static_cast<char>(std::tolower(letter));
    }
    return words;
}

/// Without debug information, gfortran's `split` in the module `mp` is `__mp_MOD_split`.
std::string source_name(const std::string& function) {
    const auto name = plain_name(function);
    const auto mark = name.find("_MOD_");
    return mark == std::string::npos ? name : name.substr(mark + 5);
}

/// Only names are judged. What a run shows of a function would change with the tests that ran, and with it
/// the entries of a baseline.
bool named_after(const std::string& function, const std::string& call) {
    const auto words = words_of(source_name(function));
    const auto has = [&](const auto& word) { return std::ranges::find(words, word) != words.end(); };
    if (words.empty() || has("test") != call.starts_with("MPI_Test")) return false;
    const auto means_mpi = [](const std::string& word) {
        return word.ends_with("mpi") || word.starts_with("wrap");
    };
    const bool marked =
        words[0] == "mp" || words[0] == "mpp" || words[0] == "mpl" || std::ranges::any_of(words, means_mpi);
    return marked && std::ranges::any_of(words_of(call.substr(call.find('_') + 1)), has);
}

}  // namespace

Wrappers::Wrappers(std::vector<std::string> patterns)
    : patterns_(std::move(patterns)), recognise_(std::erase(patterns_, "none") == 0) {
    for (auto& pattern : patterns_) {
        if (pattern.starts_with("./")) pattern.erase(0, 2);
        if (pattern.ends_with('/')) pattern += '*';
    }
}

bool Wrappers::include(const std::string& function, const std::string& file, const std::string& call) const {
    if (!call.starts_with("MPI")) return false;
    const auto names_it = [&](const std::string& pattern) {
        if (pattern.find_first_of("./") != std::string::npos)
            return fits(pattern, file) || fits("*/" + pattern, file);
        return fits(pattern, source_name(function)) || fits(pattern, unqualified_name(function));
    };
    static const std::array<std::string, 3> files = {"mp.f*", "message_passing.f*", "mpi_wrap*.*"};
    return std::ranges::any_of(patterns_, names_it) ||
           (recognise_ &&
            (named_after(function, call) || (!file.empty() && std::ranges::any_of(files, names_it))));
}

}  // namespace mpitrace::analyzer
