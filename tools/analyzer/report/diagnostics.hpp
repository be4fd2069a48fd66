// A result as the formats for CI need it: one list of things to show at a line.
#pragma once

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Stands in for a rule, so that no format passes a run that was not seen whole.
inline constexpr Rule inconclusive_rule = {"inconclusive", Severity::error, "",
                                           "Not every rank was traced from start to end."};

/// Its texts are printable, and not yet escaped for any format.
struct Diagnostic {
    const Finding* finding = nullptr;  ///< Null for the inconclusive rule.
    const Rule* rule = &inconclusive_rule;
    bool fails = true;
    std::string fingerprint;
    const Frame* place = nullptr;
    std::string headline;
    std::vector<std::string> details;

    [[nodiscard]] std::string_view level() const { return fails ? "error" : "warning"; }
    /// The position, the headline and the details, on lines of their own.
    [[nodiscard]] std::string text() const;
};

/// The inconclusive one first, then those that fail, since consumers show only the first few.
std::vector<Diagnostic> diagnostics_of(const CheckResult& result);

/// For consumers that drop what has no file: the source file, else the module, else "mpitrace". It is raw.
std::string file_or_stand_in(const Frame* place);
std::uint32_t line_or_first(const Frame* place);

}  // namespace mpitrace::analyzer
