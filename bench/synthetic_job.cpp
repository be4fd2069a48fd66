// Writes the trace of a job of any size, one rank after another, and prints its folder.
#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>
#include <string>

#include "mpitrace/vocabulary.hpp"
#include "synthetic_rank.hpp"

namespace {

using mpitrace::bench::SyntheticJob;

struct Setting {
    std::string_view name;
    std::uint64_t SyntheticJob::*member;
    std::uint64_t least;
    std::uint64_t most;
};

constexpr std::array<Setting, 10> settings = {{
    {"ranks", &SyntheticJob::ranks, 1, mpitrace::limit::ranks},
    {"ranks_per_host", &SyntheticJob::ranks_per_host, 1, mpitrace::limit::ranks},
    {"steps", &SyntheticJob::steps, 1, 100'000'000},
    {"step_us", &SyntheticJob::step_us, 100, 10'000'000},
    {"messages", &SyntheticJob::messages, 0, 1},
    {"collectives", &SyntheticJob::collectives, 0, 1},
    {"skew_us", &SyntheticJob::skew_us, 0, 1'000'000'000'000},
    {"drift_ppm", &SyntheticJob::drift_ppm, 0, 100'000},
    {"jump_us", &SyntheticJob::jump_us, 0, 1'000'000'000},
    {"convert", &SyntheticJob::convert, 0, 1},
}};

bool assign(std::string_view word, SyntheticJob& job) {
    return std::any_of(settings.begin(), settings.end(), [&](const Setting& setting) {
        if (!word.starts_with(std::string(setting.name) + "=")) return false;
        auto& value = job.*setting.member;
        const auto [end, error] = std::from_chars(word.begin() + setting.name.size() + 1, word.end(), value);
        return error == std::errc() && end == word.end() && value >= setting.least && value <= setting.most;
    });
}

int usage() {
    std::cerr << "Usage: synthetic_job FOLDER [NAME=NUMBER]...\n";
    for (const auto& setting : settings) {
        std::cerr << "  " << setting.name << ": " << setting.least << " to " << setting.most << ", default "
                  << SyntheticJob().*setting.member << '\n';
    }
    return 2;
}

}  // namespace

int main(int argc, char** argv) {
    SyntheticJob job;
    if (argc < 2 || argv[1][0] == '-') return usage();
    for (int index = 2; index < argc; ++index) {
        if (assign(argv[index], job)) continue;
        std::cerr << "synthetic_job: " << argv[index] << " is invalid\n";
        return usage();
    }
    try {
        std::filesystem::path folder;
        for (std::uint32_t rank = 0; rank < job.ranks; ++rank) folder = write_rank(job, argv[1], rank);
        std::cout << folder.string() << '\n';
    } catch (const std::exception& error) {
        std::cerr << "synthetic_job: " << error.what() << '\n';
        return 1;
    }
}
