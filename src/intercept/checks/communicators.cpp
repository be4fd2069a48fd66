// Groups and communicators.
#include "intercept/checks/own_checks.hpp"

namespace mpitrace::intercept::checks {
namespace {

void check_distinct(const Arguments& call, std::span<const int> ranks, std::uint32_t size) {
    if (!check_ranks(call, 2, ranks, size) ||
        std::ranges::adjacent_find(ranks, std::greater_equal()) == ranks.end())
        return;
    std::vector<bool> named(size);
    for (const int rank : ranks) {
        if (named[static_cast<std::size_t>(rank)])
            return call.reject(2, "the array of ranks", {"has ", rank, " twice"}, "name each rank once");
        named[static_cast<std::size_t>(rank)] = true;
    }
}

void check_members(const Arguments& call) {
    const auto* group = call.holder(0);
    const auto count = call.number(1);
    if (group == nullptr) return;
    if (count >= 0 && count <= group->members())
        return check_distinct(call, call.ints(2, count), group->members());
    call.reject(1, "the number of ranks", {"is ", count, ", but the group has ", group->members()},
                "give the length of the array of ranks");
}

void check_ranges(const Arguments& call) {
    const auto* group = call.holder(0);
    if (group == nullptr || !check_length(call, 1)) return;
    std::vector<int> ranks;
    for (auto rest = call.ints(2, 3 * call.number(1)); !rest.empty(); rest = rest.subspan(3)) {
        const std::int64_t last = rest[1];
        const int stride = rest[2];
        if (stride == 0)
            return call.reject(2, "a range", {"has a stride of 0"},
                               "give a stride that leads from its first rank to its last");
        for (std::int64_t rank = rest[0];
             (stride > 0 ? rank <= last : rank >= last) && ranks.size() <= group->members(); rank += stride)
            ranks.push_back(static_cast<int>(rank));
    }
    check_distinct(call, ranks, group->members());
}

void check_translation(const Arguments& call) {
    if (const auto* group = call.holder(0); group != nullptr && check_length(call, 1))
        check_ranks(call, 2, call.ints(2, call.number(1)), group->members(), true);
}

void check_subgroup(const Arguments& call) {
    constexpr std::uint32_t most_compared = 1024;  // Open MPI compares each member with each.
    const auto* group = call.holder(1);
    if (group == nullptr || call.context == nullptr) return;
    int strangers = static_cast<int>(group->members()) - static_cast<int>(call.context->members);
    // AMPI's groups are its communicators.
    if (strangers <= 0 && call.context->members <= most_compared && abi.running_rank == nullptr) {
        HandleRoom<mpi::Group> all;
        HandleRoom<mpi::Group> others;
        PMPI(Comm_group)(handle_of<mpi::Comm>(call.words[0]), all.pointer());
        PMPI(Group_difference)(handle_of<mpi::Group>(call.words[1]), all.get(), others.pointer());
        PMPI(Group_size)(others.get(), &strangers);
        PMPI(Group_free)(all.pointer());
        if (strangers > 0) PMPI(Group_free)(others.pointer());
    }
    if (strangers > 0)
        call.reject(1, "the group", {"has ranks that are not in the communicator"},
                    "make the group from that of this communicator");
}

void check_colour(const Arguments& call) {
    if (call.number(1) < 0 && call.number(1) != abi.undefined)
        call.reject(1, "the colour", {"is negative: ", call.number(1)},
                    "give a colour of 0 or more, or MPI_UNDEFINED");
}

void check_leaders(const Arguments& call) {
    if (call.context == nullptr) return;
    require_intra(call);
    const std::array local = {static_cast<int>(call.number(1))};
    if (!check_ranks(call, 1, local, call.context->members) || call.number(1) != call.context->rank) return;
    const auto* bridge = call.value(2);
    if (is_null(HandleKind::comm, call.words[2]))
        return call.reject(2, "the bridge", {"is the null handle at the leader"},
                           "give a communicator that both leaders are in");
    if (const auto* known = bridge != nullptr ? bridge->context.load() : nullptr)
        check_ranks(call, 3, std::array{static_cast<int>(call.number(3))}, known->peers());
}

void require_inter(const Arguments& call) {
    if (call.context != nullptr && call.context->remote_members == 0)
        call.reject(0, "the communicator", {"is no inter-communicator"},
                    "give one from MPI_Intercomm_create");
}

}  // namespace

std::span<const OwnCheck> checks_of_communicators() {
    static constexpr auto checks = std::to_array<OwnCheck>({
        {"Group_incl", check_members},
        {"Group_excl", check_members},
        {"*Group_range_", check_ranges},
        {"Group_translate_ranks", check_translation},
        {"Comm_create", check_subgroup},
        {"Comm_create_group", check_subgroup},
        {"Comm_split", check_colour},
        {"Intercomm_create", check_leaders},
        {"Intercomm_merge", require_inter},
        {"*Comm_remote_", require_inter},
    });
    return checks;
}

}  // namespace mpitrace::intercept::checks
