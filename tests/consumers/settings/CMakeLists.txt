# Settings on a table's target reach its kernels. The test writes the sources, as their names are odd.
cmake_minimum_required(VERSION 3.22)
project(app C)
find_package(cukiln REQUIRED)

add_library(inner INTERFACE)
target_compile_definitions(inner INTERFACE "PAIR(a,b)=a + b")
add_library(outer INTERFACE)
target_link_libraries(outer INTERFACE inner)
target_include_directories(outer SYSTEM INTERFACE "${CMAKE_SOURCE_DIR}/system")
add_library(imported INTERFACE IMPORTED)
target_include_directories(imported INTERFACE "${CMAKE_SOURCE_DIR}/imported")

add_subdirectory(kernels) # so that the include folders lie outside the tables' root

foreach(table IN ITEMS from_sources from_area from_project)
  target_include_directories(${table} PRIVATE "$<1:${CMAKE_SOURCE_DIR}/R&D's, #1>")
  target_compile_definitions(${table} PUBLIC "NAME=$<IF:$<CONFIG:Debug>,debug,other>" "TEXT=\"a, 'b' $c\"")
endforeach()
