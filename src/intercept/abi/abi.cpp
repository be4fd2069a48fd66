#include "intercept/abi/abi.hpp"

#include "intercept/abi/mpi.hpp"

namespace mpitrace::intercept {

void adopt(const Abi& loaded) {
    abi = loaded;
    abi.handle_mask = abi.handle_size == sizeof(Word) ? UINTPTR_MAX : UINT32_MAX;
    for (const auto& [kind, name, number] : abi.predefined) {
        if (name.ends_with("_NULL")) abi.null[index_of(kind)] = number;
        if (name == "MPI_COMM_WORLD") abi.comm_world = handle_of<mpi::Comm>(number);
        if (name == "MPI_COMM_SELF") abi.comm_self = handle_of<mpi::Comm>(number);
        if (name == "MPI_NO_OP") abi.no_op = handle_of<mpi::Op>(number);
    }
}

}  // namespace mpitrace::intercept
