// MPICH's generalized requests, which MPI polls or waits for. On 1 rank.
#include "handles/grequest.h"

static int on_poll(void* argument, MPI_Status* status) {
    State* state = argument;
    (void)status;
    return ++state->polls == 3 ? MPI_Grequest_complete(state->request) : MPI_SUCCESS;
}

static int on_wait(int count, void** states, double timeout, MPI_Status* status) {
    (void)timeout, (void)status;
    for (int i = 0; i < count; ++i) {
        State* state = states[i];
        if (state->polls < 3) MPI_Grequest_complete(state->request);
        state->polls = 100;
    }
    return MPI_SUCCESS;
}

#define ALL_CALLBACKS CALLBACKS, on_poll, on_wait

int main(int argc, char** argv) {
    static State polled, pair[2], kept[2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Init(&argc, &argv);

    MPIX_Grequest_start(ALL_CALLBACKS, &polled, &polled.request);
    requests[0] = polled.request;
    MPI_Wait(&requests[0], &statuses[0]);
    print("polled", &polled);

    MPIX_Grequest_class class;
    MPIX_Grequest_class_create(ALL_CALLBACKS, &class);
    for (int i = 0; i < 2; ++i) {
        MPIX_Grequest_class_allocate(class, &pair[i], &requests[i]);
        pair[i].request = requests[i];
    }
    MPI_Waitall(2, requests, statuses);
    printf("polls %d %d %d\n", polled.polls, pair[0].polls, pair[1].polls);
    print("first of a class", &pair[0]);
    print("second of a class", &pair[1]);

    MPIX_Grequest_start(ALL_CALLBACKS, &kept[0], &kept[0].request);   // expect: request-leak
    MPIX_Grequest_class_allocate(class, &kept[1], &kept[1].request);  // expect: request-leak
    for (int i = 0; i < 2; ++i) MPI_Grequest_complete(kept[i].request);
    return MPI_Finalize();
}
