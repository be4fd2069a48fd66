// The layout of a ledger: a header, then cells. docs/journal-format.md explains it.
// These structs are a file format. New types of cell can be appended, since a reader skips them. Change a
// struct only together with `journal_format_version`.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "mpitrace/vocabulary.hpp"
#include "trace/clock.hpp"
#include "trace/collective.hpp"

namespace mpitrace::trace {

inline constexpr std::uint32_t journal_format_version = 5;
inline constexpr std::array<char, 8> journal_magic = {'m', 'p', 'i', 't', 'r', 'a', 'c', 'e'};

/// Ids within one rank.
enum class SiteId : std::uint32_t { none = UINT32_MAX };
enum class ModuleId : std::uint32_t { none = UINT32_MAX };
enum class ContextId : std::uint32_t { none, world, self };
enum class HandleId : std::uint64_t { none };
enum class StringId : std::uint32_t { none };

template <std::size_t Size>
struct FixedText {
    std::array<char, Size> bytes{};

    void assign(std::string_view text) {
        bytes = {};
        text.copy(bytes.data(), Size);
    }
    [[nodiscard]] std::string_view view() const {
        const std::string_view all(bytes.data(), Size);
        return all.substr(0, all.find('\0'));
    }
};

struct Header {
    std::array<char, 8> magic = journal_magic;
    std::uint32_t version = journal_format_version;
    std::uint32_t sealed = 0;    ///< 1 once nothing will change, and `checksum` is set.
    std::uint64_t checksum = 0;  ///< Of the version, and of the bytes from `used` on.
    std::uint64_t used = 0;      ///< Bytes of header and cells.
    std::uint32_t rank = 0;
    std::uint32_t ranks = 0;
    std::uint32_t pid = 0;
    std::int32_t exit_status = 0;
    Ending ending = Ending::killed;
    WorldState world = WorldState::unused;
    std::uint8_t thread_multiple = 0;
    ClockSource clock_source = ClockSource::monotonic;
    Checks checks = Checks::unknown;
    std::uint8_t asked_tag_limit = 0;
    std::uint8_t others_asleep = 0;  ///< See the property. Only a receipt has it.
    std::uint8_t unused = 0;
    std::uint64_t clock = 0;  ///< Clock::identity()
    ClockReading first;
    ClockReading last;
    // In the header, so that they can be written when the disk is full.
    FixedText<512> problem;
    FixedText<128> timeline_gaps;
};
inline constexpr std::size_t checksum_start = 24;

enum class CellType : std::uint32_t {
    vacant,
    text,
    module,
    site,
    context,
    thread,
    wide_handle,
    guess,
    tally,
    milestone,
    misuse,
    // Only in receipts.
    conversion,
    location,
    marker,
    meeting,
    // Only in ledgers.
    buffer,
    // In both.
    string,
    // Only in ledgers.
    cut,
    window,
    world_attribute,
    binding,
    // In both.
    placement,
    scheduling,
    // Only in ledgers.
    task,
    handle,
    details,
};
/// A type from here on is damage, and not a later addition.
inline constexpr std::uint32_t cell_type_limit = 256;

struct Cell {
    CellType type = CellType::vacant;  ///< Stored last.
    std::uint32_t size = 0;            ///< With this head and what follows the struct; a multiple of 8.
};

enum class Topic : std::uint32_t { host, program, command, mpi, label, working_directory, records };
inline constexpr std::size_t topic_count = 7;

/// Followed by the text.
struct TextCell : Cell {
    static constexpr CellType tag = CellType::text;
    Topic topic{};
    std::uint32_t length = 0;
};

/// Followed by a text that events refer to. Strings are numbered in order, from 1.
struct StringCell : Cell {
    static constexpr CellType tag = CellType::string;
    std::uint64_t length = 0;
};

enum class Language : std::uint32_t { native, python };

/// Followed by the path and the detail: an ELF file and its build id, or a script and a function in it.
struct ModuleCell : Cell {
    static constexpr CellType tag = CellType::module;
    Language language{};
    std::uint32_t path_length = 0;
    std::uint32_t detail_length = 0;
    std::uint32_t unused = 0;
};

struct Frame {
    ModuleId module = ModuleId::none;
    std::uint32_t unused = 0;
    std::uint64_t offset = 0;  ///< An address in an ELF file, or a line of a script.
    auto operator<=>(const Frame&) const = default;
};

enum class Role : std::uint8_t {
    function,
    point_to_point,
    barrier,
    one_to_all,
    all_to_one,
    all_to_all,
    other_collective,
    rma,
    file_io,
};

/// A function with a call stack. Followed by the frames, innermost first, and the name.
struct SiteCell : Cell {
    static constexpr CellType tag = CellType::site;
    Family family{};
    Role role{};
    std::uint16_t depth = 0;
    std::uint32_t name_length = 0;
};

/// A communicator, a window or a file: what several ranks share.
struct ContextCell : Cell {
    static constexpr CellType tag = CellType::context;
    ContextId id{};
    ContextId parent{};
    std::uint64_t key = 0;          ///< The same on all its ranks.
    std::uint64_t collectives = 0;  ///< Entered by this rank.
    std::uint32_t rank = 0;
    std::uint32_t members = 0;
    std::uint32_t remote_members = 0;  ///< 0 unless it is an inter-communicator.
    HandleKind kind = HandleKind::comm;
    std::uint8_t side = 0;  ///< Which of an inter-communicator's two groups this rank is in.
    std::uint8_t live = 0;
    std::uint8_t like_parent = 0;  ///< It has its parent's members.
    FixedText<128> name;
};

/// Calls from one site that have been folded and are not yet in the thread's events.
struct Run {
    SiteId site{};
    std::uint32_t unused = 0;
    std::uint64_t calls = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t inside = 0;
};

/// Followed by a small buffer. The thread's events are the first `drained` bytes of its log, then the first
/// `written - drained` bytes of the buffer.
struct ThreadCell : Cell {
    static constexpr CellType tag = CellType::thread;
    std::uint64_t drained = 0;
    std::uint64_t written = 0;
    std::uint64_t progress = 0;
    std::uint64_t log_hash = 0;  ///< 0 if it was not computed.
    std::uint64_t polling_since = 0;
    SiteId polling = SiteId::none;  ///< A call in progress that may yet be folded.
    std::uint32_t run_count = 0;
    std::array<Run, 8> runs{};
};

/// Followed by the buffer of a thread that has outgrown the one before. It starts as a copy of that.
struct BufferCell : Cell {
    static constexpr CellType tag = CellType::buffer;
    std::uint64_t thread = 0;
};

/// Calls that begin from this time on are summed, and not logged. It is 0 if that holds for all.
struct CutCell : Cell {
    static constexpr CellType tag = CellType::cut;
    std::uint64_t time = 0;
};

/// Followed by the sums of the thread's events before `start`, and then by its events from there on, up to
/// the start of the next turn's window or to `written`.
struct WindowCell : Cell {
    static constexpr CellType tag = CellType::window;
    std::uint64_t thread = 0;
    std::uint64_t turn = 0;
    std::uint64_t start = 0;
    std::uint64_t defined_anew = 0;  ///< Calls from here on refer to no arguments that were defined before.
    std::uint64_t sums_length = 0;
};

/// What a request or a call moves.
struct Transfer {
    Operation operation = Operation::none;
    CollectiveOp collective{};
    std::uint8_t reduction = 0;  ///< An index into `reduction_names`.
    std::uint8_t unused = 0;
    ContextId context = ContextId::none;
    std::int32_t destination = no_peer;
    std::int32_t send_tag = 0;
    std::int32_t source = no_peer;
    std::int32_t receive_tag = 0;
    std::int32_t root = no_root;
    std::uint32_t neighbours = 0;
    std::uint64_t ordinal = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    HandleId op_handle{};
};

/// The latest time that a step was taken, and how often it has been.
struct Occurrence {
    SiteId site{};
    std::uint32_t count = 0;
};
using History = std::array<Occurrence, step_names.size()>;

/// All that there is to tell of a send or a receive, and of a handle that moves nothing.
struct Outline {
    std::uint64_t bytes = 0;
    ContextId context = ContextId::none;
    std::int32_t peer = no_peer;  ///< A send's destination, or else the source.
    std::int32_t message_tag = 0;
    HandleKind kind{};
    Operation operation = Operation::none;
    std::uint8_t detailed = 0;  ///< The rest is in a DetailsCell.
    std::uint8_t unused = 0;

