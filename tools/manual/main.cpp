// Usage: mpitrace_manual man|bash|zsh TEMPLATE OUTPUT
// Writes the man page or a completion: the template, with the table of commands in place of %COMMANDS%.
#include <iostream>
#include <map>
#include <sstream>

#include "commands/command.hpp"
#include "launch/preload.hpp"
#include "report/formats.hpp"
#include "trace/file.hpp"

namespace {

using namespace mpitrace::analyzer;

std::string joined(const Words& words, const std::string& separator) {
    std::string text;
    for (const auto& word : words) text += (text.empty() ? "" : separator) + word;
    return text;
}

std::string escaped(std::string_view text, const std::map<char, std::string>& escapes) {
    std::string result;
    for (const char letter : text)
        result += escapes.contains(letter) ? escapes.at(letter) : std::string{letter};
    return result;
}

Words names_of(const Option& option) {
    Words names;
    std::istringstream list(option.names);
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
}

bool is_argument(const Option& option) { return !option.names.starts_with('-'); }
bool is_flag(const Option& option) { return std::holds_alternative<bool*>(option.target); }
bool repeats(const Option& option) { return std::holds_alternative<Words*>(option.target); }

Words choices_of(const Option& option) {
    if (option.names == "--mpi") return mpi_names();
    if (option.value_name != "FORMAT[=FILE]") return option.choices;
    Words formats;
    for (const auto& format : all_formats()) formats.emplace_back(format.name);
    return formats;
}

void write_man(const Command& command, const Options& options, std::ostream& out) {
    const auto roff = [](std::string_view text) { return escaped(text, {{'-', "\\-"}, {'\\', "\\e"}}); };
    out << ".SS mpitrace " << command.name << " \\fR[\\fIOPTION\\fR]...";
    for (const auto& option : options) {
        if (!is_argument(option)) continue;
        out << (option.names == "COMMAND" ? " \\-\\-" : "") << " \\fI" << option.names << "\\fR"
            << (repeats(option) ? "..." : "");
    }
    out << "\n\\&" << roff(command.summary) << '\n';
    for (const auto& option : options) {
        const auto value = option.choices.empty() ? option.value_name : joined(option.choices, " | ");
        out << ".TP\n\\fB" << roff(joined(names_of(option), ", ")) << "\\fR"
            << (value.empty() ? "" : " \\fI" + roff(value) + "\\fR") << "\n\\&" << roff(option.help) << '\n';
    }
}

void write_bash(const Command& command, const Options& options, std::ostream& out) {
    Words names = {"--help"};
    for (const auto& option : options) {
        if (is_argument(option)) continue;
        for (const auto& name : names_of(option)) {
            names.push_back(name);
            if (is_flag(option)) continue;
            out << "    values['" << command.name << ' ' << name << "']='" << joined(choices_of(option), " ")
                << "'\n";
        }
    }
    out << "    options[" << command.name << "]='" << joined(names, " ") << "'\n";
}

void write_zsh(const Command& command, const Options& options, std::ostream& out) {
    const auto quoted = [](std::string_view text) {
        return escaped(text, {{'\'', "'\\''"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}});
    };
    out << "subcommands+=('" << command.name << ':' << quoted(command.summary) << "')\n"
        << "[[ $words[2] == " << command.name << " ]] && specs=(\n";
    for (const auto& option : options) {
        if (is_argument(option)) continue;
        const auto choices = choices_of(option);
        const auto action = choices.empty() ? "_files" : "(" + joined(choices, " ") + ")";
        for (const auto& name : names_of(option)) {
            out << "    '" << (repeats(option) ? "*" : "") << name << '[' << quoted(option.help) << ']'
                << (is_flag(option) ? "" : ":" + quoted(option.value_name) + ":" + action) << "'\n";
        }
    }
    out << ")\n";
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) throw std::runtime_error("usage: mpitrace_manual man|bash|zsh TEMPLATE OUTPUT");
    const std::map<std::string, decltype(&write_man)> writers = {
        {"man", write_man}, {"bash", write_bash}, {"zsh", write_zsh}};
    std::ostringstream commands;
    for (const auto& command : all_commands()) {
        struct Described {};
        try {
            command.run([&](const Options& options) {
                writers.at(argv[1])(command, options, commands);
                throw Described();
            });
        } catch (const Described&) {
            // That has kept the command from going on.
        }
    }
    const std::string_view mark = "%COMMANDS%\n";
    auto text = mpitrace::trace::read_file(argv[2], 1U << 20U);
    mpitrace::trace::replace_file(argv[3], text.replace(text.find(mark), mark.size(), commands.str()));
    return 0;
} catch (const std::exception& error) {
    std::cerr << "mpitrace_manual: " << error.what() << '\n';
    return 1;
}
