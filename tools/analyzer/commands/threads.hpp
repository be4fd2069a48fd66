#pragma once

#include "commands/command.hpp"

namespace mpitrace::analyzer {

/// The options that every command takes.
inline Option threads_option(std::uint64_t& threads) {
    return {"--threads", &threads, "N", "Threads that read ranks (default: one for each core)"};
}

inline Option statistics_option(bool& show) {
    return {"--statistics", &show, "", "Say on stderr how much of the matching each process has done"};
}

}  // namespace mpitrace::analyzer
