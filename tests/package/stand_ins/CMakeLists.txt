# Builds the bundle in the folder INGOT as a Zephyr module or an ESP-IDF component, as WAY says,
# with stand-ins for those systems' commands. It tests the bundle's files, and neither system.
cmake_minimum_required(VERSION 3.16)
project(stand_ins C)

set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CONFIG_INGOT y)
set(CONFIG_INGOT_NO_SIMD y)
set(CONFIG_INGOT_CONFIG_FILE nothing.h)

macro(zephyr_library_named name)
    add_library(${name} STATIC)
    set(ZEPHYR_CURRENT_LIBRARY ${name})
endmacro()

function(zephyr_library_sources)
    target_sources(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
endfunction()

function(zephyr_include_directories)
    target_include_directories(${ZEPHYR_CURRENT_LIBRARY} PUBLIC ${ARGN})
endfunction()

function(zephyr_compile_definitions)
    target_compile_definitions(${ZEPHYR_CURRENT_LIBRARY} PUBLIC ${ARGN})
endfunction()

macro(idf_component_register)
    cmake_parse_arguments(component "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    set(COMPONENT_LIB ingot)
    add_library(ingot STATIC ${component_SRCS})
    target_include_directories(ingot PUBLIC ${component_INCLUDE_DIRS})
endmacro()

function(idf_build_get_property variable property)
    set(${variable} "${IDF_${property}}" PARENT_SCOPE)
endfunction()

if(WAY STREQUAL zephyr)
    set(APPLICATION_SOURCE_DIR "${PROJECT_SOURCE_DIR}")
    set(ZEPHYR_CURRENT_MODULE_DIR "${INGOT}")
    add_subdirectory("${INGOT}/zephyr" ingot)
else()
    set(ESP_PLATFORM 1)
    set(IDF_PROJECT_DIR "${PROJECT_SOURCE_DIR}")
    add_subdirectory("${INGOT}" ingot)
endif()
