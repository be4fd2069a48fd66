#include "intercept/memory/typemap.hpp"

namespace mpitrace::intercept {
namespace {

bool is_below(std::uint64_t a, std::uint64_t b) { return static_cast<std::int64_t>(a - b) < 0; }

Span joined(Span a, Span b) {
    return {is_below(a.begin, b.begin) ? a.begin : b.begin, is_below(a.end, b.end) ? b.end : a.end};
}

/// Of all the block's copies of `one`.
Span repeated(const Block& block, Span one) {
    const auto last = block.offset + (block.count - 1) * block.stride;
    return joined({block.offset + one.begin, block.offset + one.end}, {last + one.begin, last + one.end});
}

}  // namespace

bool Block::empty() const { return count == 0 || part == nullptr || part->hull_.size() == 0; }

Span Block::hull() const { return repeated(*this, part->hull_); }

Span Block::within_one_variable() const {
    return part->scattered_ ? repeated(*this, part->blocks_.front().within_one_variable()) : hull();
}

bool Block::is_dense() const { return part->dense_ && (count == 1 || stride == part->hull_.size()); }

bool Block::list(std::vector<Span>& spans, std::size_t most, std::uint64_t base) const {
    const auto append = [&](Span span, std::uint64_t shift) {
        spans.push_back({span.begin + shift, span.end + shift});
        return spans.size() <= most;
    };
    if (is_dense()) return append(hull(), base);
    if (count > most) return false;
    for (std::uint64_t copy = 0; copy < count; ++copy) {
        const auto start = base + offset + copy * stride;
        const auto lists = [&](const Block& block) { return block.list(spans, most, start); };
        if (!(part->dense_ ? append(part->hull_, start) : std::ranges::all_of(part->blocks_, lists)))
            return false;
    }
    return true;
}

std::span<trace::Element> Block::sample(std::span<trace::Element> elements, std::uint64_t base) const {
    if (part->blocks_.empty()) {
        elements.front() = part->element_;
        elements.front().offset = static_cast<std::int64_t>(base + offset);
        return elements.subspan(1);
    }
    for (auto block = part->blocks_.begin(); block != part->blocks_.end() && !elements.empty(); ++block)
        elements = block->sample(elements, base + offset);
    return elements;
}

std::shared_ptr<const Typemap> Typemap::of_run(Span bytes, trace::Element element) {
    auto run = std::make_shared<Typemap>();
    run->hull_ = bytes;
    run->element_ = element;
    return run;
}

std::shared_ptr<const Typemap> Typemap::of(Block block) {
    Typemap map;
    map.add(std::move(block));
    return std::move(map).share();
}

void Typemap::add(Block block) {
    constexpr std::size_t most_blocks = 1U << 16U;
    constexpr std::uint8_t deepest = 12;  // Each step takes room on the caller's stack.
    if (block.count > 0 && (block.part == nullptr || block.part->depth_ == deepest)) known_ = false;
    if (blocks_.size() == most_blocks) known_ = false;
    if (!known_ || block.empty()) return;
    const auto bytes = block.hull();
    dense_ = dense_ && block.is_dense() && (blocks_.empty() || bytes.begin == hull_.end);
    hull_ = blocks_.empty() ? bytes : joined(hull_, bytes);
    scattered_ = scattered_ || block.part->scattered_;
    depth_ = std::max(depth_, static_cast<std::uint8_t>(block.part->depth_ + 1));
    blocks_.push_back(std::move(block));
}

std::shared_ptr<const Typemap> Typemap::share() && {
    return known_ ? std::make_shared<const Typemap>(std::move(*this)) : nullptr;
}

}  // namespace mpitrace::intercept
