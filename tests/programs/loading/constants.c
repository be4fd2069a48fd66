// Prints this MPI's constants and layouts, and then what the library takes them to be. HANDLES is a list of
// HANDLE(name).
#include <stdint.h>
#include <stdio.h>

#include "headers.h"

void show_abi(const MPI_Status* received, const MPI_Status* cancelled);

#define SHOW(name, value) printf("theirs %s %lld\n", name, (long long)(intptr_t)(value));
#define CONSTANT(name) SHOW(#name, name)
#define HANDLE(name) SHOW(#name, sizeof(name) == 4 ? (uint32_t)(uintptr_t)(name) : (uintptr_t)(name))
#define SIZE(name, type) SHOW("size_of_" #name, sizeof(type))

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    char out[13] = "";
    char in[20];
    MPI_Status received;
    MPI_Status cancelled;
    MPI_Request request;
    MPI_Sendrecv(out, 13, MPI_CHAR, 0, 7, in, 20, MPI_CHAR, 0, 7, MPI_COMM_SELF, &received);
    received.MPI_SOURCE = 5;
    received.MPI_ERROR = 9;
    MPI_Irecv(in, 1, MPI_CHAR, 0, 8, MPI_COMM_SELF, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &cancelled);
    show_abi(&received, &cancelled);

    // clang-format off
    SHOW("source", 5) SHOW("tag", 7) SHOW("error", 9) SHOW("bytes", 13)
    SHOW("received_is_cancelled", 0) SHOW("cancelled_is_cancelled", 1)
    SIZE(request, MPI_Request) SIZE(group, MPI_Group) SIZE(op, MPI_Op) SIZE(comm, MPI_Comm)
    SIZE(datatype, MPI_Datatype) SIZE(info, MPI_Info) SIZE(win, MPI_Win) SIZE(message, MPI_Message)
    SIZE(errhandler, MPI_Errhandler) SIZE(keyval, int) SIZE(status, MPI_Status) SIZE(aint, MPI_Aint)
    SIZE(count, MPI_Count) SIZE(offset, MPI_Offset)
    CONSTANT(MPI_STATUS_IGNORE) CONSTANT(MPI_STATUSES_IGNORE) CONSTANT(MPI_IN_PLACE) CONSTANT(MPI_SUCCESS)
    CONSTANT(MPI_ANY_SOURCE) CONSTANT(MPI_PROC_NULL) CONSTANT(MPI_ROOT) CONSTANT(MPI_ANY_TAG)
    CONSTANT(MPI_UNDEFINED) CONSTANT(MPI_THREAD_MULTIPLE) CONSTANT(MPI_ERR_TRUNCATE) CONSTANT(MPI_ERR_IN_STATUS)
    CONSTANT(MPI_ERR_PENDING) CONSTANT(MPI_CART) CONSTANT(MPI_GRAPH) CONSTANT(MPI_DIST_GRAPH)
    CONSTANT(MPI_MODE_NOCHECK) CONSTANT(MPI_MODE_NOSTORE) CONSTANT(MPI_MODE_NOPUT) CONSTANT(MPI_MODE_NOPRECEDE)
    CONSTANT(MPI_MODE_NOSUCCEED) CONSTANT(MPI_TAG_UB) CONSTANT(MPI_LOCK_SHARED) CONSTANT(MPI_COMBINER_NAMED) HANDLE(MPI_KEYVAL_INVALID) HANDLES
    CONSTANT(MPI_THREAD_SINGLE) CONSTANT(MPI_THREAD_FUNNELED) CONSTANT(MPI_THREAD_SERIALIZED) CONSTANT(MPI_ORDER_C)
    CONSTANT(MPI_ORDER_FORTRAN) CONSTANT(MPI_ERR_ARG) CONSTANT(MPI_LOCK_EXCLUSIVE)
#ifndef AMPI
    CONSTANT(MPI_MODE_RDONLY) CONSTANT(MPI_MODE_CREATE) CONSTANT(MPI_MODE_EXCL) CONSTANT(MPI_MODE_SEQUENTIAL)
    SIZE(file, MPI_File) CONSTANT(MPI_MODE_RDWR) CONSTANT(MPI_MODE_WRONLY) CONSTANT(MPI_COMBINER_F90_REAL)
    CONSTANT(MPI_COMBINER_F90_COMPLEX) CONSTANT(MPI_COMBINER_F90_INTEGER)
#endif
#ifdef MPI_SESSION_NULL
    SIZE(session, MPI_Session)
#endif
    return MPI_Finalize();
    // clang-format on
}
