#include <algorithm>

#include "intercept/checks/arguments.hpp"
#include "intercept/record/invocation.hpp"

namespace mpitrace::intercept::checks {
namespace {

/// For a function whose only argument points to a handle that it works on.
void examine_variable(const Arguments& call) {
    const auto letter = pointer_letters.find(call.roles[0]);
    if (letter == std::string_view::npos || call.pointer(0) == nullptr) return;
    const auto kind = static_cast<HandleKind>(letter);
    const auto number = value_at(kind, call.pointer(0));
    if (is_null(kind, number))
        return call.reject(
            0, noun_of(kind), "is the null handle",
            "make this call only for a handle that was made, and has not been freed or completed");
    // An empty group and an error handler that MPI has handed out are the program's to free.
    if (kind == HandleKind::group || kind == HandleKind::errhandler || call.is({"Type_commit"})) return;
    const auto* value = call.thread.rank.values.find(kind, number);
    if (value != nullptr && value->predefined)
        call.reject(0, noun_of(kind), "is predefined", "free only what the program has made");
}

void examine_members(const Arguments& call) {
    const auto* group = call.thread.rank.values.find(HandleKind::group, call.words[0]);
    const auto* holder = group != nullptr ? group->latest() : nullptr;
    const auto count = call.number(1);
    if (holder == nullptr || call.pointer(2) == nullptr) return;
    const std::int64_t size = holder->members;
    if (count < 0 || count > size)
        return call.reject(1, "the number of ranks", "is {}, but the group has {}",
                           "give the length of the array of ranks", {count, size});
    const std::span ranks(static_cast<const int*>(call.pointer(2)), static_cast<std::size_t>(count));
    for (const int rank : ranks) {
        if (rank < 0 || rank >= size)
            return call.reject(2, "one of the ranks", "is {}, but those of the group are 0 to {}",
                               "name ranks in this group", {rank, size - 1});
    }
    if (std::adjacent_find(ranks.begin(), ranks.end(), std::greater_equal()) == ranks.end()) return;
    std::vector<bool> named(holder->members);
    for (const int rank : ranks) {
        if (named[static_cast<std::size_t>(rank)])
            return call.reject(2, "the array of ranks", "has {} twice", "name each rank once", {rank});
        named[static_cast<std::size_t>(rank)] = true;
    }
}

void examine_grid(const Arguments& call) {
    if (call.context == nullptr || call.pointer(2) == nullptr) return;
    if (call.number(1) < 0)
        return call.reject(1, "the number of dimensions", "is negative: {}",
                           "give the length of the array of sizes", {call.number(1)});
    std::int64_t ranks = 1;
    for (std::size_t axis = 0; axis < call.words[1] && ranks <= call.context->members; ++axis) {
        const auto size = call.count_at(2, axis);
        if (size <= 0)
            return call.reject(2, "a size of the grid", "is {}",
                               "fill the sizes in first, as MPI_Dims_create does", {size});
        ranks *= size;
    }
    if (ranks > call.context->members)
        call.reject(2, "the grid", "needs {} ranks or more, but the communicator has {}",
                    "make the grid fit the communicator, as MPI_Dims_create does",
                    {ranks, call.context->members});
}

void examine_window(const Arguments& call, std::size_t size) {
    if (call.number(size) < 0)
        call.reject(size, "the size", "is negative: {}",
                    "give the window's size in bytes, computed in 64 bits", {call.number(size)});
    if (call.number(size + 1) <= 0)
        call.reject(size + 1, "the unit of displacement", "is {}", "give the size of an element, or 1",
                    {call.number(size + 1)});
}

}  // namespace

void examine_own(const Arguments& call) {
    if (call.is({"Group_incl", "Group_excl"})) return examine_members(call);
    if (call.is({"Cart_create"})) return examine_grid(call);
    if (call.is({"Win_create"})) return examine_window(call, 1);
    if (call.is({"Win_allocate", "Win_allocate_shared"})) return examine_window(call, 0);
    if (!call.is({"Comm_split"})) return examine_variable(call);
    if (call.number(1) < 0 && call.number(1) != abi.undefined)
        call.reject(1, "the colour", "is negative: {}", "give a colour of 0 or more, or MPI_UNDEFINED",
                    {call.number(1)});
}

}  // namespace mpitrace::intercept::checks
