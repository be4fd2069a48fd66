// What can be told from a function's name.
#pragma once

#include "intercept/calls/behaviour.hpp"

namespace mpitrace::intercept::calls {

constexpr bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(), [&](auto start) { return name.starts_with(start); });
}

constexpr bool contains_any(std::string_view name, std::initializer_list<std::string_view> parts) {
    return std::any_of(parts.begin(), parts.end(), [&](auto part) { return name.find(part) != name.npos; });
}

constexpr Family family_by_name(std::string_view name) {
    if (starts_with_any(name, {"Request_", "Status_", "Test_"})) return Family::request;
    if (starts_with_any(name, {"Group_"})) return Family::group;
    if (starts_with_any(name, {"Op_"})) return Family::op;
    if (starts_with_any(name, {"Comm_", "Cart", "Graph", "Dist_graph", "Topo_", "Dims_"}))
        return Family::comm;
    if (starts_with_any(name, {"Type_", "Pack", "Unpack"})) return Family::datatype;
    if (starts_with_any(name, {"Win_"})) return Family::rma;
    if (starts_with_any(name, {"File_"})) return Family::io;
    return Family::other;
}

constexpr bool returns_result(std::string_view name) {
    return starts_with_any(name, {"Aint_", "Query_cuda", "Query_rocm", "Query_hip", "Query_ze"}) ||
           (contains_any(name, {"_c2f", "_f2c", "_toint", "_fromint"}) && !name.starts_with("Status_"));
}

constexpr bool is_query(std::string_view name) {
    if (name.starts_with("File_")) return false;
    return starts_with_any(name, {"Get_", "Status_", "Error_", "Cart", "Graph", "Dist_graph", "Topo_",
                                  "Query_", "Is_", "Initialized", "Finalized", "Address", "Test_cancelled",
                                  "Type_extent", "Type_lb", "Type_ub", "Attr_get"}) ||
           contains_any(name,
                        {"_get", "_rank", "_size", "_compare", "_test_inter", "_commutative", "_query"});
}

/// The functions that MPI allows after MPI_Finalize.
constexpr bool outlives_finalize(std::string_view name) {
    return starts_with_any(name, {"Initialized", "Finalized", "Get_version", "Get_library_version", "Error_",
                                  "Aint_", "Query_", "Pcontrol", "Session_", "Abi_"}) ||
           (has_sessions && starts_with_any(name, {"Info_", "Errhandler_", "Add_error_", "Remove_error_"}));
}

/// A function of a newer MPI that may make or release a handle, in a way that is not known here.
template <Family Of>
struct Unknown : Timed<Of> {
    static int run(auto& call, auto...) {
        call.recorder().journal().stop(
            "the program calls a function whose handles this version cannot follow");
        return call.forward();
    }
};

template <Literal Name, Family Of = family_by_name(Name.view())>
struct Undescribed : std::conditional_t<returns_result(Name.view()), Conversion<Of>,
                                        std::conditional_t<is_query(Name.view()), Query<Of>, Timed<Of>>> {
    static constexpr bool undescribed = true;
};

}  // namespace mpitrace::intercept::calls
