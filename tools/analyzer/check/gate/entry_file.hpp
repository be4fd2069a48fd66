// The syntax that suppression files and baselines share: one entry a line, as `word key=value ...`.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mpitrace::analyzer {

struct Field {
    std::string key;      ///< In lower case; empty for a word that stands alone.
    std::string value;    ///< Without its quotes and escapes.
    std::string pattern;  ///< The same for fnmatch: only a * or ? that was not escaped is special.
};

struct EntryLine {
    std::size_t number = 0;
    std::string text;      ///< Without its comment.
    std::string comments;  ///< Those above it and beside it, each with a newline.
    std::vector<Field> fields;
};

struct EntryFile {
    std::string path;
    bool versioned = false;
    std::string heading;  ///< The comments above the version line.
    std::vector<EntryLine> entries;
    std::string footing;  ///< The comments below the last entry.

    /// The line's fields, by their keys. A first word that stands alone is the first key's.
    /// Refuses other keys, and one that is given twice, with that `advice`.
    [[nodiscard]] std::map<std::string, Field> fields_of(const EntryLine& line,
                                                         const std::vector<std::string>& keys,
                                                         const std::string& advice = {}) const;
    /// Throws "PATH:LINE: cause".
    [[noreturn]] void refuse(const EntryLine& line, const std::string& cause) const;
};

/// The line that says what a file is: `kind` is "suppressions" or "baseline".
std::string version_line(std::string_view kind);
/// Both throw an error with the line and the cause.
EntryFile parse_entry_file(std::string path, std::string_view content, std::string_view kind);
EntryFile read_entry_file(const std::string& path, std::string_view kind);

/// " key=value", in the form that reads back as exactly that value; empty if the value is.
std::string field_text(std::string_view key, std::string_view value);
std::string lower_case(std::string_view text);
bool matches(const std::string& pattern, const std::string& text);

}  // namespace mpitrace::analyzer
