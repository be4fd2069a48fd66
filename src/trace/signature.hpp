// Type signatures: the sequence of basic types in a message, whatever its layout in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace mpitrace::trace {

/// The basic types that a signature repeats. docs/archive-format.md has its form as text.
class Pattern {
public:
    struct Run {
        std::string element;                   ///< A basic type, or the text of `group` in brackets.
        std::shared_ptr<const Pattern> group;  ///< Null for a basic type.
        std::uint64_t count = 0;
    };
    /// A pattern is cut where its text would grow longer.
    static constexpr std::size_t longest_text = 4000;

    Pattern() = default;
    /// What follows a part that cannot be read counts as cut off.
    explicit Pattern(std::string_view text) { parse(text, 0); }

    void append(const Pattern& other, std::uint64_t times);
    /// Makes a pattern of one run one repetition long. Returns how often the new pattern repeats in the old.
    std::uint64_t shorten();

    [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
    /// The basic types in it, as far as it is known.
    [[nodiscard]] std::uint64_t length() const { return length_; }
    /// Only its start is known.
    [[nodiscard]] bool is_cut() const { return cut_; }
    [[nodiscard]] std::string text() const;

private:
    void parse(std::string_view& text, unsigned depth);
    void append(Run run, std::uint64_t times);

    std::vector<Run> runs_;
    std::uint64_t length_ = 0;
    std::size_t text_size_ = 0;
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
