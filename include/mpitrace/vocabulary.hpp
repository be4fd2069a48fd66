// The words that the writer and the readers of a trace share. docs/archive-format.md says what each means.
// Every number and name here is stored in traces: append to these lists, and never reorder them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace mpitrace {

inline constexpr std::uint32_t archive_format_version = 1;

template <class Enum>
constexpr std::size_t index_of(Enum value) {
    return static_cast<std::size_t>(value);
}

enum class HandleKind : std::uint8_t {
    request,
    group,
    op,
    comm,
    datatype,
    info,
    win,
    file,
    message,
    session,
    errhandler,
    keyval,
};
inline constexpr std::array<std::string_view, 12> handle_kind_names = {
    "request", "group", "op",      "comm",    "datatype",   "info",
    "win",     "file",  "message", "session", "errhandler", "keyval"};
inline constexpr std::size_t handle_kind_count = handle_kind_names.size();

/// What a region is. Its name is the region's description.
enum class Family : std::uint8_t {
    p2p,
    collective,
    request,
    group,
    op,
    comm,
    datatype,
    rma,
    io,
    other,
    callback,    ///< Application code that MPI calls.
    region,      ///< A phase that the application names.
    checkpoint,  ///< A moment that the application names.
    frame,       ///< A function on a call stack; never entered.
};
inline constexpr std::array<std::string_view, 14> family_names = {
    "p2p", "collective", "request", "group",    "op",     "comm",       "datatype",
    "rma", "io",         "other",   "callback", "region", "checkpoint", "frame"};

/// What a request stands for, or what an unfinished call waits for.
enum class Operation : std::uint8_t {
    none,
    send,
    receive,
    sendrecv,
    collective,
    generalized,
    rma,
    io,
    probe
};
inline constexpr std::array<std::string_view, 9> operation_names = {
    "none", "send", "receive", "sendrecv", "collective", "generalized", "rma", "io", "probe"};

/// Bits of Attribute::flags.
namespace flag {
inline constexpr std::uint32_t persistent = 1U << 0U;
inline constexpr std::uint32_t active = 1U << 1U;     ///< Started, and not completed by a Wait or Test.
inline constexpr std::uint32_t cancelled = 1U << 2U;  ///< MPI_Cancel was called since the last start.
inline constexpr std::uint32_t done = 1U << 3U;       ///< By MPI_Grequest_complete or MPI_Request_get_status.
inline constexpr std::uint32_t freed = 1U << 4U;      ///< A generalized request freed before its completion.
inline constexpr std::uint32_t partitioned = 1U << 5U;
inline constexpr std::uint32_t synchronous = 1U << 6U;  ///< A send that cannot end before its receive starts.
inline constexpr std::uint32_t buffered = 1U << 7U;     ///< A send that never waits for its receive.
inline constexpr std::uint32_t matched = 1U << 8U;      ///< A receive of a message that a probe has matched.
inline constexpr std::uint32_t in_callback = 1U << 9U;  ///< An unfinished call that runs application code.
inline constexpr std::uint32_t internal = 1U << 10U;    ///< mpi4py keeps it for itself, so it is no leak.
inline constexpr std::uint32_t ready = 1U << 11U;       ///< A send whose receive must have started.
inline constexpr std::uint32_t in_place = 1U << 12U;    ///< A collective that was given MPI_IN_PLACE.
inline constexpr std::uint32_t collective = 1U << 13U;  ///< An access to a file that all its ranks make.
inline constexpr std::uint32_t writes = 1U << 14U;      ///< An access that writes to a file.
inline constexpr std::uint32_t dynamic = 1U << 15U;     ///< A window whose memory is attached later.
// The assertions of a one-sided synchronization: MPI_MODE_NOCHECK and so on.
inline constexpr std::uint32_t no_check = 1U << 16U;
inline constexpr std::uint32_t no_store = 1U << 17U;
inline constexpr std::uint32_t no_put = 1U << 18U;
inline constexpr std::uint32_t no_precede = 1U << 19U;
inline constexpr std::uint32_t no_succeed = 1U << 20U;
/// A keyval whose delete callback is the application's.
inline constexpr std::uint32_t cleans_up = 1U << 21U;
}  // namespace flag

/// What a call does to a window, other than an access. Its target is `any_peer` for all ranks.
enum class Synchronization : std::uint8_t {
    none,
    fence,
    lock_exclusive,
    lock_shared,
    unlock,
    flush,
    flush_local,
    post,
    start,
    complete,
    wait,  ///< Also an MPI_Win_test that has succeeded.
    attach,
    detach,
};
inline constexpr std::array<std::string_view, 13> synchronization_names = {
    "none", "fence", "lock exclusive", "lock shared", "unlock", "flush", "flush local",
    "post", "start", "complete",       "wait",        "attach", "detach"};

