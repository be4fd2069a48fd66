// The wording that the formats share. Nothing here is escaped yet.
#pragma once

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Lines under one label, such as "stack", "history", "cause" or "fix".
struct Detail {
    std::string_view label;
    std::vector<std::string> lines;
};

/// "leaked 6 requests made by MPI_Isend inside libsolver.so, on ranks 0-1"
std::string headline_of(const Finding& finding);
/// All that there is to say after the headline.
std::vector<Detail> details_of(const Finding& finding, const CheckResult& result);

/// "mpitrace-out/JOB [label]: 4 ranks of ./app"
std::string headline_of(const JobReport& job);
/// Its problems, how its ranks ended and its open handles, indented by spaces.
std::vector<std::string> account_of(const JobReport& job);

/// "2 errors and 1 warning in 1 job"; starts with the verdict unless that is "findings".
std::string conclusion_of(const CheckResult& result);

}  // namespace mpitrace::analyzer
