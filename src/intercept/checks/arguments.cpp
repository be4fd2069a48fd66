#include "intercept/checks/arguments.hpp"

#include <algorithm>

#include "intercept/record/invocation.hpp"
#include "trace/memory/aside.hpp"

namespace mpitrace::intercept::checks {
namespace {

constexpr auto absent = std::string_view::npos;

/// Examines each argument by its role, and only where the standard makes it significant.
class Examination {
public:
    explicit Examination(const Arguments& call) : call_(call), roles_(call.roles), context_(call.context) {
        const auto root = roles_.find('^');
        if (root != absent && call.function.family == Family::collective) take_root(call.number(root));
        sends_ = sends_ && !in_place(roles_.find('['));
        receives_ = receives_ && !in_place(roles_.find(']'));
        if (const auto op = roles_.find('o'); op != absent && call.words[op] == value_of(abi.no_op))
            sends_ = false;
    }

    void run() const {
        for (std::size_t at = 0; at < roles_.size(); ++at) {
            switch (roles_[at]) {
                case '#': count(at); break;
                case '%': counts(at); break;
                case '>': rank(at, "the destination"); break;
                case '<': rank(at, "the source"); break;
                case '@': rank(at, "the target"); break;
                case '^': rank(at, "the root"); break;
                case '=': tag(at); break;
                case '[':
                case ']':
                case '|': buffer(at); break;
                case 't': datatype(at, call_.words[at], count_before(at)); break;
                case '&': datatypes(at); break;
                case 'o': op(at); break;
                case 'c':
                case 'g':
                case 'w':
                case 'f': handle(at); break;
                default: result(at);
            }
        }
    }

private:
    void take_root(std::int64_t root) {
        const bool inter = context_ != nullptr && context_->remote_members > 0;
        const bool leaf = context_ != nullptr && (!inter || root >= 0);
        at_root_ = context_ != nullptr && root == (inter ? abi.root : std::int64_t{context_->rank});
        const bool gathers = call_.function.role == trace::Role::all_to_one;
        sends_ = gathers ? leaf : at_root_;
        receives_ = gathers ? at_root_ : leaf;
        takes_part_ = leaf || at_root_;
    }

    [[nodiscard]] bool in_place(std::size_t at) const {
        return at != absent && is_in_place(call_.pointer(at));
    }

    /// It goes by the buffer that the argument follows. A reduction has one count and datatype for both
    /// buffers.
    [[nodiscard]] bool is_significant(std::size_t at) const {
        const auto start = roles_.find_last_of("[]|@", at);
        if (start == absent || (start != at && start > 0 && roles_.substr(start - 1, 2) == "[]"))
            return takes_part_;
        return roles_[start] == '[' ? sends_ : roles_[start] == ']' ? receives_ : takes_part_;
    }

    /// That which goes with the datatype at `at`; 1 if there is none, and 0 if there are many and all are 0.
    [[nodiscard]] std::int64_t count_before(std::size_t at) const {
        const auto found = roles_.find_last_of("#%[]|", at);
        if (found == absent || roles_.find_first_of("[]|") == absent) return 1;
        if (roles_[found] != '%') return roles_[found] == '#' ? call_.number(found) : 1;
        for (std::size_t block = 0; is_significant(found) && block < length_of(found); ++block) {
            if (call_.count_at(found, block) != 0) return 1;
        }
        return 0;
    }

    /// Of the array at `at`; 0 if that is not known, or if the array is null.
    [[nodiscard]] std::size_t length_of(std::size_t at) const {
        if (call_.pointer(at) == nullptr) return 0;
        if (call_.function.family == Family::datatype)
            return static_cast<std::size_t>(std::max<std::int64_t>(call_.number(0), 0));
        if (context_ == nullptr || call_.function.family != Family::collective || among_neighbours())
            return 0;
        return call_.function.meaning.find("educe_scatter") != absent ? context_->members : context_->peers();
    }

    [[nodiscard]] bool among_neighbours() const { return call_.function.meaning.find("eighbor_") != absent; }

    void negative(std::size_t at, std::string_view name, std::int64_t count) const {
        // A mistake in a sum gives a small number.
        const bool overflowed = count < -(1 << 20) && count >= INT32_MIN;
        call_.reject(
            at, name,
            overflowed ? "is {}, which looks like {} in an int that has overflowed" : "is negative: {}",
            overflowed ? "compute the size in 64 bits, and use the function's _c form, a larger datatype or "
                         "several calls"
                       : "give a count of 0 or more",
            {count, count + (std::int64_t{1} << 32)});
    }

    void count(std::size_t at) const {
        if (call_.number(at) < 0 && is_significant(at)) negative(at, "the count", call_.number(at));
    }

    void counts(std::size_t at) const {
        for (std::size_t block = 0; is_significant(at) && block < length_of(at); ++block) {
            if (call_.count_at(at, block) < 0)
                return negative(at, "one of the counts", call_.count_at(at, block));
        }
    }