    static Outline of(HandleKind kind, const Transfer& transfer, bool more) {
        const auto operation = transfer.operation;
        const bool sends = operation == Operation::send;
        return {sends ? transfer.sent : transfer.received,
                transfer.context,
                sends ? transfer.destination : transfer.source,
                sends ? transfer.send_tag : transfer.receive_tag,
                kind,
                operation,
                more || (!sends && operation != Operation::receive && operation != Operation::none)};
    }
    [[nodiscard]] Transfer transfer() const {
        Transfer whole{.operation = operation, .context = context};
        const bool sends = operation == Operation::send;
        (sends ? whole.sent : whole.received) = bytes;
        (sends ? whole.destination : whole.source) = peer;
        (sends ? whole.send_tag : whole.receive_tag) = message_tag;
        return whole;
    }
};

/// A live handle. The cell is vacated at its release.
struct HandleCell : Cell, Outline {
    static constexpr CellType tag = CellType::handle;
    HandleId id{};
    std::uint64_t value = 0;
    std::uint64_t time = 0;
    std::uint64_t serial = 0;
    SiteId site{};
    std::uint32_t flags = 0;
    Occurrence first;  ///< Of `first_step`. Any other step is among the details.
    std::uint16_t thread = 0;
    std::uint16_t awaited_by = 0;  ///< A thread's number plus one.
    std::uint8_t first_step = 0;   ///< A Step plus one.
};

/// It counts only while the handle with its id is live.
struct DetailsCell : Cell {
    static constexpr CellType tag = CellType::details;
    HandleId id{};
    HandleId parent{};
    std::uint32_t members = 0;
    std::uint32_t unused = 0;
    Transfer transfer;
    History history{};
};

/// Both in one, as formats before 5 have them.
struct WideHandleCell : Cell {
    static constexpr CellType tag = CellType::wide_handle;
    HandleId id{};
    std::uint64_t value = 0;
    std::uint64_t time = 0;
    std::uint64_t serial = 0;
    HandleId parent{};
    SiteId site{};
    std::uint32_t flags = 0;
    std::uint32_t members = 0;
    std::uint16_t thread = 0;
    std::uint16_t awaited_by = 0;  ///< A thread's number plus one.
    HandleKind kind{};
    std::uint8_t steps = 0;  ///< Bit `s` says that `history[s]` is set.
    std::array<std::uint8_t, 6> unused{};
    Transfer transfer;
    History history{};
};

/// The latest time that a release of a shared value was guessed to be of a handle from `site`.
struct GuessCell : Cell {
    static constexpr CellType tag = CellType::guess;
    std::uint64_t value = 0;
    std::uint64_t time = 0;
    SiteId site{};
    HandleKind kind{};
};

struct Level {
    std::uint64_t live = 0;
    std::uint64_t time = 0;
    std::uint64_t progress = 0;
};

struct TallyCell : Cell {
    static constexpr CellType tag = CellType::tally;
    SiteId site{};
    HandleKind kind{};
    std::uint64_t made = 0;
    std::uint64_t released = 0;
    Level peak;
};

struct MilestoneCell : Cell {
    static constexpr CellType tag = CellType::milestone;
    SiteId site{};
    HandleKind kind{};
    Level level;
};

struct MisuseCell : Cell {
    static constexpr CellType tag = CellType::misuse;
    std::uint64_t count = 0;
    SiteId site{};
    SiteId made_at = SiteId::none;
    SiteId released_at = SiteId::none;
    Misuse misuse{};
    HandleKind kind{};
};

/// The same, if the cell is large enough.
struct WordedMisuseCell : MisuseCell {
    alignas(8) StringId text{};  ///< What is wrong, and on a second line what to do.
};

/// The same, with its first occurrence.
struct TimedMisuseCell : WordedMisuseCell {
    std::uint64_t time = 0;
    std::uint32_t thread = 0;
    std::uint32_t flags = 0;  ///< Of a failure.
};

/// Null unless the cell is large enough.
template <class Larger>
const Larger* grown(const MisuseCell& cell) {
    return cell.size >= sizeof(Larger) ? static_cast<const Larger*>(&cell) : nullptr;
}

/// The call whose Fortran binding a thread is in. That goes on after the C function has returned.
struct BindingCell : Cell {
    static constexpr CellType tag = CellType::binding;
    std::uint32_t thread = 0;
    SiteId site = SiteId::none;
};

/// What a call takes some memory to hold.
enum class Content : std::uint8_t { data, window, requests, statuses, counts };

/// One element of a basic type.
struct Element {
    std::int64_t offset = 0;
    StringId type{};  ///< None if it is not known.
    std::uint32_t size = 0;
};

/// Where in a stack frame, or among a module's static variables, a call has found an array. All offsets are
/// those of one of its bytes, or count from that byte.
struct Placement {
    static constexpr std::int64_t unknown = INT64_MIN;

