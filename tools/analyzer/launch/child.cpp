#include "launch/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "text/terminal.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {
namespace {

using Stopwatch = std::chrono::steady_clock;

/// What a launcher gets, after SIGTERM, to end remote ranks and remove its files.
constexpr std::chrono::seconds grace{5};

std::vector<char*> arguments_of(const Words& command) {
    std::vector<char*> arguments;
    for (const auto& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    return arguments;
}

/// Launchers put ranks into process groups and sessions of their own, so only parentage finds them.
std::vector<pid_t> descendants() {
    std::multimap<pid_t, pid_t> children;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
        const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
        if (pid <= 0) continue;
        constexpr int parent = 4;
        children.emplace(static_cast<pid_t>(trace::process_statistic(std::to_string(pid), parent)), pid);
    }
    std::vector<pid_t> found = {getpid()};
    for (std::size_t next = 0; next < found.size(); ++next) {
        while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
    }
    return {found.begin() + 1, found.end()};
}

void signal_descendants(std::initializer_list<int> signals) {
    const auto processes = descendants();
    for (const int number : signals) {
        for (const auto pid : processes) kill(pid, number);
    }
}

class Child {
public:
    Child(const Words& command, const Variables& variables) {
        std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, the command's status would be lost.
        sigemptyset(&awaited_);
        for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
            struct sigaction action {};
            sigaction(number, nullptr, &action);
            if (action.sa_handler != SIG_IGN) sigaddset(&awaited_, number);
        }
        prctl(PR_SET_CHILD_SUBREAPER, 1);  // Orphans stay our descendants.
        sigprocmask(SIG_BLOCK, &awaited_, &before_);
        pid_ = fork();
        if (pid_ < 0) trace::throw_system_error(command.front());
        if (pid_ > 0) return;

        prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigprocmask(SIG_SETMASK, &before_, nullptr);
        for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
        execvp(command.front().c_str(), arguments_of(command).data());
        const int error = errno;
        print_error("cannot run " + command.front() + ": " + std::strerror(error));
        _exit(error == ENOENT ? 127 : 126);
    }

    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    ~Child() {
        if (pid_ != 0) end_all();
        // A second copy of the signal that ended the command must not cost the report.
        for (const timespec now{}; sigtimedwait(&awaited_, nullptr, &now) > 0;) {
        }
        sigprocmask(SIG_SETMASK, &before_, nullptr);
    }

    CommandOutcome wait(std::optional<double> seconds, const std::function<void()>& meanwhile,
                        std::function<void()> last_look) {
        last_look_ = std::move(last_look);
        const auto start = Stopwatch::now();
        for (reap(); pid_ != 0; reap()) {
            outcome_.timed_out =
                seconds && std::chrono::duration<double>(Stopwatch::now() - start).count() >= *seconds;
            if (outcome_.timed_out) break;
            meanwhile();
            await_signal();
        }
        if (outcome_.timed_out) look_once();
        if (outcome_.timed_out || outcome_.interruption != 0) end_all();
        if (outcome_.timed_out) outcome_.status = CommandOutcome::status_timed_out;
        pid_ = 0;
        return outcome_;
    }

private:
    /// Returns whether any child is left.
    bool reap() {
        for (int status = 0;;) {
            const auto ended = waitpid(-1, &status, WNOHANG);
            if (ended <= 0) return ended == 0;
            if (ended != pid_) continue;
            pid_ = 0;
            outcome_.fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            outcome_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }

    void await_signal() {
        constexpr timespec interval{0, 200'000'000};
        siginfo_t info{};
        const int number = sigtimedwait(&awaited_, &info, &interval);
        if (number <= 0 || number == SIGCHLD) return;
        if (number != SIGUSR1 && number != SIGUSR2) {
            outcome_.interruption = number;
            look_once();
        }
        // The terminal's keys have reached the command already, and mpirun takes a second Ctrl-C as an order
        // to skip its clean-up.
        const bool typed = info.si_code == SI_KERNEL && number != SIGHUP;
        if (pid_ != 0 && !(typed && getpgid(pid_) == getpgrp())) kill(pid_, number);
    }

    void look_once() {
        if (const auto look = std::exchange(last_look_, {})) look();
    }

    void end_all() {
        // All stop before any dies, so that the trace shows the hang and not how ranks reacted to a peer's
        // death.
        signal_descendants({SIGSTOP, SIGTERM, SIGCONT});
        for (const auto end = Stopwatch::now() + grace; reap() && Stopwatch::now() < end;) await_signal();
        // A process that is stuck in the kernel, or is another user's, may never go.
        for (const auto end = Stopwatch::now() + grace; reap() && Stopwatch::now() < end; await_signal()) {
            signal_descendants({SIGKILL});
        }
    }

    sigset_t awaited_{};
    sigset_t before_{};
    pid_t pid_ = 0;  ///< 0 once it has ended.
    CommandOutcome outcome_;
    std::function<void()> last_look_;
};

}  // namespace

std::optional<std::string> output_of(const Words& command) {
    std::signal(SIGCHLD, SIG_DFL);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) trace::throw_system_error(command.front());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    const auto arguments = arguments_of(command);
    const int error = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = read(ends[0], block.data(), block.size())) > 0;) {
        text.append(block.data(), static_cast<std::size_t>(size));
    }
    close(ends[0]);
    if (int status = 0; error != 0 || waitpid(pid, &status, 0) != pid || status != 0) return std::nullopt;
    return text;
}

CommandOutcome run_child(const Words& command, const Variables& variables, std::optional<double> seconds,
                         const std::function<void()>& meanwhile, std::function<void()> last_look) {
    return Child(command, variables).wait(seconds, meanwhile, std::move(last_look));
}

}  // namespace mpitrace::analyzer
