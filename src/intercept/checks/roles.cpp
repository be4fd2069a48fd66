// What any argument with a given role must be.
#include <algorithm>

#include "intercept/checks/own_checks.hpp"
#include "intercept/memory/placements.hpp"
#include "intercept/record/invocation.hpp"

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
        if (roles_.starts_with("#R") && call_.caller.thread.state.fortran == nullptr)
            place_requests(call_, call_.words, size_of(HandleKind::request));
        for (std::size_t at = 0; at < roles_.size(); ++at) {
            switch (roles_[at]) {
                case '#': count(at); break;
                case '%': counts(at); break;
                case '>': rank(at, "the destination"); break;
                case '<': rank(at, "the source"); break;
                case '@': target(at); break;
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

    /// Of the array of counts at `at`; 0 if that is not known.
    [[nodiscard]] std::size_t needed_length() const {
        if (call_.function.family == Family::datatype)
            return static_cast<std::size_t>(std::max<std::int64_t>(call_.number(roles_.find('%') - 1), 0));
        if (context_ == nullptr || call_.function.family != Family::collective) return 0;
        return call_.mentions("educe_scatter") ? context_->members : context_->peers();
    }

    /// 0 if it is null.
    [[nodiscard]] std::size_t length_of(std::size_t at) const {
        if (call_.pointer(at) == nullptr) return 0;
        if (!among_neighbours() || context_ == nullptr) return needed_length();
        return at < roles_.find(']') ? context_->destinations : context_->sources;
    }

    [[nodiscard]] bool among_neighbours() const { return call_.mentions("eighbor_"); }

    void negative(std::size_t at, std::string_view name, std::int64_t count) const {
        // A mistake in a sum gives a small number.
        if (count >= -(1 << 20) || count < INT32_MIN)
            return call_.reject(at, name, {"is negative: ", count}, "give a count of 0 or more");
        call_.reject(at, name,
                     {"is ", count, ", which looks like ", count + (std::int64_t{1} << 32),
                      " in an int that has overflowed"},
                     "compute the size in 64 bits, and use the function's _c form, a larger datatype or "
                     "several calls");
    }

    void count(std::size_t at) const {
        if (call_.number(at) < 0 && is_significant(at)) negative(at, "the count", call_.number(at));
    }

    void require_array(std::size_t at) const {
        if (call_.pointer(at) == nullptr && !among_neighbours() && needed_length() > 0)
            static_cast<void>(call_.ints(at, static_cast<std::int64_t>(needed_length())));
    }

    void counts(std::size_t at) const {
        if (!is_significant(at)) return;
        require_array(at);
        const bool has_displacements = roles_[at + 1] == '.' && !call_.mentions("array");
        if (has_displacements) require_array(at + 1);
        const auto length = length_of(at);
        const auto key = trace::ArgumentsKey().add(call_.caller.site.id, call_.words[at], length);
        if (length > 1 && call_.caller.thread.known_cases.add(key))
            note_placement(call_.caller, call_.words[at], length * call_.count_size(),
                           trace::Content::counts);
        for (std::size_t block = 0; block < length; ++block) {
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
        call_.reject(at, name, {"is ", given, ", but the ranks are 0 to ", context_->peers() - 1},
                     is_root ? "name one rank of this communicator"
                             : "name a rank of this communicator, or MPI_PROC_NULL where there is none");
    }

    void target(std::size_t at) const {
        rank(at, "the target");
        const bool accesses = roles_.find_first_of("[]") != absent && call_.number(at) != abi.proc_null;
        if (accesses && context_ != nullptr && context_->mode != static_cast<int>(flag::dynamic) &&
            call_.number(at + 1) < 0) {
            call_.reject(at + 1, "the displacement", {"is negative: ", call_.number(at + 1)},
                         "count from the start of the target's window, in 64 bits");
        }
    }

    void tag(std::size_t at) const {
        const auto given = call_.number(at);
        const bool receives = roles_[at - 1] == '<';
        const bool is_leader = context_ != nullptr && call_.number(1) == context_->rank;
        if ((receives && given == abi.any_tag) || (call_.is({"Intercomm_create"}) && !is_leader)) return;
        if (given < 0 || given == abi.any_tag)
            return call_.reject(at, "the tag", {"is ", given},
                                "give a tag of 0 or more; only a receive takes MPI_ANY_TAG");
        auto& [thread, site, anchor] = call_.caller;
        if (given <= site.tag_limit || thread.rank.recorder.world() != WorldState::initialized) return;
        const int* limit = nullptr;
        int has_limit = 0;
        PMPI(Comm_get_attr)(abi.comm_world, abi.tag_ub, static_cast<void*>(&limit), &has_limit);
        if (has_limit == 0) return;
        if (given > *limit) {
            return call_.reject(at, "the tag", {"is ", given, ", but MPI_TAG_UB is ", *limit},
                                "keep tags below MPI_TAG_UB, which can be as low as 32767");
        }
        site.tag_limit = static_cast<std::uint32_t>(*limit);
        // A receive only follows its sender.
        if (receives) return;
        blame(thread, {Misuse::unportable_tag, {}, &site},
              {"the tag is ", given, "; this MPI allows ", *limit, ", but another may stop at ",
               least_tag_limit},
              "keep tags up to 32767, or ask for MPI_TAG_UB with MPI_Comm_get_attr and keep below that");
    }

    void buffer(std::size_t at) const {
        const auto family = call_.function.family;
        if (in_place(at)) {
            const bool scatters = call_.function.role == trace::Role::one_to_all;
            const bool allowed = family == Family::collective && roles_[at] == (scatters ? ']' : '[') &&
                                 (at_root_ || !call_.has('^')) && !among_neighbours() &&
                                 (context_ == nullptr || context_->remote_members == 0);
            const bool ignored = family == Family::collective &&
                                 (context_ == nullptr || !takes_part_ ||
                                  (call_.has('^') && !at_root_ && roles_[at] == (scatters ? '[' : ']')));
            if (allowed || ignored || (family != Family::collective && family != Family::p2p)) return;
            return call_.reject(at, "the buffer", {"is MPI_IN_PLACE, which is not allowed there"},
                                "give MPI_IN_PLACE only as a collective's send buffer, or a scatter's "
                                "receive buffer, only at the root if there is one, and neither among "
                                "neighbours nor between two groups");
        }
        const auto count = roles_.find_first_of("#%", at);
        const auto type = roles_.find('t', at);
        if (call_.pointer(at) != nullptr || !is_significant(at) || count == absent || type == absent ||
            count_before(type) <= 0)
            return;
        // With a derived datatype it is MPI_BOTTOM. And some buffers are never touched.
        const auto* elements = call_.value(type);
        const auto peer = roles_.find_first_of("><@", at);
        if (elements == nullptr || !elements->predefined ||
            (peer != absent && call_.number(peer) == abi.proc_null) || among_neighbours() || call_.has('M') ||
            (roles_[at] == ']' && may_take_nothing()))
            return;
        if (roles_[count] == '%')
            return call_.reject(at, "the buffer", {"is null, but not all its counts are 0"},
                                "allocate the buffer on this rank too");
        call_.reject(at, "the buffer", {"is null, with a count of ", call_.number(count)},
                     "allocate the buffer on this rank too");
    }

    [[nodiscard]] bool may_take_nothing() const {
        if (context_ == nullptr) return true;
        const auto counts = roles_.find('%');
        if (call_.mentions("educe_scatter") && counts != absent)
            return call_.count_at(counts, context_->rank) == 0;
        return call_.mentions("xscan") && context_->rank == 0;
    }

    /// Returns whether it has reported the value.
    [[nodiscard]] bool unknown(std::size_t at, HandleKind kind, std::uint64_t number) const {
        if (call_.caller.thread.rank.values.find(kind, number) != nullptr || !is_no_handle(kind, number))
            return false;
        call_.reject(at, noun_of(kind), {"is no handle: it may be uninitialised, or NULL"},
                     "give a predefined handle, or one that MPI has made");
        return true;
    }

    void datatype(std::size_t at, std::uint64_t type, std::int64_t count) const {
        if (count == 0 || !is_significant(at) || call_.is({"Type_get_name"}) ||
            unknown(at, HandleKind::datatype, type))
            return;
        const auto* value = call_.caller.thread.rank.values.find(HandleKind::datatype, type);
        if (value == nullptr || !value->unready) return;
        if (is_null(HandleKind::datatype, type))
            return call_.reject(at, "the datatype", {"is MPI_DATATYPE_NULL"},
                                "make the datatype before this call, and free it after");
        const bool moves_data = roles_.find_first_of("[]|") != absent || call_.is({"File_set_view"});
        if (moves_data && value->latest() != nullptr)
            call_.reject(at, "the datatype", {"is not committed"},
                         "call MPI_Type_commit after making the datatype");
    }

    void datatypes(std::size_t at) const {
        const auto lengths = roles_.rfind('%', at);
        if (lengths == absent || !is_significant(at)) return;
        require_array(at);
        for (std::size_t block = 0; block < std::min(length_of(at), length_of(lengths)); ++block)
            datatype(at, value_at(HandleKind::datatype, call_.pointer(at), block),
                     call_.count_at(lengths, block));
    }

    void op(std::size_t at) const {
        const auto* given = call_.value(at);
        const bool one_sided = call_.function.family == Family::rma;
        if (!takes_part_ || unknown(at, HandleKind::op, call_.words[at]) || given == nullptr) return;
        if (one_sided && given->latest() != nullptr)
            call_.reject(at, "the op", {"is user-defined"},
                         "a one-sided call takes only a predefined op, or MPI_REPLACE");
        if (!given->predefined) return;
        if (is_null(HandleKind::op, given->number))
            return call_.reject(at, "the op", {"is MPI_OP_NULL"},
                                "give a predefined op, or one from MPI_Op_create");
        if (!call_.has('t') || given->reduction == 0) return;
        const auto name = reduction_names.at(given->reduction);
        if (name == "MPI_REPLACE" || name == "MPI_NO_OP") {
            if (!one_sided)
                call_.reject(at, name, {"is only for one-sided calls"}, "give an op that combines values");
            if (one_sided && name == "MPI_NO_OP" && !call_.has(']'))
                call_.reject(at, name, {"is only for calls that fetch"},
                             "give an op that combines values, or MPI_REPLACE");
            return;
        }
        const auto* elements = call_.value(roles_.find('t'));
        if (elements == nullptr || elements->unready || (elements->reductions >> given->reduction & 1U) != 0)
            return;
        if (elements->predefined) {
            call_.reject(at, name, {"is not defined for this datatype"},
                         "give a datatype that the op is defined for, or an op from MPI_Op_create");
        } else if (!one_sided && elements->latest() != nullptr) {
            call_.reject(at, name, {"is not defined for a derived datatype"},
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
        if (may_be_null || unknown(at, kind, call_.words[at]) || !is_null(kind, call_.words[at])) return;
        call_.reject(at, noun_of(kind), {"is the null handle"},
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
        call_.reject(at, role == '$' ? "the status" : "the place for a result", {"is a null pointer"},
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

void examine(Call call) {  // NOLINT(performance-unnecessary-value-param): see Call
    // Outside MPI's life, the mistake is the call itself.
    if (!call.recorder().active() || call.recorder().checks() == Checks::off) return;
    const Arguments arguments(call);
    Examination(arguments).run();
    if (const auto own = own_check_of(arguments.function)) own(arguments);
}

}  // namespace mpitrace::intercept::checks
