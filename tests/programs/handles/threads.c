// Four threads of each rank make and release handles at once, and complete each other's requests.
#include <pthread.h>

#include "scenario.h"

enum { threads = 4, rounds = 200 };
static MPI_Request handed_over[threads];
static int received[threads];
static pthread_barrier_t barrier;

static void* work(void* argument) {
    const int me = (int)(size_t)argument, peer = 1 - world_rank();
    MPI_Irecv(&received[me], 1, MPI_INT, peer, me, WORLD, &handed_over[me]);
    pthread_barrier_wait(&barrier);

    // MPI hands each released value to the next thread that asks.
    for (int round = 0, got; round < rounds; ++round) {
        MPI_Request requests[2];
        MPI_Datatype type;
        MPI_Group group;
        MPI_Type_contiguous(1, MPI_INT, &type);
        MPI_Comm_group(WORLD, &group);
        MPI_Irecv(&got, 1, MPI_INT, 0, me, SELF, &requests[0]);
        MPI_Isend(&round, 1, MPI_INT, 0, me, SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        REQUIRE(got == round);
        MPI_Group_free(&group);
        MPI_Type_free(&type);
    }

    MPI_Send(&me, 1, MPI_INT, peer, me, WORLD);
    pthread_barrier_wait(&barrier);
    MPI_Wait(&handed_over[(me + 1) % threads], MPI_STATUS_IGNORE);
    MPI_Info kept;
    MPI_Info_create(&kept);  // expect: info-leak x8
    return NULL;
}

int main(int argc, char** argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    REQUIRE(provided == MPI_THREAD_MULTIPLE);
    pthread_t workers[threads];
    pthread_barrier_init(&barrier, NULL, threads);
    for (size_t i = 0; i < threads; ++i) pthread_create(&workers[i], NULL, work, (void*)i);
    for (size_t i = 0; i < threads; ++i) pthread_join(workers[i], NULL);
    return MPI_Finalize();
}
