// What differs between MPIs: sizes, constants and quirks. Each ABI has a file that fills this in.
#pragma once

#include <span>
#include <string_view>

#include "intercept/abi/types.hpp"

namespace mpitrace::intercept {

/// A handle that needs no release, such as MPI_INT or MPI_COMM_NULL.
struct Predefined {
    HandleKind kind;
    std::string_view name;
    std::uint64_t number;
};

struct FatalError {
    int exit_status;
    int error_class;        ///< 0 if it is not known.
    std::string_view text;  ///< Empty if MPI has to be asked.
};
using FatalErrorObserver = void (*)(const FatalError&);

struct Abi {
    std::size_t handle_size;  ///< A file is a pointer in every ABI, and a keyval an int.
    /// Where one handle has several names, the standard's first choice comes first.
    std::span<const Predefined> predefined;

    struct {
        std::size_t size, source, tag, error;  ///< Its size, and the offsets of its public fields.
        Word ignore;                           ///< MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE
        std::uint64_t (*bytes)(const mpi::Status*);
        bool (*cancelled)(const mpi::Status*);
    } status;

    // Each of these is the constant of that name.
    Word in_place;
    int any_source, proc_null, root, any_tag;
    int undefined = -32766;
    int tag_ub;
    int thread_single = 0, thread_funneled = 1, thread_serialized = 2, thread_multiple = 3;
    int order_c = 56, order_fortran = 57;
    int err_arg;  ///< The classes up to this one are all about arguments.
    int err_truncate, err_in_status, err_pending;
    int cart, graph, dist_graph;
    int lock_exclusive, lock_shared;
    int mode_rdwr, mode_wronly, mode_rdonly = 2, mode_create = 1, mode_excl = 64, mode_sequential = 256;
    int mode_nocheck, mode_nostore, mode_noput, mode_noprecede, mode_nosucceed;
    /// Named, F90 real, F90 complex and F90 integer: those of the datatypes that cannot be freed.
    std::array<int, 4> predefined_combiners;

    /// Whether this may be the one value that MPI hands out for all requests that are complete from the
    /// start.
    bool (*is_ready_made)(std::uint64_t request) = nullptr;
    /// The result that a successful MPI_Waitall would have had, if we had not given it statuses.
    int (*waitall_without_statuses)(int count, mpi::Stored<mpi::Request>*, const mpi::Status*) = nullptr;
    /// Has `observer` told of each error for which MPI is about to end the job. Nothing else changes, not
    /// even the message. To be called aside, once MPI has started.
    void (*watch_fatal_errors)(FatalErrorObserver observer) = nullptr;
    bool handles_are_addresses = false;
    /// MPICH leaves the status of an MPI_Isendrecv zeroed.
    bool fills_isendrecv_status = false;
    /// An error's code is its class, and MPI need not be asked.
    bool codes_are_classes = false;
    /// The Fortran bindings make keyvals and error handlers without the C functions.
    bool fortran_bypasses_callbacks = false;
    /// Where ranks are user-level threads, the one whose code is running: -1 if none is. Else null.
    int (*running_rank)() = nullptr;
    /// Where a rank has a heap that migrates with it, switches malloc to the process's heap and back.
    void (*use_process_heap)(bool) = nullptr;
    bool finalize_returns = true;
    /// Else MPI_Comm_get_parent aborts.
    bool can_spawn = true;
    /// The address of an op's function goes to other processes, and so cannot be one of a trampoline.
    bool sends_op_addresses = false;
    /// MPIX_Grequest_start takes a wait_fn.
    bool polled_start_has_wait = true;

    // What `adopt` works out from the above.
    Word handle_mask = 0;
    std::array<std::uint64_t, handle_kind_count> null{};
    mpi::Comm comm_world{}, comm_self{};
    mpi::Op no_op{};
};

Abi open_mpi_abi();
Abi mpich_abi();
Abi standard_abi();
Abi ampi_abi();

/// That of the loaded MPI, once it is known.
inline constinit Abi abi{};
void adopt(const Abi& loaded);

/// Around calls of the C library that may keep what they allocate, as those for the time zone do.
class OnProcessHeap {
public:
    OnProcessHeap() { use(true); }
    OnProcessHeap(const OnProcessHeap&) = delete;
    OnProcessHeap& operator=(const OnProcessHeap&) = delete;
    ~OnProcessHeap() { use(false); }

private:
    static void use(bool wanted) {
        if (abi.use_process_heap != nullptr) abi.use_process_heap(wanted);
    }
};

}  // namespace mpitrace::intercept
