#include "intercept/record/failures.hpp"

#include "intercept/rank/blame.hpp"
#include "intercept/record/invocation.hpp"

namespace mpitrace::intercept {
namespace {

/// A callback can make a call return any number, and Open MPI aborts when asked about one beyond its own. The
/// failures of processes come later still.
bool is_standard_class(int which) { return which > 0 && which <= 72; }

std::string error_string(int code) {
    constexpr std::size_t longest_text = 1024;  // No MPI_MAX_ERROR_STRING is greater.
    std::string text(longest_text, '\0');
    int length = 0;
    if (PMPI(Error_string)(code, text.data(), &length) != mpi::success) return {};
    return text.substr(0, text.find('\0'));
}

std::string words_for(int which) {
    // MPICH's layer for the standard ABI takes a class for one of MPICH's own, and so names another.
    constexpr int last_shared = 6;  // Up to MPI_ERR_RANK the two agree.
    const bool knows_its_classes = error_string(abi.err_truncate).find("truncated") != std::string::npos;
    return is_standard_class(which) && (knows_its_classes || which <= last_shared) ? error_string(which) : "";
}

/// An address says nothing, and would differ from rank to rank.
std::string argument_text(char role, Word word) {
    const auto number = static_cast<std::int64_t>(word);
    if (const auto letter = kind_letters.find(role); letter != kind_letters.npos) {
        const auto found = std::ranges::find_if(abi.predefined, [&](const Predefined& handle) {
            return index_of(handle.kind) == letter && handle.number == word;
        });
        return std::string(found != abi.predefined.end() ? found->name : handle_kind_names.at(letter));
    }
    constexpr std::string_view signs = "#><^@=";
    constexpr std::array names = {"count ", "destination ", "source ", "root ", "target ", "tag "};
    if (const auto sign = signs.find(role); sign != signs.npos)
        return names.at(sign) + std::to_string(number);
    if (role == '.') return number > -(1 << 20) && number < 1 << 20 ? std::to_string(number) : "...";
    if (role == '$' && word == abi.status.ignore) return "MPI_STATUS_IGNORE";
    if (word == 0) return "NULL";
    if (role == '[' || role == ']' || role == '|') return word == abi.in_place ? "MPI_IN_PLACE" : "buffer";
    return "...";
}

std::string call_text(const Thread::OpenCall& call) {
    if (call.function == nullptr) return "the call";
    const auto roles = call.function->roles;
    auto text = std::string(call.function->name) + "(";
    for (std::size_t index = 0; index < roles.size(); ++index)
        text += (index > 0 ? ", " : "") + argument_text(roles[index], call.given.at(index));
    return text + ")";
}

/// Such a call can fail though the program is right.
bool depends_on_environment(const Function& function) {
    constexpr std::array starts = {"File_",        "Comm_spawn",     "Comm_connect",    "Comm_accept",
                                   "Comm_join",    "Open_port",      "Close_port",      "Lookup_name",
                                   "Publish_name", "Unpublish_name", "Alloc_mem",       "Win_alloc",
                                   "Win_create",   "Session_",       "Register_datarep"};
    return function.name.starts_with("MPIX_") ||
           std::ranges::any_of(starts, [&](auto start) { return function.meaning.starts_with(start); });
}

void report_failure(Thread& thread, int which, bool fatal, std::string_view words) {
    const auto& call = thread.state.call;
    const bool of_message = which == abi.err_truncate || which == abi.err_in_status;
    const MisuseReport report{Misuse::call_failed,
                              {},
                              call.site,
                              nullptr,
                              nullptr,
                              static_cast<std::size_t>(which),
                              (fatal ? failure::fatal : 0) | (of_message ? failure::of_message : 0)};
    if (call.site == nullptr || thread.rank.recorder.checks() == Checks::off ||
        thread.rank.misuses.repeat(report))
        return;
    const auto asked = words.empty() ? words_for(which) : std::string(words);
    trace::aside([&] {
        const auto text = call_text(call);
        blame(thread, report,
              {std::string_view(text), fatal ? " ended the job with an error" : " returned an error",
               asked.empty() ? "" : ": ", std::string_view(asked)},
              fatal ? "mend what MPI's words name"
                    : "mend what MPI's words name, or make sure that the code is checked");
    });
}

void note_fatal_error(const FatalError& error) {
    auto* thread = Thread::current();
    if (thread == nullptr || !thread->state.inside) return;
    // MPICH fails there when its launcher has been killed.
    const auto* function = thread->state.call.function;
    if (function != nullptr && function->id == FunctionId::MPI_Finalize_ && error.error_class > abi.err_arg)
        return;
    report_failure(*thread, error.error_class, true, error.text);
    thread->rank.recorder.fail(error.exit_status);
}

}  // namespace

trace::StringId error_text(Recorder& recorder, int code) {
    const auto text = recorder.active() ? words_for(error_class(code)) : "";
    return text.empty() ? trace::StringId::none
                        : trace::aside([&] { return recorder.journal().add_string(text); });
}

void note_failure(Thread& thread, int code) {
    const auto* function = thread.state.call.function;
    if (!thread.rank.recorder.active() || function == nullptr) return;
    const int which = error_class(code);
    if (is_standard_class(which) && (which <= abi.err_arg || !depends_on_environment(*function)))
        report_failure(thread, which, false, {});
}

void watch_fatal_errors() {
    if (abi.watch_fatal_errors != nullptr) trace::aside([] { abi.watch_fatal_errors(note_fatal_error); });
}

}  // namespace mpitrace::intercept
