# What the tests and the examples share: whether there is a toolkit, and how a test skips.
option(CUKILN_WITHOUT_TOOLKIT "Build and test as if there were no CUDA toolkit" OFF)
set(CUKILN_CUDA_INCLUDE NOTFOUND)
if(NOT CUKILN_WITHOUT_TOOLKIT)
  find_program(CUKILN_NVCC nvcc HINTS "${CUKILN_TOOLKIT}" ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
endif()
if(CUKILN_NVCC AND NOT CUKILN_WITHOUT_TOOLKIT)
  file(REAL_PATH "${CUKILN_NVCC}" root)
  cmake_path(SET root NORMALIZE "${root}/../..")
  unset(CUKILN_CUDA_INCLUDE)
  find_path(CUKILN_CUDA_INCLUDE nvrtc.h HINTS "${root}" PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endif()

function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
  message(STATUS "${name} is skipped: ${reason}")
endfunction()

# Further arguments are the test's environment.
function(add_gpu_test name program)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "No kernel ran, since"
    ENVIRONMENT "CUKILN_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;${ARGN}" RESOURCE_LOCK gpu)
endfunction()
