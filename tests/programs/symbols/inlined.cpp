#include <mpi.h>

namespace solver {

template <class Real>
struct Halo {
    MPI_Group group;

    [[gnu::always_inline]] inline void connect() {
        MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak
    }
};

[[gnu::noinline]] bool prepare(int) {
    Halo<double> halo;
    halo.connect();  // inlined here
    return halo.group != MPI_GROUP_NULL;
}

}  // namespace solver

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const bool prepared = solver::prepare(argc);
    MPI_Finalize();
    return prepared ? 0 : 1;
}
