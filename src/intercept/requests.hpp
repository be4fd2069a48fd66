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
    RequestClaims(Call& call, const Requests& requests, int count);
    RequestClaims(const RequestClaims&) = delete;
    RequestClaims& operator=(const RequestClaims&) = delete;
    ~RequestClaims();

    /// Puts statuses of ours in the place of ignored ones, if a request needs its status to be recorded.
    void want_statuses(MPI_Status*& statuses, int count);

    // What the call has returned.
    void completed_one(int index);
    void completed_all(int code);
    void completed_some(int count, const int* indices);

    void before_start();
    void after_start(int code);

private:
    void complete(int index, int status_index);
    [[nodiscard]] bool is_pending(int code, int status_index) const;

    Call& call_;
    Requests requests_;
    Scratch<Holder*> holder_storage_;
    std::span<Holder*> holders_;
    Scratch<MPI_Status> status_storage_;
    const MPI_Status* statuses_ = nullptr;
    std::size_t unsettled_ = 0;
    bool needs_status_ = false;
    bool tests_ = true;  ///< The requests that stay active were asked about in vain.
};

void cancel_request(Call& call, const Requests& request);
void peeked_at_request(Call& call, MPI_Request request, bool done);
void complete_generalized(Call& call, MPI_Request request);
/// Before MPI_Request_free, and after it has succeeded.
void check_freeing(Call& call, const Holder& request);
void freed_request(Call& call, const Holder& request);

}  // namespace mpitrace::intercept
