// Processes that share out the ranks of a job. The leader, process 0, runs the command; the others serve it.
#pragma once

#include <functional>
#include <string>

namespace mpitrace::analyzer {

/// Only the main thread may use it.
class AnalyzerProcesses {
public:
    virtual ~AnalyzerProcesses() = default;
    [[nodiscard]] virtual unsigned size() const = 0;
    [[nodiscard]] virtual unsigned own_number() const = 0;
    /// Returns once the message is being received, so that no process runs far ahead of the leader.
    virtual void send(unsigned receiver, const std::string& message) = 0;
    virtual std::string receive(unsigned sender) = 0;
};

/// Runs `command` and returns the exit status. It gets null if this process is alone.
/// Each program defines this with a file of programs/.
int run_on_processes(const std::function<int(AnalyzerProcesses*)>& command);

}  // namespace mpitrace::analyzer
