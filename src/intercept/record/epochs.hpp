// The epochs that a rank has open on one window: the rule rma-epoch.
#pragma once

#include <map>

#include "intercept/record/window_group.hpp"

namespace mpitrace::intercept {

/// The checks come before a call is forwarded, and the changes once it has succeeded. A target is `any_peer`
/// for all.
class Epochs {
public:
    void check_access(Call call, std::int32_t target, bool has_request);
    void check(Call call, Synchronization what, std::int32_t target, std::uint32_t assertions);
    void check_freeing(Call call);

    void change(Call call, Synchronization what, std::int32_t target, std::uint32_t assertions);
    /// Says whom MPI_Win_start has named.
    void aim_at(const WindowGroup& group);

private:
    struct Fault {
        std::string_view wrong;
        std::string_view fix;
        const Site* opened = nullptr;
    };
    static void report(Call& call, const Fault& fault);

    [[nodiscard]] bool is_passive() const { return !locked_.empty(); }
    [[nodiscard]] bool has_locked(std::int32_t target) const {
        return locked_.contains(target) || locked_.contains(any_peer);
    }
    /// Why no other kind of access epoch can begin now.
    [[nodiscard]] std::optional<Fault> open_access() const;
    [[nodiscard]] std::optional<Fault> open_exposure() const;
    [[nodiscard]] std::optional<Fault> fault_of(Synchronization what, std::int32_t target,
                                                std::uint32_t assertions) const;

    SpinLock lock_;
    // Each site is null, or that of the call which has opened such an epoch.
    const Site* fence_ = nullptr;
    const Site* start_ = nullptr;
    const Site* post_ = nullptr;
    std::map<std::int32_t, const Site*> locked_;
    const Site* fenced_access_ = nullptr;  ///< One that only the next fence completes.
    trace::HandleId group_{};              ///< None if its members are not known.
    std::vector<int> targets_;
};

}  // namespace mpitrace::intercept
