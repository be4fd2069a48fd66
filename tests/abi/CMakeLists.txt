add_library(abi_probe SHARED probe.cpp ${PROJECT_SOURCE_DIR}/src/intercept/process/linkage.cpp
            $<TARGET_OBJECTS:intercept_abi>)
target_include_directories(abi_probe SYSTEM PRIVATE $<TARGET_PROPERTY:intercept_abi,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(abi_probe PRIVATE mpitrace_trace)
set_target_properties(abi_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
