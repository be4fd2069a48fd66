// Decides which findings are shown, and which of them fail.
#pragma once

#include "check/gate/baseline.hpp"
#include "check/gate/suppressions.hpp"

namespace mpitrace::analyzer {

/// As the command line has them.
struct GateSettings {
    std::vector<std::string> fail_on;
    std::vector<std::string> ignore;
    std::vector<std::string> suppressions;
    std::string baseline;
    std::string write_baseline;
    bool only_repeated_leaks = false;
    bool strict = false;
};

class Gate {
public:
    /// Reads the files, and throws for whatever is wrong with them or with the settings.
    explicit Gate(const GateSettings& settings);

    void apply(CheckResult& result) const;
    /// Does nothing unless that was asked for. Returns lines that say what changed.
    [[nodiscard]] std::vector<std::string> write_baseline(const CheckResult& result) const;

private:
    void note_unchecked(CheckResult& result) const;

    bool strict_;
    RuleSet failing_;
    RuleSet failing_unproven_;
    bool only_repeated_leaks_;
    RuleSet ignored_;
    Suppressions suppressions_;
    std::optional<Baseline> baseline_;
    std::string target_;
    Baseline replaced_;  ///< What the target holds now.
};

}  // namespace mpitrace::analyzer
