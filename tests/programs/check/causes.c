// One function for each way in which real programs leak. Runs on two ranks.
#include "scenario.h"

enum { steps = 5 };
static char out[16], in[16];
static int peer;

static void overwritten_send(void) {
    MPI_Request request;
    for (int step = 0; step < steps; ++step) {
        MPI_Isend(out, 4, MPI_CHAR, peer, 7, MPI_COMM_WORLD, &request);  // expect: request-leak x8
        MPI_Recv(in, 4, MPI_CHAR, peer, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void dropped_send(void) {
    static MPI_Request request;
    MPI_Issend(out, 8, MPI_CHAR, peer, 8, MPI_COMM_WORLD, &request);  // expect: request-leak x2
    MPI_Recv(in, 8, MPI_CHAR, peer, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void last_of_loop(void) {
    static MPI_Request request = MPI_REQUEST_NULL;
    for (int step = 0; step < steps; ++step) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Issend(out, 9, MPI_CHAR, peer, 9, MPI_COMM_WORLD, &request);  // expect: request-leak x2
        MPI_Recv(in, 9, MPI_CHAR, peer, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void cancelled_receive(void) {
    static MPI_Request request;
    MPI_Irecv(in, 1, MPI_CHAR, MPI_ANY_SOURCE, 10, MPI_COMM_WORLD, &request);  // expect: request-leak x2
    MPI_Cancel(&request);
}

static void short_waitall(void) {
    static MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(in, 1, MPI_CHAR, peer, 11, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(out, 1, MPI_CHAR, peer, 11, MPI_COMM_WORLD, &requests[1]);  // expect: request-leak x2
    MPI_Waitall(1, requests, statuses);
}

static void peeked_receive(void) {
    static MPI_Request request;
    MPI_Irecv(in, 1, MPI_CHAR, peer, 12, MPI_COMM_WORLD, &request);  // expect: request-leak x2
    MPI_Send(out, 1, MPI_CHAR, peer, 12, MPI_COMM_WORLD);
    for (int done = 0; !done;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
}

static void tested_receive(void) {
    static MPI_Request request;
    int done = 0;
    MPI_Irecv(in, 1, MPI_CHAR, peer, 13, MPI_COMM_WORLD, &request);  // expect: request-leak x2
    for (int attempt = 0; attempt < 3; ++attempt) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Ssend(out, 1, MPI_CHAR, peer, 13, MPI_COMM_WORLD);
}

static void persistent_send(void) {
    static MPI_Request request;
    const MPI_Comm world = MPI_COMM_WORLD;
    MPI_Send_init(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, world, &request);  // expect: persistent-request-leak x2
    for (int step = 0; step < steps; ++step) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void group_of_freed_communicator(void) {
    for (int step = 0; step < steps; ++step) {
        MPI_Group group;
        MPI_Comm comm;
        MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak x10
        MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
        MPI_Comm_free(&comm);
    }
}

static void kept_datatype(void) {
    static MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);  // expect: datatype-leak x2
    MPI_Type_commit(&pair);
}

static void early_return(void) {
    for (int step = 0; step < steps; ++step) {
        MPI_Info info;
        MPI_Info_create(&info);  // expect: info-leak x4
        if (step % 2 == 0) MPI_Info_free(&info);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    peer = 1 - world_rank();
    kept_datatype();
    overwritten_send();
    dropped_send();
    last_of_loop();
    cancelled_receive();
    short_waitall();
    peeked_receive();
    tested_receive();
    persistent_send();
    group_of_freed_communicator();
    early_return();
    MPI_Finalize();
}
