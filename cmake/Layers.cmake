# mpitrace_forbid(TARGET HEADER...) makes including one of these headers in TARGET a compile error.
# Leaving an include path out is not enough, since distributions put OTF2 and MPI on the default one.
function(mpitrace_forbid target)
    string(MAKE_C_IDENTIFIER "${ARGN}" name)
    set(folder ${PROJECT_BINARY_DIR}/forbidden/${name})
    foreach(header IN LISTS ARGN)
        file(CONFIGURE OUTPUT ${folder}/${header}
             CONTENT "#error \"This layer may not use ${header}: see docs/architecture.md\"\n")
    endforeach()
    target_include_directories(${target} BEFORE PRIVATE ${folder})
endfunction()
