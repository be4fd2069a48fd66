// A library to preload. It kills the process just before its KILL_AT-th operation on a file, counted from
// the first time that OTF2 opens one for writing.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int operations;

static void count(void) {
    if (operations > 0 && operations++ == atoi(getenv("KILL_AT"))) raise(SIGKILL);
}

#define NEXT(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static void opening(const char* path, const char* mode) {
    if (operations == 0 && mode[0] == 'w' && strstr(path, "traces")) operations = 1;
    count();
}

FILE* fopen(const char* path, const char* mode) { return opening(path, mode), NEXT(fopen)(path, mode); }
FILE* fopen64(const char* path, const char* mode) { return opening(path, mode), NEXT(fopen64)(path, mode); }
int fclose(FILE* file) { return count(), NEXT(fclose)(file); }
int rename(const char* from, const char* to) { return count(), NEXT(rename)(from, to); }
int remove(const char* path) { return count(), NEXT(remove)(path); }
int unlink(const char* path) { return count(), NEXT(unlink)(path); }
int unlinkat(int folder, const char* path, int flags) { return count(), NEXT(unlinkat)(folder, path, flags); }
