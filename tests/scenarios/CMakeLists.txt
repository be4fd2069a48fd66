find_package(MPI REQUIRED COMPONENTS C)

# The other tools of this MPI lie beside its C compiler and carry the same suffix (mpicc.mpich, mpirun.mpich).
# FindMPI would take the system's default ones, which may belong to another MPI.
find_program(mpicc NAMES ${MPI_C_COMPILER} NO_CACHE REQUIRED)
cmake_path(GET mpicc PARENT_PATH mpi_folder)
cmake_path(GET mpicc EXTENSION mpi_suffix)
find_program(mpicxx mpicxx${mpi_suffix} PATHS ${mpi_folder} NO_DEFAULT_PATH NO_CACHE)
find_program(mpifort mpifort${mpi_suffix} PATHS ${mpi_folder} NO_DEFAULT_PATH NO_CACHE)
find_program(mpirun NAMES mpirun${mpi_suffix} ${MPIEXEC_EXECUTABLE} HINTS ${mpi_folder} NO_CACHE REQUIRED)
configure_file(build.json.in ${PROJECT_BINARY_DIR}/tests/build.json @ONLY)

if(NOT MPITRACE_TEST_PYTHON)
    find_program(first_python python3 NO_CACHE)
    foreach(candidate /usr/bin/python3 ${first_python})
        execute_process(COMMAND ${candidate} -c "import otf2, pytest" RESULT_VARIABLE status ERROR_QUIET)
        if(status EQUAL 0)
            set(MPITRACE_TEST_PYTHON ${candidate} CACHE FILEPATH "A Python that has pytest and otf2" FORCE)
            break()
        endif()
    endforeach()
endif()
if(NOT MPITRACE_TEST_PYTHON)
    message(FATAL_ERROR "The tests need a Python with pytest and otf2: run scripts/packages.sh test, "
                        "or set MPITRACE_TEST_PYTHON")
endif()

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
    cmake_path(GET module STEM name)
    string(REPLACE "test_" "scenarios." name ${name})
    add_test(NAME ${name}
             COMMAND ${MPITRACE_TEST_PYTHON} -m pytest ${module} --build=${PROJECT_BINARY_DIR} --skip-status=77
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS scenarios)
endforeach()
