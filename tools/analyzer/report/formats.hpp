// To add a format for check, write its function in a file of this folder, and list it in formats.cpp.
#pragma once

#include <iosfwd>
#include <span>

#include "check/result.hpp"

namespace mpitrace::analyzer {

struct ReportSettings {
    bool colour = false;
    bool call_sites = false;  ///< Whether text lists every site that made a handle.
};

struct Format {
    std::string_view name;
    void (*write)(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
};

std::span<const Format> all_formats();
/// Throws an error that lists the formats.
const Format& format_named(std::string_view name);

void write_text(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_json(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_sarif(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_junit(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_gitlab(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_github(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_markdown(const CheckResult& result, const ReportSettings& settings, std::ostream& out);
void write_suppressions(const CheckResult& result, const ReportSettings& settings, std::ostream& out);

/// What `mpitrace status` prints: each job with how its ranks stand, and then the findings.
void write_status_text(const CheckResult& result, bool colour, std::ostream& out);

}  // namespace mpitrace::analyzer
