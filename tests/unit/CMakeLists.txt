find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources} ${PROJECT_SOURCE_DIR}/src/intercept/launcher.cpp)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# Optimising Catch2's macros takes longer than running the tests.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE MPITRACE_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(unit_tests PRIVATE mpitrace_trace OTF2::OTF2 fmt::fmt Catch2::Catch2)
if(TARGET mpitrace_analyzer)
    target_link_libraries(unit_tests PRIVATE mpitrace_analyzer)
endif()
mpitrace_compile_by_folder(unit_tests main.cpp)
add_test(NAME unit COMMAND unit_tests)
