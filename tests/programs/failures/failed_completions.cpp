// Each completion call with ignored statuses after a truncated receive, plain and persistent; then an error
// handler that throws out of a test. What it prints must not depend on tracing, and it leaks nothing.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>

static int complete(int form, MPI_Request* request) {
    int flag = 0, index = 0, code = MPI_SUCCESS;
    if (form == 0) return MPI_Wait(request, MPI_STATUS_IGNORE);
    if (form == 1) return MPI_Waitall(1, request, MPI_STATUSES_IGNORE);
    if (form == 2) return MPI_Waitany(1, request, &index, MPI_STATUS_IGNORE);
    if (form == 3) return MPI_Waitsome(1, request, &flag, &index, MPI_STATUSES_IGNORE);
    while (flag == 0 && code == MPI_SUCCESS) {
        if (form == 4) code = MPI_Test(request, &flag, MPI_STATUS_IGNORE);
        if (form == 5) code = MPI_Testall(1, request, &flag, MPI_STATUSES_IGNORE);
        if (form == 6) code = MPI_Testany(1, request, &index, &flag, MPI_STATUS_IGNORE);
        if (form == 7) code = MPI_Testsome(1, request, &flag, &index, MPI_STATUSES_IGNORE);
    }
    return code;
}

static void truncate_a_message(int rank, int form, bool persistent) {
    int data[2] = {};
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        (persistent ? MPI_Recv_init : MPI_Irecv)(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        if (persistent) MPI_Start(&request);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) MPI_Send(data, 2, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) return;
    int error = -1;
    try {
        MPI_Error_class(complete(form, &request), &error);
    } catch (int) {
        std::fputs("caught\n", stdout);
    }
    std::printf("form %d, persistent %d: error %d, null %d\n", form, persistent, error,
                request == MPI_REQUEST_NULL);
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
}

static void throw_it(MPI_Comm*, int* code, ...) { throw *code; }

int main() {
    int rank = 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int form = 0; form < 16; ++form) truncate_a_message(rank, form / 2, form % 2 == 1);
#ifdef OPEN_MPI
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_it, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    truncate_a_message(rank, 4, false);
#endif
    return MPI_Finalize();
}