    void rank(std::size_t at, std::string_view name) const {
        if (context_ == nullptr) return;
        const auto given = call_.number(at);
        const bool is_root = roles_[at] == '^';
        if ((given >= 0 && given < context_->peers()) || (given == abi.any_source && roles_[at] == '<'))
            return;
        if (is_root ? context_->remote_members > 0 && (given == abi.root || given == abi.proc_null)
                    : given == abi.proc_null)
            return;
        call_.reject(at, name, "is {}, but the ranks are 0 to {}",
                     is_root ? "name one rank of this communicator"
                             : "name a rank of this communicator, or MPI_PROC_NULL where there is none",
                     {given, std::int64_t{context_->peers()} - 1});
    }

    void tag(std::size_t at) const {
        const auto given = call_.number(at);
        const bool may_be_any = roles_[at - 1] == '<';
        // Only a leader's tag counts there.
        if ((may_be_any && given == abi.any_tag) || call_.is({"Intercomm_create"})) return;
        if (given < 0 || given == abi.any_tag)
            return call_.reject(at, "the tag", "is {}",
                                "give a tag of 0 or more; only a receive takes MPI_ANY_TAG", {given});
        if (given <= least_tag_limit || call_.thread.rank.recorder.world() != WorldState::initialized) return;
        static const int limit = [] {
            const int* found = nullptr;
            int has = 0;
            PMPI(Comm_get_attr)(abi.comm_world, abi.tag_ub, static_cast<void*>(&found), &has);
            return has != 0 ? *found : INT32_MAX;
        }();
        if (given > limit)
            call_.reject(at, "the tag", "is {}, but MPI_TAG_UB is {}",
                         "keep tags below MPI_TAG_UB, which can be as low as 32767", {given, limit});
    }

    void buffer(std::size_t at) const {
        const auto family = call_.function.family;
        if (in_place(at)) {
            const bool scatters = call_.function.role == trace::Role::one_to_all;
            const bool allowed = family == Family::collective && roles_[at] == (scatters ? ']' : '[') &&
                                 (at_root_ || !call_.has('^'));
            const bool ignored = family == Family::collective &&
                                 (context_ == nullptr || !takes_part_ ||
                                  (call_.has('^') && !at_root_ && roles_[at] == (scatters ? '[' : ']')));
            if (allowed || ignored || (family != Family::collective && family != Family::p2p)) return;
            return call_.reject(at, "the buffer", "is MPI_IN_PLACE, which is not allowed there",
                                "give MPI_IN_PLACE only as a collective's send buffer, or a scatter's "
                                "receive buffer, and only at the root if there is one");
        }
        const auto count = roles_.find_first_of("#%", at);
        const auto type = roles_.find('t', at);
        if (call_.pointer(at) != nullptr || !is_significant(at) || count == absent || roles_[count] != '#' ||
            type == absent || call_.number(count) <= 0)
            return;
        // With a derived datatype it is MPI_BOTTOM. And some buffers are never touched.
        const auto* elements = call_.thread.rank.values.find(HandleKind::datatype, call_.words[type]);
        const auto peer = roles_.find_first_of("><@", at);
        if (elements == nullptr || !elements->predefined ||
            (peer != absent && call_.number(peer) == abi.proc_null) || among_neighbours() ||
            call_.function.meaning.find("xscan") != absent || call_.has('M'))
            return;
        call_.reject(at, "the buffer", "is null, with a count of {}", "allocate the buffer on this rank too",
                     {call_.number(count)});
    }

    void datatype(std::size_t at, std::uint64_t type, std::int64_t count) const {
        const auto* value = call_.thread.rank.values.find(HandleKind::datatype, type);
        if (value == nullptr || !value->unready || count == 0 || !is_significant(at) ||
            call_.is({"Type_get_name"}))
            return;
        if (is_null(HandleKind::datatype, type))
            return call_.reject(at, "the datatype", "is MPI_DATATYPE_NULL",
                                "make the datatype before this call, and free it after");
        const bool moves_data = roles_.find_first_of("[]|") != absent || call_.is({"File_set_view"});
        if (moves_data && value->latest() != nullptr)
            call_.reject(at, "the datatype", "is not committed",
                         "call MPI_Type_commit after making the datatype");
    }

    void datatypes(std::size_t at) const {
        const auto lengths = roles_.rfind('%', at);
        if (lengths == absent || !is_significant(at)) return;
        for (std::size_t block = 0; block < std::min(length_of(at), length_of(lengths)); ++block)
            datatype(at, value_at(HandleKind::datatype, call_.pointer(at), block),
                     call_.count_at(lengths, block));
    }

