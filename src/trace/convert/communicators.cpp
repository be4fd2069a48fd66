#include "trace/convert/communicators.hpp"

#include <numeric>
#include <set>

#include "trace/hash.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::uint32_t world_id = 0;
constexpr std::uint32_t self_id = 1;

}  // namespace

Communicators::Communicators(std::uint32_t ranks) : ranks_(ranks) {
    auto& comms = shared_[HandleKind::comm];
    comms.resize(2);
    comms[world_id].name = "MPI_COMM_WORLD";
    comms[world_id].sides[0].resize(ranks);
    std::iota(comms[world_id].sides[0].begin(), comms[world_id].sides[0].end(), 0);
    comms[self_id].name = "MPI_COMM_SELF";
}

std::vector<std::uint32_t> Communicators::add(const Ledger& receipt) {
    if (receipt.conversion == nullptr) lost_ranks_.push_back(receipt.header.rank);
    std::vector<std::uint32_t> ids;
    for (const auto* cell : receipt.contexts) {
        const auto parent = receipt.context(cell->parent);
        const bool known =
            parent.cell != nullptr && parent.cell->kind == HandleKind::comm && parent.index < ids.size();
        ids.push_back(add(receipt, *cell, known ? ids[parent.index] : unknown));
    }
    return ids;
}

std::uint32_t Communicators::add(const Ledger& receipt, const ContextCell& cell, std::uint32_t parent) {
    if (cell.kind == HandleKind::comm && cell.id == ContextId::world) return world_id;
    if (cell.kind == HandleKind::comm && cell.id == ContextId::self) return self_id;
    std::array<std::uint32_t, 2> sizes = {cell.members, cell.remote_members};
    const auto side = cell.remote_members > 0 ? cell.side : 0U;
    if (side == 1) std::swap(sizes[0], sizes[1]);

    auto& all = shared_[cell.kind];
    const auto [entry, added] = ids_.try_emplace(mix(cell.key, cell.kind, sizes[0], sizes[1]), all.size());
    if (added) {
        auto& made = all.emplace_back();
        made.parent = parent;
        made.like_parent = cell.like_parent != 0 && parent != unknown;
        if (cell.kind == HandleKind::comm && !made.like_parent) {
            made.sides = {Members(sizes[0], unknown), Members(sizes[1], unknown)};
        }
    }
    auto& shared = all.at(entry->second);
    if (shared.name.empty()) shared.name = cell.name.view();
    if (auto& members = shared.sides.at(side); cell.rank < members.size())
        members[cell.rank] = receipt.header.rank;
    return entry->second;
}

// A member that left no record cannot be named, yet OTF2 needs a rank in its place. Lost ranks are the
// likeliest.
void Communicators::fill_gaps(Shared& comm) const {
    const auto has_gap = [](const Members& side) {
        return std::find(side.begin(), side.end(), unknown) != side.end();
    };
    if (!has_gap(comm.sides[0]) && !has_gap(comm.sides[1])) return;
    std::set<std::uint64_t> taken;
    for (const auto& side : comm.sides) taken.insert(side.begin(), side.end());
    std::size_t tried = 0;
    for (auto& side : comm.sides) {
        for (auto& member : side) {
            while (member == unknown) {
                const auto rank =
                    tried < lost_ranks_.size() ? lost_ranks_[tried] : tried - lost_ranks_.size();
                ++tried;
                if (rank >= ranks_ || taken.insert(rank).second) member = rank % ranks_;
            }
        }
    }
}

void Communicators::define(Definitions& definitions) {
    define_communicators(definitions);
    std::uint32_t id = 0;
    for (const auto& window : shared_[HandleKind::win]) {
        definitions.write(OTF2_GlobalDefWriter_WriteRmaWin, id++,
                          definitions.string(window.name.empty() ? "MPI window" : window.name),
                          window.parent == unknown ? world_id : window.parent,
                          OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
    define_files(definitions);
}

void Communicators::define_communicators(Definitions& definitions) {
    auto& comms = shared_[HandleKind::comm];
    const auto unnamed = definitions.string("");
    OTF2_GroupRef groups = 0;
    const auto define_group = [&](OTF2_GroupType type, const Members& members) {
        definitions.write(OTF2_GlobalDefWriter_WriteGroup, groups, unnamed, type, OTF2_PARADIGM_MPI,
                          OTF2_GROUP_FLAG_NONE, members.size(), members.data());
        return groups++;
    };
    // A rank's first location has the rank's number.
    define_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, comms[world_id].sides[0]);
    const auto self_group = define_group(OTF2_GROUP_TYPE_COMM_SELF, {});

    std::map<Members, OTF2_GroupRef> known;
    const auto group_of = [&](Members& members) {
        if (members.empty()) return OTF2_UNDEFINED_GROUP;
        const auto [entry, added] = known.try_emplace(std::move(members));
        if (added) entry->second = define_group(OTF2_GROUP_TYPE_COMM_GROUP, entry->first);
        return entry->second;
    };
    std::vector<std::array<OTF2_GroupRef, 2>> sides;
    for (auto& comm : comms) {
        fill_gaps(comm);
        if (sides.size() == self_id) {
            sides.push_back({self_group, OTF2_UNDEFINED_GROUP});
        } else {
            sides.push_back(comm.like_parent ? sides[comm.parent]
                                             : std::array{group_of(comm.sides[0]), group_of(comm.sides[1])});
        }
    }
    for (std::uint32_t id = 0; id < comms.size(); ++id) {
        const auto name = definitions.string(comms[id].name);
        const auto flags = id > self_id ? OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS : OTF2_COMM_FLAG_NONE;
        if (sides[id][1] == OTF2_UNDEFINED_GROUP) {
            definitions.write(OTF2_GlobalDefWriter_WriteComm, id, name, sides[id][0], comms[id].parent,
                              flags);
        } else {
            definitions.write(OTF2_GlobalDefWriter_WriteInterComm, id, name, sides[id][0], sides[id][1],
                              comms[id].parent, flags);
        }
    }
}

void Communicators::define_files(Definitions& definitions) {
    const auto& files = shared_[HandleKind::file];
    if (files.empty()) return;
    definitions.write(OTF2_GlobalDefWriter_WriteIoParadigm, 0, definitions.string("MPI-IO"),
                      definitions.string("MPI I/O"), OTF2_IO_PARADIGM_CLASS_PARALLEL,
                      OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
    Registry<OTF2_StringRef> paths;
    std::uint32_t id = 0;
    for (const auto& file : files) {
        const auto name = definitions.string(file.name);
        const auto known = paths.size();
        const auto path = paths.id(name);
        if (path == known) definitions.write(OTF2_GlobalDefWriter_WriteIoRegularFile, path, name, 0);
        definitions.write(OTF2_GlobalDefWriter_WriteIoHandle, id++, name, path, 0, OTF2_IO_HANDLE_FLAG_NONE,
                          file.parent, OTF2_UNDEFINED_IO_HANDLE);
    }
}

}  // namespace mpitrace::trace
