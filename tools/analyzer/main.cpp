// Parses the command line and runs a command. No other file includes CLI11.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>

#include "commands/command.hpp"
#include "commands/threads.hpp"
#include "parallel/map_ranks.hpp"
#include "parallel/processes.hpp"
#include "replay/replay.hpp"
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

void add_option(CLI::App& app, const Option& option) {
    auto* added = std::visit(Binder{app, option}, option.target);
    added->type_name(option.value_name);
    if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
}

/// Where an option keeps a command's list of arguments, if it does.
std::vector<std::string>* argument_list(const Option& option) {
    const auto* list = std::get_if<std::vector<std::string>*>(&option.target);
    return list != nullptr && !option.names.starts_with('-') ? *list : nullptr;
}

int run(int argc, char** argv) {
    CLI::App app("Checks and profiles the MPI jobs that libmpitrace.so recorded.", "mpitrace");
    app.set_version_flag("--version", "mpitrace " MPITRACE_VERSION);
    app.require_subcommand(0, 1);
    std::uint64_t threads = 0;
    bool statistics = false;
    std::vector<std::string>* arguments = nullptr;
    std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
    for (const auto& entry : all_commands()) {
        auto* parser = app.add_subcommand(std::string(entry.name), std::string(entry.summary));
        auto command = entry.make();
        for (const auto& option : command->options()) {
            add_option(*parser, option);
            if (argc > 1 && argv[1] == entry.name && arguments == nullptr) arguments = argument_list(option);
        }
        add_option(*parser, threads_option(threads));
        add_option(*parser, statistics_option(statistics));
        commands.emplace_back(parser, std::move(command));
    }
    try {
        // What follows "--" stays as it is. CLI11 would split "[a,b]", and take "++" as meant for itself.
        auto* const end = argv + argc;
        auto* const dashes = arguments != nullptr ? std::find(argv, end, std::string_view("--")) : end;
        app.parse(static_cast<int>(dashes - argv), argv);
        if (dashes != end) arguments->insert(arguments->end(), dashes + 1, end);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        const auto command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
        print_error(std::string(error.what()) + " (see 'mpitrace " + command + "--help')");
        return status_unusable;
    }
    set_thread_count(static_cast<unsigned>(std::min<std::uint64_t>(threads, UINT32_MAX)));
    replay::show_statistics(statistics);
    for (const auto& [parser, command] : commands) {
        if (parser->parsed()) return command->run();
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
