#include "report/formats.hpp"

#include <stdexcept>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {

std::span<const Format> all_formats() {
    static const std::vector<Format> formats = {
        {"text", write_text},         {"json", write_json},
        {"sarif", write_sarif},       {"junit", write_junit},
        {"gitlab", write_gitlab},     {"github", write_github},
        {"markdown", write_markdown}, {"suppressions", write_suppressions},
    };
    return formats;
}

const Format& format_named(std::string_view name) {
    for (const auto& format : all_formats()) {
        if (format.name == name) return format;
    }
    throw std::runtime_error("unknown format '" + std::string(name) + "': choose from " +
                             comma_list(all_formats(), &Format::name));
}

}  // namespace mpitrace::analyzer
