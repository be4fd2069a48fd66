// Which bytes a datatype stands for.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "trace/journal/cells.hpp"

namespace mpitrace::intercept {

/// Addresses, or offsets that wrap around as addresses do.
struct Span {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    [[nodiscard]] std::uint64_t size() const { return end - begin; }
    [[nodiscard]] bool meets(Span other) const { return begin < other.end && other.begin < end; }
};

class Typemap;

/// Copies of a typemap at equal distances. With an address as its offset, it is a call's buffer.
struct Block {
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
    std::uint64_t stride = 0;
    std::shared_ptr<const Typemap> part{};  ///< Null if it is not known.

    /// Whether it has no byte that is known.
    [[nodiscard]] bool empty() const;

    // These need a block that is not empty.

    /// From the lowest byte to the highest.
    [[nodiscard]] Span hull() const;
    /// What has to lie in one variable. Byte displacements can lead from one variable to another, so where
    /// there are any, that is only the first run of each copy.
    [[nodiscard]] Span within_one_variable() const;
    [[nodiscard]] bool is_dense() const;
    /// Appends its runs of bytes, in the order of the typemap. Returns false if they come to over `most`.
    bool list(std::vector<Span>& spans, std::size_t most, std::uint64_t base = 0) const;
    /// Fills `elements` with the first of each block, and returns the rest.
    [[nodiscard]] std::span<trace::Element> sample(std::span<trace::Element> elements,
                                                   std::uint64_t base) const;
};

/// It keeps a datatype's structure, and so takes room for the constructor's arguments and not for the data.
class Typemap {
public:
    /// `scattered` says that its blocks are placed by byte displacements.
    explicit Typemap(bool scattered = false) : scattered_(scattered) {}
    /// Of a basic type, or of some bytes in a row of which no more is known.
    static std::shared_ptr<const Typemap> of_run(Span bytes, trace::Element element = {});
    static std::shared_ptr<const Typemap> of(Block block);

    void add(Block block);
    /// Null if a part is not known, or if it has too many.
    std::shared_ptr<const Typemap> share() &&;

private:
    friend struct Block;

    std::vector<Block> blocks_;
    trace::Element element_;  ///< If it has no blocks.
    Span hull_;
    std::uint8_t depth_ = 0;
    bool dense_ = true;  ///< Each byte of the hull comes once.
    bool scattered_;
    bool known_ = true;
};

}  // namespace mpitrace::intercept
