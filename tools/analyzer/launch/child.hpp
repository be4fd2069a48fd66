// Runs other programs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mpitrace::analyzer {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

/// What a program prints on stdout, or nothing if it fails.
std::optional<std::string> output_of(const Words& command);

struct CommandOutcome {
    static constexpr int status_timed_out = 124;  ///< As timeout(1) has it.

    int status = 0;        ///< As a shell gives it.
    int fatal_signal = 0;  ///< The signal that killed the command.
    int interruption = 0;  ///< The signal that asked us to stop.
    bool timed_out = false;
};

/// Runs a command that shares our terminal and gets our signals, calling `meanwhile` a few times a second. If
/// it is interrupted or its time is up, `last_look` is called, and whatever it started is ended too. A
/// command that cannot be started says why, and has the status 126 or 127.
CommandOutcome run_child(const Words& command, const Variables& variables, std::optional<double> seconds,
                         const std::function<void()>& meanwhile, std::function<void()> last_look);

}  // namespace mpitrace::analyzer
