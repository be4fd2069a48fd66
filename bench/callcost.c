// callcost WORKLOAD ITERATIONS [THREADS]: prints "WORKLOAD CALLS NS_PER_CALL" for one thread of rank 0.
// With THREADS, 1 or 2, it asks for MPI_THREAD_MULTIPLE. Only `self` can have two, or run on one rank.
// The time is the mean over the whole loop, so a tool's buffer flushes count.
// Each loop runs eight frames below main, as MPI calls do in a real code.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank;
static double in[8], out[8];
static _Thread_local int tag;
static long iterations;

// Each workload runs n iterations and returns the MPI calls that one iteration makes.
static int self(long n) {
    for (long i = 0; i < n; i++) {
        MPI_Request r[2];
        MPI_Irecv(&in[tag], 1, MPI_DOUBLE, rank, tag, MPI_COMM_WORLD, &r[0]);
        MPI_Isend(out, 1, MPI_DOUBLE, rank, tag, MPI_COMM_WORLD, &r[1]);
        MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    }
    return 3;
}

static int halo(long n) {
    for (long i = 0; i < n; i++) {
        MPI_Request r[16];
        for (int k = 0; k < 8; k++) MPI_Irecv(&in[k], 1, MPI_DOUBLE, 1 - rank, k, MPI_COMM_WORLD, &r[k]);
        for (int k = 0; k < 8; k++) MPI_Isend(&out[k], 1, MPI_DOUBLE, 1 - rank, k, MPI_COMM_WORLD, &r[8 + k]);
        MPI_Waitall(16, r, MPI_STATUSES_IGNORE);
    }
    return 17;
}

static int pingpong(long n) {
    for (long i = 0; i < n; i++) {
        if (rank == 0) MPI_Send(out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    return 2;
}

static int allreduce(long n) {
    for (long i = 0; i < n; i++) MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static int polling(long n) {
    MPI_Request r;
    int done;
    MPI_Irecv(in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &r);
    for (long i = 0; i < n; i++) MPI_Test(&r, &done, MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&r, MPI_STATUS_IGNORE);
    return 1;
}

static int probing(long n) {
    int found;
    for (long i = 0; i < n; i++) MPI_Iprobe(1 - rank, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return 1;
}

static int groups(long n) {
    MPI_Group world, mine;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (long i = 0; i < n; i++) {
        MPI_Group_incl(world, 1, &rank, &mine);
        MPI_Group_free(&mine);
    }
    MPI_Group_free(&world);
    return 2;
}

__attribute__((noinline)) static int below(int depth, int (*volatile work)(long), long n) {
    volatile int calls = depth ? below(depth - 1, work, n) : work(n);
    return calls;
}

static void* second_thread(void* unused) {
    tag = 1;
    below(6, self, iterations);
    return unused;
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        int (*run)(long);
    } all[] = {{"self", self},       {"halo", halo},       {"pingpong", pingpong}, {"allreduce", allreduce},
               {"polling", polling}, {"probing", probing}, {"groups", groups}};
    int (*work)(long) = NULL;
    for (size_t i = 0; argc >= 3 && i < sizeof all / sizeof *all; i++)
        if (!strcmp(argv[1], all[i].name)) work = all[i].run;
    iterations = work ? atol(argv[2]) : 0;
    const int threads = argc > 3 ? atoi(argv[3]) : 0;
    if (iterations <= 0 || threads > (work == self ? 2 : 1)) {
        fputs("usage: callcost self|halo|pingpong|allreduce|polling|probing|groups ITERATIONS [THREADS]\n",
              stderr);
        return 2;
    }
    int level;
    threads ? MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level) : MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    below(6, work, 1000);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    pthread_t second;
    if (threads == 2) pthread_create(&second, NULL, second_thread, NULL);
    long calls = below(6, work, iterations) * iterations;
    if (threads == 2) pthread_join(second, NULL);
    double seconds = MPI_Wtime() - start;
    if (rank == 0) printf("%s %ld %.1f\n", argv[1], calls, seconds * 1e9 / calls);
    return MPI_Finalize();
}
