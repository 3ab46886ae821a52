cmake_minimum_required(VERSION 3.22)
project(plugins C)
add_subdirectory("${CUKILN}" cukiln)

cukiln_add_table(one_table GENERATED "${CUKILN}/generated")
add_library(one MODULE plugin.c)
target_link_libraries(one PRIVATE one_table)

cukiln_add_table(two_table GENERATED "${CUKILN}/tests/format1/generated")
add_library(two MODULE plugin.c)
target_compile_definitions(two PRIVATE SECOND)
target_link_libraries(two PRIVATE two_table)

add_executable(host host.c)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
