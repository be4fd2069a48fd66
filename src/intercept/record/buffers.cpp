#include "intercept/record/buffers.hpp"

namespace mpitrace::intercept {
namespace {

/// The bytes from the lowest to the highest of some blocks. The numbers of a wrong call may wrap around.
class Reach {
public:
    void cover(std::uint64_t offset, std::uint64_t count, const Layout& layout) {
        if (count == 0 || layout.size == 0) return;
        const auto first = offset + static_cast<std::uint64_t>(layout.true_lower_bound);
        for (const auto start : {first, first + (count - 1) * static_cast<std::uint64_t>(layout.extent)}) {
            low_ = std::min(low_, static_cast<std::int64_t>(start));
            high_ = std::max(
                high_, static_cast<std::int64_t>(start + static_cast<std::uint64_t>(layout.true_extent)));
        }
    }
    void place(event::Buffer& buffer, const void* address) const {
        if (low_ >= high_) return;
        buffer.address = reinterpret_cast<Word>(address) + static_cast<std::uint64_t>(low_);
        buffer.extent = static_cast<std::uint64_t>(high_) - static_cast<std::uint64_t>(low_);
    }

private:
    std::int64_t low_ = INT64_MAX;
    std::int64_t high_ = INT64_MIN;
};

}  // namespace

event::Buffer Buffer::describe(bool /*sent*/) const {
    event::Buffer buffer{layout->signature, count * layout->units};
    Reach reach;
    reach.cover(0, count * blocks, *layout);
    reach.place(buffer, address);
    return buffer;
}

VaryingBuffer::VaryingBuffer(Call& call, const Blocks& blocks, mpi::Datatype type) {
    if (!blocks.counts) return;
    blocks_ = blocks;
    layout_ = &use_datatype(call, type);
    key_.add_item(layout_->key);
    for (std::uint32_t index = 0; index < blocks.peers.count; ++index) add_block(index, *layout_);
}

// The datatype of an empty block may be anything.
VaryingBuffer::VaryingBuffer(Call& call, const Blocks& blocks, const mpi::Stored<mpi::Datatype>* types) {
    if (!blocks.counts || types == nullptr) return;
    blocks_ = blocks;
    types_ = types;
    rank_ = &call.rank();
    for (std::uint32_t index = 0; index < blocks.peers.count; ++index) {
        const auto& layout = count_at(index) > 0 ? use_datatype(call, handle_at(types, index)) : no_layout;
        key_.add_item(layout.key);
        add_block(index, layout);
    }
}

void VaryingBuffer::add_block(std::uint32_t index, const Layout& layout) {
    const auto count = count_at(index);
    key_.add_item(count + 1, count > 0 && blocks_.offsets ? blocks_.offsets[index] : 0);
    if (index != blocks_.peers.in_place) bytes_ += count * layout.size;
}

VaryingBuffer VaryingBuffer::at(const void* address) const {
    auto copy = *this;
    copy.blocks_.address = address;
    return copy;
}

std::uint64_t VaryingBuffer::count_at(std::uint32_t index) const {
    return blocks_.peers.has(index)
               ? static_cast<std::uint64_t>(std::max<mpi::Count>(blocks_.counts[index], 0))
               : 0;
}

const Layout& VaryingBuffer::layout_at(std::uint32_t index) const {
    if (types_ == nullptr || count_at(index) == 0) return *layout_;
    return layout_of(*rank_, rank_->values.find(HandleKind::datatype, value_of(handle_at(types_, index))));
}

void VaryingBuffer::for_blocks(const auto& visit) const {
    std::uint64_t before = 0;
    for (std::uint32_t peer = 0; peer < blocks_.peers.count; ++peer) {
        const auto count = count_at(peer);
        if (count == 0) continue;
        const auto& layout = layout_at(peer);
        const auto offset = blocks_.offsets ? static_cast<std::uint64_t>(blocks_.offsets[peer]) : before;
        visit(peer, types_ != nullptr ? offset : offset * static_cast<std::uint64_t>(layout.extent), count,
              layout);
        before += count;
    }
}

Block VaryingBuffer::block() const {
    if (is_in_place(blocks_.address)) return {};
    Typemap map(types_ != nullptr);
    for_blocks([&](auto /*peer*/, auto offset, auto count, const Layout& layout) {
        map.add(layout.block(offset, count));
    });
    return {reinterpret_cast<Word>(blocks_.address), 1, 0, std::move(map).share()};
}

event::Buffer VaryingBuffer::describe(bool sent) const {
    event::Buffer buffer{layout_->signature};
    Reach reach;
    for_blocks([&, own = blocks_.own_rank](auto peer, auto offset, auto count, const Layout& layout) {
        reach.cover(offset, count, layout);
        if (blocks_.peers.are_ranks)
            buffer.digest += block_digest(sent ? own : peer, sent ? peer : own, count * layout.size);
    });
    if (!is_in_place(blocks_.address)) reach.place(buffer, blocks_.address);
    return buffer;
}

std::uint32_t VaryingBuffer::end_of_run(std::uint32_t start) const {
    auto end = start + 1;
    while (end < blocks_.peers.count && count_at(end) == count_at(start) &&
           layout_at(end).key == layout_at(start).key)
        ++end;
    return end;
}

void VaryingBuffer::list(trace::EventWriter& events, bool sent) const {
    std::uint32_t runs = 0;
    for (std::uint32_t start = 0; start < blocks_.peers.count; start = end_of_run(start)) {
        if (++runs > limit::block_runs) return;
    }
    for (std::uint32_t start = 0, end = 0; start < blocks_.peers.count; start = end) {
        end = end_of_run(start);
        const auto& layout = layout_at(start);
        const auto count = count_at(start);
        events.put(
            event::Blocks{sent, end - start, layout.signature, count * layout.units, count * layout.size});
    }
}

}  // namespace mpitrace::intercept
