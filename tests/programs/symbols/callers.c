// One helper, reached on several ways that leave the same return address and stack pointer at its MPI call.
#include <alloca.h>
#include <stdint.h>

#include "scenario.h"

#define DISTINCT __attribute__((noinline, noipa))

static volatile int sink;
static uintptr_t depth;

DISTINCT static void helper(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    depth = (uintptr_t)&info;
}

DISTINCT static void left(void) { helper(), ++sink; }
DISTINCT static void right(void) { helper(), ++sink; }

DISTINCT static void with_alloca(size_t size) {
    *(volatile char*)alloca(size) = 0;
    helper(), ++sink;
}

DISTINCT static void with_array(size_t size) {
    volatile char array[size];
    array[0] = 0;
    helper(), sink += array[0];
}

// Each pads the stack and has the frame below it give that much back, so the helper lies at one depth.
// The padding is never written, and keeps the return addresses of the calls before.
typedef void Sized(size_t);
DISTINCT static void padded(Sized* next, size_t size) {
    *(volatile char*)alloca(size) = 0;
    next(4096 - size), ++sink;
}
DISTINCT static void near(Sized* next) { padded(next, 256), ++sink; }
DISTINCT static void far(Sized* next) { padded(next, 2048), ++sink; }

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 10; ++round) {
        left();
        uintptr_t before = depth;
        right();
        REQUIRE(depth == before);
        for (int i = 0; i < 2; ++i) {
            near(i ? with_array : with_alloca);
            before = depth;
            far(i ? with_array : with_alloca);
            REQUIRE(depth == before);
        }
    }
    return MPI_Finalize();
}
