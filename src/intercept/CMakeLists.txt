find_package(Python3 3.6 REQUIRED COMPONENTS Interpreter)

# Made while configuring, so that linters find the lists without a build.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB descriptions CONFIGURE_DEPENDS functions/*.txt)
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${generated}
                COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS generate.py ${descriptions})

# The library is compiled against no MPI: it finds the one that the program has loaded.
add_library(mpitrace SHARED)
function(library_layer name)
    mpitrace_layer(intercept ${name} OBJECT ${ARGN})
    set(layer intercept_${name})
    target_include_directories(${layer} SYSTEM PUBLIC ${generated})
    target_link_libraries(${layer} PUBLIC mpitrace_trace)
    mpitrace_forbid(${layer} otf2/otf2.h mpi.h)
    # Otherwise GCC builds a call's description in memory and copies it with wide loads, which wait for the stores.
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        target_compile_options(${layer} PRIVATE -fno-tree-slp-vectorize --param=sra-max-scalarization-size-Ospeed=256)
    endif()
    if(MPITRACE_SANITIZE)
        target_compile_definitions(${layer} PRIVATE MPITRACE_SANITIZED)
    endif()
    if(MPITRACE_SANITIZE MATCHES undefined)
        # With these checks GCC cannot search a string at compile time, which is how signatures are read.
        target_compile_options(${layer} PRIVATE -fno-sanitize=nonnull-attribute,returns-nonnull-attribute)
    endif()
    target_link_libraries(mpitrace PRIVATE ${layer})
endfunction()

library_layer(process)
library_layer(abi USES process)
library_layer(rank USES abi process)
library_layer(memory USES rank abi process)
library_layer(record USES memory rank abi process)
library_layer(calls USES record memory rank abi process)
library_layer(checks USES record memory rank abi process)
library_layer(entry USES checks calls record memory rank abi process
              ALONE entry_points.cpp loading.cpp lookup.cpp migration.cpp wrappers.cpp)

# These have to jump, not call: a wrapper takes its caller to be the application, and so does dlsym.
# A frame that migrates would meet another process's stack guard.
set_source_files_properties(entry/entry_points.cpp entry/loading.cpp entry/lookup.cpp entry/migration.cpp
                            static/stubs.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fno-stack-protector")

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
endif()
install(TARGETS mpitrace LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

# For programs that have AMPI linked in: see docs/coverage.md.
add_library(mpitrace_ampi STATIC static/stubs.cpp)
target_include_directories(mpitrace_ampi SYSTEM PRIVATE ${generated})
set_target_properties(mpitrace_ampi PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
configure_file(${generated}/ampi.flags ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mpitrace/ampi.flags COPYONLY)
install(TARGETS mpitrace_ampi ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${generated}/ampi.flags DESTINATION ${CMAKE_INSTALL_LIBDIR}/mpitrace)

# Scripts may name the library by the folder of their MPI.
if(IS_SYMLINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmpitrace.so) # In a folder that an earlier release was built in.
    file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmpitrace.so)
endif()
foreach(folder mpitrace/openmpi4 mpitrace/openmpi5 mpitrace/mpich)
    set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}/libmpitrace.so)
    file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder})
    file(CREATE_LINK ../../libmpitrace.so ${link} SYMBOLIC)
    install(FILES ${link} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder})
endforeach()
