// Derived datatypes and packing.
#include "intercept/checks/own_checks.hpp"

namespace mpitrace::intercept::checks {
namespace {

void check_order(const Arguments& call, std::size_t index) {
    if (call.number(index) != abi.order_c && call.number(index) != abi.order_fortran)
        call.reject(index, "the order", {"is ", call.number(index)}, "give MPI_ORDER_C or MPI_ORDER_FORTRAN");
}

void check_subarray(const Arguments& call) {
    check_order(call, 4);
    if (!check_length(call, 0) || call.words[1] == 0 || call.words[2] == 0 || call.words[3] == 0) return;
    for (std::size_t axis = 0; axis < call.words[0]; ++axis) {
        const auto size = call.count_at(1, axis);
        const auto length = call.count_at(2, axis);
        const auto start = call.count_at(3, axis);
        if (size < 0 || length <= 0 || start <= size - length) continue;
        return call.reject(
            2, "the subarray",
            {"takes ", length, " elements from ", start, " on in dimension ", axis, ", which has ", size},
            "keep the subarray within the array; starts count from 0, in Fortran too");
    }
}

void check_darray(const Arguments& call) {
    check_order(call, 7);
    const auto size = call.number(0);
    if (call.number(1) < 0 || call.number(1) >= size)
        call.reject(1, "the rank", {"is ", call.number(1), ", but the size is ", size},
                    "give a rank of the grid");
    if (!check_length(call, 2) || call.number(2) == 0) return;
    std::int64_t ranks = 1;
    for (const int length : call.ints(6, call.number(2)))
        ranks = std::clamp<std::int64_t>(ranks * length, -1, INT32_MAX);
    if (ranks != size && call.pointer(6) != nullptr)
        call.reject(6, "the grid", {"has ", ranks, " ranks, but the size is ", size},
                    "make the grid's sizes multiply to the size");
}

void check_block_offsets(const Arguments& call) {
    if (call.pointer(2) == nullptr) static_cast<void>(call.ints(2, call.number(0)));
}

/// `Data` is the index of the data's count, and `Size` that of the packed buffer's size, which the position
/// follows.
template <std::size_t Data, std::size_t Size>
void check_packing(const Arguments& call) {
    if (call.pointer(Size + 1) == nullptr || call.number(Size) < 0) return;
    const auto position = call.count_at(Size + 1);
    const auto bytes = call.bytes(Data);
    if (position < 0)
        return call.reject(Size + 1, "the position", {"is negative: ", position}, "start it at 0");
    if (bytes == 0 || static_cast<std::uint64_t>(position) + bytes <= call.words[Size]) return;
    call.reject(
        Size, "the packed buffer",
        {"has ", call.number(Size), " bytes, but the call needs ", bytes, " from position ", position, " on"},
        "size it with MPI_Pack_size, and set the position to 0 for each new message");
}

}  // namespace

std::span<const OwnCheck> checks_of_datatypes() {
    static constexpr auto checks = std::to_array<OwnCheck>({
        {"Type_create_subarray", check_subarray},
        {"Type_create_darray", check_darray},
        {"*indexed_block", check_block_offsets},
        {"Pack", check_packing<1, 4>},
        {"Unpack", check_packing<4, 1>},
    });
    return checks;
}

}  // namespace mpitrace::intercept::checks