    Frame frame;  ///< The call that the frame's function is making, or else the byte's own address.
    std::int64_t from_frame_end = unknown;  ///< Unknown for a static variable.
    std::int64_t from_stack_pointer = unknown;
    std::int64_t from_frame_pointer = unknown;
    std::int64_t low = 0;
    std::int64_t high = 0;
    std::array<Element, 4> elements{};  ///< The first of each kind in the datatype.
    Content content{};
    std::array<std::uint8_t, 7> unused{};

    [[nodiscard]] bool is_local() const { return from_frame_end != unknown; }
};

struct PlacementCell : Cell {
    static constexpr CellType tag = CellType::placement;
    SiteId site{};
    std::uint32_t thread = 0;
    std::uint64_t time = 0;
    Placement placement;
};

/// What the kernel calls a thread that has called MPI, or that MPI has started.
struct TaskCell : Cell {
    static constexpr CellType tag = CellType::task;
    static constexpr std::uint32_t no_thread = UINT32_MAX;
    static constexpr std::uint32_t of_mpi = no_thread - 1;
    std::uint32_t task = 0;
    std::uint32_t thread = no_thread;
};

/// A site that has set an attribute of MPI_COMM_WORLD with a delete callback, which not every MPI runs.
struct WorldAttributeCell : Cell {
    static constexpr CellType tag = CellType::world_attribute;
    SiteId site{};
    HandleKind kind = HandleKind::keyval;
};

/// How the main thread fared from MPI_Init to MPI_Finalize. Followed by the cores that it could then use, as
/// the kernel lists them.
struct SchedulingCell : Cell {
    static constexpr CellType tag = CellType::scheduling;
    std::uint64_t preemptions = 0;
    std::uint64_t preempted_ns = 0;  ///< It could have run, and had no core. 0 if the kernel does not say.
    std::uint64_t length = 0;
};

static_assert(std::endian::native == std::endian::little, "journals are little-endian");
static_assert(sizeof(Header) == 752 && sizeof(ContextCell) == 176 && sizeof(ThreadCell) == 376 &&
              sizeof(HandleCell) == 88 && sizeof(WideHandleCell) == 200);

constexpr std::size_t cell_size(std::size_t bytes) { return (bytes + 7) / 8 * 8; }

/// What follows a cell's struct.
template <class C>
auto* tail_of(C& cell) {
    return reinterpret_cast<std::conditional_t<std::is_const_v<C>, const char, char>*>(&cell + 1);
}

}  // namespace mpitrace::trace
