// Communicators, datatypes, infos, windows, files, messages, error handlers and keyvals, on 2 ranks.
#include "scenario.h"

static int leaking;

#define NO_INFO MPI_INFO_NULL
#define T MPI_INT
#define RING 1, p, n, 1, p, n, NO_INFO

static void communicators(int peer) {
    const int one = 1, two = 2, rank = 1 - peer, index[2] = {1, 2}, edges[2] = {1, 0}, *p = &peer, *n = &one;
    MPI_Comm c[14];
    MPI_Group group;
    MPI_Request request;
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_dup(WORLD, &c[0]);                                           // expect[leak]: comm-leak x2
    MPI_Comm_dup_with_info(WORLD, NO_INFO, &c[1]);                        // expect[leak]: comm-leak x2
    MPI_Comm_split(WORLD, rank, 0, &c[2]);                                // expect[leak]: comm-leak x2
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, NO_INFO, &c[3]);  // expect[leak]: comm-leak x2
    MPI_Comm_create(WORLD, group, &c[4]);                                 // expect[leak]: comm-leak x2
    MPI_Comm_create_group(WORLD, group, 0, &c[5]);                        // expect[leak]: comm-leak x2
    MPI_Cart_create(WORLD, 1, &two, &one, 0, &c[6]);                      // expect[leak]: comm-leak x2
    MPI_Cart_sub(c[6], &one, &c[7]);                                      // expect[leak]: comm-leak x2
    MPI_Graph_create(WORLD, 2, index, edges, 0, &c[8]);                   // expect[leak]: comm-leak x2
    MPI_Dist_graph_create(WORLD, 1, &rank, n, p, n, NO_INFO, 0, &c[9]);   // expect[leak]: comm-leak x2
    MPI_Intercomm_create(c[2], 0, WORLD, peer, 0, &c[10]);                // expect[leak]: comm-leak x2
    MPI_Intercomm_merge(c[10], rank, &c[11]);                             // expect[leak]: comm-leak x2
    MPI_Comm_idup(WORLD, &c[12], &request);                               // expect[leak]: comm-leak x2
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Dist_graph_create_adjacent(WORLD, RING, 0, &c[13]);  // expect[leak]: comm-leak x2
    MPI_Group_free(&group);
    TIDY(MPI_Comm_disconnect(&c[0]));
    for (int i = 1; i < 14; ++i) TIDY(MPI_Comm_free(&c[i]));
}

static void datatypes(void) {
    const int one[1] = {1}, zero[1] = {0}, block[1] = {MPI_DISTRIBUTE_BLOCK}, order = MPI_ORDER_C;
    const MPI_Aint at[1] = {0};
    MPI_Datatype t[12], element = T;
    MPI_Type_contiguous(2, T, &t[0]);                                        // expect[leak]: datatype-leak x2
    MPI_Type_vector(2, 1, 2, T, &t[1]);                                      // expect[leak]: datatype-leak x2
    MPI_Type_create_hvector(2, 1, 8, T, &t[2]);                              // expect[leak]: datatype-leak x2
    MPI_Type_indexed(1, one, zero, T, &t[3]);                                // expect[leak]: datatype-leak x2
    MPI_Type_create_hindexed(1, one, at, T, &t[4]);                          // expect[leak]: datatype-leak x2
    MPI_Type_create_indexed_block(1, 1, zero, T, &t[5]);                     // expect[leak]: datatype-leak x2
    MPI_Type_create_hindexed_block(1, 1, at, T, &t[6]);                      // expect[leak]: datatype-leak x2
    MPI_Type_create_struct(1, one, at, &element, &t[7]);                     // expect[leak]: datatype-leak x2
    MPI_Type_create_subarray(1, one, one, zero, order, T, &t[8]);            // expect[leak]: datatype-leak x2
    MPI_Type_create_darray(1, 0, 1, one, block, one, one, order, T, &t[9]);  // expect[leak]: datatype-leak x2
    MPI_Type_create_resized(T, 0, 8, &t[10]);                                // expect[leak]: datatype-leak x2
    MPI_Type_dup(T, &t[11]);                                                 // expect[leak]: datatype-leak x2
    for (int i = 0; i < 12; ++i) MPI_Type_commit(&t[i]);
    for (int i = 0; i < 12; ++i) TIDY(MPI_Type_free(&t[i]));
}

