// Markdown for a step summary or a review comment. Names appear only as code, because escaping would leave
// links, mentions and emoji active.
#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "report/details.hpp"
#include "report/diagnostics.hpp"
#include "report/formats.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

/// GitHub drops a step summary of more than 1 MiB, and the step may have more to say.
constexpr std::size_t most_bytes = std::size_t{512} * 1024;

/// More backticks than `text` has in a row.
std::string fence_for(std::string_view text, std::size_t least) {
    std::size_t run = 0;
    for (const char c : text) {
        run = c == '`' ? run + 1 : 0;
        least = std::max(least, run + 1);
    }
    return std::string(least, '`');
}

std::string code(std::string_view text) {
    const auto fence = fence_for(text, 1);
    return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string block(std::string_view text) {
    return fmt::format("\n{0}text\n{1}\n{0}\n", fence_for(text, 3), text);
}

void write_totals(const std::vector<Diagnostic>& diagnostics, std::ostream& out) {
    struct Row {
        const Diagnostic* first;
        std::uint64_t findings;
        std::uint64_t count;
    };
    std::vector<Row> rows;
    for (const auto& diagnostic : diagnostics) {
        if (diagnostic.finding == nullptr) continue;
        auto row = std::ranges::find_if(rows, [&](const Row& r) {
            return r.first->rule == diagnostic.rule && r.first->fails == diagnostic.fails;
        });
        if (row == rows.end()) row = rows.insert(row, {&diagnostic, 0, 0});
        row->findings += 1;
        row->count += diagnostic.finding->count;
    }
    if (!rows.empty()) out << "\n| rule | fails the gate | findings | count |\n|---|---|--:|--:|\n";
    for (const auto& row : rows) {
        out << fmt::format("| `{}` | {} | {} | {} |\n", row.first->rule->name,
                           row.first->fails ? "yes" : "no", row.findings, row.count);
    }
}

std::string section_for(const Diagnostic& diagnostic) {
    const auto where = diagnostic.place != nullptr ? " at " + code(printable(diagnostic.place->text())) : "";
    return fmt::format("\n### {}: {}{}\n{}", diagnostic.level(), diagnostic.rule->name, where,
                       block(diagnostic.text()));
}

std::string notes_section(const CheckResult& result) {
    std::string lines;
    for (const auto& warning : result.warnings) lines += "\nwarning: " + printable(warning);
    for (const auto& remark : result.remarks) lines += "\nnote: " + printable(remark);
    return lines.empty() ? "" : "\n### Notes\n" + block(lines.substr(1));
}

}  // namespace

void write_markdown(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    const auto diagnostics = diagnostics_of(result);
    out << "## mpitrace: " << (result.verdict() == Verdict::clean ? "passed" : "failed") << "\n\n"
        << conclusion_of(result) << '\n';
    write_totals(diagnostics, out);

    std::size_t room = most_bytes;
    std::size_t left_out = 0;
    const auto add = [&](const std::string& section) {
        if (section.size() > room) {
            ++left_out;
            return;
        }
        out << section;
        room -= section.size();
    };
    for (const auto& diagnostic : diagnostics) add(section_for(diagnostic));
    add(notes_section(result));
    if (left_out > 0)
        out << "\nSections left out for lack of room: " << left_out << ". `--format json` has all.\n";
}

}  // namespace mpitrace::analyzer
