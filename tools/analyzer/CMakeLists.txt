find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS read/*.cpp analyse/*.cpp gate/*.cpp report/*.cpp launch/*.cpp
     commands/*.cpp)
file(GLOB page_sources CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
set(page_scripts data.js,elements.js,findings.js,tables.js,rows.js,timeline.js,handles.js,matrix.js,main.js)
add_custom_command(OUTPUT page_template.cpp
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DSCRIPTS=${page_scripts}
            -DOUTPUT=page_template.cpp -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
    DEPENDS ${page_sources} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
    VERBATIM)
add_library(mpitrace_analyzer STATIC ${sources} page_template.cpp)
target_include_directories(mpitrace_analyzer PUBLIC .)
target_compile_definitions(mpitrace_analyzer PRIVATE MPITRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpitrace_analyzer PUBLIC mpitrace_trace OTF2::OTF2 fmt::fmt nlohmann_json::nlohmann_json)
mpitrace_forbid(mpitrace_analyzer mpi.h)
mpitrace_compile_by_folder(mpitrace_analyzer)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(launch/builds.cpp PROPERTIES COMPILE_DEFINITIONS MPITRACE_BIN_TO_LIB="${bin_to_lib}")

add_library(mpitrace_main OBJECT main.cpp)
target_compile_definitions(mpitrace_main PRIVATE MPITRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpitrace_main PUBLIC mpitrace_analyzer PRIVATE CLI11::CLI11)
mpitrace_forbid(mpitrace_main mpi.h)
# Optimising CLI11 takes longer than all command lines will ever take to parse.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(mpitrace_command crew/alone.cpp)
set_target_properties(mpitrace_command PROPERTIES OUTPUT_NAME mpitrace)
target_link_libraries(mpitrace_command PRIVATE mpitrace_main)
install(TARGETS mpitrace_command)

if(MPITRACE_MPI_ANALYZER)
    find_package(MPI REQUIRED COMPONENTS C)
    add_executable(mpitrace-mpi crew/mpi.cpp)
    target_compile_definitions(mpitrace-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(mpitrace-mpi PRIVATE mpitrace_main MPI::MPI_C)
    set_target_properties(mpitrace-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS mpitrace-mpi)
endif()
