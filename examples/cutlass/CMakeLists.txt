# A project of its own, built against an installed cukiln. docs/cutlass.md has the steps.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90a)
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
target_compile_features(cutlass INTERFACE cuda_std_17)
target_compile_options(cutlass INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)

cukiln_add_table(kernels AREA gemm SOURCE gemm.cu INSTANTIATE "f16=cutlass::device_kernel<example::Kernel>")
target_link_libraries(kernels PUBLIC cutlass)

add_executable(cutlass_gemm main.c launch.cu)
target_link_libraries(cutlass_gemm PRIVATE kernels cukiln::device)
