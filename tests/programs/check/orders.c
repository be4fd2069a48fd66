// Three ranks whose calls come in an order that only luck lets pass. `legal` has the look-alikes.
#include "../scenario.h"

static int rank, peer, out[4], in[4];
#define IGNORE MPI_STATUS_IGNORE

static void put(int to, int tag) { MPI_Send(out, 1, MPI_INT, to, tag, WORLD); }
static void get(int from, int tag) { MPI_Recv(in, 1, MPI_INT, from, tag, WORLD, IGNORE); }

static void need_buffering(void) {
    MPI_Request request;
    for (int step = 0; step < 5; ++step) {
        MPI_Send(out, 1, MPI_INT, (rank + 1) % 3, 1, WORLD);  // expect[wrong]: potential-deadlock x15
        put((rank + 2) % 3, 1);                               // It is the same mistake.
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, IGNORE);
        MPI_Barrier(WORLD);
    }
    if (rank < 2) {
        MPI_Isend(out, 1, MPI_INT, peer, 2, WORLD, &request);  // the request of the cycle
        MPI_Wait(&request, IGNORE);                            // expect[wrong]: potential-deadlock x2
        get(peer, 2);
    }
    if (rank == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 3, WORLD);  // expect[wrong]: potential-deadlock
        MPI_Ssend(out, 1, MPI_INT, 1, 4, WORLD);
    } else if (rank == 1) {
        get(0, 4);
        get(0, 3);
    }
    if (rank == 2) MPI_Send(out, 1, MPI_INT, 2, 5, WORLD);  // expect[wrong]: potential-deadlock
    if (rank == 2) get(2, 5);
}

static void need_collectives_to_return(void) {
    if (rank == 1) get(0, 6);
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);  // expect[wrong]: potential-deadlock
    if (rank == 0) MPI_Ssend(out, 1, MPI_INT, 1, 6, WORLD);
}

static void ready_send(int early) {
    MPI_Request request;
    if (rank == 1 && !early) MPI_Irecv(in, 1, MPI_INT, 0, 7, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Rsend(out, 1, MPI_INT, 1, 7, WORLD);  // expect[wrong]: ready-send-early
    MPI_Barrier(WORLD);
    if (rank == 1 && early) MPI_Irecv(in, 1, MPI_INT, 0, 7, WORLD, &request);  // the late receive
    if (rank == 1) MPI_Wait(&request, IGNORE);
}

static void safe_exchanges(void) {
    static char room[1000];
    MPI_Request request;
    void* buffer;
    int size;
    MPI_Sendrecv(out, 1, MPI_INT, peer, 1, in, 1, MPI_INT, peer, 1, WORLD, IGNORE);
    MPI_Irecv(in, 1, MPI_INT, peer, 2, WORLD, &request);
    put(peer, 2);
    MPI_Wait(&request, IGNORE);
    MPI_Isend(out, 1, MPI_INT, peer, 3, WORLD, &request);
    MPI_Request_free(&request);
    get(peer, 3);
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(out, 1, MPI_INT, peer, 4, WORLD);
    get(peer, 4);
    MPI_Buffer_detach(&buffer, &size);
}

// The send is over at the first look. If it were not, each rank would take its peer's message meanwhile.
static void look_while_sending(int by_peeking) {
    MPI_Request request;
    int sent = 0, received = 0;
    MPI_Isend(out, 1, MPI_INT, peer, 5, WORLD, &request);
    while (!sent) {
        by_peeking ? MPI_Request_get_status(request, &sent, IGNORE) : MPI_Test(&request, &sent, IGNORE);
        if (sent || received) continue;
        MPI_Iprobe(peer, 5, WORLD, &received, IGNORE);
        if (received) get(peer, 5);
    }
    MPI_Wait(&request, IGNORE);
    if (!received) get(peer, 5);
}

// Without buffering, MPI_Waitany would return the receive.
static void wait_for_either(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int index;
    if (rank == 0) {
        MPI_Isend(out, 1, MPI_INT, 1, 6, WORLD, &requests[0]);
        MPI_Irecv(in, 1, MPI_INT, 1, 7, WORLD, &requests[1]);
        MPI_Waitany(2, requests, &index, IGNORE);
        put(1, 8);
        MPI_Waitall(2, requests, statuses);
    } else {
        put(0, 7);
        get(0, 8);
        get(0, 6);
    }
}

// Rank 1 takes what it finds, and looks for the later message first.
static void probe_for_either(int matching) {
    MPI_Message message;
    int found = 0;
    if (rank == 0) put(1, 9);
    if (rank == 0) put(1, 10);
    for (int look = 0, left = 2; rank == 1 && left > 0; ++look) {
        const int tag = left == 2 && look < 1000000 ? 10 : 9 + look % 2;
        matching ? MPI_Improbe(0, tag, WORLD, &found, &message, IGNORE)
                 : MPI_Iprobe(0, tag, WORLD, &found, IGNORE);
        if (found && matching) MPI_Mrecv(in, 1, MPI_INT, &message, IGNORE);
        if (found && !matching) get(0, tag);
        left -= found;
    }
}

static void collectives_that_do_not_block(void) {
    MPI_Request request;
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 1) get(0, 11);
    MPI_Ibarrier(WORLD, &request);
    MPI_Comm_free(&copy);
    if (rank == 0) put(1, 11);
    MPI_Wait(&request, IGNORE);
}

static void take_any(int tag) {
    MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, IGNORE);  // a wildcard
}

static void race(void) {
    for (int sender = 1; sender < 3 && rank == 0; ++sender) take_any(20);
    if (rank != 0) put(0, 20);
}

static void ordered_wildcards(void) {
    MPI_Request request;
    // By their tags.
    if (rank != 0) put(0, 20 + rank);
    for (int sender = 1; sender < 3 && rank == 0; ++sender) take_any(20 + sender);
    // By a collective, and by a message.
    for (int turn = 0; turn < 4; ++turn) {
        const int sender = 1 + turn % 2;
        if (turn < 2) MPI_Barrier(WORLD);
        if (turn >= 2 && rank == 0) put(sender, 24);
        if (turn >= 2 && rank == sender) get(0, 24);
        if (rank == sender) put(0, 23);
        if (rank == 0) take_any(23);
    }
    // By a synchronous send, whose end shows that the receive has its message.
    if (rank == 0) {
        MPI_Irecv(in + 1, 1, MPI_INT, MPI_ANY_SOURCE, 25, WORLD, &request);
        get(2, 25);
        MPI_Wait(&request, IGNORE);
    }
    if (rank == 1) MPI_Ssend(out, 1, MPI_INT, 0, 25, WORLD);
    if (rank == 1) put(2, 26);
    if (rank == 2) get(1, 26);
    if (rank == 2) put(0, 25);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    rank = world_rank();
    peer = 1 - rank;
    if (is(argv[1], "wrong")) {
        need_buffering();
        need_collectives_to_return();
        ready_send(1);
    } else if (is(argv[1], "legal")) {
        if (rank < 2) safe_exchanges();
        for (int way = 0; way < 2 && rank < 2; ++way) look_while_sending(way);
        if (rank < 2) wait_for_either();
        for (int way = 0; way < 2; ++way) probe_for_either(way);
        collectives_that_do_not_block();
        ready_send(0);
        ordered_wildcards();
    } else {
        race();
    }
    return MPI_Finalize();
}
