#include "trace/signature.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace mpitrace::trace {
namespace {

constexpr std::string_view separator = ", ";
constexpr std::string_view ellipsis = "...";

/// Counts multiply, and those of a wrong call or a damaged archive can be anything.
__extension__ using Count = unsigned __int128;

std::uint64_t saturated(Count count) {
    return static_cast<std::uint64_t>(std::min<Count>(count, UINT64_MAX));
}

/// The elements of one unit.
std::uint64_t length_of(const Pattern& pattern) {
    Count length = 0;
    for (const auto& run : pattern.runs()) length += run.count;
    return saturated(length);
}

bool is_packed(const Pattern& pattern) {
    return std::any_of(pattern.runs().begin(), pattern.runs().end(),
                       [](const auto& run) { return run.type == "MPI_PACKED"; });
}

/// The elements whose types are known.
Count known_length(const Signature& signature) {
    const auto units =
        signature.pattern.is_cut() ? std::min<std::uint64_t>(signature.units, 1) : signature.units;
    return Count{length_of(signature.pattern)} * units;
}

/// A place in a pattern that repeats without end.
class Cursor {
public:
    explicit Cursor(const Pattern& pattern) : runs_(pattern.runs()) {}

    [[nodiscard]] const std::string& type() const { return runs_[run_].type; }
    /// Elements until the type may change.
    [[nodiscard]] Count left() const { return runs_.size() == 1 ? ~Count{0} : runs_[run_].count - passed_; }
    void advance(Count elements) {
        passed_ += elements;
        if (runs_.size() == 1 || passed_ < runs_[run_].count) return;
        passed_ = 0;
        run_ = (run_ + 1) % runs_.size();
    }

private:
    const std::vector<Pattern::Run>& runs_;
    std::size_t run_ = 0;
    Count passed_ = 0;
};

// Two periodic sequences that agree for the sum of their periods agree for ever.
bool start_alike(const Pattern& first, const Pattern& second, Count elements) {
    elements = std::min(elements, Count{length_of(first)} + length_of(second));
    for (Cursor one(first), other(second); elements > 0;) {
        if (one.type() != other.type()) return false;
        const auto step = std::min({one.left(), other.left(), elements});
        one.advance(step);
        other.advance(step);
        elements -= step;
    }
    return true;
}

}  // namespace

Pattern::Pattern(std::string_view text) {
    while (!text.empty() && !cut_) {
        auto part = text.substr(0, text.find(separator));
        text.remove_prefix(std::min(text.size(), part.size() + separator.size()));
        std::uint64_t count = 1;
        const auto* end = std::from_chars(part.data(), part.data() + part.size(), count).ptr;
        if (end != part.data()) part.remove_prefix(std::min(part.size(), std::size_t(end - part.data()) + 1));
        cut_ = part.empty() || part == ellipsis;
        append(part, count);
    }
}

void Pattern::append(std::string_view type, std::uint64_t count) {
    if (cut_ || count == 0) return;
    if (!runs_.empty() && runs_.back().type == type) {
        runs_.back().count = saturated(Count{runs_.back().count} + count);
    } else if (runs_.size() < most_runs) {
        runs_.push_back({std::string(type), count});
    } else {
        cut_ = true;
    }
}

void Pattern::append(const Pattern& other, std::uint64_t times) {
    if (other.runs_.size() == 1 && !other.cut_)
        return append(other.runs_.front().type, saturated(Count{other.runs_.front().count} * times));
    for (; times > 0 && !cut_ && (other.cut_ || !other.runs_.empty()); --times) {
        for (const auto& run : other.runs_) append(run.type, run.count);
        cut_ = cut_ || other.cut_;
    }
}

std::uint64_t Pattern::shorten() {
    return runs_.size() == 1 && !cut_ ? std::exchange(runs_.front().count, 1) : 1;
}

std::string Pattern::text() const {
    std::string text;
    for (const auto& run : runs_) {
        if (!text.empty()) text += separator;
        if (run.count > 1) text += std::to_string(run.count) + ' ';
        text += run.type;
    }
    if (cut_) text.append(text.empty() ? "" : separator).append(ellipsis);
    return text;
}

std::string Signature::text() const {
    if (pattern.runs().size() != 1 || pattern.is_cut())
        return std::to_string(units) + " x (" + pattern.text() + ")";
    const auto& run = pattern.runs().front();
    return std::to_string(saturated(Count{run.count} * units)) + ' ' + run.type;
}

Match compare(const Signature& sent, const Signature& expected) {
    if (is_packed(sent.pattern) || is_packed(expected.pattern)) return Match::unknown;
    const auto given = known_length(sent);
    const auto room = known_length(expected);
    if (!start_alike(sent.pattern, expected.pattern, std::min(given, room))) return Match::different;
    const bool gives_more = sent.pattern.is_cut() && sent.units > 0;
    const bool has_more_room = expected.pattern.is_cut() && expected.units > 0;
    if (!gives_more && (given < room || (given == room && has_more_room))) return Match::shorter;
    if (!has_more_room && (given > room || (given == room && gives_more))) return Match::longer;
    return gives_more || has_more_room ? Match::unknown : Match::equal;
}

}  // namespace mpitrace::trace
