// An entry that covers any site which may have made a finding's handles covers the finding. Many findings
// share one list of such sites, so the gate asks about each list once, and not once for each finding.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "check/finding.hpp"

namespace mpitrace::analyzer {

/// `Ask` takes a rule and a call stack, and returns a vector of answers.
template <class Answer, class Ask>
class CandidateAnswers {
public:
    /// With `only_least`, an answer is left out unless it is less than all before it in its list.
    CandidateAnswers(Ask ask, bool only_least) : ask_(std::move(ask)), only_least_(only_least) {}

    /// Those for its own site first, and then those for its candidates. One may come twice.
    std::vector<Answer> of(const Finding& finding) {
        auto answers = ask_(*finding.rule, *finding.site);
        for (const auto& [list, length] : finding.candidates.prefixes()) {
            for (const auto& [position, answer] : first_answers(*finding.rule, list)) {
                if (position >= length) break;
                answers.push_back(answer);
            }
        }
        return answers;
    }

private:
    using Firsts = std::vector<std::pair<std::size_t, Answer>>;

    const Firsts& first_answers(const Rule& rule, const Candidates::List& list) {
        const auto [known, fresh] = lists_.try_emplace({&rule, list});
        std::set<Answer> seen;
        for (std::size_t position = 0; fresh && position < list->size(); ++position) {
            for (const auto& answer : ask_(rule, *(*list)[position])) {
                if (only_least_ && !seen.empty() && !(answer < *seen.begin())) continue;
                if (seen.insert(answer).second) known->second.emplace_back(position, answer);
            }
        }
        return known->second;
    }

    Ask ask_;
    bool only_least_;
    std::map<std::pair<const Rule*, Candidates::List>, Firsts> lists_;
};

}  // namespace mpitrace::analyzer
