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
        std::string caller;
        std::string file;
        std::string module;
        bool reported_frame_only = false;

        [[nodiscard]] bool covers(const CallStack& site) const;
        [[nodiscard]] bool covers(const Frame& frame) const;
    };

    void index(std::size_t number);
    /// The entries that may cover a site, in their order.
    [[nodiscard]] std::set<std::size_t> entries_for(const CallStack& site) const;

    std::vector<Entry> entries_;
    /// Each entry is listed under the plain start of one of its patterns, so that a finding meets only the
    /// entries that share a name with it.
    std::unordered_map<std::string, std::vector<std::size_t>> by_start_;
    std::set<std::size_t> start_lengths_;
};

/// The narrowest entry that covers a finding wherever its lines move. It names the caller too, since any
/// function may be a wrapper that is not known as one.
std::string suppression_for(const Finding& finding);

}  // namespace mpitrace::analyzer
