// The HTML report: the sources in page/, with a job's data in them.
#pragma once

#include <iosfwd>

#include "check/result.hpp"
#include "profile/profile.hpp"
#include "profile/timeline/overview.hpp"
#include "report/html/page_data.hpp"

namespace mpitrace::analyzer {

/// page.html with its style and script, made by the build.
extern const std::string_view page_template;

/// What is drawn of one job.
struct JobPicture {
    const Archive& archive;
    CallSites& sites;
    const Selection& selection;
    const Profile& profile;
    const timeline::Overview& overview;
};

/// Every part has a fixed room, and together they stay under 10 MB.
class Page {
public:
    static constexpr std::size_t most_jobs = 12;

    /// `jobs` are those of `result` that will be added, in that order.
    Page(const CheckResult& result, std::vector<std::size_t> jobs);

    [[nodiscard]] timeline::OverviewBudget budget() const;
    void add(const JobPicture& job);
    /// `checked` is false if there was nothing to check, because other tools wrote all the archives.
    void write(bool checked, std::ostream& out);

private:
    const CheckResult& result_;
    std::vector<std::size_t> chosen_;
    PageSites sites_;
    Json findings_ = Json::array();
    std::vector<const Finding*> shown_;  ///< One for each of `findings_`.
    Json jobs_ = Json::array();
};

}  // namespace mpitrace::analyzer
