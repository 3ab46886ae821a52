/* The only file that cukiln compiles. CMakeLists.txt instantiates CUTLASS's own entry point for the GEMM. */
#include "gemm.cuh"

#include <cutlass/device_kernel.h>
