// The ABI of Adaptive MPI, whose ranks are user-level threads of Charm++.
#include "intercept/abi/mpi.hpp"
#include "intercept/process/linkage.hpp"

namespace mpitrace::intercept {
namespace ampi {
namespace {

using enum HandleKind;

constexpr std::uint64_t null = UINT32_MAX;

constexpr auto predefined = std::to_array<Predefined>({
    {comm, "MPI_COMM_NULL", null},
    {comm, "MPI_COMM_WORLD", 1000000},
    {comm, "MPI_COMM_SELF", 1000001},
    {group, "MPI_GROUP_NULL", null},
    {group, "MPI_GROUP_EMPTY", 0},
    {request, "MPI_REQUEST_NULL", null},
    {message, "MPI_MESSAGE_NULL", null},
    {message, "MPI_MESSAGE_NO_PROC", null - 1},
    {win, "MPI_WIN_NULL", null},
    {file, "MPI_FILE_NULL", 0},
    {info, "MPI_INFO_NULL", null},
    {info, "MPI_INFO_ENV", 0},
    {info, "AMPI_INFO_LB_SYNC", 1},
    {info, "AMPI_INFO_LB_ASYNC", 2},
    {info, "AMPI_INFO_CHKPT_IN_MEMORY", 3},
    {errhandler, "MPI_ERRHANDLER_NULL", 0},
    {errhandler, "MPI_ERRORS_RETURN", 1},
    {errhandler, "MPI_ERRORS_ARE_FATAL", 2},
    {op, "MPI_OP_NULL", null},
    {op, "MPI_MAX", 0},
    {op, "MPI_MIN", 1},
    {op, "MPI_SUM", 2},
    {op, "MPI_PROD", 3},
    {op, "MPI_LAND", 4},
    {op, "MPI_BAND", 5},
    {op, "MPI_LOR", 6},
    {op, "MPI_BOR", 7},
    {op, "MPI_LXOR", 8},
    {op, "MPI_BXOR", 9},
    {op, "MPI_MAXLOC", 10},
    {op, "MPI_MINLOC", 11},
    {op, "MPI_REPLACE", 12},
    {op, "MPI_NO_OP", 13},
    {datatype, "MPI_DATATYPE_NULL", null},
    {datatype, "MPI_DOUBLE", 0},
    {datatype, "MPI_INT", 1},
    {datatype, "MPI_FLOAT", 2},
    {datatype, "MPI_LOGICAL", 3},
    {datatype, "MPI_C_BOOL", 4},
    {datatype, "MPI_CHAR", 5},
    {datatype, "MPI_BYTE", 6},
    {datatype, "MPI_PACKED", 7},
    {datatype, "MPI_SHORT", 8},
    {datatype, "MPI_LONG", 9},
    {datatype, "MPI_UNSIGNED_CHAR", 10},
    {datatype, "MPI_UNSIGNED_SHORT", 11},
    {datatype, "MPI_UNSIGNED", 12},
    {datatype, "MPI_UNSIGNED_LONG", 13},
    {datatype, "MPI_LONG_DOUBLE", 14},
    {datatype, "MPI_LONG_LONG_INT", 15},
    {datatype, "MPI_SIGNED_CHAR", 16},
    {datatype, "MPI_UNSIGNED_LONG_LONG", 17},
    {datatype, "MPI_WCHAR", 18},
    {datatype, "MPI_INT8_T", 19},
    {datatype, "MPI_INT16_T", 20},
    {datatype, "MPI_INT32_T", 21},
    {datatype, "MPI_INT64_T", 22},
    {datatype, "MPI_UINT8_T", 23},
    {datatype, "MPI_UINT16_T", 24},
    {datatype, "MPI_UINT32_T", 25},
    {datatype, "MPI_UINT64_T", 26},
    {datatype, "MPI_AINT", 27},
    {datatype, "MPI_LB", 28},
    {datatype, "MPI_UB", 29},
    {datatype, "MPI_FLOAT_INT", 30},
    {datatype, "MPI_DOUBLE_INT", 31},
    {datatype, "MPI_LONG_INT", 32},
    {datatype, "MPI_2INT", 33},
    {datatype, "MPI_SHORT_INT", 34},
    {datatype, "MPI_LONG_DOUBLE_INT", 35},
    {datatype, "MPI_2FLOAT", 36},
    {datatype, "MPI_2DOUBLE", 37},
    {datatype, "MPI_COMPLEX", 38},
    {datatype, "MPI_FLOAT_COMPLEX", 39},
    {datatype, "MPI_DOUBLE_COMPLEX", 40},
    {datatype, "MPI_LONG_DOUBLE_COMPLEX", 41},
    {keyval, "MPI_KEYVAL_INVALID", null},
});

/// The functions of Charm++ that we need. Only the first has to be there.
struct {
    int (*element)();
    /// Null in the scheduler, where asking for the element would abort.
    void* (*running_rank)();
    void* (*self)();
    void (*suspend_rank_heap)(void* thread);
    void (*resume_rank_heap)(void* thread);
} charm;

void find_charm(const Modules& modules) {
    const auto take = [&]<class Function>(Function*& function, std::string_view symbol) {
        function = reinterpret_cast<Function*>(first_definition(modules, symbol));
    };
    take(charm.element, "TCHARM_Element");
    take(charm.running_rank, "_ZN6TCharm7getNULLEv");
    take(charm.self, "CthSelf");
    take(charm.suspend_rank_heap, "CthInterceptionsDeactivatePush");
    take(charm.resume_rank_heap, "CthInterceptionsDeactivatePop");
}

int running_rank() {
    return charm.running_rank == nullptr || charm.running_rank() != nullptr ? charm.element() : -1;
}

void use_process_heap(bool wanted) {
    auto* const change = wanted ? charm.suspend_rank_heap : charm.resume_rank_heap;
    if (change != nullptr && charm.self != nullptr) change(charm.self());
}

}  // namespace
}  // namespace ampi

Abi ampi_abi() {
    with_modules(ampi::find_charm);
    if (ampi::charm.element == nullptr) return {};
    return {
        .handle_size = 4,
        .predefined = ampi::predefined,
        .status = {.size = 32,
                   .source = 4,
                   .tag = 0,
                   .error = 16,
                   .ignore = 0,
                   .bytes = [](const mpi::Status* status) -> std::uint64_t {
                       return field_at<std::uint32_t>(status, 12);
                   },
                   .cancelled = [](const mpi::Status* status) { return field_at<int>(status, 20) != 0; }},
        .in_place = UINTPTR_MAX,
        .any_source = -1,
        .proc_null = -2,
        .root = -3,
        .any_tag = (1 << 30) + 1,
        .tag_ub = -2,
        .thread_single = 1,
        .thread_funneled = 2,
        .thread_serialized = 3,
        .thread_multiple = 4,
        .err_arg = 13,
        .err_truncate = 15,
        .err_in_status = 18,
        .err_pending = 19,
        .cart = 1,
        .graph = 2,
        .dist_graph = 3,
        .lock_exclusive = 55,
        .lock_shared = 54,
        .mode_rdwr = 8,
        .mode_wronly = 4,
        .mode_nocheck = 1,
        .mode_nostore = 8,
        .mode_noput = 4,
        .mode_noprecede = 2,
        .mode_nosucceed = 16,
        .predefined_combiners = {1, 1, 1, 1},
        .is_ready_made = [](std::uint64_t) { return false; },
        .codes_are_classes = true,
        .running_rank = ampi::running_rank,
        .use_process_heap = ampi::use_process_heap,
        .finalize_returns = false,
        .can_spawn = false,
        .sends_op_addresses = true,
        .polled_start_has_wait = false,
    };
}

}  // namespace mpitrace::intercept
