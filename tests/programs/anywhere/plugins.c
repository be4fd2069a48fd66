// plugins PLUGIN...: loads each where the one before it was. With -DPLUGIN it is a plugin.
#include <dlfcn.h>

#include "scenario.h"

#ifdef PLUGIN
void PLUGIN(void) {
    MPI_Info info;
    MPI_Info_create(&info);
}

void enter(void) { PLUGIN(); }
#else
int main(int argc, char** argv) {
    MPI_Init(NULL, NULL);
    void* first = NULL;
    for (int index = 1; index < argc; ++index) {
        void* plugin = dlopen(argv[index], RTLD_NOW);
        void* enter = dlsym(plugin, "enter");
        ((void (*)(void))enter)();
        if (first == NULL) first = enter;
        printf("same address: %d\n", enter == first);
        dlclose(plugin);
    }
    return MPI_Finalize();
}
#endif
