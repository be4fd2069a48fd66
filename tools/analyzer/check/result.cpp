#include "check/result.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

std::string_view name_of(Verdict verdict) {
    constexpr std::array<std::string_view, 3> names = {"clean", "findings", "inconclusive"};
    return names.at(index_of(verdict));
}

bool JobReport::whole() const {
    return readable && problems.empty() && std::ranges::all_of(endings, &RankEnding::whole);
}

const std::string& JobReport::title() const {
    return description.label.empty() ? description.name : description.label;
}

bool CheckResult::any_readable() const { return std::ranges::any_of(jobs, &JobReport::readable); }

void CheckResult::set_aside(std::vector<Finding>& list, const std::function<bool(Finding&)>& accepted) {
    std::vector<Finding> kept;
    for (auto& finding : findings) (accepted(finding) ? list : kept).push_back(std::move(finding));
    findings = std::move(kept);
}

bool CheckResult::whole() const {
    return !jobs.empty() && problems.empty() && std::ranges::all_of(jobs, &JobReport::whole);
}

Verdict CheckResult::verdict() const {
    if (std::ranges::any_of(findings, &Finding::fails)) return Verdict::findings;
    return whole() ? Verdict::clean : Verdict::inconclusive;
}

int CheckResult::exit_status() const {
    constexpr std::array statuses = {0, 1, 3};
    return statuses.at(index_of(verdict()));
}

}  // namespace mpitrace::analyzer
