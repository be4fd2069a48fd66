#include "intercept/memory/placements.hpp"

#include "intercept/memory/loans.hpp"
#include "intercept/process/linkage.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

using trace::Placement;

std::int64_t distance(std::uint64_t from, std::uint64_t to) { return static_cast<std::int64_t>(to - from); }

bool is_same_array(const Placement& a, const Placement& b) {
    return a.frame.offset == b.frame.offset && a.from_frame_end == b.from_frame_end &&
           a.elements.front().type == b.elements.front().type;
}

/// `home` is the frame's return address, or the module's bias. A site keeps its first arrays, each at its
/// longest, and then the latest: a loop runs past the end of its variable last.
void keep(const Caller& caller, std::uintptr_t home, std::uintptr_t address, Placement placement) {
    constexpr std::size_t most_cells = 16;
    auto& rank = caller.thread.rank;
    auto& lendings = Lendings::of(rank);
    const auto rewrite = [&](trace::PlacementCell& cell) {
        trace::publish(cell.type, trace::CellType::vacant);
        cell.site = caller.site.id;
        cell.thread = caller.thread.events.thread();
        cell.time = Recorder::now();
        cell.placement = placement;
        trace::Journal::show(cell);
    };
    {
        const std::lock_guard lock(lendings.placing);
        const auto& cells = lendings.placements[&caller.site];
        trace::PlacementCell* latest = nullptr;
        for (const auto& [other_home, cell] : cells) {
            const auto& known = cell->placement;
            if (other_home != home || known.content != placement.content) continue;
            latest = cell;
            placement.frame.module = known.frame.module;
            if (placement.is_local()) placement.frame = known.frame;
            if (!is_same_array(known, placement)) continue;
            if (placement.low < known.low || placement.high > known.high) {
                placement.low = std::min(placement.low, known.low);
                placement.high = std::max(placement.high, known.high);
                rewrite(*cell);
            }
            return;
        }
        if (cells.size() >= most_cells) return latest != nullptr ? rewrite(*latest) : void();
    }
    trace::aside([&] {
        placement.frame = rank.sites.frame_at(address);
        auto& cell = rank.recorder.journal().add<trace::PlacementCell>();
        rewrite(cell);
        const std::lock_guard lock(lendings.placing);
        lendings.placements[&caller.site].emplace_back(home, &cell);
    });
}

bool place(const Caller& caller, std::uint64_t anchor, Span bytes, const Residence& residence,
           Placement placement) {
    placement.low = distance(anchor, bytes.begin);
    placement.high = distance(anchor, bytes.end);
    if (const auto* frame = residence.frame()) {
        placement.from_frame_end = distance(frame->end, anchor);
        placement.from_stack_pointer = distance(frame->begin, anchor);
        if (frame->frame_pointer != 0) placement.from_frame_pointer = distance(frame->frame_pointer, anchor);
        keep(caller, residence.return_address(), residence.return_address() - 1, placement);
        return true;
    }
    const auto module = trace::module_at(anchor);
    if (!module) return false;
    placement.frame.offset = anchor - module->bias;
    if (!is_part_of_mpi(module->name)) keep(caller, module->bias, anchor, placement);
    return true;
}

}  // namespace

bool note_placement(const Caller& caller, const Block& array, const Residence& residence,
                    trace::Content content) {
    const auto bytes = array.within_one_variable();
    const auto anchor = anchor_of(array.offset, bytes);
    Placement placement;
    placement.content = content;
    static_cast<void>(array.sample(placement.elements, -anchor));
    return place(caller, anchor, bytes, residence, placement);
}

void note_placement(const Caller& caller, std::uint64_t address, std::uint64_t bytes,
                    trace::Content content) {
    Placement placement;
    placement.content = content;
    place(caller, address, {address, address + bytes}, Residence(caller, address), placement);
}

}  // namespace mpitrace::intercept
