// Holds what calls did with their buffers against the variables that those lay in.
#pragma once

#include "trace/convert/variables.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

struct BufferVerdict {
    Misuse misuse;
    std::string text;  ///< What is wrong, and on a second line what to do.
};

/// For the placements in one module.
class BufferJudge {
public:
    explicit BufferJudge(DebugInformation& file) : file_(file), variables_(file) {}

    /// At most one for each rule.
    const std::vector<BufferVerdict>& judge(const Ledger& receipt, const PlacementCell& cell);
    [[nodiscard]] bool can_judge(const Placement& placement);

private:
    DebugInformation& file_;
    Variables variables_;
    std::map<std::string, std::vector<BufferVerdict>> known_;  ///< Most ranks ask the same.
};

}  // namespace mpitrace::trace
