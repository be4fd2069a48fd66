// Endpoints as they lie in a spool. Most differ from the last one of their call site only in the low bits of
// their times, so each is kept as its difference from a recent one, its model: a fifth of its size.
//
// The first word has a bit for each 64 bits that differ, and above those the number of the model. For each
// such bit follows one word with the exclusive or, or else 0 and two words. A first word of `whole` is
// followed by the endpoint as it is.
#pragma once

#include <cstring>

#include "replay/operations.hpp"

namespace mpitrace::analyzer::replay {

using PackedEndpoints = Stream<std::uint32_t>;

namespace packing {
inline constexpr std::size_t parts = sizeof(Endpoint) / sizeof(std::uint64_t);
inline constexpr std::uint32_t whole = UINT32_MAX;
using Whole = std::array<std::uint32_t, 2 * parts>;
using Models = std::array<std::array<std::uint64_t, parts>, 8>;
static_assert(std::uint64_t{Models().size()} << parts < whole);
}  // namespace packing

class EndpointWriter {
public:
    explicit EndpointWriter(StreamWriter<std::uint32_t>& out) : out_(out) {}

    void add(const Endpoint& endpoint) {
        const auto number = (index_of(endpoint.call.context) + index_of(endpoint.kind)) % models_.size();
        std::array<std::uint32_t, 1 + 3 * packing::parts> words;
        auto head = number << packing::parts;
        std::size_t size = 1;
#pragma GCC unroll 32
        for (std::size_t index = 0; index < packing::parts; ++index) {
            std::uint64_t part = 0;
            std::memcpy(&part, reinterpret_cast<const char*>(&endpoint) + index * sizeof part, sizeof part);
            if (part == models_[number][index]) continue;
            const auto difference = std::exchange(models_[number][index], part) ^ part;
            head |= 1U << index;
            if (difference > UINT32_MAX) {
                words[size++] = 0;
                words[size++] = static_cast<std::uint32_t>(difference >> 32U);
            }
            words[size++] = static_cast<std::uint32_t>(difference);
        }
        words[0] = static_cast<std::uint32_t>(head);
        out_.append({words.data(), size});
    }
    /// For one that will change. Returns the place to `replace`.
    std::uint64_t add_whole(const Endpoint& endpoint) {
        out_.push_back(packing::whole);
        out_.append(std::bit_cast<packing::Whole>(endpoint));
        return out_.size() - packing::Whole().size();
    }
    void replace(std::uint64_t place, const Endpoint& endpoint) {
        out_.overwrite(place, std::bit_cast<packing::Whole>(endpoint));
    }

private:
    StreamWriter<std::uint32_t>& out_;
    packing::Models models_{};
};

/// Like a StreamReader.
class EndpointReader {
public:
    EndpointReader(const PackedEndpoints& stream, std::size_t buffered) : in_(stream, buffered) {}

    Endpoint* peek() {
        if (!has_next_ && in_.peek() != nullptr) unpack();
        return has_next_ ? &next_ : nullptr;
    }
    /// After a `peek` that has found one.
    Endpoint& take() {
        has_next_ = false;
        return next_;
    }

private:
    void unpack() {
        has_next_ = true;
        const auto head = in_.take();
        if (head == packing::whole) {
            packing::Whole words;
            for (auto& word : words) word = in_.take();
            return void(next_ = std::bit_cast<Endpoint>(words));
        }
        auto& model = models_[head >> packing::parts];
        for (auto left = head % (1U << packing::parts); left != 0; left &= left - 1) {
            std::uint64_t difference = in_.take();
            if (difference == 0) {
                difference = std::uint64_t{in_.take()} << 32U;
                difference |= in_.take();
            }
            model[std::countr_zero(left)] ^= difference;
        }
        std::memcpy(static_cast<void*>(&next_), model.data(), sizeof next_);
    }

    StreamReader<std::uint32_t> in_;
    packing::Models models_{};
    Endpoint next_;
    bool has_next_ = false;
};

}  // namespace mpitrace::analyzer::replay
