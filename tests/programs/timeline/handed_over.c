// A second thread locks a window, puts and starts a write, and the main thread ends all three.
#include <pthread.h>

#include "scenario.h"

static MPI_Win window;
static MPI_File file;
static MPI_Request requests[2];
static int given = 1, exposed;

static void* begin(void* unused) {
    const int rank = world_rank();
    MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
    MPI_Rput(&given, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window, &requests[0]);
    MPI_File_iwrite_at(file, rank * (MPI_Offset)sizeof given, &given, 1, MPI_INT, &requests[1]);
    return unused;
}

int main(int argc, char** argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Win_create(&exposed, sizeof exposed, sizeof exposed, MPI_INFO_NULL, WORLD, &window);
    MPI_File_open(WORLD, "written", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    pthread_t thread;
    pthread_create(&thread, NULL, begin, NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Win_unlock(1 - world_rank(), window);
    MPI_File_close(&file);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
