// What an endpoint gives or takes, by its arguments.
#pragma once

#include <unordered_map>

#include "replay/operations.hpp"
#include "trace/signature.hpp"

namespace mpitrace::analyzer {

/// A message, or one peer's block in a collective.
struct Payload {
    static constexpr std::uint32_t no_signature = UINT32_MAX;

    std::uint32_t signature = no_signature;  ///< A string of the archive.
    std::uint64_t units = 0;
    std::optional<std::uint64_t> bytes{};
};

/// The attributes of one direction.
struct Side {
    Attribute signature, units, bytes, digest;
    Parameter blocks;

    /// Of a call that has one buffer of one block in this direction.
    [[nodiscard]] Payload whole(const replay::Arguments& arguments) const;
    /// The block for a peer, in a collective whose blocks are equal.
    [[nodiscard]] Payload each(const replay::Arguments& arguments) const;
    /// The same where they vary. Nothing if they are not listed.
    [[nodiscard]] std::optional<Payload> listed(const replay::Arguments& arguments, std::size_t peer) const;
};
inline constexpr Side sent_side = {Attribute::send_signature, Attribute::send_units, Attribute::bytes,
                                   Attribute::send_digest, Parameter::send_blocks};
inline constexpr Side received_side = {Attribute::receive_signature, Attribute::receive_units,
                                       Attribute::capacity, Attribute::receive_digest,
                                       Parameter::receive_blocks};

/// What a one-sided access gives or takes at its target.
Payload target_of(const replay::Arguments& arguments);

/// From the lowest to the highest byte that an access touches, counted from the start of its window.
struct ByteRange {
    std::int64_t first = 0;
    std::int64_t last = 0;

    [[nodiscard]] std::uint64_t reach() const {
        return static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
    }
    /// "bytes 8 to 15"
    [[nodiscard]] std::string text() const;
    bool operator==(const ByteRange&) const = default;
};
/// Nothing if it touches none. A range that leaves 64 bits ends at their limit.
std::optional<ByteRange> target_range(const replay::Endpoint& access, const replay::Arguments& arguments,
                                      const replay::WindowMemory& target);

class Payloads {
public:
    explicit Payloads(const Definitions& definitions) : definitions_(definitions) {}

    /// By signatures or, where those cannot tell, by lengths.
    trace::Match compare(const Payload& sent, const Payload& expected);
    /// "4 MPI_DOUBLE", or "32 bytes".
    std::string text(const Payload& payload);

private:
    const trace::Pattern& pattern(std::uint32_t signature);

    const Definitions& definitions_;
    std::unordered_map<std::uint32_t, trace::Pattern> patterns_;
};

/// The replay holds each open handle in memory, and a check of a job that leaks millions must not.
inline bool holds_too_much(const Process& process) { return process.summary_events > 100'000; }

/// Whether the rank's timeline says what its calls were given, and no call has passed it by.
inline bool can_be_compared(const Process& process) {
    return process.has_arguments && process.problem.empty() && !holds_too_much(process);
}
inline bool has_whole_timeline(const Process& process) {
    return can_be_compared(process) && process.timeline_gaps.empty();
}

}  // namespace mpitrace::analyzer
