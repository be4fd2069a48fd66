// deep_binding FILE plain|deep|idle: a correct program, which loads FILE to have a group replaced, or only to
// ask the time. With LIBRARY, that file.
#include <dlfcn.h>

#include "scenario.h"

#ifdef LIBRARY
void replace(MPI_Comm comm, MPI_Group* group) {
    MPI_Group_free(group);
    MPI_Comm_group(comm, group);  // It has the value that the program released before.
}
double when(void) { return MPI_Wtime(); }
#else
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    void* library = dlopen(argv[1], RTLD_LAZY | (is(argv[2], "plain") ? 0 : RTLD_DEEPBIND));
    REQUIRE(library != NULL);
    ((double (*)(void))dlsym(library, "when"))();
    MPI_Group group;
    MPI_Comm_group(SELF, &group);
    MPI_Group_free(&group);
    MPI_Comm_group(WORLD, &group);
    if (!is(argv[2], "idle")) ((void (*)(MPI_Comm, MPI_Group*))dlsym(library, "replace"))(SELF, &group);
    MPI_Group_free(&group);
    return MPI_Finalize();
}
#endif
