// Parses the command line and runs a command. No other file includes CLI11.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>

#include "commands/command.hpp"
#include "parallel/processes.hpp"
#include "text/terminal.hpp"

namespace {

using namespace mpitrace::analyzer;

/// Stricter than CLI11, which reads 010 as 8 and takes "nan".
template <class Number>
Number parse_number(const std::string& name, const std::string& text) {
    Number value{};
    const auto* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc{} || result.ptr != end || text.starts_with('-') || !std::isfinite(value)) {
        const auto* kind = std::is_integral_v<Number> ? "a whole number" : "a number";
        throw CLI::ValidationError(name, "'" + text + "' is not " + kind + " of 0 or more");
    }
    return value;
}

struct Binder {
    CLI::App& app;
    const Option& option;

    CLI::Option* operator()(bool* flag) const { return app.add_flag(option.names, *flag, option.help); }
    CLI::Option* operator()(std::string* text) const {
        return app.add_option(option.names, *text, option.help);
    }
    CLI::Option* operator()(std::vector<std::string>* list) const {
        // Otherwise an option would swallow the paths after it.
        return app.add_option(option.names, *list, option.help)
            ->allow_extra_args(!option.names.starts_with('-'));
    }
    /// A number, which may be optional.
    template <class Target>
    CLI::Option* operator()(Target* target) const {
        using Number = typename decltype(std::optional(*target))::value_type;
        const auto assign = [target, name = option.names](const std::string& text) {
            *target = parse_number<Number>(name, text);
        };
        return app.add_option_function<std::string>(option.names, assign, option.help);
    }
};

void parse(CLI::App& app, CLI::App& command, const Options& options, int argc, char** argv) {
    std::vector<std::string>* arguments = nullptr;
    for (const auto& option : options) {
        auto* added = std::visit(Binder{command, option}, option.target);
        added->type_name(option.value_name);
        if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
        const auto* list = std::get_if<std::vector<std::string>*>(&option.target);
        if (list != nullptr && !option.names.starts_with('-')) arguments = *list;
    }
    // What follows "--" stays as it is. CLI11 would split "[a,b]", and take "++" as meant for itself.
    auto* const end = argv + argc;
    const bool takes_rest = arguments != nullptr && command.get_name() == argv[1];
    auto* const dashes = takes_rest ? std::find(argv, end, std::string_view("--")) : end;
    app.parse(static_cast<int>(dashes - argv), argv);
    if (dashes != end) arguments->insert(arguments->end(), dashes + 1, end);
}

int run(int argc, char** argv) {
    CLI::App app("Checks and profiles the MPI jobs that libmpitrace.so recorded.", "mpitrace");
    app.set_version_flag("--version", "mpitrace " MPITRACE_VERSION);
    app.require_subcommand(0, 1);
    for (const auto& command : all_commands())
        app.add_subcommand(std::string(command.name), std::string(command.summary));
    try {
        for (int index = 1; index < argc; ++index) {
            const auto command = std::ranges::find(all_commands(), argv[index], &Command::name);
            if (command == all_commands().end()) continue;
            return command->run([&](const Options& options) {
                parse(app, *app.get_subcommand(argv[index]), options, argc, argv);
            });
        }
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        const auto command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
        print_error(std::string(error.what()) + " (see 'mpitrace " + command + "--help')");
        return status_unusable;
    }
    std::cerr << app.help();
    return status_unusable;
}

int run_and_tell_errors(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const std::bad_alloc&) {
        print_error("out of memory");
    } catch (const std::exception& error) {
        print_error(error.what());
    }
    return status_unusable;
}

}  // namespace

int main(int argc, char** argv) {
    return run_on_processes(join_network().get(), [&] { return run_and_tell_errors(argc, argv); });
}
