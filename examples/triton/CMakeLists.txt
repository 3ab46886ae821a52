# A project of its own, built against an installed cukiln, with no CUDA toolkit. docs/sources.md has the steps.
cmake_minimum_required(VERSION 3.22)
project(triton_softmax C)
find_package(cukiln 2.0 REQUIRED)

if(NOT EXISTS "${PROJECT_SOURCE_DIR}/compiled/softmax_sizes.h")
  message(FATAL_ERROR "The kernel is not compiled yet: run ./compile-kernel")
endif()

cukiln_add_table(kernels AREA softmax
  SOURCE compiled/softmax_80.ptx compiled/softmax_80.cubin compiled/softmax_90.cubin compiled/softmax_100.cubin)

add_executable(triton_softmax main.c)
target_link_libraries(triton_softmax PRIVATE kernels cukiln::device m)
