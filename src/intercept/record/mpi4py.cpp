#include "intercept/record/mpi4py.hpp"

#include "trace/stack/modules.hpp"

namespace mpitrace::intercept::mpi4py {
namespace {

/// mpi4py first attaches a struct that starts with both communicators, then makes them in that order.
thread_local Word next_private = 0;

}  // namespace

bool owns_keyval_at(Word address) {
    const auto module = trace::module_at(address);
    return module && module->name.find("/mpi4py/MPI.") != std::string_view::npos;
}

void note_attribute(const Values& values, int keyval, const void* value) {
    const auto* holder = values.latest(HandleKind::keyval, value_of(keyval));
    if (holder != nullptr && holder->has(flag::internal)) next_private = reinterpret_cast<Word>(value);
}

bool is_private(mpi::Comm comm, Word address) {
    if (address != next_private || is_null(comm)) return false;
    int inter = 0;
    PMPI(Comm_test_inter)(comm, &inter);
    next_private = inter != 0 ? address + size_of(HandleKind::comm) : 0;
    return true;
}

void forget_attribute() { next_private = 0; }

}  // namespace mpitrace::intercept::mpi4py
