#include "intercept/record/window_group.hpp"

#include <numeric>

#include "trace/memory/aside.hpp"

namespace mpitrace::intercept {

WindowGroup::WindowGroup(Call& call, mpi::Group group, mpi::Win window) : group_(group), window_(window) {
    if (const auto* holder = call.values().latest(HandleKind::group, value_of(group))) {
        id_ = holder->id;
        members_ = holder->members();
    }
}

std::vector<int> WindowGroup::ranks() const {
    if (members_ == 0) return {};
    std::vector<int> own(members_);
    std::vector<int> ranks(members_);
    std::iota(own.begin(), own.end(), 0);
    HandleRoom<mpi::Group> all;
    PMPI(Win_get_group)(window_, all.pointer());
    PMPI(Group_translate_ranks)(group_, static_cast<int>(members_), own.data(), all.get(), ranks.data());
    PMPI(Group_free)(all.pointer());
    std::erase(ranks, abi.undefined);
    trace::aside([&] { std::sort(ranks.begin(), ranks.end()); });
    return ranks;
}

void WindowGroup::list(trace::EventWriter& events) const {
    const auto ranks = this->ranks();
    for (auto first = ranks.begin(); first != ranks.end();) {
        auto end =
            std::adjacent_find(first, ranks.end(), [](int rank, int next) { return next != rank + 1; });
        if (end != ranks.end()) ++end;
        events.put(event::Members{*first, static_cast<std::uint32_t>(end - first)});
        first = end;
    }
}

}  // namespace mpitrace::intercept
