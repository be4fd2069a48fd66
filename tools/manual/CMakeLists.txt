add_executable(mpitrace_manual main.cpp)
set_target_properties(mpitrace_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mpitrace_manual PRIVATE mpitrace_analyzer)
target_compile_options(mpitrace_manual PRIVATE -O0)

function(mpitrace_document template form output)
    set(output ${PROJECT_BINARY_DIR}/share/${output})
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    configure_file(${template} ${template} @ONLY)
    add_custom_command(OUTPUT ${output} COMMAND mpitrace_manual ${form} ${template} ${output}
                       DEPENDS mpitrace_manual ${CMAKE_CURRENT_BINARY_DIR}/${template} VERBATIM)
    add_custom_target(mpitrace_${form} ALL DEPENDS ${output})
    install(FILES ${output} ${ARGN})
endfunction()

mpitrace_document(mpitrace.1.in man man/man1/mpitrace.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
mpitrace_document(completion.bash.in bash bash-completion/completions/mpitrace
                  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Below /usr, Debian's zsh looks only in vendor-completions.
mpitrace_document(completion.zsh.in zsh zsh/site-functions/_mpitrace
                  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${PROJECT_BINARY_DIR}/share/zsh/site-functions/_mpitrace
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
