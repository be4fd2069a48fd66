#include <fmt/core.h>

#include "check/rules/operation_rule.hpp"
#include "check/rules/payloads.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {

class WindowBounds : public OperationRule {
public:
    using OperationRule::OperationRule;

    [[nodiscard]] bool wants(Rank rank) const override { return can_be_compared(definitions_.ranks[rank]); }
    void need(replay::Consumer::Needs& needs) const override { needs.arguments = needs.windows = true; }

    void access(const replay::Endpoint& access, const replay::WindowMemory* target) override {
        const auto arguments = replay_.arguments_of(access);
        if (target == nullptr || arguments == nullptr || !wants(access.rank) || !wants(access.peer)) return;
        const auto range = target_range(access, *arguments, *target);
        if (!range ||
            (target->dynamic ? may_be_attached(*range, *target, access.peer) : is_inside(*range, *target)))
            return;
        offences_.add("rma-out-of-bounds", access, [&] { return explain(access, *range, *target); });
    }

private:
    static bool is_inside(const ByteRange& range, const replay::WindowMemory& target) {
        return range.first >= 0 && static_cast<std::uint64_t>(range.last) < target.bytes;
    }

    /// A datatype's gaps may lie between two stretches, so only its ends count.
    [[nodiscard]] bool may_be_attached(const ByteRange& range, const replay::WindowMemory& target,
                                       Rank rank) const {
        const auto& process = definitions_.ranks[rank];
        if (!process.timeline_gaps.empty() || process.ending == Ending::running) return true;
        return std::ranges::all_of(std::array{range.first, range.last}, [&](std::int64_t byte) {
            const auto address = static_cast<std::uint64_t>(byte);
            const auto after = target.attached.upper_bound(address);
            return after != target.attached.begin() && address < std::prev(after)->second;
        });
    }

    static Explanation explain(const replay::Endpoint& access, const ByteRange& range,
                               const replay::WindowMemory& target) {
        const auto deed =
            fmt::format("rank {} reaches {} of rank {}'s window, from displacement {}", access.rank,
                        range.text(), access.peer, static_cast<std::int64_t>(access.ordinal));
        if (target.dynamic) {
            return {
                "in a dynamic window the displacement is the target's address, from MPI_Get_address there, "
                "of memory that it has attached",
                {{deed, access.call.context},
                 {fmt::format("rank {} never attached all of that", access.peer), target.made_at}}};
        }
        return {
            "keep the access inside the target's window, or make that larger: a window's size is in bytes, "
            "and a displacement in the target's units",
            {{deed, access.call.context},
             {fmt::format("rank {} offers {}, in units of {}", access.peer, counted(target.bytes, "byte"),
                          target.unit),
              target.made_at}}};
    }
};

template MakeOperationRule make_rule<WindowBounds>;

}  // namespace mpitrace::analyzer
