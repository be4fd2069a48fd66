#include "check/gate/entry_file.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "text/numbers.hpp"
#include "text/terminal.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view version = "1";
constexpr std::uint64_t largest_file = std::uint64_t{16} << 20U;

/// With what editors and web pages put in unseen: a no-break space, a zero-width space, a byte-order mark
/// (one for each file that was joined) and the end-of-file mark of DOS.
constexpr std::array<std::string_view, 7> blanks = {" ", "\t", "\f", "\u00a0", "\u200b", "\ufeff", "\x1a"};
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> quotes = {
    {{"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}}};

/// Windows PowerShell's `>` writes UTF-16.
std::string as_utf8(const std::string& path, std::string content) {
    if (!content.starts_with("\xff\xfe") && !content.starts_with("\xfe\xff")) return content;
    std::string text(2 * content.size(), '\0');
    std::array ends = {content.data(), text.data()};
    std::array left = {content.size(), text.size()};
    auto* const converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) != -1) {
        iconv(converter, &ends[0], &left[0], &ends[1], &left[1]);
        iconv_close(converter);
    }
    if (left[0] != 0) throw std::runtime_error(path + ": cannot be read as UTF-16: save it as UTF-8");
    text.resize(text.size() - left[1]);
    return text;
}

/// Reads one line. It throws std::invalid_argument with the cause.
class Scanner {
public:
    explicit Scanner(std::string_view line) : rest_(line) {}

    /// Fills in the text and the fields, and adds the comment.
    void scan(EntryLine& line) {
        if (rest_.find('\0') != std::string_view::npos) fail("this is not text: save the file as UTF-8");
        if (rest_.find("\033[") != std::string_view::npos) fail("remove the terminal's colour codes");
        skip_blanks();
        const auto whole = rest_;
        while (!at_end()) {
            line.fields.push_back(field());
            line.text.append(whole, line.text.size(), whole.size() - rest_.size() - line.text.size());
            skip_blanks();
        }
        if (!rest_.empty()) line.comments.append(rest_.substr(0, rest_.find_last_not_of(" \t") + 1)) += '\n';
    }

private:
    [[noreturn]] static void fail(const std::string& cause) { throw std::invalid_argument(cause); }
    [[nodiscard]] bool at_end() const { return rest_.empty() || rest_.front() == '#'; }

    [[nodiscard]] std::size_t blank_length() const {
        for (const auto blank : blanks) {
            if (rest_.starts_with(blank)) return blank.size();
        }
        return 0;
    }

    void skip_blanks() {
        while (const auto length = blank_length()) rest_.remove_prefix(length);
    }

    bool take(std::string_view text) {
        if (!rest_.starts_with(text)) return false;
        rest_.remove_prefix(text.size());
        return true;
    }

    Field field() {
        auto first = word();
        const auto after_word = rest_;
        skip_blanks();
        if (!take("=")) {
            rest_ = after_word;
            return first;
        }
        if (first.value.empty()) fail("'=' has no key before it");
        skip_blanks();
        auto second = at_end() ? Field{} : word();
        if (second.value.empty()) fail("'" + first.value + "=' has no value");
        if (rest_.starts_with('=')) {
            fail("'" + first.value + "=' has no value, or one with '=' in it that needs quotes");
        }
        second.key = lower_case(first.value);
        return second;
    }

    Field word() {
        Field word;
        for (const auto& quote : quotes) {
            if (!take(quote.first)) continue;
            while (!take(quote.second)) {
                if (rest_.empty()) fail("a quote is not closed");
                add_character(word);
            }
            return word;
        }
        while (!rest_.empty() && rest_.front() != '=' && blank_length() == 0) add_character(word);
        return word;
    }

    void add_character(Field& word) {
        const bool is_escaped = take("\\");
        const char c = is_escaped ? escaped_character() : rest_.front();
        if (!is_escaped) rest_.remove_prefix(1);
        if (c == '[' || c == '\\' || (is_escaped && (c == '*' || c == '?'))) word.pattern += '\\';
        word.pattern += c;
        word.value += c;
    }

    char escaped_character() {
        for (const char c : std::string_view("\\\"'*?")) {
            if (take({&c, 1})) return c;
        }
        unsigned char byte = 0;
        if (take("x") && rest_.size() >= 2 &&
            std::from_chars(rest_.data(), rest_.data() + 2, byte, 16).ptr == rest_.data() + 2 && byte != 0) {
            rest_.remove_prefix(2);
            return static_cast<char>(byte);
        }
        fail(R"(a backslash can only start \\, \", \', \*, \? or \xNN; write paths with /)");
    }

    std::string_view rest_;
};

std::string_view take_line(std::string_view& text) {
    const auto line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    return line;
}

bool is_version_line(const EntryFile& file, const EntryLine& line, std::string_view kind) {
    const auto& first = line.fields.front();
    const auto word = lower_case(first.value);
    if (!first.key.empty() || !word.starts_with("mpitrace-")) return false;
    if (word != "mpitrace-" + std::string(kind) || line.fields.size() != 2) {
        file.refuse(line, fmt::format("expected '{}', not '{}'", version_line(kind), line.text));
    }
    if (line.fields[1].value != version) {
        file.refuse(line, fmt::format("this is format {}, and this mpitrace reads only format {}",
                                      line.fields[1].value, version));
    }
    return true;
}

}  // namespace

