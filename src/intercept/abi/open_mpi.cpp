// The ABI of Open MPI, whose predefined handles are the addresses of its variables.
#include <algorithm>
#include <vector>

#include "intercept/abi/mpi.hpp"
#include "intercept/process/linkage.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace open_mpi {
namespace {

using enum HandleKind;

constexpr std::size_t status_size = 24;
constexpr std::size_t error_offset = 8;

struct Global {
    HandleKind kind;
    std::string_view name;
    std::string_view symbol;
};

constexpr auto globals = std::to_array<Global>({
    {comm, "MPI_COMM_NULL", "ompi_mpi_comm_null"},
    {comm, "MPI_COMM_SELF", "ompi_mpi_comm_self"},
    {comm, "MPI_COMM_WORLD", "ompi_mpi_comm_world"},
    {group, "MPI_GROUP_EMPTY", "ompi_mpi_group_empty"},
    {group, "MPI_GROUP_NULL", "ompi_mpi_group_null"},
    {request, "MPI_REQUEST_NULL", "ompi_request_null"},
    {message, "MPI_MESSAGE_NO_PROC", "ompi_message_no_proc"},
    {message, "MPI_MESSAGE_NULL", "ompi_message_null"},
    {win, "MPI_WIN_NULL", "ompi_mpi_win_null"},
    {file, "MPI_FILE_NULL", "ompi_mpi_file_null"},
    {session, "MPI_SESSION_NULL", "ompi_mpi_instance_null"},
    {info, "MPI_INFO_ENV", "ompi_mpi_info_env"},
    {info, "MPI_INFO_NULL", "ompi_mpi_info_null"},
    {errhandler, "MPI_ERRHANDLER_NULL", "ompi_mpi_errhandler_null"},
    {errhandler, "MPI_ERRORS_ABORT", "ompi_mpi_errors_abort"},
    {errhandler, "MPI_ERRORS_ARE_FATAL", "ompi_mpi_errors_are_fatal"},
    {errhandler, "MPI_ERRORS_RETURN", "ompi_mpi_errors_return"},
    {op, "MPI_BAND", "ompi_mpi_op_band"},
    {op, "MPI_BOR", "ompi_mpi_op_bor"},
    {op, "MPI_BXOR", "ompi_mpi_op_bxor"},
    {op, "MPI_LAND", "ompi_mpi_op_land"},
    {op, "MPI_LOR", "ompi_mpi_op_lor"},
    {op, "MPI_LXOR", "ompi_mpi_op_lxor"},
    {op, "MPI_MAX", "ompi_mpi_op_max"},
    {op, "MPI_MAXLOC", "ompi_mpi_op_maxloc"},
    {op, "MPI_MIN", "ompi_mpi_op_min"},
    {op, "MPI_MINLOC", "ompi_mpi_op_minloc"},
    {op, "MPI_NO_OP", "ompi_mpi_op_no_op"},
    {op, "MPI_OP_NULL", "ompi_mpi_op_null"},
    {op, "MPI_PROD", "ompi_mpi_op_prod"},
    {op, "MPI_REPLACE", "ompi_mpi_op_replace"},
    {op, "MPI_SUM", "ompi_mpi_op_sum"},
    {datatype, "MPIX_CXX_SHORT_FLOAT_COMPLEX", "ompi_mpi_cxx_sfltcplex"},
    {datatype, "MPIX_C_FLOAT16", "ompi_mpi_short_float"},
    {datatype, "MPIX_C_SHORT_FLOAT_COMPLEX", "ompi_mpi_c_short_float_complex"},
    {datatype, "MPIX_SHORT_FLOAT", "ompi_mpi_short_float"},
    {datatype, "MPI_2COMPLEX", "ompi_mpi_2cplex"},
    {datatype, "MPI_2DOUBLE_COMPLEX", "ompi_mpi_2dblcplex"},
    {datatype, "MPI_2DOUBLE_PRECISION", "ompi_mpi_2dblprec"},
    {datatype, "MPI_2INT", "ompi_mpi_2int"},
    {datatype, "MPI_2INTEGER", "ompi_mpi_2integer"},
    {datatype, "MPI_2REAL", "ompi_mpi_2real"},
    {datatype, "MPI_AINT", "ompi_mpi_aint"},
    {datatype, "MPI_BYTE", "ompi_mpi_byte"},
    {datatype, "MPI_CHAR", "ompi_mpi_char"},
    {datatype, "MPI_CHARACTER", "ompi_mpi_character"},
    {datatype, "MPI_COMPLEX", "ompi_mpi_cplex"},
    {datatype, "MPI_COMPLEX16", "ompi_mpi_complex16"},
    {datatype, "MPI_COMPLEX32", "ompi_mpi_complex32"},
    {datatype, "MPI_COMPLEX4", "ompi_mpi_complex4"},
    {datatype, "MPI_COMPLEX8", "ompi_mpi_complex8"},
    {datatype, "MPI_COUNT", "ompi_mpi_count"},
    {datatype, "MPI_CXX_BOOL", "ompi_mpi_cxx_bool"},
    {datatype, "MPI_CXX_DOUBLE_COMPLEX", "ompi_mpi_cxx_dblcplex"},
    {datatype, "MPI_CXX_FLOAT_COMPLEX", "ompi_mpi_cxx_cplex"},
    {datatype, "MPI_CXX_LONG_DOUBLE_COMPLEX", "ompi_mpi_cxx_ldblcplex"},
    {datatype, "MPI_C_BOOL", "ompi_mpi_c_bool"},
    {datatype, "MPI_C_DOUBLE_COMPLEX", "ompi_mpi_c_double_complex"},
    {datatype, "MPI_C_FLOAT_COMPLEX", "ompi_mpi_c_float_complex"},
    {datatype, "MPI_C_LONG_DOUBLE_COMPLEX", "ompi_mpi_c_long_double_complex"},
    {datatype, "MPI_DATATYPE_NULL", "ompi_mpi_datatype_null"},
    {datatype, "MPI_DOUBLE", "ompi_mpi_double"},
    {datatype, "MPI_DOUBLE_COMPLEX", "ompi_mpi_dblcplex"},
    {datatype, "MPI_DOUBLE_INT", "ompi_mpi_double_int"},
    {datatype, "MPI_DOUBLE_PRECISION", "ompi_mpi_dblprec"},
    {datatype, "MPI_FLOAT", "ompi_mpi_float"},
    {datatype, "MPI_FLOAT_INT", "ompi_mpi_float_int"},
    {datatype, "MPI_INT", "ompi_mpi_int"},
    {datatype, "MPI_INT16_T", "ompi_mpi_int16_t"},
    {datatype, "MPI_INT32_T", "ompi_mpi_int32_t"},
    {datatype, "MPI_INT64_T", "ompi_mpi_int64_t"},
    {datatype, "MPI_INT8_T", "ompi_mpi_int8_t"},
    {datatype, "MPI_INTEGER", "ompi_mpi_integer"},
    {datatype, "MPI_INTEGER1", "ompi_mpi_integer1"},
    {datatype, "MPI_INTEGER16", "ompi_mpi_integer16"},
    {datatype, "MPI_INTEGER2", "ompi_mpi_integer2"},
    {datatype, "MPI_INTEGER4", "ompi_mpi_integer4"},
    {datatype, "MPI_INTEGER8", "ompi_mpi_integer8"},
    {datatype, "MPI_LB", "ompi_mpi_lb"},
    {datatype, "MPI_LOGICAL", "ompi_mpi_logical"},
    {datatype, "MPI_LOGICAL1", "ompi_mpi_logical1"},
    {datatype, "MPI_LOGICAL16", "ompi_mpi_logical16"},
    {datatype, "MPI_LOGICAL2", "ompi_mpi_logical2"},
    {datatype, "MPI_LOGICAL4", "ompi_mpi_logical4"},
    {datatype, "MPI_LOGICAL8", "ompi_mpi_logical8"},
    {datatype, "MPI_LONG", "ompi_mpi_long"},
    {datatype, "MPI_LONG_DOUBLE", "ompi_mpi_long_double"},
    {datatype, "MPI_LONG_DOUBLE_INT", "ompi_mpi_longdbl_int"},
    {datatype, "MPI_LONG_INT", "ompi_mpi_long_int"},
    {datatype, "MPI_LONG_LONG_INT", "ompi_mpi_long_long_int"},
    {datatype, "MPI_OFFSET", "ompi_mpi_offset"},
    {datatype, "MPI_PACKED", "ompi_mpi_packed"},
    {datatype, "MPI_REAL", "ompi_mpi_real"},
    {datatype, "MPI_REAL16", "ompi_mpi_real16"},
    {datatype, "MPI_REAL2", "ompi_mpi_real2"},
    {datatype, "MPI_REAL4", "ompi_mpi_real4"},
    {datatype, "MPI_REAL8", "ompi_mpi_real8"},
    {datatype, "MPI_SHORT", "ompi_mpi_short"},
    {datatype, "MPI_SHORT_INT", "ompi_mpi_short_int"},
    {datatype, "MPI_SIGNED_CHAR", "ompi_mpi_signed_char"},
    {datatype, "MPI_UB", "ompi_mpi_ub"},
    {datatype, "MPI_UINT16_T", "ompi_mpi_uint16_t"},
    {datatype, "MPI_UINT32_T", "ompi_mpi_uint32_t"},
    {datatype, "MPI_UINT64_T", "ompi_mpi_uint64_t"},
    {datatype, "MPI_UINT8_T", "ompi_mpi_uint8_t"},
    {datatype, "MPI_UNSIGNED", "ompi_mpi_unsigned"},
    {datatype, "MPI_UNSIGNED_CHAR", "ompi_mpi_unsigned_char"},
    {datatype, "MPI_UNSIGNED_LONG", "ompi_mpi_unsigned_long"},
    {datatype, "MPI_UNSIGNED_LONG_LONG", "ompi_mpi_unsigned_long_long"},
    {datatype, "MPI_UNSIGNED_SHORT", "ompi_mpi_unsigned_short"},
    {datatype, "MPI_WCHAR", "ompi_mpi_wchar"},
});

/// Hands failed requests to their error handler.
int (*raise_request_errors)(int count, mpi::Stored<mpi::Request>* requests, const char* function) = nullptr;

/// MPI_Waitall reports the failure of a persistent request only if statuses are ignored.
int waitall_without_statuses(int count, mpi::Stored<mpi::Request>* requests, const mpi::Status* statuses) {
    int errors = 0;
    for (int index = 0; index < count; ++index)
        errors |= field_at<int>(statuses, static_cast<std::size_t>(index) * status_size + error_offset);
    if (errors == mpi::success) return mpi::success;
    const bool raised = raise_request_errors == nullptr ||
                        raise_request_errors(count, requests, "MPI_Waitall") != mpi::success;
    return raised ? abi.err_in_status : mpi::success;
}

// MPI_ERRORS_ARE_FATAL holds a function for each kind of handle, which takes the failed function's name and a
// null pointer after the error code.
using FatalHandler = void (*)(void* handle, int* code, ...);
FatalErrorObserver fatal_error_observer = nullptr;
std::array<FatalHandler, 3> fatal_handlers{};

template <std::size_t Kind>
void on_fatal_error(void* handle, int* code, const char* function, void* last) {
    if (code != nullptr) fatal_error_observer({*code, *code, {}});
    fatal_handlers[Kind](handle, code, function, last);
}

void watch_fatal_errors(FatalErrorObserver observer) {
    constexpr std::size_t words = 32;  // It is padded to 1,024 bytes.
    fatal_error_observer = observer;
    with_modules([](const Modules& modules) {
        auto* const first = static_cast<void**>(first_definition(modules, "ompi_mpi_errors_are_fatal"));
        const auto replace = [&](std::size_t kind, std::string_view name, auto* ours) {
            void* const theirs = first_definition(modules, name);
            if (first == nullptr || theirs == nullptr) return;
            fatal_handlers.at(kind) = reinterpret_cast<FatalHandler>(theirs);
            std::replace(first, first + words, theirs, reinterpret_cast<void*>(ours));
        };
        replace(0, "ompi_mpi_errors_are_fatal_comm_handler", on_fatal_error<0>);
        replace(1, "ompi_mpi_errors_are_fatal_win_handler", on_fatal_error<1>);
        replace(2, "ompi_mpi_errors_are_fatal_file_handler", on_fatal_error<2>);
    });
}

std::span<const Predefined> find_symbols() {
    static auto* const predefined = new std::vector<Predefined>{{keyval, "MPI_KEYVAL_INVALID", value_of(-1)}};
    with_modules([](const Modules& modules) {
        // A program can hold its own copy of a library's variable, and that copy is then the one in use.
        for (const auto& [kind, name, symbol] : globals) {
            if (const auto* variable = first_definition(modules, symbol))
                predefined->push_back({kind, name, reinterpret_cast<Word>(variable)});
        }
        raise_request_errors = reinterpret_cast<decltype(raise_request_errors)>(
            first_definition(modules, "ompi_errhandler_request_invoke"));
    });
    return *predefined;
}

}  // namespace
}  // namespace open_mpi

