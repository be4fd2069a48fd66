#pragma once

#include "intercept/record/requests.hpp"

namespace mpitrace::intercept {

/// The requests of a test. Most tests find nothing, and while there is no other thread to be given a released
/// value they need no claims: those are made afterwards, if at all.
class TestedRequests {
public:
    /// `before` and `holders` are room for `count` each.
    TestedRequests(Call& call, const Requests& requests, int count, std::uint64_t* before, Holder** holders)
        : call_(call), requests_(requests), count_(count), before_(before), holders_(holders) {
        for (int index = 0; index < count; ++index) {
            const auto request = before[index] =
                request_at(requests.pointer, static_cast<std::size_t>(index));
            holders[index] = !is_null_request(request) ? use_request(call, request) : nullptr;
        }
    }
    TestedRequests(const TestedRequests&) = delete;
    TestedRequests& operator=(const TestedRequests&) = delete;
    /// Only an exception leaves them unsettled.
    ~TestedRequests() {
        if (count_ > 0) settle([](RequestClaims& /*claims*/) {});
    }

    /// To be called only if no callback has run, since one can release a request.
    void found_nothing() {
        for (auto* holder : std::span(holders_, std::exchange(count_, 0))) {
            if (holder != nullptr && holder->has(flag::active)) holder->note(Step::tested, call_.site);
        }
    }
    /// Claims them, and gives the claims to `with`.
    template <class With>
    void settle(With with) {
        settle_late(call_, requests_.pointer, requests_.address, requests_.stride, std::exchange(count_, 0),
                    before_, with);
    }

private:
    template <class With>
    [[gnu::noinline, gnu::flatten]] static void settle_late(Call call, const void* pointer, Word address,
                                                            std::size_t stride, int count,
                                                            const std::uint64_t* before, With with) {
        Scratch<Holder*> holders;
        RequestClaims claims(call, {HandleKind::request, pointer, address, stride}, count, holders, before);
        with(claims);
    }

    Call& call_;
    Requests requests_;
    int count_;
    const std::uint64_t* before_;
    Holder** holders_;
};

}  // namespace mpitrace::intercept
