// What a datatype holds, and where.
#pragma once

#include "intercept/memory/typemap.hpp"
#include "intercept/record/lifecycle.hpp"
#include "trace/signature.hpp"

namespace mpitrace::intercept {

/// It belongs to a datatype's value, and is written over when MPI hands that value out again.
struct Layout {
    std::uint64_t size = 0;
    std::uint64_t key = 0;  ///< A hash of all the rest, so that equal datatypes share their definitions.
    mpi::Count extent = 0;
    mpi::Count true_lower_bound = 0;
    mpi::Count true_extent = 0;
    trace::StringId signature{};
    std::uint64_t units = 0;
    std::shared_ptr<const trace::Pattern> pattern;  ///< Null if it is not known.
    std::shared_ptr<const Typemap> typemap;         ///< The same.

    [[nodiscard]] Block block(std::uint64_t offset, std::uint64_t count) const {
        return {offset, count, static_cast<std::uint64_t>(extent), typemap};
    }
};

/// Of a datatype that is null, or that was never seen. MPI is not asked about one that may be invalid, since
/// that would raise an error of our own.
inline constinit const Layout no_layout;

[[gnu::cold]] const Layout& measure_predefined(Rank& rank, Value& datatype);

inline const Layout& layout_of(Rank& rank, Value* datatype) {
    if (unlikely(datatype == nullptr)) return no_layout;
    const auto* layout = datatype->layout.load(std::memory_order_acquire);
    return likely(layout != nullptr) ? *layout : measure_predefined(rank, *datatype);
}

/// Also notes the use of the datatype.
inline const Layout& use_datatype(Call& call, mpi::Datatype datatype) {
    return layout_of(call.rank(), use(call, HandleKind::datatype, value_of(datatype)));
}

// These give a new datatype its layout.

/// For one of which nothing tells the basic types.
void measure(Rank& rank, Value& datatype);
/// For one that is made of copies of another, however they are placed.
void measure_copies(Rank& rank, Value& datatype, const Layout& old, std::shared_ptr<const Typemap> typemap);
/// For a struct. `add_member` puts its pattern together.
void measure_struct(Rank& rank, Value& datatype, trace::Pattern members,
                    std::shared_ptr<const Typemap> typemap);
void add_member(trace::Pattern& members, const Layout& member, mpi::Count count);

}  // namespace mpitrace::intercept
