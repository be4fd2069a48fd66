#include "check/rules/payloads.hpp"

#include <fmt/core.h>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {

using trace::Match;

Payload Side::each(const replay::Arguments& arguments) const {
    return {arguments.attributes.get(signature, Payload::no_signature), arguments.attributes.number(units)};
}

// A datatype that the trace does not know has neither a signature nor a size.
Payload Side::whole(const replay::Arguments& arguments) const {
    auto payload = each(arguments);
    if (arguments.attributes.has(signature) || arguments.attributes.has(bytes))
        payload.bytes = arguments.attributes.number(bytes);
    return payload;
}

std::optional<Payload> Side::listed(const replay::Arguments& arguments, std::size_t peer) const {
    for (const auto& run : arguments.runs) {
        if (run.parameter != blocks) continue;
        if (peer < run.length) {
            return Payload{run.attributes.get(signature, Payload::no_signature), run.attributes.number(units),
                           run.attributes.number(Attribute::bytes)};
        }
        peer -= run.length;
    }
    return std::nullopt;
}

Payload target_of(const replay::Arguments& arguments) {
    return {arguments.attributes.get(Attribute::target_signature, Payload::no_signature),
            arguments.attributes.number(Attribute::target_units)};
}

std::string ByteRange::text() const {
    return first == last ? fmt::format("byte {}", first) : fmt::format("bytes {} to {}", first, last);
}

std::optional<ByteRange> target_range(const replay::Endpoint& access, const replay::Arguments& arguments,
                                      const replay::WindowMemory& target) {
    const auto extent = arguments.attributes.number(Attribute::target_extent);
    if (extent == 0) return std::nullopt;
    __extension__ using Wide = __int128;
    const auto first =
        Wide{static_cast<std::int64_t>(access.ordinal)} * static_cast<std::int64_t>(target.unit) +
        arguments.attributes.get<std::int64_t>(Attribute::target_offset, 0);
    const auto narrow = [](Wide byte) {
        return static_cast<std::int64_t>(std::clamp<Wide>(byte, INT64_MIN, INT64_MAX));
    };
    return ByteRange{narrow(first), narrow(first + extent - 1)};
}

Match Payloads::compare(const Payload& sent, const Payload& expected) {
    const auto by_length = [](std::uint64_t given, std::uint64_t room) {
        return given < room ? Match::shorter : given > room ? Match::longer : Match::equal;
    };
    if (sent.signature != Payload::no_signature && expected.signature != Payload::no_signature) {
        if (sent.signature == expected.signature) return by_length(sent.units, expected.units);
        const auto match = trace::compare({pattern(sent.signature), sent.units},
                                          {pattern(expected.signature), expected.units});
        if (match != Match::unknown) return match;
    }
    return sent.bytes && expected.bytes ? by_length(*sent.bytes, *expected.bytes) : Match::unknown;
}

std::string Payloads::text(const Payload& payload) {
    if (payload.signature == Payload::no_signature) return counted(payload.bytes.value_or(0), "byte");
    return trace::Signature{pattern(payload.signature), payload.units}.text();
}

const trace::Pattern& Payloads::pattern(std::uint32_t signature) {
    return patterns_.try_emplace(signature, definitions_.string(signature)).first->second;
}

}  // namespace mpitrace::analyzer
