#pragma once

#include "commands/command.hpp"

namespace mpitrace::analyzer {

/// The option that every command takes.
inline Option threads_option(std::uint64_t& threads) {
    return {"--threads", &threads, "N", "Threads that read ranks (default: one for each core)"};
}

}  // namespace mpitrace::analyzer
