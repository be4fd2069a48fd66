// JUnit XML, as GitLab, Jenkins and others read it.
#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "check/gate/identity.hpp"
#include "report/diagnostics.hpp"
#include "report/formats.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view whole_run = "every rank was traced from start to end";

/// `text` is printable, so XML allows each of its characters.
std::string xml(std::string_view text) {
    return escaped(text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}});
}

/// Consumers follow a test by its name, and merge tests that share one.
std::string test_name(const Diagnostic& diagnostic) {
    if (diagnostic.finding == nullptr) return std::string(whole_run);
    const auto function = place_of(diagnostic.place).function;
    return printable(fmt::format("{}{}{} ({})", diagnostic.finding->site->call,
                                 function.empty() ? "" : " in ", function, diagnostic.fingerprint));
}

// Nothing goes into <system-out>, where consumers take "[[ATTACHMENT|path]]" as an order.
void write_case(const Diagnostic& diagnostic, std::ostream& out) {
    out << fmt::format(R"(    <testcase classname="mpitrace.{}" name="{}" time="0")", diagnostic.rule->name,
                       xml(test_name(diagnostic)));
    if (const auto* place = diagnostic.place; place != nullptr && !place->file.empty()) {
        out << fmt::format(R"( file="{}" line="{}")", xml(printable(place->file)), place->line);
    }
    const auto* element = diagnostic.fails ? "failure" : "skipped";
    out << ">\n      <" << element << " message=\"" << xml(diagnostic.headline) << '"';
    if (diagnostic.fails) out << " type=\"" << diagnostic.rule->name << '"';
    out << '>' << xml(diagnostic.text()) << "</" << element << ">\n    </testcase>\n";
}

}  // namespace

void write_junit(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    const auto diagnostics = diagnostics_of(result);
    const auto failures = static_cast<std::size_t>(std::ranges::count_if(diagnostics, &Diagnostic::fails));
    const auto totals = fmt::format(R"(name="mpitrace" tests="{}" failures="{}" errors="0" time="0")",
                                    result.findings.size() + 1, failures);
    out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << totals << ">\n  <testsuite "
        << totals << " skipped=\"" << diagnostics.size() - failures << "\">\n";
    if (result.whole()) {
        out << fmt::format(R"(    <testcase classname="mpitrace.{}" name="{}" time="0"/>)",
                           inconclusive_rule.name, whole_run)
            << '\n';
    }
    for (const auto& diagnostic : diagnostics) write_case(diagnostic, out);
    out << "  </testsuite>\n</testsuites>\n";
}

}  // namespace mpitrace::analyzer
