#include "intercept/checks/own_checks.hpp"

#include "intercept/checks/threads.hpp"
#include "intercept/record/invocation.hpp"

namespace mpitrace::intercept::checks {
namespace {

void check_release(const Arguments& call) { check_variable(call); }

constexpr auto other_checks = std::to_array<OwnCheck>({
    {"Finalize", check_finalizing_thread},
    {"Op_create", require_pointer<0>},
    {"*_create_errhandler", require_pointer<0>},
    {"*_set_name", require_pointer<1>},
    {"Type_commit", check_release},
    {"Comm_disconnect", check_release},
    {"File_close", check_release},
    {"*_free", check_release},
});

}  // namespace

void choose_own_check(const Function& function) {
    const auto fits = [meaning = function.meaning](const OwnCheck& own) {
        return own.pattern.starts_with('*') ? meaning.find(own.pattern.substr(1)) != meaning.npos
                                            : meaning == own.pattern;
    };
    for (const auto chapter :
         {checks_of_messages(), checks_of_datatypes(), checks_of_communicators(), checks_of_topologies(),
          checks_of_windows_and_files(), std::span<const OwnCheck>(other_checks)}) {
        if (const auto found = std::ranges::find_if(chapter, fits); found != chapter.end())
            return trace::poke(own_checks.at(index_of(function.id)), found->check);
    }
}

const Holder* check_variable(const Arguments& call) {
    const auto letter = pointer_letters.find(call.roles[0]);
    if (letter >= index_of(HandleKind::keyval) || call.pointer(0) == nullptr) return nullptr;
    const auto kind = static_cast<HandleKind>(letter);
    const auto* value = call.caller.thread.rank.values.find(kind, value_at(kind, call.pointer(0)));
    if (value == nullptr) return nullptr;
    // An empty group and an error handler that MPI has handed out are the program's to free.
    const bool may_be_predefined =
        kind == HandleKind::group || kind == HandleKind::errhandler || call.is({"Type_commit"});
    if (is_null(kind, value->number)) {
        call.reject(0, noun_of(kind), {"is the null handle"},
                    "make this call only for a handle that was made, and has not been freed or completed");
    } else if (value->predefined && !may_be_predefined) {
        call.reject(0, noun_of(kind), {"is predefined"}, "free only what the program has made");
    }
    return value->latest();
}

void require_intra(const Arguments& call) {
    if (call.context != nullptr && call.context->remote_members > 0) {
        call.reject(call.roles.find('c'), "the communicator",
                    {"is an inter-communicator, which this call does not take"},
                    "give an intra-communicator, such as one from MPI_Intercomm_merge");
    }
}

bool check_length(const Arguments& call, std::size_t index) {
    if (call.number(index) < 0)
        call.reject(index, "the length", {"is negative: ", call.number(index)},
                    "give the number of entries in the array");
    return call.number(index) >= 0;
}

bool check_ranks(const Arguments& call, std::size_t index, std::span<const int> ranks, std::int64_t size,
                 bool may_be_no_rank) {
    const auto wrong = std::ranges::find_if(ranks, [&](int rank) {
        return (rank < 0 || rank >= size) && !(may_be_no_rank && rank == abi.proc_null);
    });
    if (wrong == ranks.end()) return true;
    const bool of_group = call.function.family == Family::group;
    call.reject(
        index, ranks.size() > 1 || of_group ? "one of the ranks" : "the rank",
        {"is ", *wrong, ", but those of the ", of_group ? "group" : "communicator", " are 0 to ", size - 1},
        "name only ranks that there are");
    return false;
}

}  // namespace mpitrace::intercept::checks
