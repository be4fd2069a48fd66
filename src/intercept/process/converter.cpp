#include "intercept/process/converter.hpp"

#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <span>

#include "intercept/process/settings.hpp"
#include "trace/job_folder.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

constexpr std::string_view rank_entry = "RANK=";  // The number, a space, and the job's folder; once for each.
constexpr const char* status_variable = "STATUS";
constexpr int loader_failed = 127;

std::string path_of_module_at(std::uintptr_t address) {
    const auto module = trace::module_at(address);
    return module ? module->path() : "";
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    for (auto& text : texts) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

void convert_ranks(const char* const* environment) {
    for (; *environment != nullptr; ++environment) {
        if (!std::string_view(*environment).starts_with(rank_entry)) continue;
        char* rest = nullptr;
        const auto rank = std::strtoul(*environment + rank_entry.size(), &rest, 10);
        const trace::JobFolder job(rest + 1);
        try {
            trace::conclude_rank({job.root(), static_cast<std::uint32_t>(rank)});
        } catch (const std::exception& error) {
            if (job.first_to_complain()) tell(error.what() + std::string(left_to_recover));
        }
    }
}

/// The loader leaves a program's constructors to its start-up code, of which a library has none.
void run_constructors() {
    const auto bias = trace::module_at(&run_constructors).value_or(trace::LoadedModule{}).bias;
    std::uintptr_t table = 0;
    std::size_t bytes = 0;
    for (const auto* item = _DYNAMIC; item->d_tag != DT_NULL; ++item) {
        if (item->d_tag == DT_INIT_ARRAY) table = bias + item->d_un.d_ptr;
        if (item->d_tag == DT_INIT_ARRAYSZ) bytes = item->d_un.d_val;
    }
    using Constructor = void (*)();
    for (const auto run : std::span(reinterpret_cast<const Constructor*>(table), bytes / sizeof(Constructor)))
        run();
}

/// Returns in a child. The parent exits with `status`, whatever becomes of the child.
void go_on_as_child(int status) {
    const auto child = fork();
    if (child <= 0) return;
    waitpid(child, nullptr, 0);
    _exit(status);
}

void take_own_surroundings() {
    // The rank has blocked every signal. What ends the job is to end the conversion too.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t endings;
    sigemptyset(&endings);
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&endings, number);
    sigprocmask(SIG_UNBLOCK, &endings, nullptr);
    // OTF2 and libdw open files too, and none may take the place of a closed stderr.
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    }
    // libdw needs more stack than some programs allow themselves.
    constexpr rlim_t usual_stack = 8U << 20U;
    if (rlimit stack{}; getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < usual_stack) {
        stack.rlim_cur = std::min(usual_stack, stack.rlim_max);
        setrlimit(RLIMIT_STACK, &stack);
    }
}

}  // namespace

/// Where `ld.so libmpitrace.so` begins. It is jumped to, not called, so the stack is aligned differently.
#if defined(__x86_64__) || defined(__i386__)
#define MPITRACE_ENTRY gnu::force_align_arg_pointer, noreturn
#else
#define MPITRACE_ENTRY noreturn
#endif
extern "C" [[MPITRACE_ENTRY]] void start_converter() {
    const char* given = std::getenv(status_variable);
    const int status = given != nullptr ? static_cast<int>(std::strtol(given, nullptr, 10)) : 0;
    if (given != nullptr) go_on_as_child(status);
    take_own_surroundings();
    run_constructors();
    convert_ranks(environ);
    _exit(status);
}

Converter::Converter()
    : command_{path_of_module_at(_r_debug.r_ldbase),
               path_of_module_at(reinterpret_cast<std::uintptr_t>(&start_converter))} {
    // Linked into the program, this code is not where the program begins.
    if (const auto own = trace::module_at(&start_converter); !own || own->name.empty()) command_[1].clear();
    stat(command_[1].c_str(), &library_);
    // Nothing else: other preloads and LD_AUDIT are meant for the program.
    for (const char* name : {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
        if (const char* value = std::getenv(name)) environment_.push_back(name + std::string("=") + value);
    }
}

void Converter::add(const trace::SealedRank& rank) {
    environment_.push_back(std::string(rank_entry) + std::to_string(rank.rank) + " " + rank.job.native());
    has_work_ = true;
}

// The library can be deleted or installed anew while a job runs.
bool Converter::can_start() const {
    struct stat now {};
    return stat(command_[1].c_str(), &now) == 0 && now.st_ino == library_.st_ino &&
           now.st_mtime == library_.st_mtime;
}

void Converter::replace_process(int status) {
    if (!can_start()) return;
    auto environment = environment_;
    environment.push_back(status_variable + ("=" + std::to_string(status)));
    execve(command_[0].c_str(), pointers_to(command_).data(), pointers_to(environment).data());
}

// Unlike fork, posix_spawn runs no handlers, takes no lock and copies no memory that is registered with a
// network.
bool Converter::run_as_child() {
    pid_t child = 0;
    if (!can_start() || posix_spawn(&child, command_[0].c_str(), nullptr, nullptr,
                                    pointers_to(command_).data(), pointers_to(environment_).data()) != 0) {
        return false;
    }
    int ending = 0;
    waitpid(child, &ending, 0);
    return !WIFEXITED(ending) || WEXITSTATUS(ending) != loader_failed;
}

void Converter::run_here() const {
    auto environment = environment_;
    convert_ranks(pointers_to(environment).data());
}

}  // namespace mpitrace::intercept
