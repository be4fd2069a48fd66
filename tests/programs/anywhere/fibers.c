// fibers finish|abandon: three fibers that yield in a delete callback, and go on in another order.
#include "places.h"

enum { count = 3, size = 1 << 18, rounds = 20 };
static Fiber fibers[count], *running;
static int keyval;

static int delete_slowly(MPI_Comm comm, int key, void* value, void* extra) {
    MPI_Info info;
    MPI_Info_create(&info);
    yield(running);
    return MPI_Info_free(&info);
}

static void body(void) {
    MPI_Comm comm;
    MPI_Comm_dup(SELF, &comm);
    MPI_Comm_set_attr(comm, keyval, NULL);
    MPI_Comm_free(&comm);
}

int main(int argc, char** argv) {
    MPI_Init(NULL, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_slowly, &keyval, NULL);
    char* stacks = new_stack(count * size);
    for (int round = 0; round < rounds; ++round) {
        for (int index = 0; index < count; ++index) {
            prepare(running = fibers + index, body, stacks + index * size, size);
            resume(running);
        }
        if (is(argv[1], "abandon")) break;
        if (round % 2) MPI_Barrier(SELF);
        for (int index = 0; index < count; ++index) resume(running = fibers + (index + round) % count);
    }
    MPI_Comm_free_keyval(&keyval);
    leak_a_group();
    puts("done");
    return MPI_Finalize();
}
