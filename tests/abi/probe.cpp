// Shows the tests what the library takes the loaded MPI's ABI to be.
#include <cstdio>

#include "intercept/abi/library.hpp"
#include "intercept/abi/mpi.hpp"

namespace mpitrace::intercept {
namespace {

void show(std::string_view name, auto value) {
    std::printf("ours %.*s %lld\n", static_cast<int>(name.size()), name.data(),
                static_cast<long long>(value));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void show_abi(const mpi::Status* received,
                                                        const mpi::Status* cancelled) {
    with_modules(find_mpi_library);
    if (!identify_abi()) return;
    for (const auto& [kind, name, number] : abi.predefined) show(name, number);
    for (std::size_t kind = 0; kind < handle_kind_count; ++kind)
        show("size_of_" + std::string(handle_kind_names.at(kind)), size_of(static_cast<HandleKind>(kind)));
    show("size_of_status", abi.status.size);
    show("size_of_aint", sizeof(mpi::Aint));
    show("size_of_count", sizeof(mpi::Count));
    show("size_of_offset", sizeof(mpi::Offset));
    show("source", source_in(received));
    show("tag", tag_in(received));
    show("error", error_in(received));
    show("bytes", bytes_in(received));
    show("received_is_cancelled", was_cancelled(received));
    show("cancelled_is_cancelled", was_cancelled(cancelled));
    show("MPI_STATUS_IGNORE", abi.status.ignore);
    show("MPI_STATUSES_IGNORE", abi.status.ignore);
    show("MPI_IN_PLACE", abi.in_place);
    show("MPI_SUCCESS", mpi::success);
    show("MPI_ANY_SOURCE", abi.any_source);
    show("MPI_PROC_NULL", abi.proc_null);
    show("MPI_ROOT", abi.root);
    show("MPI_ANY_TAG", abi.any_tag);
    show("MPI_UNDEFINED", abi.undefined);
    show("MPI_TAG_UB", abi.tag_ub);
    show("MPI_THREAD_MULTIPLE", abi.thread_multiple);
    show("MPI_ERR_TRUNCATE", abi.err_truncate);
    show("MPI_ERR_IN_STATUS", abi.err_in_status);
    show("MPI_ERR_PENDING", abi.err_pending);
    show("MPI_CART", abi.cart);
    show("MPI_GRAPH", abi.graph);
    show("MPI_DIST_GRAPH", abi.dist_graph);
    show("MPI_LOCK_SHARED", abi.lock_shared);
    show("MPI_THREAD_SINGLE", abi.thread_single);
    show("MPI_THREAD_FUNNELED", abi.thread_funneled);
    show("MPI_THREAD_SERIALIZED", abi.thread_serialized);
    show("MPI_ORDER_C", abi.order_c);
    show("MPI_ORDER_FORTRAN", abi.order_fortran);
    show("MPI_ERR_ARG", abi.err_arg);
    show("MPI_LOCK_EXCLUSIVE", abi.lock_exclusive);
    show("MPI_MODE_RDONLY", abi.mode_rdonly);
    show("MPI_MODE_CREATE", abi.mode_create);
    show("MPI_MODE_EXCL", abi.mode_excl);
    show("MPI_MODE_SEQUENTIAL", abi.mode_sequential);
    show("MPI_MODE_RDWR", abi.mode_rdwr);
    show("MPI_MODE_WRONLY", abi.mode_wronly);
    show("MPI_MODE_NOCHECK", abi.mode_nocheck);
    show("MPI_MODE_NOSTORE", abi.mode_nostore);
    show("MPI_MODE_NOPUT", abi.mode_noput);
    show("MPI_MODE_NOPRECEDE", abi.mode_noprecede);
    show("MPI_MODE_NOSUCCEED", abi.mode_nosucceed);
    show("MPI_COMBINER_NAMED", abi.predefined_combiners[0]);
    show("MPI_COMBINER_F90_REAL", abi.predefined_combiners[1]);
    show("MPI_COMBINER_F90_COMPLEX", abi.predefined_combiners[2]);
    show("MPI_COMBINER_F90_INTEGER", abi.predefined_combiners[3]);
}

}  // namespace mpitrace::intercept
