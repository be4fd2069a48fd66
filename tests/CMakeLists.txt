add_subdirectory(unit)
if(TARGET mpitrace AND MPITRACE_ANALYZER)
    add_subdirectory(scenarios)
endif()
