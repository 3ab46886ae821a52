# A project of its own, built against an installed cukiln. docs/cutlass.md has the steps.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90-real) # for launch.cu, which has no kernel
project(cutlass_gemm C CUDA)
find_package(cukiln 2.0 REQUIRED)

set(CUTLASS_INCLUDE "${PROJECT_SOURCE_DIR}/include" CACHE PATH "The folder that holds cutlass/ and cute/")
if(NOT EXISTS "${CUTLASS_INCLUDE}/cutlass/cutlass.h")
  message(FATAL_ERROR "CUTLASS is not in ${CUTLASS_INCLUDE}: run ./fetch-headers, or set CUTLASS_INCLUDE")
endif()

# What the kernel and the host code share. Without NDEBUG, CUTLASS's assertions make ptxas serialise wgmma.
add_library(cutlass INTERFACE)
target_include_directories(cutlass SYSTEM INTERFACE "${CUTLASS_INCLUDE}")
target_compile_definitions(cutlass INTERFACE NDEBUG)

cukiln_add_table(kernels TIERS 90a SMS 90 FLAGS -std=c++17 --expt-relaxed-constexpr
  AREA gemm SOURCE gemm.cu INSTANTIATE "f16=cutlass::device_kernel<example::Kernel>")
target_link_libraries(kernels PUBLIC cutlass)

add_executable(cutlass_gemm main.c launch.cu)
target_compile_features(cutlass_gemm PRIVATE cuda_std_17)
target_compile_options(cutlass_gemm PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_link_libraries(cutlass_gemm PRIVATE kernels cukiln::device)
