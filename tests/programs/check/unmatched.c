// Rank 0 sends; rank 1 receives most of it. The argument is how many messages get a tag of their own.
#include "scenario.h"

static int value;

static void send(MPI_Comm other, int tags) {
    for (int tag = 100; tag < 100 + tags; ++tag) MPI_Send(&value, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
    MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    for (int i = 0; i < 2; ++i)
        MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);  // expect: unmatched-send x2
    MPI_Ssend(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
    MPI_Ssend(&value, 1, MPI_INT, 0, 3, other);
}

static void receive(MPI_Comm other, int tags) {
    static MPI_Request leaked, freed, cancelled;
    static int never_read[2];
    for (int i = 0; i < tags; ++i)
        MPI_Recv(&value, 1, MPI_INT, 0, 100 + i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(&value, 1, MPI_INT, 0, 4, MPI_COMM_WORLD, &cancelled);
    MPI_Cancel(&cancelled);
    MPI_Wait(&cancelled, MPI_STATUS_IGNORE);
    // These two take their messages, though no call ever says so.
    MPI_Irecv(&never_read[0], 1, MPI_INT, 0, 2, MPI_COMM_WORLD, &leaked);  // expect: request-leak
    MPI_Irecv(&never_read[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, other, &freed);
    MPI_Request_free(&freed);  // expect: active-request-freed
}

int main(int argc, char** argv) {
    MPI_Comm reversed;
    MPI_Init(&argc, &argv);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &reversed);
    (world_rank() == 0 ? send : receive)(reversed, atoi(argv[1]));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
}
