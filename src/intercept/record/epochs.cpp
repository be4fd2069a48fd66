#include "intercept/record/epochs.hpp"

#include "intercept/memory/loans.hpp"
#include "intercept/rank/blame.hpp"

namespace mpitrace::intercept {

void Epochs::report(Call& call, const Fault& fault) {
    blame(call.thread, {Misuse::rma_epoch, {}, &call.site, fault.opened}, {fault.wrong}, fault.fix);
}

void Epochs::check_access(Call call, std::int32_t target, bool has_request) {
    const std::lock_guard lock(lock_);
    if (has_locked(target)) return;
    if (is_passive())
        return report(call, {"the target is not among the ranks that are locked", "lock that rank too",
                             locked_.begin()->second});
    if (start_ == nullptr && fence_ == nullptr)
        return report(
            call,
            {"no epoch is open on the window",
             "put the access between two calls of MPI_Win_fence, the first without MPI_MODE_NOSUCCEED, or "
             "between MPI_Win_lock and MPI_Win_unlock"});
    if (start_ == nullptr) fenced_access_ = &call.site;
    if (has_request) {
        report(call,
               {"an access with a request is allowed only under a lock",
                "lock the target, or use the form without a request", start_ != nullptr ? start_ : fence_});
    } else if (start_ != nullptr && group_ != trace::HandleId::none &&
               !std::ranges::binary_search(targets_, target)) {
        report(call, {"the target is not in the group that MPI_Win_start was given", "add it to that group",
                      start_});
    }
}

std::optional<Epochs::Fault> Epochs::open_access() const {
    if (is_passive()) return Fault{"the window is still locked", "unlock it first", locked_.begin()->second};
    if (start_ != nullptr)
        return Fault{"the epoch of MPI_Win_start is still open", "call MPI_Win_complete first", start_};
    if (fenced_access_ == nullptr) return std::nullopt;
    return Fault{"an access since the last fence is not complete", "call MPI_Win_fence first",
                 fenced_access_};
}

std::optional<Epochs::Fault> Epochs::open_exposure() const {
    if (post_ == nullptr) return std::nullopt;
    return Fault{"the epoch of MPI_Win_post is still open", "call MPI_Win_wait first", post_};
}

std::optional<Epochs::Fault> Epochs::fault_of(Synchronization what, std::int32_t target,
                                              std::uint32_t assertions) const {
    using enum Synchronization;
    const auto unless = [](bool right, Fault fault) { return right ? std::nullopt : std::optional(fault); };
    switch (what) {
        case fence:
            if (is_passive() || start_ != nullptr) return open_access();
            if (post_ != nullptr) return open_exposure();
            return unless(fenced_access_ == nullptr || (assertions & flag::no_precede) == 0,
                          {"MPI_MODE_NOPRECEDE is asserted, but the fence completes an access",
                           "leave that assertion out", fenced_access_});
        case lock_exclusive:
        case lock_shared:
            return is_passive() && target != any_peer && !has_locked(target) ? std::nullopt : open_access();
        case unlock:
            return unless(locked_.contains(target),
                          {"no such lock is held",
                           "pair MPI_Win_unlock with MPI_Win_lock of that rank, and "
                           "MPI_Win_unlock_all with MPI_Win_lock_all"});
        case flush:
        case flush_local:
            return unless(target == any_peer ? is_passive() : has_locked(target),
                          {"a flush is allowed only under a lock of its target", "lock the target first"});
        case start: return open_access();
        case complete:
            return unless(start_ != nullptr,
                          {"no epoch of MPI_Win_start is open", "call MPI_Win_start first"});
        case post: return open_exposure();
        case wait:
            return unless(post_ != nullptr, {"no epoch of MPI_Win_post is open", "call MPI_Win_post first"});
        default: return std::nullopt;
    }
}

void Epochs::check(Call call, Synchronization what, std::int32_t target, std::uint32_t assertions) {
    const std::lock_guard lock(lock_);
    if (const auto fault = fault_of(what, target, assertions)) report(call, *fault);
}

void Epochs::check_freeing(Call call) {
    const std::lock_guard lock(lock_);
    if (const auto fault = post_ != nullptr ? open_exposure() : open_access()) report(call, *fault);
}

void Epochs::change(Call call, Synchronization what, std::int32_t target, std::uint32_t assertions) {
    using enum Synchronization;
    if (what == fence || what == complete || what == unlock || what == flush || what == flush_local) {
        end_loans(call, call.context->loans, what == fence || what == complete ? any_peer : target);
        ++Lendings::of(call.rank()).flushes;
    }
    const std::lock_guard lock(lock_);
    switch (what) {
        case fence:
            fence_ = (assertions & flag::no_succeed) != 0 ? nullptr : &call.site;
            fenced_access_ = nullptr;
            break;
        case lock_exclusive:
        case lock_shared: locked_[target] = &call.site; break;
        case unlock: locked_.erase(target); break;
        case start: start_ = &call.site; break;
        case complete: start_ = nullptr; break;
        case post: post_ = &call.site; break;
        case wait: post_ = nullptr; break;
        default: break;
    }
}

void Epochs::aim_at(const WindowGroup& group) {
    if (group.id() == group_) return;
    auto targets = group.ranks();
    const std::lock_guard lock(lock_);
    group_ = group.id();
    targets_ = std::move(targets);
}

}  // namespace mpitrace::intercept
