#include "intercept/record/shapes.hpp"

namespace mpitrace::intercept::shape {
namespace {

std::uint64_t wide(mpi::Count number) { return static_cast<std::uint64_t>(number); }
std::uint64_t in_bytes(const Layout& old, In unit, mpi::Count distance) {
    return wide(distance) * (unit == In::extents ? wide(old.extent) : 1);
}

}  // namespace

Map vector(const Layout& old, In unit, mpi::Count blocks, mpi::Count length, mpi::Count stride) {
    // Two blocks can be two variables, whatever the distance. More at equal distances are an array.
    Typemap map(unit == In::bytes && blocks == 2);
    const auto block = Typemap::of(old.block(0, wide(length)));
    if (unit == In::bytes && blocks == 2) {
        map.add({0, 1, 0, block});
        map.add({wide(stride), 1, 0, block});
    } else {
        map.add({0, wide(blocks), in_bytes(old, unit, stride), block});
    }
    return std::move(map).share();
}

Map indexed(const Layout& old, In unit, mpi::Count blocks, Numbers lengths, mpi::Count length,
            Numbers offsets) {
    Typemap map(unit == In::bytes);
    for (std::size_t block = 0; block < wide(blocks); ++block)
        map.add(old.block(in_bytes(old, unit, offsets[block]), wide(lengths ? lengths[block] : length)));
    return std::move(map).share();
}

Map subarray(const Layout& old, int dimensions, Numbers sizes, Numbers lengths, Numbers starts, int order) {
    auto map = old.typemap;
    auto stride = wide(old.extent);
    for (int step = 0; step < dimensions; ++step) {
        const auto axis = static_cast<std::size_t>(order == abi.order_c ? dimensions - 1 - step : step);
        map = Typemap::of({wide(starts[axis]) * stride, wide(lengths[axis]), stride, map});
        stride *= wide(sizes[axis]);
    }
    return map;
}

}  // namespace mpitrace::intercept::shape
