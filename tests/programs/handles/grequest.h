// The callbacks of a generalized request, which count their calls.
#pragma once

#include "scenario.h"

typedef struct {
    MPI_Request request;
    int queries, frees, cancels, polls;
} State;

static inline int on_query(void* state, MPI_Status* status) {
    ((State*)state)->queries++;
    status->MPI_SOURCE = MPI_UNDEFINED;
    status->MPI_TAG = 42;
    MPI_Status_set_cancelled(status, ((State*)state)->cancels > 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 5);
}

static inline int on_free(void* state) {
    ((State*)state)->frees++;
    return MPI_SUCCESS;
}

static inline int on_cancel(void* state, int complete) {
    ((State*)state)->cancels += complete ? 10 : 1;
    return MPI_SUCCESS;
}

static inline void print(const char* what, const State* state) {
    printf("%s: %d queries, %d frees, %d cancels\n", what, state->queries, state->frees, state->cancels);
}

#define CALLBACKS on_query, on_free, on_cancel
