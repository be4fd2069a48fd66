// The wording that the formats share. Nothing here is escaped yet.
#pragma once

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Lines under one label, such as "stack", "history", "cause" or "fix".
struct Detail {
    std::string_view label;
    std::vector<std::string> lines;

    bool operator==(const Detail&) const = default;
};
/// Adds its lines, printable and with the label before the first.
void add_labelled(std::vector<std::string>& lines, const Detail& detail, std::string_view indent);

/// "leaked 6 requests made by MPI_Isend inside libsolver.so, on ranks 0-1"
std::string headline_of(const Finding& finding);
/// All that there is to say after the headline.
std::vector<Detail> details_of(const Finding& finding, const CheckResult& result);

/// The findings at one line, which one change is likely to mend. Groups are ranked by their first.
using FindingGroup = std::vector<const Finding*>;
std::vector<FindingGroup> groups_of(const CheckResult& result);
/// Those of the first finding, then for each other what sets it apart.
std::vector<Detail> details_of(const FindingGroup& group, const CheckResult& result);

/// "mpitrace-out/JOB [label]: 4 ranks of ./app"
std::string headline_of(const JobReport& job);
/// Cut short if it is long.
std::string command_of(const JobReport& job);
/// Its problems, how its ranks ended and its open handles, indented by spaces.
std::vector<std::string> account_of(const JobReport& job);

/// "2 errors and 1 warning in 1 job"; starts with the verdict unless that is "findings".
std::string conclusion_of(const CheckResult& result);

}  // namespace mpitrace::analyzer
