# mpitrace_compile_by_folder(TARGET [FILE...]) compiles each folder of TARGET as one unit, but for the files named.
# Most of a file's compile time goes into the standard headers, so this halves the build and the linter's run. The
# files of a folder cannot reuse a private name. -DMPITRACE_UNITY=OFF compiles each alone, which suits an editor.
option(MPITRACE_UNITY "Compile each folder as one unit" ON)

function(mpitrace_compile_by_folder target)
    if(NOT MPITRACE_UNITY)
        return()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(GET source FILENAME name)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        if(group AND NOT name IN_LIST ARGN)
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        endif()
    endforeach()
endfunction()
