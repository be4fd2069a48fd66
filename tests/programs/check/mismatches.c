// Each case is one mistake; `legal` has their look-alikes.
#include "../scenario.h"

static int rank, ranks;
static _Alignas(double) char out[512], in[2048];  // For any type.
#define IGNORE MPI_STATUS_IGNORE

// Open MPI 4's mpirun can hang or crash if one rank fails while another is in MPI_Finalize.
static void await_abort(void) { MPI_Barrier(WORLD); }

static MPI_Datatype record_of(MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void pass(int count, MPI_Datatype type, int room, MPI_Datatype expected) {
    if (rank == 0) MPI_Send(out, count, type, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(in, room, expected, 0, 0, WORLD, IGNORE);  // expect[member]: type-mismatch
}

static void legal_messages(void) {
    MPI_Datatype record = record_of(MPI_INT, MPI_DOUBLE), vector, ints;
    MPI_Type_vector(2, 3, 4, MPI_INT, &vector);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_2INT}, &ints);
    MPI_Type_commit(&vector);
    MPI_Type_commit(&ints);
    pass(1, vector, 2, ints);
    pass(3, MPI_INT, 9, MPI_INT);
    pass(1, MPI_INT, 1, record);
    pass(0, MPI_DOUBLE, 1, MPI_CHAR);
    pass(2, record, 40, MPI_PACKED);
    pass(8, MPI_PACKED, 2, MPI_INT);
    pass(24, MPI_BYTE, 24, MPI_BYTE);
    pass(1, MPI_LONG_LONG, 1, MPI_LONG_LONG_INT);
    // Only MPI's order of matching tells which receive takes which.
    if (rank == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 1, WORLD);
        MPI_Send(out, 4, MPI_DOUBLE, 1, 1, WORLD);
    } else if (rank == 1) {
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, IGNORE);
        MPI_Recv(in, 4, MPI_DOUBLE, 0, 1, WORLD, IGNORE);
        MPI_Mrecv(in, 1, MPI_INT, &message, IGNORE);
    }
    MPI_Type_free(&record);
    MPI_Type_free(&vector);
    MPI_Type_free(&ints);
}

static void nothing(void* a, void* b, int* count, MPI_Datatype* type) {}

/// The group has the ranks from `first` to `last`, or none if that is not in order.
static void create_with(int first, int last) {
    MPI_Group all, some = MPI_GROUP_EMPTY;
    MPI_Comm made;
    MPI_Comm_group(WORLD, &all);
    if (first <= last) MPI_Group_range_incl(all, 1, (int[][3]){{first, last, 1}}, &some);
    MPI_Comm_create(WORLD, some, &made);  // expect[group]: collective-mismatch
    if (made != MPI_COMM_NULL) MPI_Comm_free(&made);
    if (first <= last) MPI_Group_free(&some);
    MPI_Group_free(&all);
}

