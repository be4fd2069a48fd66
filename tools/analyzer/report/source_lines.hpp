#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/call_stack.hpp"

namespace mpitrace::analyzer {

/// Quotes source files, if they are on this machine. It reads each once.
class SourceLines {
public:
    /// Line `number` of the frame's file, with tabs expanded, cut if it is very long, and not yet printable.
    std::optional<std::string> line(const Frame& frame, std::uint32_t number);

private:
    std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace mpitrace::analyzer
