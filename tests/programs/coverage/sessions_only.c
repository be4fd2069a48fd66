// Never calls MPI_Init. The argument is how many sessions to open in turn.
#include "scenario.h"

static void work(int last) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int rank, value = 0;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);  // expect: group-leak x2
    MPI_Comm_create_from_group(group, "work", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 3, 1 - rank, 3, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    if (!last) MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char** argv) {
    for (int left = atoi(argv[1]); left > 0; --left) work(left == 1);
    return 0;
}
