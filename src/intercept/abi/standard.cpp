// The ABI that the MPI 5 standard defines. Any MPI can stand behind it.
#include "intercept/abi/library.hpp"
#include "intercept/abi/mpi.hpp"

namespace mpitrace::intercept {
namespace standard {
namespace {

using enum HandleKind;

constexpr auto predefined = std::to_array<Predefined>({
    {comm, "MPI_COMM_NULL", 0x100},
    {comm, "MPI_COMM_WORLD", 0x101},
    {comm, "MPI_COMM_SELF", 0x102},
    {group, "MPI_GROUP_NULL", 0x108},
    {group, "MPI_GROUP_EMPTY", 0x109},
    {request, "MPI_REQUEST_NULL", 0x180},
    {message, "MPI_MESSAGE_NULL", 0x128},
    {message, "MPI_MESSAGE_NO_PROC", 0x129},
    {win, "MPI_WIN_NULL", 0x110},
    {file, "MPI_FILE_NULL", 0x118},
    {session, "MPI_SESSION_NULL", 0x120},
    {info, "MPI_INFO_NULL", 0x130},
    {info, "MPI_INFO_ENV", 0x131},
    {errhandler, "MPI_ERRHANDLER_NULL", 0x140},
    {errhandler, "MPI_ERRORS_ARE_FATAL", 0x141},
    {errhandler, "MPI_ERRORS_ABORT", 0x142},
    {errhandler, "MPI_ERRORS_RETURN", 0x143},
    {op, "MPI_OP_NULL", 0x020},
    {op, "MPI_SUM", 0x021},
    {op, "MPI_MIN", 0x022},
    {op, "MPI_MAX", 0x023},
    {op, "MPI_PROD", 0x024},
    {op, "MPI_BAND", 0x028},
    {op, "MPI_BOR", 0x029},
    {op, "MPI_BXOR", 0x02a},
    {op, "MPI_LAND", 0x030},
    {op, "MPI_LOR", 0x031},
    {op, "MPI_LXOR", 0x032},
    {op, "MPI_MINLOC", 0x038},
    {op, "MPI_MAXLOC", 0x039},
    {op, "MPI_REPLACE", 0x03c},
    {op, "MPI_NO_OP", 0x03d},
    {datatype, "MPI_DATATYPE_NULL", 0x200},
    {datatype, "MPI_AINT", 0x201},
    {datatype, "MPI_COUNT", 0x202},
    {datatype, "MPI_OFFSET", 0x203},
    {datatype, "MPI_PACKED", 0x207},
    {datatype, "MPI_SHORT", 0x208},
    {datatype, "MPI_INT", 0x209},
    {datatype, "MPI_LONG", 0x20a},
    {datatype, "MPI_LONG_LONG", 0x20b},
    {datatype, "MPI_UNSIGNED_SHORT", 0x20c},
    {datatype, "MPI_UNSIGNED", 0x20d},
    {datatype, "MPI_UNSIGNED_LONG", 0x20e},
    {datatype, "MPI_UNSIGNED_LONG_LONG", 0x20f},
    {datatype, "MPI_FLOAT", 0x210},
    {datatype, "MPI_C_FLOAT_COMPLEX", 0x212},
    {datatype, "MPI_CXX_FLOAT_COMPLEX", 0x213},
    {datatype, "MPI_DOUBLE", 0x214},
    {datatype, "MPI_C_DOUBLE_COMPLEX", 0x216},
    {datatype, "MPI_CXX_DOUBLE_COMPLEX", 0x217},
    {datatype, "MPI_LOGICAL", 0x218},
    {datatype, "MPI_INTEGER", 0x219},
    {datatype, "MPI_REAL", 0x21a},
    {datatype, "MPI_COMPLEX", 0x21b},
    {datatype, "MPI_DOUBLE_PRECISION", 0x21c},
    {datatype, "MPI_DOUBLE_COMPLEX", 0x21d},
    {datatype, "MPI_CHARACTER", 0x21e},
    {datatype, "MPI_LONG_DOUBLE", 0x220},
    {datatype, "MPI_C_LONG_DOUBLE_COMPLEX", 0x224},
    {datatype, "MPI_CXX_LONG_DOUBLE_COMPLEX", 0x225},
    {datatype, "MPI_FLOAT_INT", 0x228},
    {datatype, "MPI_DOUBLE_INT", 0x229},
    {datatype, "MPI_LONG_INT", 0x22a},
    {datatype, "MPI_2INT", 0x22b},
    {datatype, "MPI_SHORT_INT", 0x22c},
    {datatype, "MPI_LONG_DOUBLE_INT", 0x22d},
    {datatype, "MPI_2REAL", 0x230},
    {datatype, "MPI_2DOUBLE_PRECISION", 0x231},
    {datatype, "MPI_2INTEGER", 0x232},
    {datatype, "MPI_C_BOOL", 0x238},
    {datatype, "MPI_CXX_BOOL", 0x239},
    {datatype, "MPI_WCHAR", 0x23c},
    {datatype, "MPI_INT8_T", 0x240},
    {datatype, "MPI_UINT8_T", 0x241},
    {datatype, "MPI_CHAR", 0x243},
    {datatype, "MPI_SIGNED_CHAR", 0x244},
    {datatype, "MPI_UNSIGNED_CHAR", 0x245},
    {datatype, "MPI_BYTE", 0x247},
    {datatype, "MPI_INT16_T", 0x248},
    {datatype, "MPI_UINT16_T", 0x249},
    {datatype, "MPI_INT32_T", 0x250},
    {datatype, "MPI_UINT32_T", 0x251},
    {datatype, "MPI_INT64_T", 0x258},
    {datatype, "MPI_UINT64_T", 0x259},
    {datatype, "MPI_LOGICAL1", 0x2c0},
    {datatype, "MPI_INTEGER1", 0x2c1},
    {datatype, "MPI_LOGICAL2", 0x2c8},
    {datatype, "MPI_INTEGER2", 0x2c9},
    {datatype, "MPI_REAL2", 0x2ca},
    {datatype, "MPI_LOGICAL4", 0x2d0},
    {datatype, "MPI_INTEGER4", 0x2d1},
    {datatype, "MPI_REAL4", 0x2d2},
    {datatype, "MPI_COMPLEX4", 0x2d3},
    {datatype, "MPI_LOGICAL8", 0x2d8},
    {datatype, "MPI_INTEGER8", 0x2d9},
    {datatype, "MPI_REAL8", 0x2da},
    {datatype, "MPI_COMPLEX8", 0x2db},
    {datatype, "MPI_LOGICAL16", 0x2e0},
    {datatype, "MPI_INTEGER16", 0x2e1},
    {datatype, "MPI_REAL16", 0x2e2},
    {datatype, "MPI_COMPLEX16", 0x2e3},
    {datatype, "MPI_COMPLEX32", 0x2eb},
    {keyval, "MPI_KEYVAL_INVALID", 0},
});

// Only the MPI can read the private part of a status.
std::uint64_t bytes(const mpi::Status* status) {
    constexpr mpi::Datatype byte{0x247};
    mpi::Count count = 0;
    PMPI(Get_count_c)(const_cast<mpi::Status*>(status), byte, &count);
    return static_cast<std::uint64_t>(count);
}

bool cancelled(const mpi::Status* status) {
    int flag = 0;
    PMPI(Test_cancelled)(const_cast<mpi::Status*>(status), &flag);
    return flag != 0;
}

/// The MPIs that offer this ABI pass their own request values through it.
bool is_ready_made(std::uint64_t number) {
    return mpich_abi().is_ready_made(number) || is_in_mpi_library(reinterpret_cast<const void*>(number));
}

}  // namespace
}  // namespace standard

Abi standard_abi() {
    return {
        .handle_size = sizeof(Word),
        .predefined = standard::predefined,
        .status = {.size = 32,
                   .source = 0,
                   .tag = 4,
                   .error = 8,
                   .ignore = 0,
                   .bytes = standard::bytes,
                   .cancelled = standard::cancelled},
        .in_place = 1,
        .any_source = -1,
        .proc_null = -3,
        .root = -4,
        .any_tag = -2,
        .tag_ub = 501,
        .thread_funneled = 1024,
        .thread_serialized = 2048,
        .thread_multiple = 4096,
        .order_c = 12,
        .order_fortran = 15,
        .err_arg = 13,
        .err_truncate = 15,
        .err_in_status = 19,
        .err_pending = 18,
        .cart = 211,
        .graph = 212,
        .dist_graph = 213,
        .lock_exclusive = 301,
        .lock_shared = 302,
        .mode_rdwr = 32,
        .mode_wronly = 256,
        .mode_rdonly = 16,
        .mode_create = 2,
        .mode_excl = 8,
        .mode_sequential = 64,
        .mode_nocheck = 1024,
        .mode_nostore = 8192,
        .mode_noput = 4096,
        .mode_noprecede = 2048,
        .mode_nosucceed = 16384,
        .predefined_combiners = {101, 113, 114, 115},
        .is_ready_made = standard::is_ready_made,
        .watch_fatal_errors = mpich_abi().watch_fatal_errors,
    };
}

}  // namespace mpitrace::intercept
