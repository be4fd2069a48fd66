// Calls that start, complete or free requests.
#pragma once

#include "intercept/transfers.hpp"

namespace mpitrace::intercept {

using Requests = Variable<MPI_Request>;

/// An array that is on the stack unless it is long. Its items start out undefined.
template <class Item>
class Scratch {
public:
    Item* take(std::size_t count) {
        if (count <= few_.size()) return few_.data();
        many_.reset(new Item[count]);
        return many_.get();
    }

private:
    std::array<Item, 32> few_;
    std::unique_ptr<Item[]> many_;  // NOLINT(modernize-avoid-c-arrays)
};

/// Claims on the requests that a call is given. Those that it has not settled are restored at the end, or
/// released if MPI has set them to null.
class RequestClaims {
public:
    /// `before` holds the values that the requests had, if the claims are made after the call.
    RequestClaims(Call& call, const Requests& requests, int count, const MPI_Request* before = nullptr);
    RequestClaims(const RequestClaims&) = delete;
    RequestClaims& operator=(const RequestClaims&) = delete;
    ~RequestClaims() {
        if (unsettled_ > 0) settle_the_rest();
    }

    /// A request needs its status to be recorded.
    [[nodiscard]] bool need_statuses() const { return need_statuses_; }

    // What the call has returned. The statuses are null if they were ignored.
    void completed_one(int index, const MPI_Status* status);
    void completed_all(int code, const MPI_Status* statuses);
    void completed_some(int count, const int* indices, const MPI_Status* statuses);

    void before_start();
    void after_start(int code);

private:
    void complete(std::size_t index, const MPI_Status* status);
    void settle_the_rest();

    Call& call_;
    Requests requests_;
    std::span<Holder*> holders_;
    std::size_t unsettled_ = 0;
    bool need_statuses_ = false;
    bool tests_ = true;  ///< The requests that stay active were asked about in vain.
    Scratch<Holder*> storage_;
};

/// Looks at requests that are about to be tested, and copies them to `before`.
inline void before_test(Call& call, std::span<const MPI_Request> requests, MPI_Request* before) {
    for (const auto request : requests) {
        *before++ = request;
        if (request != MPI_REQUEST_NULL) use(call, HandleKind::request, value_of(request));
    }
}

inline void tested_in_vain(Call& call, std::span<const MPI_Request> requests) {
    for (const auto request : requests) {
        const auto* value =
            request != MPI_REQUEST_NULL ? Value::find(HandleKind::request, value_of(request)) : nullptr;
        auto* holder = value != nullptr ? value->latest() : nullptr;
        if (holder != nullptr && holder->has(flag::active)) holder->note(Step::tested, call.site);
    }
}

void cancel_request(Call& call, const Requests& request);
void peeked_at_request(Call& call, MPI_Request request, bool done);
void complete_generalized(Call& call, MPI_Request request);
/// Before MPI_Request_free, and after it has succeeded.
void check_freeing(Call& call, const Holder& request);
void freed_request(Call& call, const Holder& request);

}  // namespace mpitrace::intercept
