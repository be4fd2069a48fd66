// Two accesses conflict if they share a byte of a window, one writes it, and the later starts without knowing
// that the earlier is complete.
//
// Under locks, ranks can also learn that from a flag in a window, which no record shows. So there a conflict
// is claimed only if nothing that could be such a signal happened in the time between the two.
#include <fmt/core.h>

#include "check/rules/operation_rule.hpp"
#include "check/rules/payloads.hpp"
#include "replay/epochs.hpp"
#include "replay/precedence.hpp"

namespace mpitrace::analyzer {
namespace {

using replay::Endpoint;

struct Completion {
    replay::Position position = replay::never;
    Ticks entered = UINT64_MAX;
    Ticks returned = UINT64_MAX;
};

struct Effect {
    bool writes = false;
    bool fetches = false;
    bool atomic = false;
    std::uint32_t op = 0;  ///< In reduction_names; 0 for a compare-and-swap, and where it is not atomic.
    std::uint32_t signature = Payload::no_signature;
    Synchronization lock = Synchronization::none;

    bool operator==(const Effect&) const = default;
};

struct WindowAccess {
    Endpoint endpoint;
    ByteRange range;
    bool has_gaps = false;  ///< Then only its first and last byte are known to be touched.
    Effect effect;
    std::shared_ptr<const Completion> synchronized;  ///< Shared by the accesses that one call completes.
    Completion fetched;                              ///< By its request.

    [[nodiscard]] const Completion& completion() const {
        return fetched.position < synchronized->position ? fetched : *synchronized;
    }
    [[nodiscard]] bool touches(std::int64_t byte) const {
        return has_gaps ? byte == range.first || byte == range.last
                        : byte >= range.first && byte <= range.last;
    }
    [[nodiscard]] bool touches_an_end_of(const WindowAccess& other) const {
        return touches(other.range.first) || touches(other.range.last);
    }
};

bool can_interfere(const WindowAccess& one, const WindowAccess& other) {
    const auto& a = one.effect;
    const auto& b = other.effect;
    if (!(a.writes || b.writes) || !(one.touches_an_end_of(other) || other.touches_an_end_of(one)))
        return false;
    const bool same_origin = one.endpoint.rank == other.endpoint.rank;
    if (!same_origin &&
        (a.lock == Synchronization::lock_exclusive || b.lock == Synchronization::lock_exclusive))
        return false;
    if (!a.atomic || !b.atomic) return true;
    if (a.signature != b.signature) return true;
    // MPI keeps the order of one origin's accumulates. Every lock that is built on windows mixes
    // compare-and-swap with other ops.
    return !same_origin && a.writes && b.writes && a.op != b.op && a.op != 0 && b.op != 0;
}

}  // namespace

class WindowConflicts : public OrderRule {
public:
    using OrderRule::OrderRule;

    [[nodiscard]] bool wants(Rank rank) const override {
        return definitions_.windows.size() > 0 && OrderRule::wants(rank);
    }
    void need(replay::Consumer::Needs& needs) const override {
        OrderRule::need(needs);
        needs.precedence = true;
    }

    void access(const Endpoint& endpoint, const replay::WindowMemory* target) override {
        if (replay_.precedence() == nullptr) return;
        const auto arguments = replay_.arguments_of(endpoint);
        if (target == nullptr || arguments == nullptr) return;
        const auto effect = effect_of(endpoint, arguments->attributes);
        auto& synchronized = incomplete_[{endpoint.object, endpoint.rank, endpoint.peer, effect.fetches}];
        if (!synchronized) synchronized = std::make_shared<Completion>();
        Completion fetched;
        if (effect.fetches && endpoint.is_awaited() && endpoint.completion.id.key() != endpoint.call.key())
            fetched = {replay_.precedence()->end_of(endpoint), endpoint.completion.from,
                       endpoint.completion.to};
        if (effect.lock != Synchronization::none) {
            if (effect.writes) signal(endpoint.start);
            if (fetched.position != replay::never) signal(fetched.returned);
        }

        const auto range = target_range(endpoint, *arguments, *target);
        const auto own = (effect.fetches ? received_side : sent_side).whole(*arguments);
        // Where the two sides differ, it is not known how much is moved.
        if (!range || payloads_.compare(own, target_of(*arguments)) != trace::Match::equal) return;
        compare_with_earlier({endpoint, *range,
                              own.bytes != arguments->attributes.number(Attribute::target_extent), effect,
                              synchronized, fetched});
    }

