// What the ranks of a constructor, or of a call on a file, must all give alike, as a detail of its arguments.
#pragma once

#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {

struct Agreement {
    std::uint64_t digest = 0;  ///< 0 if there is nothing to agree on.
    // Of a group.
    std::uint64_t size = 0;
    std::uint64_t place = 0;  ///< The caller's, from 1; 0 if it is no member.

    static Agreement on_number(std::int64_t number) { return {static_cast<std::uint64_t>(number) + 1}; }
    static Agreement on_group(Call& call, mpi::Comm comm, mpi::Group group);
    static Agreement on_grid(int dimensions, const int* lengths, const int* periodic, int reorder);
    static Agreement on_graph(const Call& call, int nodes, const int* degrees, int reorder);

    void add_to(trace::ArgumentsKey& key) const {
        key.add(digest);
        key.add(size, place);
    }
    void fill(event::Arguments& arguments) const {
        arguments.send.digest = digest;
        arguments.send.units = size;
        arguments.receive.digest = place;
    }
    static void list(trace::EventWriter& /*events*/) {}
};

}  // namespace mpitrace::intercept
