# libdw is loaded only when symbols are needed, and xxHash is compiled in: the headers of both are enough.
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(mpitrace_trace STATIC ${sources})
target_include_directories(mpitrace_trace PUBLIC ..)
target_include_directories(mpitrace_trace SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(mpitrace_trace PRIVATE MPITRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpitrace_trace PUBLIC mpitrace_vocabulary Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE OTF2::OTF2)
mpitrace_forbid(mpitrace_trace mpi.h)
mpitrace_compile_by_folder(mpitrace_trace)
