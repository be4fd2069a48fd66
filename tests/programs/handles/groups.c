// Every call that makes or reads a group, on 3 ranks.
#include "scenario.h"

static int leaking;

static void set_operations(void) {
    MPI_Group world, low, high, made[5];
    int ranges[1][3] = {{0, 2, 2}}, first = 0;
    MPI_Comm_group(WORLD, &world);                     // expect[leak]: group-leak x3
    MPI_Group_incl(world, 2, (int[]){0, 1}, &low);     // expect[leak]: group-leak x3
    MPI_Group_excl(world, 1, &first, &high);           // expect[leak]: group-leak x3
    MPI_Group_union(low, high, &made[0]);              // expect[leak]: group-leak x3
    MPI_Group_intersection(low, high, &made[1]);       // expect[leak]: group-leak x3
    MPI_Group_difference(high, low, &made[2]);         // expect[leak]: group-leak x3
    MPI_Group_range_incl(world, 1, ranges, &made[3]);  // expect[leak]: group-leak x3
    MPI_Group_range_excl(world, 1, ranges, &made[4]);  // expect[leak]: group-leak x3

    int size, rank, translated, likeness;
    MPI_Group_size(high, &size);
    MPI_Group_rank(high, &rank);
    MPI_Group_translate_ranks(high, 1, &first, world, &translated);
    MPI_Group_compare(made[0], world, &likeness);
    printf("%d: size %d rank %d translated %d alike %d\n", world_rank(), size, rank, translated, likeness);

    MPI_Group converted = MPI_Group_f2c(MPI_Group_c2f(low));
    TIDY(MPI_Group_free(&converted));
    TIDY(MPI_Group_free(&high));
    TIDY(MPI_Group_free(&world));
    for (int i = 0; i < 5; ++i) TIDY(MPI_Group_free(&made[i]));
}

static void getters(void) {
    MPI_Group groups[3];
    MPI_Comm side, across;
    int alone = world_rank() == 0;
    MPI_Comm_split(WORLD, alone, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, alone ? 1 : 0, 0, &across);
    MPI_Comm_remote_group(across, &groups[0]);  // expect[leak]: group-leak x3
    MPI_Comm_free(&across);
    MPI_Comm_free(&side);

    void* memory;
    MPI_Win window;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_get_group(window, &groups[1]);  // expect[leak]: group-leak x3
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_get_group(file, &groups[2]);  // expect[leak]: group-leak x3
    MPI_File_close(&file);
    for (int i = 0; i < 3; ++i) TIDY(MPI_Group_free(&groups[i]));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    leaking = leaks(argc, argv);
    set_operations();
    getters();
    return MPI_Finalize();
}