    void synchronized(const Endpoint& call) override {
        if (replay_.precedence() == nullptr) return;
        using enum Synchronization;
        const auto how = call.kind == Endpoint::Kind::collective ? fence : call.synchronization();
        if (how == lock_exclusive) signal(call.completion.to);
        if (how == unlock && epochs_.lock_of(call) == lock_exclusive) signal(call.start);
        epochs_.add(call);
        if (how == fence || how == unlock || how == flush || how == flush_local || how == complete)
            complete_accesses(call, how);
    }

    void collective(const replay::Collective& collective) override {
        const auto& first = collective.first();
        if (first.on != Endpoint::On::window || !first.frees_its_object()) return;
        targets_.erase(targets_.lower_bound({first.object, 0}),
                       targets_.upper_bound({first.object, replay::no_rank}));
    }

    void joined() override {
        std::ranges::sort(signals_);
        bool shares_memory = false;
        definitions_.regions.for_each([&](RegionId /*id*/, const Region& region) {
            shares_memory |= region.name.starts_with("MPI_Win_allocate_shared");
        });
        for (const auto& entry : under_locks_) {
            for (const auto& [one, other] : entry.second) {
                if (!may_have_been_signalled(one, other, shares_memory)) report(one, other);
            }
        }
    }

private:
    // Past these, conflicts can be missed.
    static constexpr std::size_t most_remembered = 200'000;
    static constexpr std::size_t most_neighbours = 64;
    static constexpr std::size_t most_of_two_sites = 256;
    static constexpr std::size_t most_signals = 1U << 21U;

    struct Target {
        std::multimap<std::int64_t, WindowAccess> accesses;  ///< By their first byte.
        std::uint64_t longest = 0;
    };

    [[nodiscard]] Effect effect_of(const Endpoint& access, const Event& given) const {
        const bool writes = given.has(Attribute::bytes);
        const bool fetches = given.has(Attribute::capacity);
        return {writes,
                fetches,
                given.has(Attribute::op) || (writes && fetches),
                given.get<std::uint32_t>(Attribute::op, 0),
                given.get(Attribute::target_signature, Payload::no_signature),
                epochs_.lock_of(access)};
    }

    void complete_accesses(const Endpoint& call, Synchronization how) {
        const bool all = call.peer == replay::no_rank;
        const auto end = incomplete_.upper_bound({call.object, call.rank, call.peer, true});
        const Completion now{replay_.precedence()->position_of(call), call.start, call.completion.to};
        for (auto it = incomplete_.lower_bound({call.object, call.rank, all ? 0 : call.peer, false});
             it != end;) {
            const bool fetches = std::get<bool>(it->first);
            // What has fetched its data is over at its target too.
            if (how == Synchronization::flush_local && !fetches) {
                ++it;
                continue;
            }
            if (fetches && how != Synchronization::fence) signal(now.returned);
            *it->second = now;
            it = incomplete_.erase(it);
        }
    }

    void signal(Ticks time) {
        if (signals_.size() < most_signals) signals_.push_back(time);
    }

    void compare_with_earlier(WindowAccess access) {
        if (++remembered_ > most_remembered) {
            targets_.clear();
            remembered_ = 0;
        }
        const auto& origin = access.endpoint;
        auto& [accesses, longest] = targets_[{origin.object, origin.peer}];
        auto it = accesses.upper_bound(access.range.last);
        bool found = false;
        for (auto left = most_neighbours; left > 0 && it != accesses.begin(); --left) {
            const auto& earlier = (--it)->second;
            if (it->first < access.range.first && ByteRange{it->first, access.range.first}.reach() > longest)
                break;
            if (!found && can_interfere(earlier, access) && !is_ordered(earlier, access)) {
                found = true;
                suspect(earlier, access);
            }
            // Whatever conflicts with that one from now on conflicts with this one too.
            if (earlier.endpoint.rank == origin.rank && earlier.range == access.range &&
                earlier.effect == access.effect) {
                it = accesses.erase(it);
                --remembered_;
            }
        }
        longest = std::max(longest, access.range.reach());
        accesses.emplace(access.range.first, std::move(access));
    }