Abi open_mpi_abi() {
    return {
        .handle_size = sizeof(Word),
        .predefined = open_mpi::find_symbols(),
        .status = {.size = open_mpi::status_size,
                   .source = 0,
                   .tag = 4,
                   .error = open_mpi::error_offset,
                   .ignore = 0,
                   .bytes = [](const mpi::Status* status) { return field_at<std::uint64_t>(status, 16); },
                   .cancelled = [](const mpi::Status* status) { return field_at<int>(status, 12) != 0; }},
        .in_place = 1,
        .any_source = -1,
        .proc_null = -2,
        .root = -4,
        .any_tag = -1,
        .tag_ub = 0,
        .order_c = 0,
        .order_fortran = 1,
        .err_arg = 13,
        .err_truncate = 15,
        .err_in_status = 18,
        .err_pending = 19,
        .cart = 1,
        .graph = 2,
        .dist_graph = 3,
        .lock_exclusive = 1,
        .lock_shared = 2,
        .mode_rdwr = 8,
        .mode_wronly = 4,
        .mode_nocheck = 1,
        .mode_nostore = 8,
        .mode_noput = 4,
        .mode_noprecede = 2,
        .mode_nosucceed = 16,
        .predefined_combiners = {0, 14, 15, 16},
        // It is a static variable.
        .is_ready_made = [](std::uint64_t request) { return trace::module_at(request).has_value(); },
        .waitall_without_statuses = open_mpi::waitall_without_statuses,
        .watch_fatal_errors = open_mpi::watch_fatal_errors,
        .handles_are_addresses = true,
        .fills_isendrecv_status = true,
        .codes_are_classes = true,
        .fortran_bypasses_callbacks = true,
    };
}

}  // namespace mpitrace::intercept
