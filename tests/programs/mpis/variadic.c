// On ppc64le a variadic function stores its arguments in its caller's frame, which must have room for them.
#include <stdarg.h>

#include "scenario.h"

static int handled;

static void handle(MPI_Comm* comm, int* code, ...) {
    va_list more;
    va_start(more, code);
    handled += *comm == SELF && *code == MPI_ERR_OTHER && va_arg(more, const char*) != NULL;
    va_end(more);
    MPI_Group group;
    MPI_Comm_group(*comm, &group);  // expect: group-leak x3
}

int main(int argc, char** argv) {
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(SELF, handler);
    MPI_Errhandler_free(&handler);
    for (int i = 0; i < 3; ++i) {
        MPI_Pcontrol(1, "a", 2, 3.0);
        MPI_Comm_call_errhandler(SELF, MPI_ERR_OTHER);
    }
    printf("handled %d\n", handled);
    return MPI_Finalize();
}
