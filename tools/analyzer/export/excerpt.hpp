// An excerpt is an OTF2 archive with some of a job's ranks, in a window of time.
#pragma once

#include <unordered_map>

#include "export/kept_endpoints.hpp"
#include "trace/convert/otf2_archive.hpp"

namespace mpitrace::analyzer {

/// Makes `folder`, whole or not at all; it may exist if it is empty. Throws trace::Error.
void write_excerpt(const Archive& archive, const Selection& selection, const std::filesystem::path& folder);

/// What the writers of an excerpt's events and definitions share. The ranks that are left out are taken out
/// of every group too, so the others move up.
class Excerpt {
public:
    Excerpt(const Archive& whole, const Selection& part, std::filesystem::path target)
        : source(whole), selection(part), folder(std::move(target)) {}

    const Archive& source;
    const Selection& selection;
    std::filesystem::path folder;
    std::unordered_map<std::uint64_t, std::uint64_t> events;  ///< Of each location that has been written.

    [[nodiscard]] bool has_all_ranks() const { return selection.ranks.size() == source.ranks(); }
    /// Each of these is OTF2's undefined value for a rank that is left out.
    [[nodiscard]] std::uint32_t new_rank(std::uint64_t rank) const;
    std::uint32_t new_peer(CommId comm, Rank own, std::uint32_t peer);

private:
    std::unordered_map<const Group*, std::vector<std::uint32_t>> kept_peers_;
};

void copy_events(Excerpt& excerpt, const KeptEndpoints& kept, Rank rank);
/// The anchor, the global definitions and the markers; after the events.
void copy_definitions(const Excerpt& excerpt, const std::filesystem::path& folder);

}  // namespace mpitrace::analyzer
