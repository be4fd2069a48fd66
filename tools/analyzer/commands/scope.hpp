// The options that pick some ranks and a window of time.
#pragma once

#include "archive/selection.hpp"
#include "commands/command.hpp"

namespace mpitrace::analyzer {

class ScopeOptions {
public:
    Options options();
    /// Throws for bad usage.
    [[nodiscard]] Scope scope() const;

private:
    std::string ranks_;
    double from_ = 0;
    std::optional<double> to_;
};

}  // namespace mpitrace::analyzer
