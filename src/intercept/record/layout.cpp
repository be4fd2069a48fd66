#include "intercept/record/layout.hpp"

#include "trace/hash.hpp"
#include "trace/memory/aside.hpp"

namespace mpitrace::intercept {
namespace {

/// The standard defines these as if they were derived.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> pair_types = {{
    {"MPI_2INT", "2 MPI_INT"},
    {"MPI_2INTEGER", "2 MPI_INTEGER"},
    {"MPI_2REAL", "2 MPI_REAL"},
    {"MPI_2DOUBLE_PRECISION", "2 MPI_DOUBLE_PRECISION"},
    {"MPI_2COMPLEX", "2 MPI_COMPLEX"},
    {"MPI_2DOUBLE_COMPLEX", "2 MPI_DOUBLE_COMPLEX"},
    {"MPI_SHORT_INT", "MPI_SHORT, MPI_INT"},
    {"MPI_LONG_INT", "MPI_LONG, MPI_INT"},
    {"MPI_FLOAT_INT", "MPI_FLOAT, MPI_INT"},
    {"MPI_DOUBLE_INT", "MPI_DOUBLE, MPI_INT"},
    {"MPI_LONG_DOUBLE_INT", "MPI_LONG_DOUBLE, MPI_INT"},
}};

std::string_view pattern_of_predefined(std::uint64_t datatype) {
    const auto found = std::find_if(abi.predefined.begin(), abi.predefined.end(), [&](const auto& handle) {
        return handle.kind == HandleKind::datatype && handle.number == datatype;
    });
    if (found == abi.predefined.end()) return {};
    const auto* pair = std::find_if(pair_types.begin(), pair_types.end(),
                                    [&](const auto& type) { return type.first == found->name; });
    return pair != pair_types.end() ? pair->second : found->name;
}

Layout ask_about(const Rank& rank, const Value& datatype) {
    Layout layout;
    if (!rank.recorder.active()) return layout;
    const auto handle = handle_of<mpi::Datatype>(datatype.number);
    mpi::Count size = 0;
    mpi::Count lower_bound = 0;
    PMPI(Type_size_x)(handle, &size);
    PMPI(Type_get_extent_x)(handle, &lower_bound, &layout.extent);
    PMPI(Type_get_true_extent_x)(handle, &layout.true_lower_bound, &layout.true_extent);
    layout.size = static_cast<std::uint64_t>(std::max<mpi::Count>(size, 0));
    return layout;
}

void set_pattern(Rank& rank, Layout& layout, trace::Pattern pattern) {
    if (layout.size == 0 || pattern.runs().empty()) return;
    layout.units = pattern.shorten();
    layout.signature = rank.recorder.journal().add_string(pattern.text());
    layout.pattern = std::make_shared<const trace::Pattern>(std::move(pattern));
}

void set_key(Layout& layout) {
    layout.key = trace::mix(layout.size, layout.extent, layout.true_lower_bound, layout.true_extent,
                            layout.signature, layout.units);
}

Span true_bounds(const Layout& layout) {
    const auto low = static_cast<std::uint64_t>(layout.true_lower_bound);
    return {low, low + static_cast<std::uint64_t>(layout.true_extent)};
}

void store_layout(Value& datatype, Layout layout) {
    if (layout.typemap == nullptr && layout.size == true_bounds(layout).size())
        layout.typemap = Typemap::of_run(true_bounds(layout));
    set_key(layout);
    if (auto* earlier = datatype.layout.load()) {
        *earlier = std::move(layout);
    } else {
        datatype.layout = new Layout(std::move(layout));
    }
}

}  // namespace

// Several threads can come here at once.
const Layout& measure_predefined(Rank& rank, Value& datatype) {
    if (!datatype.predefined || is_null(HandleKind::datatype, datatype.number) || !rank.recorder.active())
        return no_layout;
    trace::aside([&] {
        auto layout = std::make_unique<Layout>(ask_about(rank, datatype));
        set_pattern(rank, *layout, trace::Pattern(pattern_of_predefined(datatype.number)));
        set_key(*layout);
        const auto element =
            static_cast<std::uint32_t>(layout->size / std::max<std::uint64_t>(layout->units, 1));
        layout->typemap = Typemap::of_run(layout->size > 0 ? true_bounds(*layout) : Span{},
                                          {0, layout->signature, element});
        if (Layout* none = nullptr; datatype.layout.compare_exchange_strong(none, layout.get()))
            static_cast<void>(layout.release());
    });
    return *datatype.layout;
}

void measure(Rank& rank, Value& datatype) { store_layout(datatype, ask_about(rank, datatype)); }

void measure_copies(Rank& rank, Value& datatype, const Layout& old, std::shared_ptr<const Typemap> typemap) {
    auto layout = ask_about(rank, datatype);
    layout.typemap = std::move(typemap);
    if (old.pattern != nullptr) {
        layout.pattern = old.pattern;
        layout.signature = old.signature;
        layout.units = old.size > 0 ? layout.size / old.size * old.units : 0;
    }
    store_layout(datatype, std::move(layout));
}

void measure_struct(Rank& rank, Value& datatype, trace::Pattern members,
                    std::shared_ptr<const Typemap> typemap) {
    auto layout = ask_about(rank, datatype);
    layout.typemap = std::move(typemap);
    trace::aside([&] { set_pattern(rank, layout, std::move(members)); });
    store_layout(datatype, std::move(layout));
}

void add_member(trace::Pattern& members, const Layout& member, mpi::Count count) {
    const bool is_empty = &member != &no_layout && member.size == 0;
    if (count <= 0 || is_empty) return;
    if (member.pattern == nullptr) return members.append(trace::Pattern("..."), 1);
    members.append(*member.pattern, member.units * static_cast<std::uint64_t>(count));
}

}  // namespace mpitrace::intercept
