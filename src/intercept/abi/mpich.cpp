// The ABI of MPICH and its kin: MVAPICH, Intel MPI and Cray MPICH.
#include <charconv>
#include <cstdarg>
#include <cstdio>

#include "intercept/abi/library.hpp"
#include "intercept/abi/mpi.hpp"

namespace mpitrace::intercept {
namespace mpich {
namespace {

using enum HandleKind;

constexpr auto predefined = std::to_array<Predefined>({
    {comm, "MPI_COMM_NULL", 0x04000000},
    {comm, "MPI_COMM_WORLD", 0x44000000},
    {comm, "MPI_COMM_SELF", 0x44000001},
    {group, "MPI_GROUP_NULL", 0x08000000},
    {group, "MPI_GROUP_EMPTY", 0x48000000},
    {request, "MPI_REQUEST_NULL", 0x2c000000},
    {message, "MPI_MESSAGE_NULL", 0x2c000000},
    {message, "MPI_MESSAGE_NO_PROC", 0x6c000000},
    {win, "MPI_WIN_NULL", 0x20000000},
    {file, "MPI_FILE_NULL", 0x00000000},
    {session, "MPI_SESSION_NULL", 0x38000000},
    {info, "MPI_INFO_NULL", 0x1c000000},
    {info, "MPI_INFO_ENV", 0x5c000001},
    {errhandler, "MPI_ERRHANDLER_NULL", 0x14000000},
    {errhandler, "MPI_ERRORS_ARE_FATAL", 0x54000000},
    {errhandler, "MPI_ERRORS_RETURN", 0x54000001},
    {errhandler, "MPI_ERRORS_ABORT", 0x54000003},
    {op, "MPI_OP_NULL", 0x18000000},
    {op, "MPI_MAX", 0x58000001},
    {op, "MPI_MIN", 0x58000002},
    {op, "MPI_SUM", 0x58000003},
    {op, "MPI_PROD", 0x58000004},
    {op, "MPI_LAND", 0x58000005},
    {op, "MPI_BAND", 0x58000006},
    {op, "MPI_LOR", 0x58000007},
    {op, "MPI_BOR", 0x58000008},
    {op, "MPI_LXOR", 0x58000009},
    {op, "MPI_BXOR", 0x5800000a},
    {op, "MPI_MINLOC", 0x5800000b},
    {op, "MPI_MAXLOC", 0x5800000c},
    {op, "MPI_REPLACE", 0x5800000d},
    {op, "MPI_NO_OP", 0x5800000e},
    {op, "MPIX_EQUAL", 0x5800000f},
    {datatype, "MPI_DATATYPE_NULL", 0x0c000000},
    {datatype, "MPI_LB", 0x4c000010},
    {datatype, "MPI_UB", 0x4c000011},
    {datatype, "MPI_CHAR", 0x4c000101},
    {datatype, "MPI_UNSIGNED_CHAR", 0x4c000102},
    {datatype, "MPI_BYTE", 0x4c00010d},
    {datatype, "MPI_PACKED", 0x4c00010f},
    {datatype, "MPI_SIGNED_CHAR", 0x4c000118},
    {datatype, "MPI_CHARACTER", 0x4c00011a},
    {datatype, "MPI_INTEGER1", 0x4c00012d},
    {datatype, "MPI_CXX_BOOL", 0x4c000133},
    {datatype, "MPI_INT8_T", 0x4c000137},
    {datatype, "MPI_UINT8_T", 0x4c00013b},
    {datatype, "MPI_C_BOOL", 0x4c00013f},
    {datatype, "MPI_LOGICAL1", 0x4c000147},
    {datatype, "MPI_SHORT", 0x4c000203},
    {datatype, "MPI_UNSIGNED_SHORT", 0x4c000204},
    {datatype, "MPI_REAL2", 0x4c000226},
    {datatype, "MPI_INTEGER2", 0x4c00022f},
    {datatype, "MPI_INT16_T", 0x4c000238},
    {datatype, "MPI_UINT16_T", 0x4c00023c},
    {datatype, "MPIX_C_FLOAT16", 0x4c000246},
    {datatype, "MPI_LOGICAL2", 0x4c000248},
    {datatype, "MPIX_BFLOAT16", 0x4c00024c},
    {datatype, "MPI_INT", 0x4c000405},
    {datatype, "MPI_UNSIGNED", 0x4c000406},
    {datatype, "MPI_FLOAT", 0x4c00040a},
    {datatype, "MPI_WCHAR", 0x4c00040e},
    {datatype, "MPI_INTEGER", 0x4c00041b},
    {datatype, "MPI_REAL", 0x4c00041c},
    {datatype, "MPI_LOGICAL", 0x4c00041d},
    {datatype, "MPI_REAL4", 0x4c000427},
    {datatype, "MPI_COMPLEX4", 0x4c00042e},
    {datatype, "MPI_INTEGER4", 0x4c000430},
    {datatype, "MPI_INT32_T", 0x4c000439},
    {datatype, "MPI_UINT32_T", 0x4c00043d},
    {datatype, "MPI_LOGICAL4", 0x4c000449},
    {datatype, "MPI_LONG", 0x4c000807},
    {datatype, "MPI_UNSIGNED_LONG", 0x4c000808},
    {datatype, "MPI_LONG_LONG_INT", 0x4c000809},
    {datatype, "MPI_DOUBLE", 0x4c00080b},
    {datatype, "MPI_2INT", 0x4c000816},
    {datatype, "MPI_UNSIGNED_LONG_LONG", 0x4c000819},
    {datatype, "MPI_COMPLEX", 0x4c00081e},
    {datatype, "MPI_DOUBLE_PRECISION", 0x4c00081f},
    {datatype, "MPI_2INTEGER", 0x4c000820},
    {datatype, "MPI_2REAL", 0x4c000821},
    {datatype, "MPI_COMPLEX8", 0x4c000828},
    {datatype, "MPI_REAL8", 0x4c000829},
    {datatype, "MPI_INTEGER8", 0x4c000831},
    {datatype, "MPI_CXX_FLOAT_COMPLEX", 0x4c000834},
    {datatype, "MPI_INT64_T", 0x4c00083a},
    {datatype, "MPI_UINT64_T", 0x4c00083e},
    {datatype, "MPI_C_FLOAT_COMPLEX", 0x4c000840},
    {datatype, "MPI_AINT", 0x4c000843},
    {datatype, "MPI_OFFSET", 0x4c000844},
    {datatype, "MPI_COUNT", 0x4c000845},
    {datatype, "MPI_LOGICAL8", 0x4c00084a},
    {datatype, "MPI_LONG_DOUBLE", 0x4c00100c},
    {datatype, "MPI_DOUBLE_COMPLEX", 0x4c001022},
    {datatype, "MPI_2DOUBLE_PRECISION", 0x4c001023},
    {datatype, "MPI_COMPLEX16", 0x4c00102a},
    {datatype, "MPI_REAL16", 0x4c00102b},
    {datatype, "MPI_INTEGER16", 0x4c001032},
    {datatype, "MPI_CXX_DOUBLE_COMPLEX", 0x4c001035},
    {datatype, "MPI_C_DOUBLE_COMPLEX", 0x4c001041},
    {datatype, "MPI_LOGICAL16", 0x4c00104b},
    {datatype, "MPI_COMPLEX32", 0x4c00202c},
    {datatype, "MPI_CXX_LONG_DOUBLE_COMPLEX", 0x4c002036},
    {datatype, "MPI_C_LONG_DOUBLE_COMPLEX", 0x4c002042},
    {datatype, "MPI_FLOAT_INT", 0x8c000000},
    {datatype, "MPI_DOUBLE_INT", 0x8c000001},
    {datatype, "MPI_LONG_INT", 0x8c000002},
    {datatype, "MPI_SHORT_INT", 0x8c000003},
    {datatype, "MPI_LONG_DOUBLE_INT", 0x8c000004},
    {keyval, "MPI_KEYVAL_INVALID", 0x24000000},
});

// A status starts with the low half of its size. The high half follows, above a bit for cancellation.
std::uint64_t bytes(const mpi::Status* status) {
    return std::uint64_t{field_at<std::uint32_t>(status, 4) >> 1U} << 32U |
           field_at<std::uint32_t>(status, 0);
}
bool cancelled(const mpi::Status* status) { return (field_at<std::uint32_t>(status, 4) & 1U) != 0; }

FatalErrorObserver fatal_error_observer = nullptr;

/// The message is "Abort(CODE) on node 0 ...: Fatal error in FUNCTION: CLASS, error stack:", and then a line
/// "FUNCTION(LINE): CAUSE" for each step, of which the last says most.
void read_last_words(std::string_view message) {
    constexpr std::string_view start = "Abort(";
    if (!message.starts_with(start) || message.find(": Fatal error in ") == message.npos) return;
    int code = 0;
    std::from_chars(message.data() + start.size(), message.data() + message.size(), code);
    constexpr int class_bits = 0x7f;
    message = message.substr(0, message.find_last_not_of('\n') + 1);
    message.remove_prefix(message.find('\n') != message.npos ? message.rfind('\n') : message.find("Fatal"));
    if (const auto colon = message.find(": "); colon != message.npos) message.remove_prefix(colon + 2);
    fatal_error_observer({code & UINT8_MAX, code & class_bits, message});
}

int put_string(const char* text, FILE* stream) {
    if (stream == stderr) read_last_words(text);
    return std::fputs(text, stream);
}

// Intel MPI prints it with fprintf(stderr, "%s\n", ...), which reaches glibc under this name.
int print_checked(FILE* stream, int /*checks*/, const char* format, ...) {
    va_list arguments;
    if (stream == stderr && std::string_view(format).starts_with("%s")) {
        va_start(arguments, format);
        if (const char* text = va_arg(arguments, const char*)) read_last_words(text);
        va_end(arguments);
    }
    va_start(arguments, format);
    const int length = std::vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}

// Its fatal handler is no function that could be reached, but it prints the error first.
void watch_fatal_errors(FatalErrorObserver observer) {
    fatal_error_observer = observer;
    const auto& library = *mpi_library();
    const auto replace = [&](bool (*wanted)(const char*), auto* replacement) {
        for (const auto& import : library.imports(wanted))
            static_cast<void>(library.rebind(import, reinterpret_cast<const void*>(replacement)));
    };
    replace([](const char* name) { return std::string_view(name) == "fputs"; }, put_string);
    replace([](const char* name) { return std::string_view(name) == "__fprintf_chk"; }, print_checked);
}

}  // namespace
}  // namespace mpich

Abi mpich_abi() {
    return {
        .handle_size = 4,
        .predefined = mpich::predefined,
        .status = {.size = 20,
                   .source = 8,
                   .tag = 12,
                   .error = 16,
                   .ignore = 1,
                   .bytes = mpich::bytes,
                   .cancelled = mpich::cancelled},
        .in_place = UINTPTR_MAX,
        .any_source = -2,
        .proc_null = -1,
        .root = -3,
        .any_tag = -1,
        .tag_ub = 0x64400001,
        .err_arg = 12,
        .err_truncate = 14,
        .err_in_status = 17,
        .err_pending = 18,
        .cart = 2,
        .graph = 1,
        .dist_graph = 3,
        .lock_exclusive = 234,
        .lock_shared = 235,
        .mode_rdwr = 8,
        .mode_wronly = 4,
        .mode_nocheck = 1024,
        .mode_nostore = 2048,
        .mode_noput = 4096,
        .mode_noprecede = 8192,
        .mode_nosucceed = 16384,
        .predefined_combiners = {1, 15, 16, 17},
        // The top bits of a handle say that it is built in.
        .is_ready_made = [](std::uint64_t request) { return request >> 30U == 1; },
        .watch_fatal_errors = mpich::watch_fatal_errors,
    };
}

}  // namespace mpitrace::intercept
