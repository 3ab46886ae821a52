# These need no test framework, and run from any folder: copy bin/ to a machine with a GPU.
add_executable(test_driver driver_cases.c check.c)
target_link_libraries(test_driver PRIVATE demo_table)
add_gpu_test(gpu.driver test_driver)
add_test(NAME loader.fake_driver COMMAND test_driver)
set_tests_properties(loader.fake_driver PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=${fake_folder}")

add_gpu_test(gpu.demo demo)
add_gpu_test(gpu.demo.jit demo CUKILN_FORCE_PTX_JIT=1)
add_gpu_test(gpu.demo.tier80 demo CUKILN_TIER=80)
add_test(NAME gpu.fatbins COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/fatbin_cases.py" $<TARGET_FILE:cukiln::command>)
add_test(NAME gpu.extension COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/extension_cases.py" $<TARGET_FILE:cukiln::command>)
set_tests_properties(gpu.fatbins gpu.extension PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)

if(NOT CUKILN_CUDA_INCLUDE)
  add_skipped_test(gpu.loader "its kernels need the CUDA toolkit")
  return()
endif()
cukiln_add_table(real SOURCES features.cu TIERS 75 90 SMS 90 EMBED file)
cukiln_add_table(kept SOURCES answer.ptx SMS 90 PTX none KEEP_PTX "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kept")
add_executable(test_gpu loader_cases.c check.c)
target_link_libraries(test_gpu PRIVATE real kept demo_table cukiln::rtc)
add_custom_command(TARGET test_gpu POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_PROPERTY:real,CUKILN_TABLE_FILE>" "$<TARGET_FILE_DIR:test_gpu>" VERBATIM)
add_gpu_test(gpu.loader test_gpu)

cukiln_add_table(host SOURCES host.cu exact.ptx TIERS 75 90 SMS 90)
add_executable(test_gpu_host host_cases.c check.c)
target_include_directories(test_gpu_host SYSTEM PRIVATE "${CUKILN_CUDA_INCLUDE}")
target_link_libraries(test_gpu_host PRIVATE host cukiln::device)
add_gpu_test(gpu.host test_gpu_host)

cukiln_add_table(linked TIERS 80 SMS 80 86 89 90 100 120
  AREA shared SOURCE linked/apply.cu linked/curve.cu linked/gain.cu
  AREA nested SOURCE linked/nested.cu LINK)
add_executable(test_linked linked_cases.c check.c)
target_link_libraries(test_linked PRIVATE linked cukiln::device)
add_gpu_test(gpu.linked test_linked)

add_executable(test_cubins cubin_cases.c check.c)
target_link_libraries(test_cubins PRIVATE cukiln_verbs)
find_library(CUKILN_curand NAMES curand libcurand.so.10 HINTS "${CUKILN_CUDA_INCLUDE}/.." PATH_SUFFIXES lib64 lib)
if(CUKILN_curand)
  add_gpu_test(gpu.cubins "test_cubins;${CUKILN_curand}")
else()
  add_skipped_test(gpu.cubins "it needs cuRAND")
endif()
