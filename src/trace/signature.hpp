// Type signatures: the sequence of basic types in a message, whatever its layout in memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mpitrace::trace {

/// The basic types that a signature repeats. docs/archive-format.md has its form as text.
class Pattern {
public:
    struct Run {
        std::string type;
        std::uint64_t count = 0;
        bool operator==(const Run&) const = default;
    };
    static constexpr std::size_t most_runs = 32;

    Pattern() = default;
    /// What follows a part that cannot be read counts as cut off.
    explicit Pattern(std::string_view text);

    void append(const Pattern& other, std::uint64_t times);
    /// Makes a single run one element long. Returns how often the new pattern repeats in the old.
    std::uint64_t shorten();

    [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
    /// Only its start is known.
    [[nodiscard]] bool is_cut() const { return cut_; }
    [[nodiscard]] std::string text() const;

private:
    void append(std::string_view type, std::uint64_t count);

    std::vector<Run> runs_;
    bool cut_ = false;
};

struct Signature {
    const Pattern& pattern;
    std::uint64_t units;

    /// "4 MPI_DOUBLE", or "2 x (MPI_INT, 3 MPI_DOUBLE)".
    [[nodiscard]] std::string text() const;
};

enum class Match : std::uint8_t {
    equal,
    shorter,    ///< What is sent is the start of what is expected: legal in a message, not in a collective.
    longer,     ///< What is expected is only the start of what is sent.
    different,  ///< A basic type differs.
    unknown,  ///< One side is MPI_PACKED, or they agree as far as they are known. Only bytes can be compared.
};

Match compare(const Signature& sent, const Signature& expected);

}  // namespace mpitrace::trace