void EntryFile::refuse(const EntryLine& line, const std::string& cause) const {
    constexpr std::size_t longest = 600;  // A cause quotes the input.
    throw std::runtime_error(fmt::format("{}:{}: {}{}", path, line.number, cause.substr(0, longest),
                                         cause.size() > longest ? "..." : ""));
}

std::map<std::string, Field> EntryFile::fields_of(const EntryLine& line, const std::vector<std::string>& keys,
                                                  const std::string& advice) const {
    std::map<std::string, Field> fields;
    for (const auto& field : line.fields) {
        if (field.key.empty() && !fields.empty())
            refuse(line, "'" + field.value + "' is not key=value; a value with spaces needs quotes");
        const auto& key = field.key.empty() ? keys.front() : field.key;
        if (std::ranges::count(keys, key) == 0) {
            refuse(line, fmt::format("unknown key '{}': the keys are {} and {}", key,
                                     comma_list(std::span(keys).first(keys.size() - 1), std::identity()),
                                     keys.back()));
        }
        if (!fields.emplace(key, field).second) refuse(line, "'" + key + "' is given twice" + advice);
    }
    return fields;
}

std::string version_line(std::string_view kind) { return fmt::format("mpitrace-{} {}", kind, version); }

EntryFile parse_entry_file(std::string path, std::string_view content, std::string_view kind) {
    EntryFile file;
    file.path = std::move(path);
    EntryLine line;
    for (std::size_t number = 1; !content.empty(); ++number) {
        line.number = number;
        const auto text = take_line(content);
        if (text.starts_with("<<<<<<<")) file.refuse(line, "a merge conflict is not resolved");
        try {
            Scanner(text).scan(line);
        } catch (const std::invalid_argument& error) {
            file.refuse(line, error.what());
        }
        if (line.fields.empty()) continue;
        if (is_version_line(file, line, kind)) {
            if (!file.versioned) file.heading = line.comments;
            file.versioned = true;
        } else {
            file.entries.push_back(std::move(line));
        }
        line = {};
    }
    file.footing = line.comments;
    return file;
}

EntryFile read_entry_file(const std::string& path, std::string_view kind) {
    return parse_entry_file(path, as_utf8(path, trace::read_file(path, largest_file)), kind);
}

std::string field_text(std::string_view key, std::string_view value) {
    if (value.empty()) return {};
    const auto text = escaped(value, {{'\\', "\\\\"}, {'"', "\\\""}, {'*', "\\*"}, {'?', "\\?"}});
    const bool bare = std::ranges::all_of(value, [](unsigned char c) {
        return c > ' ' && c < 0x7f && c != '=' && c != '#' && c != '\'' && c != '"';
    });
    return fmt::format(" {0}={1}{2}{1}", key, bare ? "" : "\"", printable(text));
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (auto& c : lower) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

bool matches(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace mpitrace::analyzer
