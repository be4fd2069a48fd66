find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_library(LIBELF_LIBRARY elf REQUIRED)

add_library(mpitrace_analyzer_base INTERFACE)
target_include_directories(mpitrace_analyzer_base INTERFACE .)
target_compile_definitions(mpitrace_analyzer_base INTERFACE MPITRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpitrace_analyzer_base INTERFACE mpitrace_trace OTF2::OTF2 fmt::fmt nlohmann_json::nlohmann_json)

function(analyzer_layer name)
    mpitrace_layer(analyzer ${name} ${ARGN})
    target_link_libraries(analyzer_${name} PUBLIC mpitrace_analyzer_base)
    mpitrace_forbid(analyzer_${name} mpi.h)
endfunction()

analyzer_layer(text)
analyzer_layer(parallel USES text)
analyzer_layer(archive USES text parallel)
analyzer_layer(replay USES text parallel archive)
analyzer_layer(check USES text parallel archive replay)
analyzer_layer(rules FOLDERS check/rules USES text parallel archive replay check)
analyzer_layer(gate FOLDERS check/gate USES text archive check rules)
analyzer_layer(figures FOLDERS profile/figures USES archive replay)
analyzer_layer(causes FOLDERS profile/causes USES text archive replay figures)
analyzer_layer(profile FOLDERS profile profile/timeline USES text parallel archive replay figures causes)
analyzer_layer(export USES text parallel archive replay)
analyzer_layer(diff USES text archive check rules gate profile)
analyzer_layer(report USES text archive check rules gate profile diff)
analyzer_layer(html FOLDERS report/html USES text archive check profile report)
analyzer_layer(launch USES text archive)
analyzer_layer(commands USES text parallel archive replay check rules gate profile export diff report html launch)
# No event passes through these, and so they build in two thirds of the time.
foreach(name gate diff report html launch commands)
    target_compile_options(analyzer_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
target_link_libraries(analyzer_launch PRIVATE ${LIBELF_LIBRARY})
add_library(mpitrace_analyzer ALIAS analyzer_commands)

file(GLOB page_sources CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
set(page_scripts data.js,elements.js,address.js,findings.js,tables.js,rows.js,causes.js,timeline.js,gestures.js,painting.js,handles.js,matrix.js,main.js)
add_custom_command(OUTPUT page_template.cpp
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DSCRIPTS=${page_scripts}
            -DOUTPUT=page_template.cpp -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
    DEPENDS ${page_sources} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
    VERBATIM)
target_sources(analyzer_html PRIVATE page_template.cpp)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(launch/preload.cpp PROPERTIES COMPILE_DEFINITIONS MPITRACE_BIN_TO_LIB="${bin_to_lib}")

add_library(mpitrace_main OBJECT main.cpp)
target_link_libraries(mpitrace_main PUBLIC mpitrace_analyzer PRIVATE CLI11::CLI11)
mpitrace_forbid(mpitrace_main mpi.h)
# Optimising CLI11 takes longer than all command lines will ever take to parse.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(mpitrace_command parallel/programs/alone.cpp)
set_target_properties(mpitrace_command PROPERTIES OUTPUT_NAME mpitrace)
target_link_libraries(mpitrace_command PRIVATE mpitrace_main)
install(TARGETS mpitrace_command)

if(MPITRACE_MPI_ANALYZER)
    find_package(MPI REQUIRED COMPONENTS C)
    add_executable(mpitrace-mpi parallel/programs/mpi.cpp)
    target_compile_definitions(mpitrace-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(mpitrace-mpi PRIVATE mpitrace_main MPI::MPI_C)
    set_target_properties(mpitrace-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS mpitrace-mpi)
endif()
