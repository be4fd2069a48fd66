/* Names the phases of a program in its trace. See docs/phases.md.
 *
 * There is nothing to link: unless libmpitrace.so is loaded, these functions do nothing. (Before glibc 2.34,
 * link with -ldl.) */
#ifndef MPITRACE_MPITRACE_H
#define MPITRACE_MPITRACE_H

#include <dlfcn.h>
#include <string.h>

/* Not weak symbols, which the linker settles for good in a program that is not position-independent. `*known`
 * is null until the first call, and points to itself if the library is absent. */
static __inline__ int mpitrace_find_(const char* symbol, void** known, void* function) {
    void* found = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!found) {
        found = dlsym(NULL /* RTLD_DEFAULT, without _GNU_SOURCE */, symbol);
        if (!found) {
            dlerror();
            found = known;
        }
        __atomic_store_n(known, found, __ATOMIC_RELAXED);
    }
    memcpy(function, &found, sizeof found);
    return found != known;
}

/* Begins a region on this thread. Regions nest. The name is copied. */
static __inline__ void mpitrace_region_begin(const char* name) {
    static void* known;
    void (*record)(const char*);
    if (mpitrace_find_("mpitrace_record_region_begin", &known, &record)) record(name);
}

/* Ends this thread's innermost region. */
static __inline__ void mpitrace_region_end(void) {
    static void* known;
    void (*record)(void);
    if (mpitrace_find_("mpitrace_record_region_end", &known, &record)) record();
}

/* Marks a moment for `mpitrace check --from-checkpoint` and `--to-checkpoint`. */
static __inline__ void mpitrace_checkpoint(const char* name) {
    static void* known;
    void (*record)(const char*);
    if (mpitrace_find_("mpitrace_record_checkpoint", &known, &record)) record(name);
}

#endif
