# One program for each way of embedding a table, with the static loader and with the DLLs.
cmake_minimum_required(VERSION 3.22)
project(app C)
find_package(cukiln REQUIRED)

foreach(embed IN ITEMS array incbin file)
  cukiln_add_table(${embed} GENERATED ${embed})
  add_executable(${embed}_static app.c)
  target_link_libraries(${embed}_static PRIVATE ${embed} cukiln::device)
  add_executable(${embed}_dll app.c)
  target_link_libraries(${embed}_dll PRIVATE ${embed} cukiln::device_shared)
endforeach()
