cmake_minimum_required(VERSION 3.22)
project(app C)

if(WAY STREQUAL "package")
  find_package(cukiln 2.0 REQUIRED)
elseif(WAY STREQUAL "subdirectory")
  add_subdirectory("${CUKILN}" cukiln)
else()
  include(FetchContent)
  FetchContent_Declare(cukiln GIT_REPOSITORY "${CUKILN}" GIT_TAG main)
  FetchContent_MakeAvailable(cukiln)
endif()
add_custom_target(demo) # cukiln's own build has a target of this name

cukiln_add_table(kernels SOURCES vector.cu INCLUDE include TIERS 80 SMS 90)
add_executable(app main.c)
target_link_libraries(app PRIVATE kernels)

if(WAY STREQUAL "package")
  cukiln_add_table(from_file PROJECT cukiln.json SHARED_LOADER)
  add_executable(app_shared main.c)
  target_link_libraries(app_shared PRIVATE from_file)

  cukiln_add_table(full NAME named SMS 90 INCLUDE include DEFINE "TEXT=\"a, b\"" FLAGS --use_fast_math
    EMBED incbin COMPRESS best COMPILER nvrtc CUBINS every-tier MIN_DRIVER 13.0
    AREA own SOURCE vector.cu TIERS 75 80 PTX 80 DEFINE OWN=1 TIER_DEFINE 75:OLD=1 INSTANTIATE "fill_i=fill<int, 2>")
endif()
