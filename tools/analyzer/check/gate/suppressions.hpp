// Findings that a team has chosen to live with. docs/adoption.md describes the file.
#pragma once

#include "check/gate/entry_file.hpp"
#include "check/gate/rule_choice.hpp"
#include "check/result.hpp"

namespace mpitrace::analyzer {

class Suppressions {
public:
    static constexpr std::string_view kind = "suppressions";

    /// Throws for a wrong line.
    void add(const EntryFile& file);
    /// Moves what matches to `result.suppressed`, and says how much each entry was used.
    void apply(CheckResult& result) const;

private:
    /// An empty pattern matches anything.
    struct Entry {
        SuppressionUse use;
        RuleSet rules;
        std::string call;
        std::string function;
        std::string file;
        std::string module;
        bool reported_frame_only = false;

        void set(const EntryFile& source, const EntryLine& line, const Field& field);
        [[nodiscard]] bool covers(const Finding& finding) const;
        [[nodiscard]] bool covers(const CallStack& site) const;
        [[nodiscard]] bool covers(const Frame& frame) const;
    };

    std::vector<Entry> entries_;
};

/// The narrowest entry that covers a finding wherever its lines move.
std::string suppression_for(const Finding& finding);

}  // namespace mpitrace::analyzer
