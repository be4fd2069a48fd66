// On 3 ranks: calls whose arguments the archive has to keep. All buffers lie in `memory`, whose address is
// printed.
#include <stddef.h>

#include "../scenario.h"

static union {
    char bytes[4096];
    int ints[1024];
    double doubles[512];
} memory;
static int rank;
#define AT(offset) ((void*)(memory.bytes + (offset)))

static MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

static void modes(void) {
    static char room[1024];
    void* detached;
    int size;
    MPI_Request request;
    if (rank == 1) MPI_Irecv(AT(512), 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Buffer_attach(room, sizeof room);
        MPI_Rsend(AT(8), 4, MPI_INT, 1, 1, WORLD);
        MPI_Ssend(AT(16), 2, MPI_DOUBLE, 1, 2, WORLD);
        MPI_Bsend(AT(32), 3, MPI_2INT, 1, 3, WORLD);
        MPI_Buffer_detach(&detached, &size);
    } else if (rank == 1) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Recv(AT(600), 2, MPI_DOUBLE, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);  // blocking
        MPI_Recv(AT(600), 6, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv(AT(0), 1, MPI_INT, rank == 0 ? 1 : MPI_PROC_NULL, 4, AT(64), 2, MPI_INT,
                 rank == 1 ? 0 : MPI_PROC_NULL, 4, WORLD, MPI_STATUS_IGNORE);
}

static void to_self(const void* from, int count, MPI_Datatype type, int tag) {
    MPI_Request request;
    MPI_Isend(from, count, type, 0, tag, SELF, &request);
    MPI_Recv(AT(2048), 2048, MPI_PACKED, 0, tag, SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// The tag tells the sends apart. Each datatype is freed at once, so that MPI hands its value out again.
static void datatypes(void) {
    MPI_Datatype type, pair, outer;
    MPI_Type_vector(3, 2, 5, MPI_DOUBLE, &type);
    to_self(AT(0), 2, type = committed(type), 10);
    MPI_Type_free(&type);
    MPI_Type_vector(3, 1, -4, MPI_INT, &type);
    to_self(AT(100), 1, type = committed(type), 11);
    MPI_Type_free(&type);

    MPI_Type_create_struct(3, (int[]){1, 0, 2}, (MPI_Aint[]){0, 4, 8},
                           (MPI_Datatype[]){MPI_INT, MPI_CHAR, MPI_DOUBLE}, &pair);
    MPI_Type_create_struct(2, (int[]){1, 40}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_CHAR, pair}, &outer);
    MPI_Type_create_resized(pair, 0, 100, &type);
    MPI_Type_free(&pair);
    to_self(AT(0), 1, outer = committed(outer), 12);
    to_self(AT(0), 3, type = committed(type), 13);
    MPI_Type_free(&outer);
    MPI_Type_free(&type);

    MPI_Aint address;
    MPI_Get_address(AT(40), &address);
    MPI_Type_create_hindexed(1, (int[]){5}, &address, MPI_FLOAT, &type);
    to_self(MPI_BOTTOM, 1, type = committed(type), 14);
    MPI_Type_free(&type);
    MPI_Type_create_subarray(2, (int[]){4, 10}, (int[]){2, 3}, (int[]){1, 2}, MPI_ORDER_C, MPI_INT, &type);
    to_self(AT(0), 1, type = committed(type), 15);
    MPI_Type_free(&type);
    to_self(AT(0), 2, MPI_DOUBLE_INT, 16);
}

static void probes_and_persistent_requests(void) {
    MPI_Request request;
    MPI_Message message;
    if (rank == 0) {
        MPI_Ssend_init(AT(128), 5, MPI_SHORT, 1, 20, WORLD, &request);
        for (int round = 0; round < 2; ++round) {
            MPI_Start(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Request_free(&request);
    } else if (rank == 1) {
        for (int found = 0; !found;) MPI_Iprobe(0, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(AT(0), 5, MPI_SHORT, 0, 20, WORLD, MPI_STATUS_IGNORE);
        MPI_Mprobe(MPI_ANY_SOURCE, 20, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(AT(256), 8, MPI_SHORT, &message, MPI_STATUS_IGNORE);
    }
}

static void collectives(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Request requests[2];
    MPI_Ibcast(AT(0), 3, MPI_FLOAT, 2, comm, &requests[0]);
    MPI_Iallreduce(MPI_IN_PLACE, AT(64), 2, MPI_DOUBLE, MPI_MAX, comm, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    int counts[] = {2, 2, 5}, offsets[] = {10, 1, 20};
    for (int round = 0; round < 2; ++round, counts[2] = 4) {
        MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : AT(0), counts[rank], MPI_INT, AT(512),
                    rank == 0 ? counts : NULL, rank == 0 ? offsets : NULL, MPI_INT, 0, comm);
    }
    // Rank r sends r + 1 ints to itself, and a double to each other rank.
    int sizes[3], bytes[] = {0, 16, 32};
    MPI_Datatype types[3];
    for (int peer = 0; peer < 3; ++peer) {
        sizes[peer] = peer == rank ? rank + 1 : 1;
        types[peer] = peer == rank ? MPI_INT : MPI_DOUBLE;
    }
    MPI_Alltoallw(AT(0), sizes, bytes, types, AT(512), sizes, bytes, types, comm);
    MPI_Scatter(AT(0), 4, MPI_INT, AT(512), 4, MPI_INT, 1, comm);
    MPI_Comm_free(&comm);
}

static void windows(void) {
    MPI_Win window;
    MPI_Datatype strided;
    MPI_Type_vector(2, 1, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_create(AT(1024), 400, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    if (rank == 0) MPI_Put(AT(0), 2, MPI_INT, 1, 7, 1, strided, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOSTORE, window);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
        for (int slot = 0; slot < 3; ++slot)
            MPI_Accumulate(AT(0), 1, MPI_INT, 2, slot, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_flush_local(2, window);
        MPI_Win_unlock(2, window);
    }
    MPI_Barrier(WORLD);
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, rank == 1 ? 2 : 1, rank == 1 ? (int[]){2, 0} : (int[]){1}, &group);
    if (rank == 1) {
        MPI_Win_post(group, 0, window);
        for (int ended = 0; !ended;) MPI_Win_test(window, &ended);
    } else {
        MPI_Win_start(group, 0, window);
        MPI_Get(AT(8), 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
    }
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    MPI_Type_free(&strided);
    MPI_Win_free(&window);
}

static void files(void) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    MPI_File_write_at(file, 100 + 4 * rank, AT(4), 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 16 * rank, AT(0), 2, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

// A call that fails is taken back with its definition, which the next one must not refer to.
static void errors(void) {
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    MPI_Request request;
    for (int round = 0; round < 2; ++round) {
        const int code = MPI_Isend(AT(0), 1, MPI_INT, 5, 30, SELF, &request);  // expect: invalid-argument x2
        if (round == 1) printf("code %d\n", code);
    }
    to_self(AT(0), 2, MPI_DOUBLE_INT, 16);
}

static void abandoned_send(void) {
    MPI_Request request;
    MPI_Isend(AT(0), 1, MPI_INT, 0, 40, SELF, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
}

static void loop(int steps, int moving) {
    for (int step = 0; step < steps; ++step) to_self(AT(moving ? step % 1500 : 0), 1, MPI_CHAR, 50);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    rank = world_rank();
    printf("rank %d memory %llu\n", rank, (unsigned long long)(size_t)&memory);
    if (argc == 1) {
        modes();
        if (rank == 0) datatypes();
        probes_and_persistent_requests();
        collectives();
        windows();
        files();
        if (rank == 0) errors();
    } else if (is(argv[1], "abandoned")) {
        abandoned_send();
    } else {
        loop(atoi(argv[2]), is(argv[1], "moving"));
    }
    return MPI_Finalize();
}
