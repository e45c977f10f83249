# For projects that use CMake: generates the bundle, which defines ingot::ingot and ingot::convert.
# Ingot itself is built and tested with make.
cmake_minimum_required(VERSION 3.16)
project(ingot C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     formats/* kernels/* runtime/* tools/convert/* tools/package/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

execute_process(COMMAND sh tools/package/amalgamate "${PROJECT_BINARY_DIR}/bundle"
                WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" RESULT_VARIABLE failure)
if(failure)
    message(FATAL_ERROR "Cannot generate Ingot's bundle, which takes sh and awk: ${failure}. "
                        "Run `make amalgamation` where they are, and use build/amalgamation.")
endif()
add_subdirectory("${PROJECT_BINARY_DIR}/bundle" bundle-build)
