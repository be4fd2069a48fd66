#include "check/rules/collective_settings.hpp"

#include <fmt/core.h>

#include <set>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

std::uint64_t setting_of(const CollectiveMember& member) {
    return member.arguments->attributes.number(Attribute::send_digest);
}

/// Ranks may give different groups, so long as each member of a group gives that group.
std::optional<Disagreement> compare_groups(std::span<const CollectiveMember> members) {
    const auto group_of = [](const CollectiveMember& member) {
        return std::pair(setting_of(member) - 1, member.arguments->attributes.number(Attribute::send_units));
    };
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::set<std::uint64_t>> places;
    for (const auto& member : members) {
        if (const auto place = member.arguments->attributes.number(Attribute::receive_digest))
            places[group_of(member)].insert(place);
    }
    for (const auto& member : members) {
        const auto [first, size] = group_of(member);
        const auto givers = places[{first, size}].size();
        if (givers == size) continue;
        return Disagreement{
            &member,
            fmt::format("gives a group of {} from rank {}, which only {} of its members give{}",
                        counted(size, "rank"), first, givers, givers == 1 ? "s" : ""),
            nullptr, "", "have all members of a group give that group, with its ranks in the same order"};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Disagreement> compare_settings(std::span<const CollectiveMember> members, bool complete,
                                             const Definitions& definitions) {
    if (!std::ranges::all_of(members, setting_of)) return std::nullopt;
    const auto call = definitions.name_of(members.front().endpoint->call.region);
    if (call == "MPI_Comm_create") return complete ? compare_groups(members) : std::nullopt;

    const auto gives = [&](const CollectiveMember& member) {
        return fmt::format("gives {}{}", call == "MPI_File_open" ? "the mode " : "",
                           static_cast<std::int64_t>(setting_of(member) - 1));
    };
    auto found = odd_one(members, gives, "give all ranks the same value");
    if (found && !call.starts_with("MPI_File_")) {
        found->offenders_deed = "describes another topology";
        found->others_deed = "describes the topology of most";
        found->fix =
            "give all ranks the same dimensions and periods, or the same graph, and the same reorder";
    }
    return found;
}

std::optional<Disagreement> compare_assertions(std::span<const CollectiveMember> members) {
    const auto asserts = [](const CollectiveMember& member) -> std::string {
        const auto flags = member.arguments->attributes.number(Attribute::flags);
        const bool first = (flags & flag::no_precede) != 0;
        if ((flags & flag::no_succeed) != 0)
            return first ? "asserts MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED" : "asserts MPI_MODE_NOSUCCEED";
        return first ? "asserts MPI_MODE_NOPRECEDE"
                     : "asserts neither MPI_MODE_NOPRECEDE nor MPI_MODE_NOSUCCEED";
    };
    return odd_one(members, asserts, "give these two assertions on all ranks of the window, or on none");
}

}  // namespace mpitrace::analyzer
