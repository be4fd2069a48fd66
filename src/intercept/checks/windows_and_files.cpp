// One-sided communication and I/O.
#include "intercept/checks/own_checks.hpp"
#include "intercept/record/layout.hpp"

namespace mpitrace::intercept::checks {
namespace {

void check_size(const Arguments& call, std::size_t index) {
    if (call.number(index) < 0)
        call.reject(index, "the size", {"is negative: ", call.number(index)},
                    "give the size in bytes, computed in 64 bits");
}

template <std::size_t Index>
void check_size_at(const Arguments& call) {
    check_size(call, Index);
}

void check_window(const Arguments& call) {
    const std::size_t size = call.has('|') ? 1 : 0;
    require_intra(call);
    check_size(call, size);
    if (call.number(size + 1) <= 0)
        call.reject(size + 1, "the unit of displacement", {"is ", call.number(size + 1)},
                    "give the size of an element, or 1");
    // A window over all memory starts at MPI_BOTTOM.
    if (call.has('|') && call.pointer(0) == nullptr && call.number(1) > 0 &&
        call.words[1] <= trace::small_page)
        call.reject(0, "the memory", {"is null, with a size of ", call.number(1)},
                    "allocate it on this rank too, or give a size of 0");
}

template <std::size_t Index>
void check_assertions(const Arguments& call) {
    const int all =
        abi.mode_nocheck | abi.mode_nostore | abi.mode_noput | abi.mode_noprecede | abi.mode_nosucceed;
    if ((call.number(Index) & ~std::int64_t{all}) != 0)
        call.reject(Index, "the assertion", {"is ", call.number(Index)},
                    "give 0, or constants such as MPI_MODE_NOCHECK joined by |");
}

void check_lock(const Arguments& call) {
    check_assertions<2>(call);
    if (call.number(0) != abi.lock_shared && call.number(0) != abi.lock_exclusive)
        call.reject(0, "the type of lock", {"is ", call.number(0)},
                    "give MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE");
}

void check_atomic(const Arguments& call) {
    constexpr auto sum = std::ranges::find(reduction_names, "MPI_SUM") - reduction_names.begin();
    constexpr auto bitwise_or = std::ranges::find(reduction_names, "MPI_BOR") - reduction_names.begin();
    const auto index = call.roles.find('t');
    if (call.holder(index) != nullptr)
        return call.reject(index, "the datatype", {"is derived"}, "give a predefined one");
    const auto* type = call.value(index);
    if (type != nullptr && !call.has('o') && (type->reductions >> sum & 1) != 0 &&
        (type->reductions >> bitwise_or & 1) == 0)
        call.reject(index, "the datatype", {"is of floating point"}, "compare integers, logicals or bytes");
}

void check_opening(const Arguments& call) {
    require_intra(call);
    require_pointer<1>(call);
    const auto has = [&](int mode) { return (call.number(2) & mode) != 0; };
    if (int{has(abi.mode_rdonly)} + int{has(abi.mode_wronly)} + int{has(abi.mode_rdwr)} != 1) {
        call.reject(2, "the mode", {"is ", call.number(2)},
                    "give just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    } else if (has(abi.mode_rdonly) && (has(abi.mode_create) || has(abi.mode_excl))) {
        call.reject(2, "the mode", {"creates a file that is only read"},
                    "leave MPI_MODE_CREATE and MPI_MODE_EXCL out");
    } else if (has(abi.mode_rdwr) && has(abi.mode_sequential)) {
        call.reject(2, "the mode", {"is sequential, for both reading and writing"},
                    "open the file for one of the two");
    }
}

void check_offset(const Arguments& call) {
    if (call.number(1) < 0)
        call.reject(1, "the offset", {"is negative: ", call.number(1)},
                    "compute it in MPI_Offset, since an int overflows at 2 GiB");
}

void check_access(const Arguments& call) {
    if (call.context == nullptr) return;
    const auto has = [&](int mode) { return (call.context->mode & mode) != 0; };
    if (call.mentions("_end")) {
        if (!call.context->splits)
            call.reject(0, "the file", {"has no split collective under way"},
                        "make the call that ends in _begin first");
        return;
    }
    if (call.mentions("_at")) check_offset(call);
    if (call.mentions("_begin") && call.context->splits)
        call.reject(0, "the file", {"has a split collective under way already"}, "end that one first");
    if (has(call.has('[') ? abi.mode_rdonly : abi.mode_wronly))
        call.reject(0, "the file", {"was opened only for ", call.has('[') ? "reading" : "writing"},
                    "open it with MPI_MODE_RDWR");
    if (has(abi.mode_sequential) && !call.mentions("_shared") && !call.mentions("_ordered"))
        call.reject(0, "the file", {"is sequential"}, "use the calls that end in _shared or _ordered");
}

void check_view(const Arguments& call) {
    // There it is MPI_DISPLACEMENT_CURRENT.
    if (call.context != nullptr && (call.context->mode & abi.mode_sequential) == 0) check_offset(call);
    require_pointer<4>(call);
    auto& rank = call.caller.thread.rank;
    const auto element = layout_of(rank, call.value(2)).size;
    const auto whole = layout_of(rank, call.value(3)).size;
    if (element > 0 && whole % element != 0)
        call.reject(3, "the file's type", {"has ", whole, " bytes, which are no whole elements of ", element},
                    "make it of the elementary type");
}

}  // namespace

std::span<const OwnCheck> checks_of_windows_and_files() {
    static constexpr auto checks = std::to_array<OwnCheck>({
        {"Win_create", check_window},          {"*Win_allocate", check_window},
        {"Win_create_dynamic", require_intra}, {"Win_attach", check_size_at<2>},
        {"Alloc_mem", check_size_at<0>},       {"Win_fence", check_assertions<0>},
        {"Win_lock_all", check_assertions<0>}, {"Win_post", check_assertions<1>},
        {"Win_start", check_assertions<1>},    {"Win_lock", check_lock},
        {"Fetch_and_op", check_atomic},        {"Compare_and_swap", check_atomic},
        {"File_open", check_opening},          {"File_set_view", check_view},
        {"File_set_size", check_size_at<1>},   {"File_preallocate", check_size_at<1>},
        {"*File_read", check_access},          {"*File_iread", check_access},
        {"*File_write", check_access},         {"*File_iwrite", check_access},
    });
    return checks;
}

}  // namespace mpitrace::intercept::checks
