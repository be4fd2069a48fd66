// The buffers that a call is given.
#pragma once

#include <bit>

#include "intercept/record/layout.hpp"

namespace mpitrace::intercept {

/// A count of one datatype: a message, or a collective's equal blocks. By default, one that MPI ignores.
struct Buffer {
    const void* address = nullptr;
    std::uint64_t count = 0;
    const Layout* layout = &no_layout;
    std::uint32_t blocks = 1;  ///< That lie at the address: none at MPI_IN_PLACE.
    std::uint32_t moved = 1;
    bool sparse = false;  ///< Some of its blocks are those of MPI_PROC_NULL.

    [[nodiscard]] std::uint64_t bytes() const { return count * layout->size * moved; }
    /// `blocks` and `moved` follow from the rest of a call's arguments.
    void add_to(trace::ArgumentsKey& key) const {
        key.add(reinterpret_cast<Word>(address), count, layout->key);
    }
    [[nodiscard]] event::Buffer describe(bool sent) const;
    static void list(trace::EventWriter& /*events*/, bool /*sent*/) {}
    [[nodiscard]] Block block() const {
        return layout->block(reinterpret_cast<Word>(address), sparse ? 0 : count * blocks);
    }
};

inline Buffer buffer_of(Call& call, const void* address, mpi::Count count, mpi::Datatype type) {
    return {address, static_cast<std::uint64_t>(std::max<mpi::Count>(count, 0)), &use_datatype(call, type)};
}

/// The ranks that a buffer has a block for.
struct Peers {
    std::uint32_t count = 0;
    std::uint64_t absent = 0;             ///< A bit for each of the first 64 that is MPI_PROC_NULL.
    std::uint32_t in_place = UINT32_MAX;  ///< One whose block stays where it is.
    bool are_ranks = true;                ///< Not neighbours.

    [[nodiscard]] bool has(std::uint32_t index) const { return index >= 64 || (absent >> index & 1U) == 0; }
    [[nodiscard]] std::uint32_t moved() const {
        return count - static_cast<std::uint32_t>(std::popcount(absent)) - (in_place < count ? 1 : 0);
    }
};

/// An array of the application's: of ints, or of the wider numbers of a large-count form.
class Numbers {
public:
    Numbers() = default;
    Numbers(const int* narrow) : narrow_(narrow) {}   // NOLINT(google-explicit-constructor)
    Numbers(const mpi::Count* wide) : wide_(wide) {}  // NOLINT(google-explicit-constructor)

    explicit operator bool() const { return narrow_ != nullptr || wide_ != nullptr; }
    mpi::Count operator[](std::size_t index) const {
        return narrow_ != nullptr ? narrow_[index] : wide_[index];
    }

private:
    const int* narrow_ = nullptr;
    const mpi::Count* wide_ = nullptr;
};

/// A buffer whose blocks differ by peer. By default, one that MPI ignores.
class VaryingBuffer {
public:
    struct Blocks {
        const void* address = nullptr;
        Peers peers;
        Numbers counts;
        Numbers offsets;  ///< Without them, each block follows the one before.
        std::uint32_t own_rank = 0;
    };

    VaryingBuffer() = default;
    VaryingBuffer(Call& call, const Blocks& blocks, mpi::Datatype type);
    /// With a datatype for each block, the offsets are bytes.
    VaryingBuffer(Call& call, const Blocks& blocks, const mpi::Stored<mpi::Datatype>* types);

    /// The same blocks, as given by MPI_IN_PLACE.
    [[nodiscard]] VaryingBuffer at(const void* address) const;

    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
    void add_to(trace::ArgumentsKey& key) const {
        key.add(reinterpret_cast<Word>(blocks_.address), key_.hash());
    }
    [[nodiscard]] event::Buffer describe(bool sent) const;
    /// Writes the runs of equal blocks, unless they are too many.
    void list(trace::EventWriter& events, bool sent) const;
    [[nodiscard]] Block block() const;

private:
    [[nodiscard]] std::uint64_t count_at(std::uint32_t index) const;
    [[nodiscard]] const Layout& layout_at(std::uint32_t index) const;
    [[nodiscard]] std::uint32_t end_of_run(std::uint32_t start) const;
    /// Calls `visit(peer, offset in bytes, count, layout)` for each block that is not empty.
    void for_blocks(const auto& visit) const;
    void add_block(std::uint32_t index, const Layout& layout);

    Blocks blocks_;
    const Layout* layout_ = &no_layout;
    const mpi::Stored<mpi::Datatype>* types_ = nullptr;
    Rank* rank_ = nullptr;
    std::uint64_t bytes_ = 0;
    trace::ArgumentsKey key_;
};

}  // namespace mpitrace::intercept
