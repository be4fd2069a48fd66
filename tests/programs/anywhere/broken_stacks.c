// broken_stacks CASE: calls from stacks that are smashed, hand-made, or partly gone.
#include "broken_stacks.h"

#include "places.h"

enum { size = 1 << 18 };

static void make_a_group(void) {
    MPI_Group group;
    MPI_Comm_group(SELF, &group);  // expect: group-leak x6
}

static void make_three(void) {
    for (int round = 0; round < 3; ++round) make_a_group();
}

static char* parent;
static void orphan(void) {
    for (int round = 0; round < 6; ++round) {
        if (round == 3) free_stack(parent, size);
        make_a_group();
    }
}

int main(int argc, char** argv) {
    MPI_Init(NULL, NULL);
    if (is(argv[1], "smashed")) {
        call_smashed(make_three, 0x4141414141414140, 0);
        call_smashed(make_three, 8, 0x4141414141414141);
    }
    if (is(argv[1], "hand-made")) {
        char* stack = new_stack(size);
        memset(stack, 0x3f, size);
        call_on_stack(make_three, stack + size - 32);
        call_on_stack(make_three, stack + size);
    }
    if (is(argv[1], "freed")) {
        // The frames go on in another fiber's stack, which is there only at first.
        parent = new_stack(size);
        call_smashed(orphan, (uintptr_t)(parent + size / 2), 0);
    }
    puts("done");
    return MPI_Finalize();
}
