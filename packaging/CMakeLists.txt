# Every installed file finds the others by a relative path, so that the prefix can be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# OTF2 is linked statically, and its licence asks for its notice to go with it.
find_file(OTF2_NOTICE NAMES libopen-trace-format2-dev/copyright otf2/COPYING HINTS ${OTF2_INCLUDE_DIR}/../share/doc)
if(OTF2_NOTICE)
    install(FILES ${OTF2_NOTICE} TYPE DOC RENAME copyright.otf2)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mpitrace)
configure_package_config_file(mpitraceConfig.cmake.in mpitraceConfig.cmake INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(mpitraceConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mpitraceConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/mpitraceConfigVersion.cmake
        DESTINATION ${package_folder})

foreach(kind BIN INCLUDE LIB)
    file(RELATIVE_PATH pc_${kind} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${kind}DIR})
    string(REGEX REPLACE "/$" "" pc_${kind} ${pc_${kind}})
endforeach()
configure_file(mpitrace.pc.in mpitrace.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mpitrace.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mpitrace authors")
set(CPACK_PACKAGE_VENDOR "The mpitrace authors")
set(CPACK_PACKAGE_DESCRIPTION "A preloaded library records the MPI calls of an unchanged program to OTF2.
The mpitrace command finds leaked handles and shows where the time went.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1 | libdw1t64") # Loaded at run time, so dpkg-shlibdeps misses it.
include(CPack)
