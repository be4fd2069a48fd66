// MPI starts before main and ends after it.
#include <mpi.h>

namespace {

struct Environment {
    Environment() { MPI_Init(nullptr, nullptr); }
    ~Environment() { MPI_Finalize(); }
} environment;

struct Communicator {
    MPI_Comm comm;
    Communicator() { MPI_Comm_dup(MPI_COMM_WORLD, &comm); }
    ~Communicator() { MPI_Comm_free(&comm); }
} global;

}  // namespace

int main() {
    static Communicator local;
    return MPI_Barrier(local.comm);
}