    [[nodiscard]] bool is_ordered(const WindowAccess& earlier, const WindowAccess& later) const {
        const auto& order = *replay_.precedence();
        return order.at_start_of(later.endpoint).has(earlier.endpoint.rank, earlier.completion().position) ||
               (!order.is_complete() && earlier.endpoint.rank != later.endpoint.rank);
    }

    void suspect(const WindowAccess& earlier, const WindowAccess& later) {
        const bool passive =
            earlier.effect.lock != Synchronization::none || later.effect.lock != Synchronization::none;
        if (!passive || earlier.endpoint.rank == later.endpoint.rank) return report(earlier, later);
        auto& pairs = under_locks_[{earlier.endpoint.call.context, later.endpoint.call.context}];
        if (pairs.size() < most_of_two_sites) pairs.emplace_back(earlier, later);
    }

    [[nodiscard]] bool may_have_been_signalled(const WindowAccess& one, const WindowAccess& other,
                                               bool shares_memory) const {
        const auto& first = one.endpoint.start < other.endpoint.start ? one : other;
        const auto& second = &first == &one ? other : one;
        // The clocks of two hosts are only fitted to each other.
        const bool same_host =
            definitions_.ranks[one.endpoint.rank].host == definitions_.ranks[other.endpoint.rank].host;
        const auto slack = same_host ? 0 : definitions_.clock.ticks_per_second / 1000;
        const auto from = first.completion().entered - std::min(first.completion().entered, slack);
        const auto to = second.endpoint.start + slack;
        if (from >= to) return false;
        if (shares_memory || signals_.size() == most_signals) return true;
        const auto is_of_another_call = [&](Ticks time) {
            return time != first.completion().returned && time != first.endpoint.start &&
                   time != second.endpoint.start;
        };
        return std::any_of(std::ranges::lower_bound(signals_, from), std::ranges::upper_bound(signals_, to),
                           is_of_another_call);
    }

    [[nodiscard]] std::pair<std::string, CallingContextId> note_on(const WindowAccess& access) {
        const auto& [writes, fetches, atomic, op, signature, lock] = access.effect;
        std::string deed = writes ? "writes" : "reads";
        if (atomic && writes)
            deed = op == 0 ? "swaps" : fmt::format("applies {} to", definitions_.string(op));
        const auto type = atomic ? fmt::format(", as {}", definitions_.string(signature)) : "";
        return {fmt::format("rank {} {} {} of rank {}'s window{}", access.endpoint.rank, deed,
                            access.range.text(), access.endpoint.peer, type),
                access.endpoint.call.context};
    }

    /// Which of the two came first differs from run to run, so the place of the finding does not depend on
    /// it.
    void report(const WindowAccess& one, const WindowAccess& other) {
        const auto blame = [&](const WindowAccess& access) {
            const auto& place =
                definitions_.contexts[definitions_.contexts[access.endpoint.call.context].parent];
            return std::tuple(access.effect.writes, place.file, place.line, place.offset,
                              access.endpoint.call.context, access.endpoint.rank);
        };
        const auto& offender = blame(one) > blame(other) ? one : other;
        offences_.add("rma-conflict", offender.endpoint, [&] {
            return Explanation{
                one.endpoint.rank == other.endpoint.rank
                    ? "complete the first access before the second starts, with a flush, an unlock or a fence"
                    : "put a fence between them; or complete the one with a flush or an unlock, and then "
                      "tell the other rank; or use exclusive locks, or accumulates of one type and op",
                {note_on(offender), note_on(&offender == &one ? other : one)}};
        });
    }

    Payloads payloads_{definitions_};
    replay::Epochs epochs_{definitions_, replay_};
    std::map<std::pair<std::uint32_t, Rank>, Target> targets_;  ///< By window and rank.
    std::size_t remembered_ = 0;
    /// By window, origin, target, and whether they fetch.
    std::map<std::tuple<std::uint32_t, Rank, Rank, bool>, std::shared_ptr<Completion>> incomplete_;
    std::vector<Ticks> signals_;
    std::map<std::pair<CallingContextId, CallingContextId>,
             std::vector<std::pair<WindowAccess, WindowAccess>>>
        under_locks_;
};

template MakeOperationRule make_rule<WindowConflicts>;

}  // namespace mpitrace::analyzer
