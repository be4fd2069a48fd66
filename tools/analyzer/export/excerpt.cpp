#include "export/excerpt.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "replay/replay.hpp"
#include "trace/checksums.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

std::uint32_t index_in(const std::vector<std::uint32_t>& rising, std::uint64_t value) {
    const auto found = std::lower_bound(rising.begin(), rising.end(), value);
    if (found == rising.end() || *found != value) return OTF2_UNDEFINED_UINT32;
    return static_cast<std::uint32_t>(found - rising.begin());
}

}  // namespace

std::uint32_t Excerpt::new_rank(std::uint64_t rank) const { return index_in(selection.ranks, rank); }

std::uint32_t Excerpt::new_peer(CommId comm, Rank own, std::uint32_t peer) {
    const auto* communicator = source.definitions().communicators.find(comm);
    if (communicator == nullptr) return OTF2_UNDEFINED_UINT32;
    const auto& group = communicator->peers_of(own);
    if (group.self) return peer;
    const auto [entry, fresh] = kept_peers_.try_emplace(&group);
    for (std::uint32_t index = 0; fresh && index < group.members.size(); ++index) {
        if (selection.has(group.members[index])) entry->second.push_back(index);
    }
    return index_in(entry->second, peer);
}

void write_excerpt(const Archive& archive, const Selection& selection, const fs::path& folder) {
    const auto target = fs::weakly_canonical(fs::absolute(folder) / "x").parent_path();
    if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
        throw trace::Error(folder, "exists already; name a new or empty folder");
    if (const auto damage = archive.verify_other_files(); !damage.empty()) throw trace::Error(damage.front());
    // It is removed unless it has been moved into place.
    const ScratchFolder staging(target.parent_path() /
                                fmt::format(".{}.{}", target.filename().string(), getpid()));
    trace::make_folders(staging.path() / "traces");
    KeptEndpoints kept(selection);
    replay::run(archive, kept);
    Excerpt excerpt(archive, selection, staging.path());
    for (const auto rank : selection.ranks) copy_events(excerpt, kept, rank);

    // OTF2 wants a fresh folder for the global files.
    const auto global = staging.path() / "global";
    copy_definitions(excerpt, global);
    for (const char* name : {"traces.def", "traces.marker", "traces.otf2"})
        fs::rename(global / name, staging.path() / name);
    fs::remove_all(global);

    trace::Checksums checksums;
    for (const auto& entry : fs::recursive_directory_iterator(staging.path())) {
        if (entry.is_regular_file())
            checksums.add(entry.path().lexically_relative(staging.path()), trace::digest_file(entry));
    }
    checksums.write(staging.path());
    if (rename(staging.path().c_str(), target.c_str()) != 0) trace::throw_system_error(folder);
}

}  // namespace mpitrace::analyzer
