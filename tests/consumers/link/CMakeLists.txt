# A CUDA project that knows nothing of cukiln, unless WAY is set.
cmake_minimum_required(VERSION 3.22)
project(app CXX CUDA)
set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "env LAUNCHED=1") # as projects set ccache there

add_subdirectory(lib)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE shared)
add_executable(separable main.cpp $<TARGET_OBJECTS:fill> relocatable.cu)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

if(WAY STREQUAL subdirectory)
  add_subdirectory("${CUKILN}" cukiln)
elseif(WAY)
  find_package(${WAY} REQUIRED)
endif()
if(WAY)
  cukiln_link(shared NAME named MANIFEST "it's $here/named.json" COMPRESS fast AT_START OPTIONS --quiet)
  cukiln_link(separable)
  install(FILES "$<TARGET_GENEX_EVAL:separable,$<TARGET_PROPERTY:separable,CUKILN_MANIFEST>>" DESTINATION share)
endif()
