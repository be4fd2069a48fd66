#include "check/rules/collective_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpitrace::analyzer {
namespace {

using trace::CollectiveOp;

constexpr std::string_view same_data =
    "make the counts and datatypes describe the same data on both ranks; a collective, "
    "unlike a receive, takes no less than it expects";

class BlockComparison {
public:
    BlockComparison(std::span<const CollectiveMember> members, Payloads& payloads)
        : members_(members), payloads_(payloads), op_(CollectiveOp{members.front().endpoint->operation}) {}

    /// For members of the two groups of an inter-communicator.
    std::optional<Disagreement> across(const CollectiveMember& giver, const CollectiveMember& taker) && {
        compare(giver, taker, taker);
        return std::move(found_);
    }

    std::optional<Disagreement> run(bool complete) && {
        const auto root = std::ranges::find_if(members_, [](const auto& member) {
            return static_cast<std::int32_t>(member.position) == member.endpoint->named_peer;
        });
        if (root != members_.end()) root_ = &*root;
        for (const auto& member : members_) {
            if (!found_) compare_with_others(member);
        }
        if (!found_ && complete) compare_digests();
        return std::move(found_);
    }

private:
    using Member = CollectiveMember;

    /// Equality carries over, so where blocks are equal each member is held against one other.
    void compare_with_others(const Member& member) {
        // Beyond this, comparing each pair would cost more than the collective did, and the digests stand in.
        constexpr std::size_t most_for_all_pairs = 64;
        const auto& first = members_.front();
        using enum CollectiveOp;
        switch (op_) {
            case bcast:
            case scatter:
            case scatterv:
                if (root_ != nullptr && (op_ != bcast || root_ != &member)) compare(*root_, member, member);
                return;
            case gather:
            case gatherv:
                if (root_ != nullptr) compare(member, *root_, member);
                return;
            case allgather:
            case alltoall:
            case allgatherv:
            case alltoallv:
            case alltoallw:
            case reduce_scatter: {
                const bool all = op_ != allgather && op_ != alltoall && members_.size() <= most_for_all_pairs;
                for (const auto& other : members_.first(all ? members_.size() : 1)) {
                    compare(member, other, member);
                    compare(other, member, member);
                }
                return;
            }
            case reduce:
            case allreduce:
            case scan:
            case exscan: return compare_operands(sent_side, first, member);
            case reduce_scatter_block: return compare_operands(received_side, first, member);
            default: return;
        }
    }

    [[nodiscard]] bool varies(const Side& side) const {
        using enum CollectiveOp;
        return op_ == alltoallv || op_ == alltoallw ||
               (&side == &sent_side ? op_ == scatterv || op_ == reduce_scatter
                                    : op_ == gatherv || op_ == allgatherv);
    }

    [[nodiscard]] std::optional<Payload> block(const Side& side, const Member& owner,
                                               const Member& peer) const {
        if (varies(side)) return side.listed(*owner.arguments, peer.position);
        return op_ == CollectiveOp::bcast ? side.whole(*owner.arguments) : side.each(*owner.arguments);
    }

    bool differ(const Payload& one, const Payload& other) {
        const auto match = payloads_.compare(one, other);
        return !found_ && match != trace::Match::equal && match != trace::Match::unknown;
    }

    void compare(const Member& giver, const Member& taker, const Member& offender) {
        const auto given = block(sent_side, giver, taker);
        const auto expected = block(received_side, taker, giver);
        if (!given || !expected || !differ(*given, *expected)) return;
        auto gives = fmt::format("gives {} to rank {}", payloads_.text(*given), taker.endpoint->rank);
        auto expects =
            fmt::format("expects {} from rank {}", payloads_.text(*expected), giver.endpoint->rank);
        found_ = &offender == &giver ? Disagreement{&giver, gives, &taker, expects, same_data}
                                     : Disagreement{&taker, expects, &giver, gives, same_data};
    }

    void compare_operands(const Side& side, const Member& first, const Member& member) {
        const auto theirs = side.whole(*first.arguments);
        const auto own = side.whole(*member.arguments);
        if (!differ(theirs, own)) return;
        found_ = {&member, "reduces " + payloads_.text(own), &first, "reduces " + payloads_.text(theirs),
                  "give all ranks the same count and datatype"};
    }