static void infos_windows_and_files(void) {
    // MPICH aborts in MPI_Finalize if a leaked window has memory.
    void* memory;
    MPI_Win w[4];
    MPI_Win_create(NULL, 0, 1, NO_INFO, WORLD, &w[0]);              // expect[leak]: win-leak x2
    MPI_Win_allocate(0, 1, NO_INFO, WORLD, &memory, &w[1]);         // expect[leak]: win-leak x2
    MPI_Win_allocate_shared(0, 1, NO_INFO, WORLD, &memory, &w[2]);  // expect[leak]: win-leak x2
    MPI_Win_create_dynamic(NO_INFO, WORLD, &w[3]);                  // expect[leak]: win-leak x2

    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    MPI_File_open(WORLD, "data", mode, NO_INFO, &file);  // expect[leak]: file-leak x2
    MPI_Datatype pair, element, layout;
    MPI_Offset offset;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Type_contiguous(2, T, &pair);
    MPI_Type_commit(&pair);
    MPI_File_set_view(file, 0, T, pair, "native", NO_INFO);
    MPI_Type_free(&pair);
    MPI_File_get_view(file, &offset, &element, &layout, representation);  // expect[leak]: datatype-leak x2
    TIDY(MPI_Type_free(&layout));

    MPI_Info info[5];
    MPI_Info_create(&info[0]);           // expect[leak]: info-leak x2
    MPI_Info_dup(info[0], &info[1]);     // expect[leak]: info-leak x2
    MPI_Comm_get_info(WORLD, &info[2]);  // expect[leak]: info-leak x2
    MPI_Win_get_info(w[1], &info[3]);    // expect[leak]: info-leak x2
    MPI_File_get_info(file, &info[4]);   // expect[leak]: info-leak x2
    for (int i = 0; i < 5; ++i) TIDY(MPI_Info_free(&info[i]));
    for (int i = 0; i < 4; ++i) TIDY(MPI_Win_free(&w[i]));
    TIDY(MPI_File_close(&file));
}

static void messages(int peer) {
    int value = 0, found = 0;
    MPI_Message message;
    MPI_Request sends[2];
    for (int i = 0; i < 2; ++i) MPI_Isend(&peer, 1, T, peer, 1 + i, WORLD, &sends[i]);
    MPI_Mprobe(peer, 1, WORLD, &message, MPI_STATUS_IGNORE);  // expect[leak]: message-leak x2
    TIDY(MPI_Mrecv(&value, 1, T, &message, MPI_STATUS_IGNORE));
    while (!found) {
        MPI_Improbe(peer, 2, WORLD, &found, &message, MPI_STATUS_IGNORE);  // expect[leak]: message-leak x2
    }
    TIDY(MPI_Mrecv(&value, 1, T, &message, MPI_STATUS_IGNORE));
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

static void on_comm_error(MPI_Comm* comm, int* error, ...) { (void)comm, (void)error; }
static void on_win_error(MPI_Win* window, int* error, ...) { (void)window, (void)error; }
static void on_file_error(MPI_File* file, int* error, ...) { (void)file, (void)error; }

static void error_handlers(void) {
    MPI_Errhandler handlers[4];
    MPI_Comm_create_errhandler(on_comm_error, &handlers[0]);  // expect[leak]: errhandler-leak x2
    MPI_Win_create_errhandler(on_win_error, &handlers[1]);    // expect[leak]: errhandler-leak x2
    MPI_File_create_errhandler(on_file_error, &handlers[2]);  // expect[leak]: errhandler-leak x2
    MPI_Comm_set_errhandler(SELF, handlers[0]);
    MPI_Comm_get_errhandler(SELF, &handlers[3]);  // expect[leak]: errhandler-leak x2
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_ARE_FATAL);
    for (int i = 0; i < 4; ++i) TIDY(MPI_Errhandler_free(&handlers[i]));
}

#define PLAIN(kind) MPI_##kind##_NULL_COPY_FN, MPI_##kind##_NULL_DELETE_FN

static void keyvals(void) {
    int keys[3];
    MPI_Comm_create_keyval(PLAIN(COMM), &keys[0], NULL);  // expect[leak]: keyval-leak x2
    MPI_Type_create_keyval(PLAIN(TYPE), &keys[1], NULL);  // expect[leak]: keyval-leak x2
    MPI_Win_create_keyval(PLAIN(WIN), &keys[2], NULL);    // expect[leak]: keyval-leak x2
    TIDY(MPI_Comm_free_keyval(&keys[0]));
    TIDY(MPI_Type_free_keyval(&keys[1]));
    TIDY(MPI_Win_free_keyval(&keys[2]));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    leaking = leaks(argc, argv);
    communicators(1 - world_rank());
    datatypes();
    infos_windows_and_files();
    messages(1 - world_rank());
    error_handlers();
    keyvals();
    return MPI_Finalize();
}
