find_package(MPI REQUIRED COMPONENTS C)
find_package(Python3 3.6 REQUIRED COMPONENTS Interpreter)

# Made while configuring, so that linters find the lists without a build.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_include_flags)
execute_process(
    COMMAND ${Python3_EXECUTABLE} generate.py --output ${generated} --nm ${CMAKE_NM} --libraries ${MPI_C_LIBRARIES}
            --preprocess ${CMAKE_CXX_COMPILER} -std=c++20 -w -E -x c++ ${mpi_include_flags} mpi_headers.hpp
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS generate.py mpi_headers.hpp ${MPI_C_LIBRARIES})

# MPI's headers, and not its libraries: the library finds the MPI that the program has loaded.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(mpitrace SHARED ${sources})
target_include_directories(mpitrace SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS} ${generated})
target_compile_definitions(mpitrace PRIVATE $<$<BOOL:${MPITRACE_WERROR}>:MPITRACE_REQUIRE_DESCRIPTIONS>)
target_link_libraries(mpitrace PRIVATE mpitrace_trace)
mpitrace_forbid(mpitrace otf2/otf2.h)
mpitrace_compile_by_folder(mpitrace entry_points.cpp wrappers.cpp)

# Otherwise GCC builds a call's description in memory and copies it with wide loads, which wait for the stores.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(mpitrace PRIVATE -fno-tree-slp-vectorize --param=sra-max-scalarization-size-Ospeed=256)
endif()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_property(TARGET mpitrace PROPERTY LINK_DEPENDS ${exports})
target_link_options(mpitrace PRIVATE LINKER:--version-script=${exports},--exclude-libs,ALL,-z,nodelete,--gc-sections)
# Lazy binding would take kilobytes of the caller's stack.
target_link_options(mpitrace PRIVATE LINKER:-z,now)
# The library is also the program that converts journals: see process/converter.hpp.
target_link_options(mpitrace PRIVATE LINKER:--entry=start_converter)
if(NOT MPITRACE_SANITIZE)
    # A preloaded libstdc++ would take the place of a newer one that the program brings. libgcc stays shared,
    # because exceptions pass through the wrappers and two unwinders do not mix.
    target_link_options(mpitrace PRIVATE -static-libstdc++ LINKER:--no-undefined)
    target_link_options(mpitrace PRIVATE LINKER:--wrap=__cxa_allocate_exception,--wrap=__cxa_free_exception)
    target_compile_definitions(mpitrace PRIVATE MPITRACE_OWN_CXX_LIBRARY)
elseif(MPITRACE_SANITIZE MATCHES undefined)
    # With these checks GCC cannot search a string at compile time, which is how signatures are read.
    target_compile_options(mpitrace PRIVATE -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
endif()

# An entry point has to jump to its wrapper, not call it: the wrapper takes its caller to be the application.
set_source_files_properties(entry/entry_points.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fno-stack-protector")

# Each MPI's build has its own folder, where `mpitrace run` finds it. The link leads to the last one installed.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -w -E -dM -x c++ ${mpi_include_flags} mpi_headers.hpp
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
if(macros MATCHES "#define OMPI_MAJOR_VERSION ([0-9]+)")
    set(own_folder mpitrace/openmpi${CMAKE_MATCH_1})
else()
    set(own_folder mpitrace/mpich)
endif()
set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmpitrace.so)
set_target_properties(mpitrace PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${own_folder})
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${own_folder}/libmpitrace.so ${link} SYMBOLIC)
install(TARGETS mpitrace LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${own_folder})
install(FILES ${link} DESTINATION ${CMAKE_INSTALL_LIBDIR})
