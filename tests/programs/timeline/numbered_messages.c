// Ranks 1 and up send to rank 0 in every way, and it receives them in every way, as the seed decides.
// A payload names its sender and sequence, and rank 0 prints those in the order in which it completes them.
#include "scenario.h"

enum { messages = 60, tags = 2, longest = 2, batch = 4 };

static void send_all(int rank) {
    static int payloads[messages][longest];
    MPI_Request requests[messages];
    for (int sequence = 0; sequence < messages; ++sequence) {
        int* payload = payloads[sequence];
        payload[0] = rank;
        payload[1] = sequence;
        const int tag = rand() % tags;
        if (rand() % 2 == 0) {
            MPI_Isend(payload, 2, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[sequence]);
        } else {
            MPI_Send_init(payload, 2, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[sequence]);
            MPI_Start(&requests[sequence]);
        }
    }
    MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < messages; ++i) {
        if (requests[i] != MPI_REQUEST_NULL) MPI_Request_free(&requests[i]);
    }
}

// It posts or matches a few, and completes them in the opposite order, each in a call of its own.
static void receive_batch(void) {
    int payloads[batch][longest];
    MPI_Request requests[batch];
    MPI_Message matched[batch];
    for (int i = 0; i < batch; ++i) {
        requests[i] = MPI_REQUEST_NULL;
        matched[i] = MPI_MESSAGE_NULL;
        MPI_Status status;
        const int way = rand() % 3;
        if (way == 0) {
            MPI_Irecv(payloads[i], longest, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                      &requests[i]);
        } else if (way == 1) {
            MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &matched[i], MPI_STATUS_IGNORE);
        } else {
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            MPI_Recv(payloads[i], longest, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
                     &status);
            printf("%d %d\n", payloads[i][0], payloads[i][1]);
        }
    }
    for (int i = batch - 1; i >= 0; --i) {
        if (matched[i] != MPI_MESSAGE_NULL && rand() % 2 == 0) {
            MPI_Imrecv(payloads[i], longest, MPI_INT, &matched[i], &requests[i]);
        }
        if (matched[i] != MPI_MESSAGE_NULL) {
            MPI_Mrecv(payloads[i], longest, MPI_INT, &matched[i], MPI_STATUS_IGNORE);
        } else if (requests[i] != MPI_REQUEST_NULL) {
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        } else {
            continue;
        }
        printf("%d %d\n", payloads[i][0], payloads[i][1]);
    }
}

int main(int argc, char** argv) {
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    srand((unsigned)(atoi(argv[1]) * ranks + world_rank()));
    if (world_rank() > 0) send_all(world_rank());
    for (int left = (ranks - 1) * messages; world_rank() == 0 && left > 0; left -= batch) receive_batch();
    MPI_Finalize();
}
