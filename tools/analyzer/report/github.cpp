// Workflow commands, which GitHub Actions turns into annotations.
#include <ostream>

#include "report/details.hpp"
#include "report/diagnostics.hpp"
#include "report/formats.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

std::string command_text(std::string_view text) { return escaped(text, {{'%', "%25"}, {'\n', "%0A"}}); }

std::string property(std::string_view text) {
    return escaped(printable(text), {{'%', "%25"}, {':', "%3A"}, {',', "%2C"}});
}

}  // namespace

void write_github(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    for (const auto& diagnostic : diagnostics_of(result)) {
        out << "::" << diagnostic.level() << ' ';
        const auto* place = diagnostic.place;
        if (place != nullptr && !place->file.empty() && !place->file.starts_with('/')) {
            out << "file=" << property(place->file) << ",line=" << place->line << ',';
        }
        out << "title=mpitrace " << diagnostic.rule->name << "::" << command_text(diagnostic.text()) << '\n';
    }
    for (const auto& warning : result.warnings)
        out << "::warning title=mpitrace::" << command_text(printable(warning)) << '\n';
    for (const auto& remark : result.remarks) out << "note: " << printable(remark) << '\n';
    out << "mpitrace: " << conclusion_of(result) << '\n';
}

}  // namespace mpitrace::analyzer
