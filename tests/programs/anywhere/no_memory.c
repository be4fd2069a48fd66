// no_memory stacks|array: calls that need memory when the process can have no more.
#include <sys/resource.h>

#include "places.h"

enum { many = 1 << 20 };
static MPI_Request none[many];

static void descend(unsigned path, int depth) {
    if (depth == 0) {
        world_rank();
    } else if (path % 2) {
        descend(path / 2, depth - 1);
    } else {
        descend(path / 2, depth - 1);
    }
}

int main(int argc, char** argv) {
    MPI_Init(NULL, NULL);
    MPI_Group group;
    MPI_Comm_group(SELF, &group);
    for (int index = 0; index < many; ++index) none[index] = MPI_REQUEST_NULL;
    struct rlimit before, nothing;
    getrlimit(RLIMIT_AS, &before);
    nothing = before;
    nothing.rlim_cur = 0;
    setrlimit(RLIMIT_AS, &nothing);
    if (is(argv[1], "stacks")) {
        for (unsigned path = 0; path < 1 << 14; ++path) descend(path, 14);
    } else {
        int flag;
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
        MPI_Testall(many, none, &flag, MPI_STATUSES_IGNORE);
    }
    setrlimit(RLIMIT_AS, &before);
    MPI_Group_free(&group);
    puts("done");
    return MPI_Finalize();
}
