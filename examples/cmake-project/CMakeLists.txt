# A project whose tests fail if they leak. Configure it with -DCMAKE_PREFIX_PATH=<mpitrace's prefix>.
cmake_minimum_required(VERSION 3.20)
project(ring C)

find_package(MPI REQUIRED COMPONENTS C)
find_package(mpitrace 0.1 REQUIRED)

add_executable(ring ring.c)
target_compile_options(ring PRIVATE -g)
target_link_libraries(ring PRIVATE MPI::MPI_C mpitrace::headers)

enable_testing()
mpitrace_add_test(NAME ring.tidy RANKS 2 COMMAND ring)
# This one fails, with the line of the MPI_Isend.
mpitrace_add_test(NAME ring.leaky RANKS 2 OPTIONS --timeout 60 COMMAND ring --forget-send)
