// Usage: starts HOW. `killed`: dies inside MPI_Init. `closed`: runs without standard streams, and writes
// to them all the while.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

static int dies_in_init;

// Every MPI makes a socket while it starts.
int socket(int domain, int type, int protocol) {
    if (dies_in_init) raise(SIGKILL);
    return (int)syscall(SYS_socket, domain, type, protocol);
}

static _Atomic int done, written;

static void* write_to_closed_streams(void* unused) {
    while (!done) {
        for (int stream = 0; stream <= 2; ++stream) written += write(stream, "the program's text", 18) > 0;
    }
    return unused;
}

int main(int argc, char** argv) {
    dies_in_init = is(argv[1], "killed");
    MPI_Init(&argc, &argv);
    REQUIRE(!dies_in_init);
    if (is(argv[1], "closed")) {
        for (int stream = 0; stream <= 2; ++stream) close(stream);
        pthread_t thread;
        pthread_create(&thread, NULL, write_to_closed_streams, NULL);
        for (int i = 0, in = 1, out = 0; i < 100000; ++i) MPI_Reduce_local(&in, &out, 1, MPI_INT, MPI_MAX);
        done = 1;
        pthread_join(thread, NULL);
    }
    MPI_Finalize();
    return written > 0;
}
