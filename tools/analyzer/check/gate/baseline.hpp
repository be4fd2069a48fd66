// The findings that a code had when the gate was switched on. docs/adoption.md describes the file.
#pragma once

#include "check/gate/entry_file.hpp"
#include "check/gate/identity.hpp"
#include "check/result.hpp"

namespace mpitrace::analyzer {

class Baseline {
public:
    static constexpr std::string_view kind = "baseline";

    /// In the order of the file, which keeps the changes of one source file together.
    struct Key {
        Place place;
        std::string rule;
        std::string call;

        auto operator<=>(const Key&) const = default;
    };

    Baseline() = default;
    /// Throws for a wrong line.
    explicit Baseline(const EntryFile& file);
    /// Allows exactly the findings of `result`, with those that another baseline has set aside.
    explicit Baseline(const CheckResult& result);

    /// Moves what it allows to `result.baselined`, and says of the rest whether it is new or worse.
    void apply(CheckResult& result) const;

    /// Allows all that `other` does, too.
    void include(const Baseline& other);
    void take_comments(const Baseline& other);
    /// The lines for entries that `other` does not have.
    [[nodiscard]] std::vector<std::string> entries_beyond(const Baseline& other) const;
    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] std::string text() const;

private:
    struct Entry {
        std::uint64_t count = 0;  ///< On one rank of one job.
        std::string comments;
    };
    struct Claim;

    [[nodiscard]] const Entry* find(const Rule& rule, const CallStack& site, std::size_t frame) const;
    static void share_out(std::vector<std::pair<Claim*, std::uint64_t>> load);

    std::map<Key, Entry> entries_;
    std::string heading_;
    std::string footing_;
};

}  // namespace mpitrace::analyzer
