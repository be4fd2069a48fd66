// Usage: worker STEPS [QUIRK]. A correct program, whose result shows that it ran undisturbed.
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpitrace/mpitrace.h"
#include "scenario.h"

static void limit(int resource, rlim_t value) {
    REQUIRE(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void** hoard;

static void take_all_memory(void) {
    limit(RLIMIT_AS, 1UL << 30);
    for (size_t size = 1UL << 24; size >= sizeof hoard; size /= 2) {
        for (void** more; (more = malloc(size)) != NULL; hoard = more) *more = hoard;
    }
}

static void give_memory_back(void) {
    for (void** next; hoard != NULL; hoard = next) {
        next = *hoard;
        free(hoard);
    }
}

static void before_init(const char* quirk) {
    const int regions = is(quirk, "regions") ? 50000 : is(quirk, "too-many-regions") ? 2000000 : 0;
    for (int region = 0; region < regions; ++region) {
        mpitrace_region_begin("early");
        mpitrace_region_end();
    }
    if (is(quirk, "early-memory")) {
        int started;
        MPI_Initialized(&started);
        take_all_memory();
        for (int region = 0; region < 10000; ++region) {
            char name[16];
            sprintf(name, "%d", region);
            mpitrace_region_begin(name);
            mpitrace_region_end();
        }
        give_memory_back();
    }
}

static void after_init(const char* quirk) {
    if (is(quirk, "file-size")) limit(RLIMIT_FSIZE, 600000);
    if (is(quirk, "descriptors")) {
        limit(RLIMIT_NOFILE, 128);
        while (open("/dev/null", O_RDONLY) >= 0) continue;
    }
    if (is(quirk, "memory")) {
        // MPI has what it needs for the loop by then, and the library meets new call stacks.
        MPI_Sendrecv_replace(NULL, 0, MPI_INT, 0, 0, 0, 0, SELF, MPI_STATUS_IGNORE);
        take_all_memory();
    }
    if (is(quirk, "children")) {
        mkdir("elsewhere", 0777);
        REQUIRE(chdir("elsewhere") == 0);
        REQUIRE(system("exit 3") == 3 << 8);
        int status;
        if (fork() == 0) exit(4);
        REQUIRE(wait(&status) > 0 && status == 4 << 8);
    }
}

static void after_finalize(const char* quirk) {
    if (is(quirk, "close-all")) {
        // The next files get the numbers that the library's had.
        for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
        for (int i = 0; i < 100; ++i) open("mine", O_CREAT | O_RDWR, 0666);
    }
    if (is(quirk, "handlers")) {
        for (int number = 1; number < 32; ++number) {
            struct sigaction action;
            sigaction(number, NULL, &action);
            printf("signal %d: default %d\n", number, action.sa_handler == SIG_DFL);
        }
    }
}

int main(int argc, char** argv) {
    const char* quirk = argc > 2 ? argv[2] : "";
    before_init(quirk);
    MPI_Init(&argc, &argv);
    const int rank = world_rank();
    MPI_Barrier(WORLD);
    after_init(quirk);

    long sum = 0, total = 0;
    for (int step = 0, steps = atoi(argv[1]), got; step < steps; ++step) {
        MPI_Request request;
        MPI_Isend(&step, 1, MPI_INT, 0, 0, SELF, &request);
        MPI_Recv(&got, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        sum += got;
    }
    give_memory_back();
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Allreduce(&sum, &total, 1, MPI_LONG, MPI_SUM, copy);
    MPI_Comm_free(&copy);
    if (rank == 0) printf("total %ld\n", total);

    // Left to exit to flush.
    if (is(quirk, "one-fails") && rank == 1) fputs("the last words", fopen("unflushed", "w"));
    if (is(quirk, "no-finalize")) return MPI_Barrier(WORLD);
    MPI_Finalize();
    after_finalize(quirk);
    return is(quirk, "one-fails") && rank == 1 ? 9 : 0;
}