static void legal_collectives(void) {
    create_with(1, 2);
    create_with(rank ? 1 : 0, rank ? 2 : 0);
    create_with(1, rank ? 2 : 0);
    MPI_Bcast(in, rank ? 4 : 2, rank ? MPI_INT : MPI_2INT, 0, WORLD);
    MPI_Bcast(in, 0, rank ? MPI_INT : MPI_DOUBLE, 0, WORLD);
    MPI_Bcast(in, rank ? 2 : 8, rank ? MPI_INT : MPI_PACKED, 0, WORLD);
    if (rank == 0) MPI_Gather(MPI_IN_PLACE, 7, MPI_CHAR, in, 2, MPI_INT, 0, WORLD);
    if (rank != 0) MPI_Gather(out, 2, MPI_INT, NULL, 9, MPI_CHAR, 0, WORLD);
    int counts[] = {1, 0, 3}, offsets[] = {0, 4, 8}, own[3];
    for (int peer = 0; peer < 3; ++peer) own[peer] = counts[rank];
    MPI_Gatherv(rank == 2 ? MPI_IN_PLACE : out, counts[rank], MPI_INT, in, counts, offsets, MPI_INT, 2,
                WORLD);
    MPI_Scatterv(out, counts, offsets, MPI_INT, rank == 0 ? MPI_IN_PLACE : in, counts[rank], MPI_INT, 0,
                 WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, offsets, MPI_INT, in, own, offsets, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 2, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Op op;
    MPI_Op_create(nothing, 1, &op);
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : out, in, 2, MPI_DOUBLE, op, 1, WORLD);
    MPI_Op_free(&op);

    MPI_Comm side, both;
    MPI_Comm_split(WORLD, rank == 0, -rank, &side);
    MPI_Gatherv(out, rank == 2 ? 1 : rank == 1 ? 0 : 1, MPI_INT, in, counts, offsets, MPI_INT, 0, side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0 ? 2 : 0, 5, &both);
    MPI_Bcast(in, 1, MPI_INT, rank == 2 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0, both);
    const int root = rank == 0 ? MPI_ROOT : 0, lengths[] = {2, 1};
    MPI_Gatherv(out, rank == 2 ? 2 : 1, MPI_INT, in, lengths, offsets, MPI_INT, root, both);
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, root, both);
    MPI_Allgather(out, rank ? 1 : 2, rank ? MPI_INT : MPI_DOUBLE, in, rank ? 2 : 1,
                  rank ? MPI_DOUBLE : MPI_INT, both);
    MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, both);
    MPI_Comm_free(&both);
    MPI_Comm_free(&side);

    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 100 * rank, out, rank, rank ? MPI_INT : MPI_DOUBLE, IGNORE);
    MPI_File_close(&file);

    // A call that MPI refuses is none.
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1) REQUIRE(MPI_Bcast(in, 1, MPI_INT, 77, WORLD) != MPI_SUCCESS);
    for (int count = 1; count < 4; ++count) MPI_Bcast(in, count, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void wrong_messages(const char* name) {
    MPI_Request request;
    if (is(name, "member")) {
        MPI_Datatype record = record_of(MPI_INT, rank ? MPI_INT64_T : MPI_DOUBLE);
        pass(2, record, 2, record);
        MPI_Type_free(&record);
    } else if (is(name, "ring")) {
        MPI_Recv_init(in, 2, MPI_FLOAT, MPI_ANY_SOURCE, 0, WORLD, &request);
        for (int step = 0; step < 5; ++step) {
            MPI_Start(&request);                                         // expect[ring]: type-mismatch x15
            MPI_Send(out, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, WORLD);  // the ring's send
            MPI_Wait(&request, IGNORE);
        }
        MPI_Request_free(&request);
    } else if (is(name, "wildcard")) {
        if (rank == 0) MPI_Send(out, 5, MPI_INT, 1, 0, WORLD);
        if (rank == 1) MPI_Recv(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);  // [wildcard]
        await_abort();
    } else if (is(name, "fatal") || is(name, "returned")) {
        if (is(name, "returned")) MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        if (rank == 0) MPI_Send(out, 5, MPI_INT, 1, 0, WORLD);
        if (rank == 1)
            MPI_Recv(in, 4, MPI_INT, 0, 0, WORLD, IGNORE);  // expect[fatal, returned]: message-truncated
        if (is(name, "fatal")) await_abort();
    }
}

static void wrong_collectives(const char* name) {
    MPI_Request request;
    int counts[64], offsets[64];
    for (int peer = 0; peer < ranks; ++peer) counts[peer] = 1 + peer % 2, offsets[peer] = 4 * peer;
    if (is(name, "op")) {
        for (int step = 0; step < 3000; ++step) {
            const MPI_Op op = rank == 0 && step == 2999 ? MPI_MAX : MPI_SUM;
            MPI_Allreduce(out, in, 1, MPI_DOUBLE, op, WORLD);  // expect[op]: collective-mismatch
        }
    } else if (is(name, "root")) {
        MPI_Bcast(in, 0, MPI_INT, rank == 2, WORLD);  // expect[root]: collective-mismatch
    } else if (is(name, "two")) {
        MPI_Bcast(in, rank ? 3 : 2, MPI_INT, 0, WORLD);  // expect[two]: collective-mismatch
        MPI_Allreduce(                                   // expect[two]: collective-mismatch
            out, in, 1, rank ? MPI_INT : MPI_UNSIGNED, MPI_SUM, WORLD);
    } else if (is(name, "varying")) {
        const int count = rank == ranks - 1 ? 0 : counts[rank];
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        MPI_Igatherv(  // expect[varying]: collective-mismatch
            out, count, MPI_INT, in, counts, offsets, MPI_INT, 0, WORLD, &request);
        MPI_Barrier(WORLD);
        MPI_Abort(WORLD, 1);
    } else if (is(name, "skipped")) {
        // Empty collectives let everybody go on, out of step.
        if (rank == 1) MPI_Bcast(in, 0, MPI_INT, 0, WORLD);  // expect[skipped]: collective-mismatch
        MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, WORLD);
        MPI_Bcast(in, 0, MPI_INT, 2, WORLD);
    } else if (is(name, "parted")) {
        if (rank == 0) MPI_Barrier(WORLD);  // Different places alone mean nothing.
        if (rank != 0) MPI_Barrier(WORLD);
        MPI_Barrier(WORLD);
        if (rank == 0) MPI_Bcast(in, 0, MPI_INT, 0, WORLD);  // the extra call
        MPI_Bcast(in, 0, MPI_INT, 0, WORLD);
        MPI_Bcast(in, 0, MPI_INT, 0, WORLD);  // expect[parted]: collective-mismatch
    } else if (is(name, "across")) {
        MPI_Comm side, both;
        MPI_Comm_split(WORLD, rank == 0, 0, &side);
        MPI_Intercomm_create(side, 0, WORLD, rank == 0, 5, &both);
        MPI_Bcast(  // expect[across]: collective-mismatch
            in, 1, rank == 2 ? MPI_FLOAT : MPI_INT, rank == 0 ? MPI_ROOT : 0, both);
        MPI_Comm_free(&both);
        MPI_Comm_free(&side);
    } else if (is(name, "grid")) {
        MPI_Comm grid;
        MPI_Cart_create(WORLD, 1, &ranks, (int[]){rank == 1}, 0, &grid);  // expect[grid]: collective-mismatch
        MPI_Comm_free(&grid);
    } else if (is(name, "group")) {
        create_with(rank == 2 ? 1 : 0, rank == 0 ? 1 : 2);
    } else if (is(name, "alone")) {
        if (rank == 0) MPI_Bcast(in, 0, MPI_INT, 0, WORLD);  // expect[alone]: collective-mismatch
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    rank = world_rank();
    MPI_Comm_size(WORLD, &ranks);
    if (is(argv[1], "legal")) {
        legal_messages();
        legal_collectives();
    }
    wrong_messages(argv[1]);
    wrong_collectives(argv[1]);
    return MPI_Finalize();
}