/// The share of one block in Attribute::send_digest and receive_digest. Ranks are those in the communicator.
constexpr std::uint64_t block_digest(std::uint32_t sender, std::uint32_t receiver, std::uint64_t bytes) {
    auto weight = ((std::uint64_t{sender} << 32U | receiver) + 1) * 0x9e3779b97f4a7c15U;
    weight = (weight ^ weight >> 32U) * 0xd6e8feb86659fd93U;
    return ((weight ^ weight >> 32U) | 1U) * bytes;
}

/// Peers and tags, free of any MPI's own constants.
inline constexpr std::int32_t any_peer = -1;
inline constexpr std::int32_t no_peer = -2;  ///< MPI_PROC_NULL
inline constexpr std::int32_t any_tag = -1;

/// The receive of an MPI_Isendrecv has its request's id with this bit set.
inline constexpr std::uint64_t receive_half = std::uint64_t{1} << 62U;

/// What can happen to a handle between its creation and its release.
enum class Step : std::uint8_t {
    started,
    tested,
    cancelled,
    peeked,
    used,
    completed,
    overwritten,  ///< A later handle was made into the same variable.
    missed,       ///< It lay just past the end of the array that a completion call was given.
};
inline constexpr std::array<std::string_view, 8> step_names = {
    "started", "tested", "cancelled", "peeked", "used", "completed", "overwritten", "missed"};

enum class Misuse : std::uint8_t {
    stale_handle,
    start_active_request,
    call_after_finalize,
    active_request_freed,
    // From here on, each has its own words.
    invalid_argument,
    call_failed,
    call_before_init,
    unportable_tag,
    buffer_overlap,
    buffer_modified,
    buffer_out_of_scope,
    buffer_too_small,
    buffer_type,
    thread_level,
    rma_epoch,
};
inline constexpr std::array<std::string_view, 15> misuse_names = {
    "stale-handle",         "start-active-request", "call-after-finalize",
    "active-request-freed", "invalid-argument",     "call-failed",
    "call-before-init",     "unportable-tag",       "buffer-overlap",
    "buffer-modified",      "buffer-out-of-scope",  "buffer-too-small",
    "buffer-type",          "thread-level",         "rma-epoch"};

/// Bits of Attribute::flags on a call that failed.
namespace failure {
inline constexpr std::uint32_t fatal = 1U << 0U;
/// A message was too long, or the error is that of one among several requests.
inline constexpr std::uint32_t of_message = 1U << 1U;
}  // namespace failure

/// MPITRACE_CHECKS. It is unknown in a trace from before that setting.
enum class Checks : std::uint8_t { unknown, off, by_default, full };
inline constexpr std::array<std::string_view, 4> checks_names = {"", "off", "default", "full"};

enum class Ending : std::uint8_t {
    exited,     ///< The application returned from main or called exit.
    aborted,    ///< It called MPI_Abort.
    failed,     ///< MPI ended the process from inside a call.
    killed,     ///< It left no end record: a signal, or _exit.
    running,    ///< It was alive when the trace was read.
    cut_short,  ///< Recording stopped before the process did.
    missing,    ///< It left no journal.
    damaged,    ///< Its journal could not be read whole.
};
inline constexpr std::array<std::string_view, 8> ending_names = {
    "exited", "aborted", "failed", "killed", "running", "cut-short", "missing", "damaged"};

/// How far a rank came with MPI_Init and MPI_Finalize.
enum class WorldState : std::uint8_t { unused, initialized, finalized };
inline constexpr std::array<std::string_view, 3> world_state_names = {"unused", "initialized", "finalized"};

/// The op of a reduction. A name's index is also its OTF2 string id.
inline constexpr std::array<std::string_view, 16> reduction_names = {
    "",           "user-defined", "MPI_MAX",     "MPI_MIN",  "MPI_SUM",  "MPI_PROD",
    "MPI_LAND",   "MPI_BAND",     "MPI_LOR",     "MPI_BOR",  "MPI_LXOR", "MPI_BXOR",
    "MPI_MAXLOC", "MPI_MINLOC",   "MPI_REPLACE", "MPI_NO_OP"};
inline constexpr std::uint8_t user_defined_reduction = 1;

