add_executable(synthetic_job synthetic_job.cpp synthetic_rank.cpp)
set_target_properties(synthetic_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
# The synthetic job's call stacks are lines of this program.
target_compile_options(synthetic_job PRIVATE -g1)
target_link_libraries(synthetic_job PRIVATE mpitrace_trace)
