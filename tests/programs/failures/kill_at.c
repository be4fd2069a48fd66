// A library to preload. It kills the process just before its KILL_AT-th operation on a file, counted from
// the first time that OTF2 opens one for writing.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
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

// A rank passes neither preloads nor variables on to its converter.
static char** with_this_library(char* const* environment) {
    static char* all[64];
    Dl_info own;
    dladdr(&operations, &own);
    if (asprintf(&all[0], "LD_PRELOAD=%s", own.dli_fname) < 0) abort();
    if (asprintf(&all[1], "KILL_AT=%s", getenv("KILL_AT")) < 0) abort();
    for (int i = 0; (all[i + 2] = environment[i]) != NULL;) ++i;
    return all;
}

static int is_converter(char* const* words) { return words[1] && strstr(words[1], "libmpitrace.so"); }

int execve(const char* path, char* const* words, char* const* environment) {
    return NEXT(execve)(path, words, is_converter(words) ? with_this_library(environment) : environment);
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* words, char* const* environment) {
    return NEXT(posix_spawn)(child, path, actions, attributes, words,
                             is_converter(words) ? with_this_library(environment) : environment);
}