/// OTF2 attribute ids.
enum class Attribute : std::uint32_t {
    calling_context,
    calls,
    span,
    failed,
    unfinished,
    op,
    op_handle,
    size,
    parent,
    second_parent,
    polls,
    kind,
    flags,
    operation,
    communicator,
    destination,
    send_tag,
    source,
    receive_tag,
    bytes,
    ordinal,
    serial,
    age,
    thread,
    awaited_by,
    step,
    open,
    peak,
    progress,
    misuse,
    made_at,
    released_at,
    neighbours,
    arguments,
    window,
    file,
    collective,
    root,
    capacity,
    send_address,
    send_extent,
    send_signature,
    send_units,
    receive_address,
    receive_extent,
    receive_signature,
    receive_units,
    target_offset,
    target_extent,
    target_signature,
    target_units,
    send_digest,
    receive_digest,
    displacement,
    displacement_unit,
    synchronization,
    message,
    error_code,
    error_text,
    in_mpi,
    moved,
};

/// OTF2 parameter ids.
enum class Parameter : std::uint32_t {
    open_handle,
    history,
    candidate,
    call_site,
    growth,
    misuse,
    pending_call,
    collectives_entered,
    unknown_receive,
    first_lifecycle,  ///< Creations and releases: two ids for each of the first 12 kinds of handle.
    arguments = first_lifecycle + 2 * 12,
    send_blocks,
    receive_blocks,
    members,
    posted,
    probed,
    unknown_send,
    unshown_calls,
    run,
    world_attribute,
    idle,
};
constexpr std::uint32_t created_parameter(HandleKind kind) {
    return static_cast<std::uint32_t>(index_of(Parameter::first_lifecycle) + 2 * index_of(kind));
}
constexpr std::uint32_t released_parameter(HandleKind kind) { return created_parameter(kind) + 1; }

/// Names of OTF2 properties.
namespace property {
// Of the archive.
inline constexpr const char* format_version = "MPITRACE::FORMAT_VERSION";
inline constexpr const char* mpi = "MPITRACE::MPI";
inline constexpr const char* command = "MPITRACE::COMMAND";
inline constexpr const char* label = "MPITRACE::LABEL";
inline constexpr const char* working_directory = "MPITRACE::WORKING_DIRECTORY";
inline constexpr const char* communication_complete = "OTF2::MPI_COMMUNICATION_COMPLETE";
// Of a rank's location group.
inline constexpr const char* ending = "mpitrace::ending";
inline constexpr const char* exit_status = "mpitrace::exit_status";
inline constexpr const char* world = "mpitrace::world";
inline constexpr const char* problem = "mpitrace::problem";
inline constexpr const char* timeline_gaps = "mpitrace::timeline_gaps";
inline constexpr const char* thread_multiple = "mpitrace::thread_multiple";
inline constexpr const char* others_asleep = "mpitrace::others_asleep";
inline constexpr const char* pid = "mpitrace::pid";
inline constexpr const char* progress = "mpitrace::progress";
inline constexpr const char* summary_events = "mpitrace::summary_events";
inline constexpr const char* records = "mpitrace::records";
inline constexpr const char* checks = "mpitrace::checks";
inline constexpr const char* asked_tag_limit = "mpitrace::asked_tag_limit";
inline constexpr const char* misuse = "mpitrace::misuse";
inline constexpr const char* no_debug_information = "mpitrace::no_debug_information";
inline constexpr const char* cores = "mpitrace::cores";
inline constexpr const char* preemptions = "mpitrace::preemptions";
inline constexpr const char* preempted_ns = "mpitrace::preempted_ns";
// Of a calling context.
inline constexpr const char* module = "mpitrace::module";
inline constexpr const char* offset = "mpitrace::offset";
inline constexpr const char* inlined = "mpitrace::inlined";
inline constexpr const char* language = "mpitrace::language";
}  // namespace property

/// The words of property::records. Each names something that an older archive cannot answer.
namespace records {
inline constexpr std::string_view arguments = "arguments";
}  // namespace records

constexpr std::uint64_t location_of(std::uint32_t rank, std::uint32_t thread) {
    return std::uint64_t{thread} << 32U | rank;
}

/// Input past one of these is refused.
namespace limit {
inline constexpr std::uint32_t ranks = 1U << 20U;
inline constexpr std::uint32_t threads = 4096;           ///< Of one rank, alive at once.
inline constexpr std::uint32_t stack_depth = 128;        ///< Return addresses kept, innermost first.
inline constexpr std::uint32_t string_length = 4096;     ///< Bytes; longer names are cut when recorded.
inline constexpr std::uint32_t markers = 10000;          ///< Of one rank.
inline constexpr std::uint32_t definitions = 1U << 20U;  ///< Call sites, or communicators, of one rank.
inline constexpr std::uint32_t arguments = 1024;         ///< The highest id of a definition of arguments.
inline constexpr std::uint32_t block_runs = 32;          ///< Listed for one side of a collective.
}  // namespace limit

}  // namespace mpitrace
