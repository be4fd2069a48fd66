// questions [PLUGIN [private]]: asks in each way whether functions exist, as it is loaded and later, and
// prints the answers. With PLUGIN, that file, which is this program too, asks in its place. No header is
// included, so that it links without MPI.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define FUNCTIONS(each)                                                                                 \
    each(MPI_Init) each(MPI_Finalize) each(MPI_Isendrecv) each(PMPI_Isendrecv) each(MPI_Send_c)         \
        each(MPIX_Grequest_start) each(MPIX_Allreduce_init) each(MPI_Abi_get_info) each(MPI_Comm_toint) \
            each(MPIX_Query_cuda_support) each(PMPIX_Query_cuda_support) each(mpi_isend_)               \
                each(mpi_send_c_f08_) each(AMPI_Migrate)
#define DECLARE(name) int name(void*, void*) __attribute__((weak));
FUNCTIONS(DECLARE)

static void ask_one(const char* name, int weak) {
    const int anywhere = dlsym(RTLD_DEFAULT, name) != NULL;
    const int error = dlerror() != NULL;
    printf("%s: weak %d, anywhere %d (error %d), next %d, in the program %d\n", name, weak, anywhere, error,
           dlsym(RTLD_NEXT, name) != NULL, dlsym(dlopen(NULL, RTLD_LAZY), name) != NULL);
}

__attribute__((constructor)) static void ask_early(void) {
#define ASK_EARLY(name) printf("%s: early %d\n", #name, name != NULL);
    FUNCTIONS(ASK_EARLY)
}

void ask(void) {
#define ASK(name) ask_one(#name, name != NULL);
    FUNCTIONS(ASK)
    if (MPI_Init == NULL) return;
    MPI_Init(NULL, NULL);
    MPI_Finalize(NULL, NULL);
}

int main(int argc, char** argv) {
    const int scope = argc > 2 ? RTLD_LOCAL : RTLD_GLOBAL;
    (argc > 1 ? (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW | scope), "ask") : ask)();
    ask_one("MPI_Comm_rank", 0);
    return 0;
}
