// A session beside the world model, on 1 rank.
#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int leaking = leaks(argc, argv);
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);  // expect[leak]: session-leak
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);   // expect[leak]: group-leak
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    int value = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    TIDY(MPI_Group_free(&group));
    TIDY(MPI_Session_finalize(&session));
    return MPI_Finalize();
}
