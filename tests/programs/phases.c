/* Three steps with known messages. Each leaves one group for the end of the program to free. Also C++. */
#include <mpi.h>
#include <mpitrace/mpitrace.h>
#include <stdio.h>

static void add(void* in, void* inout, int* count, MPI_Datatype* type) {
    (void)count;
    (void)type;
    *(int*)inout += *(int*)in;
}

int main(int argc, char** argv) {
    int rank, step, done, out[25] = {0}, in[25];
    MPI_Group kept[3];
    MPI_Request persistent, request;
    MPI_Message message;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(add, 1, &op);
    MPI_Send_init(out, 25, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &persistent); /* persistent */
    for (step = 0; step < 3; step++) {
        mpitrace_checkpoint("before");
        mpitrace_region_begin("step");
        MPI_Comm_group(MPI_COMM_WORLD, &kept[step]); /* kept */
        MPI_Irecv(in, 25, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        mpitrace_checkpoint("posted");
        MPI_Start(&persistent);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Wait(&persistent, MPI_STATUS_IGNORE);
        mpitrace_checkpoint("exchanged");
        mpitrace_region_begin("=sum");
        MPI_Reduce_local(out, in, 1, MPI_INT, op);
        MPI_Barrier(MPI_COMM_WORLD);
        mpitrace_region_end();
        mpitrace_region_end();
        mpitrace_checkpoint("after");
    }
    MPI_Irecv(in, 1, MPI_INT, rank, 1, MPI_COMM_WORLD, &request); /* polled */
    for (step = 0; step < 1000; step++) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_INT, rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Isend(out, 2, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, &request);
    MPI_Mprobe(1 - rank, 2, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 2, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    for (step = argc > 1; step < 3; step++) MPI_Group_free(&kept[step]);
    MPI_Request_free(&persistent);
    MPI_Op_free(&op);
    fputs("done\n", stdout);
    return MPI_Finalize();
}
