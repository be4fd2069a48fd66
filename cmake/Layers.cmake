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

# mpitrace_layer(PREFIX NAME [OBJECT] [FOLDERS FOLDER...] [USES NAME...] [ALONE FILE...]) makes the library
# PREFIX_NAME from the files directly in FOLDERS, by default the folder NAME. It fails to build if one of them includes
# a file below the current source folder that is neither its own nor in a layer that it USES. Those layers come first
# and have the same PREFIX, so no circle can be written. The files in ALONE stay out of the unity build.
function(mpitrace_layer prefix name)
    cmake_parse_arguments(PARSE_ARGV 2 layer OBJECT "" "FOLDERS;USES;ALONE")
    set(target ${prefix}_${name})
    if(NOT layer_FOLDERS)
        set(layer_FOLDERS ${name})
    endif()
    list(TRANSFORM layer_FOLDERS APPEND /*.[ch]pp OUTPUT_VARIABLE patterns)
    file(GLOB files CONFIGURE_DEPENDS ${patterns})
    list(TRANSFORM layer_USES PREPEND ${prefix}_)
    set(allowed ${layer_FOLDERS})
    foreach(used IN LISTS layer_USES)
        get_target_property(folders ${used} MPITRACE_FOLDERS)
        list(APPEND allowed ${folders})
    endforeach()

    # An include path cannot do this: it would have to lead to whatever the layers below include, too.
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
    add_custom_command(OUTPUT ${target}.checked
        COMMAND ${CMAKE_COMMAND} -DLAYER=${name} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${files}"
                "-DALLOWED=${allowed}" "-DSEARCH=$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>" -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch ${target}.checked
        DEPENDS ${files} ${script} ${CMAKE_CURRENT_LIST_FILE}
        COMMENT "Checking what the layer ${name} includes" VERBATIM)

    if(layer_OBJECT)
        add_library(${target} OBJECT ${files})
    else()
        add_library(${target} STATIC ${files})
    endif()
    mpitrace_compile_by_folder(${target} ${layer_ALONE})
    target_sources(${target} PRIVATE ${target}.checked)
    target_link_libraries(${target} PUBLIC ${layer_USES})
    set_target_properties(${target} PROPERTIES MPITRACE_FOLDERS "${layer_FOLDERS}" LINKER_LANGUAGE CXX)
endfunction()
