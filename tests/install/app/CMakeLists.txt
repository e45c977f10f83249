# An app that uses each target of an installed Ingot.
cmake_minimum_required(VERSION 3.16)
project(app C)

find_package(ingot 1.0 REQUIRED)
find_package(ingot REQUIRED) # as a second part of the app would

add_executable(static ../../../examples/digits/classify.c)
target_link_libraries(static PRIVATE ingot::ingot)

add_executable(shared ../../../examples/digits/classify.c)
target_link_libraries(shared PRIVATE ingot::shared)

add_executable(converter text_importer.c ../../package/convert_and_run.c)
target_link_libraries(converter PRIVATE ingot::ingot ingot::convert)
