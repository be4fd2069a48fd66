#include "trace/signature.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

namespace mpitrace::trace {
namespace {

constexpr std::string_view separator = ", ";
constexpr std::string_view ellipsis = "...";
/// A group repeats, so each level at least doubles the length.
constexpr unsigned deepest_group = 64;

/// Counts multiply, and those of a wrong call or a damaged archive can be anything.
__extension__ using Count = unsigned __int128;

std::string text_of(const Pattern::Run& run) {
    return run.count > 1 ? std::to_string(run.count) + ' ' + run.element : run.element;
}

std::uint64_t element_length(const Pattern::Run& run) { return run.group ? run.group->length() : 1; }

bool skip(std::string_view& text, std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
}

bool is_packed(const Pattern& pattern) {
    return std::any_of(pattern.runs().begin(), pattern.runs().end(),
                       [](const auto& run) { return run.element.find("MPI_PACKED") != std::string::npos; });
}

/// The elements whose types are known.
Count known_length(const Signature& signature) {
    const auto units =
        signature.pattern.is_cut() ? std::min<std::uint64_t>(signature.units, 1) : signature.units;
    return Count{signature.pattern.length()} * units;
}

/// A sequence of basic types as a polynomial, which can be worked out without spelling the sequence.
/// Sequences whose hashes differ are certainly different.
struct Fingerprint {
    static constexpr std::uint64_t prime = (std::uint64_t{1} << 61U) - 1;
    static constexpr std::uint64_t base = 0x1234'5678'9abc'def1;

    std::uint64_t hash = 0;
    std::uint64_t shift = 1;  ///< `base` to the power of the length.

    [[nodiscard]] Fingerprint then(Fingerprint next) const {
        return {static_cast<std::uint64_t>((Count{hash} * next.shift + next.hash) % prime),
                static_cast<std::uint64_t>(Count{shift} * next.shift % prime)};
    }
    [[nodiscard]] Fingerprint repeated(Count times) const {
        Fingerprint all;
        for (auto square = *this; times > 0; times /= 2, square = square.then(square)) {
            if (times % 2 == 1) all = all.then(square);
        }
        return all;
    }
};

Fingerprint start_of(const Pattern& pattern, Count elements);

/// Of up to one repetition of the pattern.
Fingerprint start_within(const Pattern& pattern, std::uint64_t elements) {
    Fingerprint start;
    for (auto run = pattern.runs().begin(); elements > 0; ++run) {
        const auto taken = std::min(elements, run->count * element_length(*run));
        const Fingerprint type{std::hash<std::string>{}(run->element) % Fingerprint::prime,
                               Fingerprint::base};
        start = start.then(run->group ? start_of(*run->group, taken) : type.repeated(taken));
        elements -= taken;
    }
    return start;
}

/// Of the first elements of a pattern that repeats without end.
Fingerprint start_of(const Pattern& pattern, Count elements) {
    if (elements == 0) return {};
    const auto whole = elements / pattern.length();
    const auto rest = start_within(pattern, static_cast<std::uint64_t>(elements % pattern.length()));
    return whole == 0 ? rest : start_within(pattern, pattern.length()).repeated(whole).then(rest);
}

}  // namespace

void Pattern::parse(std::string_view& text, unsigned depth) {
    if (text.empty() && depth == 0) return;
    do {
        std::uint64_t count = 1;
        const auto* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
        text.remove_prefix(static_cast<std::size_t>(end - text.data()));
        skip(text, " ");
        if (depth < deepest_group && skip(text, "(")) {
            Pattern group;
            group.parse(text, depth + 1);
            group.cut_ = group.cut_ || !skip(text, ")");
            append(group, count);
            cut_ = cut_ || group.cut_;
        } else {
            const auto type = text.substr(0, text.find_first_of(",()"));
            text.remove_prefix(type.size());
            cut_ = type.empty() || type == ellipsis;
            append({std::string(type), nullptr, 1}, count);
        }
    } while (!cut_ && skip(text, separator));
    cut_ = cut_ || (depth == 0 && !text.empty());
}

void Pattern::append(Run run, std::uint64_t times) {
    if (cut_ || times == 0) return;
    const auto added = Count{run.count * element_length(run)} * times;
    run.count *= times;
    const bool joins = !runs_.empty() && runs_.back().element == run.element;
    if (joins) run.count += runs_.back().count;
    const auto size = (joins ? text_size_ - text_of(runs_.back()).size() : text_size_ + separator.size()) +
                      text_of(run).size();
    cut_ = added > UINT64_MAX - length_ || size > longest_text;
    if (cut_) return;
    length_ += static_cast<std::uint64_t>(added);
    text_size_ = size;
    (joins ? runs_.back() : runs_.emplace_back()) = std::move(run);
}

void Pattern::append(const Pattern& other, std::uint64_t times) {
    if (cut_ || times == 0) return;
    if (other.runs_.size() > 1 && times > 1 && !other.cut_)
        return append({'(' + other.text() + ')', std::make_shared<Pattern>(other), 1}, times);
    for (const auto& run : other.runs_) append(run, other.cut_ ? 1 : times);
    cut_ = cut_ || other.cut_;
}

std::uint64_t Pattern::shorten() {
    if (runs_.size() != 1 || cut_) return 1;
    const auto run = runs_.front();
    *this = run.group ? *run.group : Pattern(run.element);
    return run.count;
}

std::string Pattern::text() const {
    std::string text;
    for (const auto& run : runs_) text.append(text.empty() ? "" : separator).append(text_of(run));
    if (cut_) text.append(text.empty() ? "" : separator).append(ellipsis);
    return text;
}

std::string Signature::text() const {
    const auto elements = Count{pattern.length()} * units;
    if (pattern.runs().size() != 1 || pattern.runs().front().group || pattern.is_cut() ||
        elements > UINT64_MAX)
        return std::to_string(units) + " x (" + pattern.text() + ")";
    return std::to_string(static_cast<std::uint64_t>(elements)) + ' ' + pattern.runs().front().element;
}

Match compare(const Signature& sent, const Signature& expected) {
    if (is_packed(sent.pattern) || is_packed(expected.pattern)) return Match::unknown;
    const auto given = known_length(sent);
    const auto room = known_length(expected);
    const auto common = std::min(given, room);
    if (start_of(sent.pattern, common).hash != start_of(expected.pattern, common).hash)
        return Match::different;
    const bool gives_more = sent.pattern.is_cut() && sent.units > 0;
    const bool has_more_room = expected.pattern.is_cut() && expected.units > 0;
    if (!gives_more && (given < room || (given == room && has_more_room))) return Match::shorter;
    if (!has_more_room && (given > room || (given == room && gives_more))) return Match::longer;
    return gives_more || has_more_room ? Match::unknown : Match::equal;
}

}  // namespace mpitrace::trace
