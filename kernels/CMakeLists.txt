option(CUKILN_DEMO_FROM_SOURCE "Compile the sample kernels, in place of using the committed table" OFF)
if(CUKILN_DEMO_FROM_SOURCE)
  cukiln_add_table(demo_table PROJECT cukiln.json)
else()
  cukiln_add_table(demo_table GENERATED ../generated)
endif()

add_executable(demo demo.c)
target_link_libraries(demo PRIVATE demo_table cukiln::device -pthread)

if(TARGET cukiln::command) # the only target that writes into the source tree
  add_custom_target(refresh-generated
    COMMAND cukiln::command build kernels/cukiln.json -o generated
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" USES_TERMINAL VERBATIM)
endif()