    /// For blocks that are too many to list, or to compare in pairs.
    void compare_digests() {
        using enum CollectiveOp;
        const bool all_vary = op_ == alltoallv || op_ == alltoallw;
        const auto* centre = op_ == gatherv || op_ == scatterv ? root_ : &members_.front();
        if (centre == nullptr || (!all_vary && op_ != gatherv && op_ != scatterv && op_ != allgatherv))
            return;
        const auto number = [](const Member& member, Attribute which) {
            return member.arguments->attributes.number(which);
        };
        // The bytes of a block that stays in place at the root are not stated.
        if (centre == root_ && (number(*root_, Attribute::flags) & flag::in_place) != 0) return;

        const auto& varying = op_ == scatterv ? sent_side : received_side;
        auto balance = all_vary ? 0 : number(*centre, varying.digest);
        for (const auto& member : members_) {
            if (all_vary) {
                balance += number(member, sent_side.digest) - number(member, received_side.digest);
            } else if (op_ == scatterv) {
                balance -=
                    block_digest(centre->position, member.position, number(member, Attribute::capacity));
            } else {
                balance -= block_digest(member.position, centre->position, number(member, Attribute::bytes));
            }
        }
        if (balance != 0) {
            found_ = {centre,
                      "takes part, and the length of some rank's block is not what its receiver expects",
                      nullptr, "", same_data};
        }
    }

    std::span<const Member> members_;
    Payloads& payloads_;
    CollectiveOp op_;
    const Member* root_ = nullptr;
    std::optional<Disagreement> found_;
};

std::string root_text(const CollectiveMember& member) {
    const auto root = member.endpoint->named_peer;
    if (root == trace::root_is_self) return "names MPI_ROOT";
    return root == trace::root_in_this_group ? "names MPI_PROC_NULL" : fmt::format("names root {}", root);
}

}  // namespace

std::optional<Disagreement> odd_one(std::span<const CollectiveMember> members,
                                    const std::function<std::string(const CollectiveMember&)>& deed,
                                    std::string_view fix) {
    std::map<std::string, std::vector<const CollectiveMember*>> parties;
    for (const auto& member : members) parties[deed(member)].push_back(&member);
    if (parties.size() == 1) return std::nullopt;
    const auto [fewest, most] = std::ranges::minmax_element(parties, {}, [](const auto& party) {
        return std::pair(party.second.size(), UINT32_MAX - party.second.front()->endpoint->rank);
    });
    return Disagreement{fewest->second.front(), fewest->first, most->second.front(), most->first, fix};
}

std::string CollectiveMember::op_text(const Definitions& definitions) const {
    const auto name = definitions.string(arguments->attributes.get(Attribute::op, UINT32_MAX));
    return fmt::format("reduces with {}",
                       name == reduction_names[user_defined_reduction] ? "an op of its own" : name);
}

std::optional<Disagreement> compare_across_groups(std::span<const CollectiveMember> members,
                                                  const Communicator& comm, Payloads& payloads,
                                                  const Definitions& definitions) {
    const auto in_first = [&](const CollectiveMember& member) {
        return &comm.peers_of(member.endpoint->rank) != comm.group.get();
    };
    const auto split = static_cast<std::size_t>(std::ranges::count_if(members, in_first));
    if (split == 0 || split == members.size()) return std::nullopt;
    using enum CollectiveOp;
    const auto op = CollectiveOp{members.front().endpoint->operation};
    const bool spreads = op == bcast || op == scatter || op == scatterv;
    const bool has_root = spreads || op == gather || op == gatherv || op == reduce;
    const auto root = std::ranges::find(members, trace::root_is_self,
                                        [](const auto& member) { return member.endpoint->named_peer; });

    for (const auto& member : members) {
        const auto& other = root != members.end() ? *root : members[in_first(member) ? split : 0];
        if (&other == &member) continue;
        const auto& own = *member.endpoint;
        const bool is_beside = in_first(member) == in_first(other);
        const bool agrees = is_beside ? own.named_peer == trace::root_in_this_group
                                      : own.peer == other.endpoint->rank && root != members.end();
        // Without the root, one that is in its group cannot be told from one that is not.
        if (has_root && !agrees &&
            (root != members.end() || (own.named_peer >= 0 && other.endpoint->named_peer >= 0))) {
            return Disagreement{&member, root_text(member), &other, root_text(other),
                                "the root names MPI_ROOT, the rest of its group MPI_PROC_NULL, and the other "
                                "group the root's rank"};
        }
        if (is_beside || (has_root && root == members.end())) continue;
        if (member.op_text(definitions) != other.op_text(definitions))
            return Disagreement{&member, member.op_text(definitions), &other, other.op_text(definitions),
                                "give all ranks the same op"};
        if (op == reduce_scatter || op == reduce_scatter_block) continue;
        auto found = spreads ? BlockComparison(members, payloads).across(other, member)
                             : BlockComparison(members, payloads).across(member, other);
        if (found) return found;
    }
    return std::nullopt;
}

std::optional<Disagreement> compare_blocks(std::span<const CollectiveMember> members, bool complete,
                                           Payloads& payloads) {
    return BlockComparison(members, payloads).run(complete);
}

}  // namespace mpitrace::analyzer
