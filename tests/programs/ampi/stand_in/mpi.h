// The part of AMPI's interface that the tests use.
#pragma once

typedef int MPI_Comm, MPI_Group, MPI_Request, MPI_Datatype;
typedef struct {
    int MPI_TAG, MPI_SOURCE, comm, length, MPI_ERROR, cancelled;
    void* message;
} MPI_Status;

enum { MPI_SUCCESS, MPI_INT = 1, MPI_REQUEST_NULL = -1, MPI_COMM_WORLD = 1000000, MPI_COMM_SELF };
#define MPI_STATUS_IGNORE ((MPI_Status*)0)

#define main rank_main

int MPI_Init(int* argc, char*** argv);
int MPI_Finalize(void);
int MPI_Comm_rank(MPI_Comm comm, int* rank);
int MPI_Comm_size(MPI_Comm comm, int* size);
int MPI_Comm_group(MPI_Comm comm, MPI_Group* group);
int MPI_Group_free(MPI_Group* group);
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request);
int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status);
int MPI_Test(MPI_Request* request, int* done, MPI_Status* status);
int MPI_Grequest_complete(MPI_Request request);
int MPIX_Grequest_start(int (*query)(void*, MPI_Status*), int (*release)(void*), int (*cancel)(void*, int),
                        int (*poll)(void*, MPI_Status*), void* state, MPI_Request* request);
