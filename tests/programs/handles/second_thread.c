// A second thread makes its first call while the first is busy with the same values.
#include <pthread.h>
#include <stdatomic.h>

#include "../scenario.h"

enum { rounds = 20000 };
static atomic_int busy;

static void* churn(void* late) {
    while (late && !busy) {
    }
    for (int round = 0; round < rounds; ++round) {
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, SELF, &request);  // expect: request-leak x2
        if (round < rounds - 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (round == 100) atomic_store_explicit(&busy, 1, memory_order_relaxed);
    }
    return NULL;
}

int main(int argc, char** argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    pthread_t second;
    pthread_create(&second, NULL, churn, &level);
    churn(NULL);
    pthread_join(second, NULL);
    return MPI_Finalize();
}
