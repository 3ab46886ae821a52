# first/ is the README's example, a project of its own that the tests build against an installed cukiln.
# cutlass/ is one too, but it needs CUTLASS's headers and is too slow to build for the tests.
function(add_example name)
  foreach(need IN LISTS ARGN)
    if(NOT need)
      add_skipped_test(gpu.example.${name} "it needs the CUDA toolkit (${need})")
      return()
    endif()
  endforeach()
  list(FILTER ARGN EXCLUDE REGEX "/include/?$")
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE demo_table cukiln::device ${ARGN})
  if(CUKILN_CUDA_INCLUDE)
    target_include_directories(example_${name} SYSTEM PRIVATE "${CUKILN_CUDA_INCLUDE}")
  endif()
  add_gpu_test(gpu.example.${name} example_${name})
endfunction()

foreach(library IN ITEMS cudart cublas curand)
  find_library(CUKILN_${library} NAMES ${library} lib${library}.so.13 lib${library}.so.12 lib${library}.so.10
    HINTS "${CUKILN_CUDA_INCLUDE}/.." PATH_SUFFIXES lib64 lib)
endforeach()

add_example(planner)
add_example(run_time cukiln::rtc)
add_example(graph "${CUKILN_CUDA_INCLUDE}")
add_example(cuda_malloc "${CUKILN_CUDA_INCLUDE}" "${CUKILN_cudart}")
add_example(libraries "${CUKILN_CUDA_INCLUDE}" "${CUKILN_cublas}" "${CUKILN_curand}")