    void op(std::size_t at) const {
        auto& values = call_.thread.rank.values;
        const auto* given = values.find(HandleKind::op, call_.words[at]);
        if (given == nullptr || !given->predefined || !takes_part_) return;
        if (is_null(HandleKind::op, given->number))
            return call_.reject(at, "the op", "is MPI_OP_NULL",
                                "give a predefined op, or one from MPI_Op_create");
        if (!call_.has('t') || given->reduction == 0) return;
        const auto name = reduction_names.at(given->reduction);
        const bool one_sided = call_.function.family == Family::rma;
        if (name == "MPI_REPLACE" || name == "MPI_NO_OP") {
            if (!one_sided)
                call_.reject(at, name, "is only for one-sided calls", "give an op that combines values");
            return;
        }
        const auto* elements = values.find(HandleKind::datatype, call_.words[roles_.find('t')]);
        if (elements == nullptr || elements->unready || (elements->reductions >> given->reduction & 1U) != 0)
            return;
        if (elements->predefined) {
            call_.reject(at, name, "is not defined for this datatype",
                         "give a datatype that the op is defined for, or an op from MPI_Op_create");
        } else if (!one_sided && elements->latest() != nullptr) {
            call_.reject(at, name, "is not defined for a derived datatype",
                         "reduce the basic elements, or give an op from MPI_Op_create");
        }
    }

    void handle(std::size_t at) const {
        const auto kind = static_cast<HandleKind>(kind_letters.find(roles_[at]));
        const auto meaning = call_.function.meaning;
        // A bridge counts only at the leaders, and MPI_FILE_NULL has an error handler.
        const bool may_be_null = (at > 0 && meaning.starts_with("Intercomm_create")) ||
                                 meaning.ends_with("_get_name") ||
                                 (kind == HandleKind::file && meaning.ends_with("_errhandler"));
        if (!is_null(kind, call_.words[at]) || may_be_null) return;
        call_.reject(at, noun_of(kind), "is the null handle",
                     kind == HandleKind::comm
                         ? "make this call only on the ranks that got a communicator, and before it is freed"
                         : "make it before this call, and free it after");
    }

    void result(std::size_t at) const {
        const char role = roles_[at];
        const bool of_handle = pointer_letters.find(role) != absent;
        if (call_.pointer(at) != nullptr || (!of_handle && role != '*' && role != '$') ||
            (role == '$' && is_ignored(nullptr)))
            return;
        // An array may be null if it is empty, and any plain number may be its length.
        const bool may_be_empty = (call_.has('#') && roles_[0] == '#' && call_.number(0) == 0) ||
                                  (role == '*' && call_.has('.')) || call_.is({"Type_get_contents"});
        if (may_be_empty) return;
        call_.reject(at, role == '$' ? "the status" : "the place for a result", "is a null pointer",
                     role == '$' ? "give a status, or MPI_STATUS_IGNORE" : "give the address of a variable");
    }

    const Arguments& call_;
    std::string_view roles_;
    const Context* context_;
    bool at_root_ = false;
    bool takes_part_ = true;
    bool sends_ = true;
    bool receives_ = true;
};

}  // namespace

std::string_view noun_of(HandleKind kind) {
    constexpr std::array<std::string_view, handle_kind_count> nouns = {
        "the request", "the group", "the op",      "the communicator", "the datatype",      "the info",
        "the window",  "the file",  "the message", "the session",      "the error handler", "the keyval"};
    return nouns.at(index_of(kind));
}

std::int64_t Arguments::count_at(std::size_t index, std::size_t element) const {
    return function.name.ends_with("_c") ? field_at<mpi::Count>(pointer(index), element * sizeof(mpi::Count))
                                         : field_at<int>(pointer(index), element * sizeof(int));
}

bool Arguments::is(std::initializer_list<std::string_view> meanings) const {
    return std::find(meanings.begin(), meanings.end(), function.meaning) != meanings.end();
}

void Arguments::reject(std::size_t index, std::string_view name, std::string_view wrong, std::string_view fix,
                       std::initializer_list<std::int64_t> numbers) const {
    MisuseReport report{Misuse::invalid_argument, {}, &site};
    report.argument = index;
    if (thread.rank.misuses.repeat(report)) return;
    trace::aside([&] {
        auto text = std::string(name) + " (argument " + std::to_string(index + 1) + ") " + std::string(wrong);
        for (const auto number : numbers) {
            if (const auto at = text.find("{}"); at != text.npos) text.replace(at, 2, std::to_string(number));
        }
        thread.rank.misuses.report(report,
                                   thread.rank.recorder.journal().add_string(text + "\n" + std::string(fix)));
    });
}

void examine(const Arguments& call) {
    // Outside MPI's life, the mistake is the call itself.
    if (!call.thread.rank.recorder.active()) return;
    Examination(call).run();
    if (call.function.has_own_checks) examine_own(call);
}

}  // namespace mpitrace::intercept::checks
