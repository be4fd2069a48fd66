// A suppression file that covers the findings.
#include "check/gate/suppressions.hpp"

#include <ostream>

#include "report/details.hpp"
#include "report/formats.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {

void write_suppressions(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    // The file that this is added to may lack its last newline.
    out << '\n' << version_line(Suppressions::kind) << '\n';
    if (!result.whole()) out << "# inconclusive: the run was not seen whole, so there may be more findings\n";
    std::map<std::string, std::string> comments;
    for (const auto& finding : result.findings) {
        const auto* place = finding.site->place();
        comments[suppression_for(finding)] +=
            "# " + printable((place != nullptr ? place->position() + ": " : "") + headline_of(finding)) +
            '\n';
    }
    for (const auto& [entry, comment] : comments) out << '\n' << comment << entry << '\n';
}

}  // namespace mpitrace::analyzer
