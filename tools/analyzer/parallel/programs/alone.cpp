#include "parallel/processes.hpp"

namespace mpitrace::analyzer {

int run_on_processes(const std::function<int(AnalyzerProcesses*)>& command) { return command(nullptr); }

}  // namespace mpitrace::analyzer
