if(NOT TARGET cukiln::command)
  message(FATAL_ERROR "The tests need CUKILN_BUILD_TOOLS")
endif()
find_library(CUKILN_CMOCKA_LIBRARY cmocka REQUIRED)
include_directories(. ../loader)

# In a folder of its own, so that no program finds it unless a test points there.
add_library(fake_cuda SHARED fake/contexts.c fake/images.c fake/launches.c fake/memory.c fake/modules.c fake/streams.c)
set(fake_folder "${PROJECT_BINARY_DIR}/fake")
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${fake_folder}")
target_include_directories(fake_cuda PRIVATE ../loader/include)
target_link_options(fake_cuda PRIVATE LINKER:-Bsymbolic)

add_library(fixture STATIC support/fixture.c support/forge.c)
target_link_libraries(fixture PUBLIC cukiln_verbs)
target_compile_options(fixture INTERFACE -Wno-deprecated-declarations) # cmocka 2 deprecates calls that 1 needs

add_custom_target(ported DEPENDS cukiln_command demo test_driver) # what ci/ports runs on another Linux
foreach(suite IN ITEMS selection identity contexts launches checks host names faults integrity format1 format2 format3 rtc catalog)
  add_executable(test_${suite} loader/${suite}.c loader/harness.c)
  target_link_libraries(test_${suite} PRIVATE fixture fake_cuda "${CUKILN_CMOCKA_LIBRARY}")
  target_link_options(test_${suite} PRIVATE LINKER:--disable-new-dtags) # the fake must win over a real driver
  add_test(NAME loader.${suite} COMMAND test_${suite})
  add_dependencies(ported test_${suite})
endforeach()
set_tests_properties(loader.format1 PROPERTIES WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/format1")
set_tests_properties(loader.integrity loader.format3 PROPERTIES WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/codec/samples")
target_link_options(test_faults PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=free,--wrap=ZSTD_createDCtx,--wrap=pthread_create)

add_library(codec_properties STATIC codec/properties.c)
target_link_libraries(codec_properties PUBLIC cukiln_verbs)
foreach(suite IN ITEMS transforms edits compression partners)
  add_executable(test_${suite} codec/${suite}.c)
  target_link_libraries(test_${suite} PRIVATE codec_properties fixture "${CUKILN_CMOCKA_LIBRARY}")
  add_test(NAME codec.${suite} COMMAND test_${suite} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/codec/samples")
endforeach()

set_tests_properties(loader.rtc PROPERTIES SKIP_REGULAR_EXPRESSION "[0-9] SKIPPED")

if(CUKILN_CUDA_INCLUDE)
  add_executable(test_declarations loader/declarations.c loader/older_declarations.c)
  target_include_directories(test_declarations SYSTEM PRIVATE "${CUKILN_CUDA_INCLUDE}")
  target_link_libraries(test_declarations PRIVATE cukiln_verbs)
  add_test(NAME loader.declarations COMMAND test_declarations)
else()
  add_skipped_test(loader.declarations "it needs the CUDA toolkit")
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(environment "CUKILN_BUILD_DIR=${PROJECT_BINARY_DIR}" "CUKILN_CFLAGS=${CMAKE_C_FLAGS}" PYTHONDONTWRITEBYTECODE=1)
if(CUKILN_CUDA_INCLUDE)
  list(APPEND environment CUKILN_WITH_TOOLKIT=1)
endif()
file(GLOB suites RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/command" CONFIGURE_DEPENDS command/test_*.py)
list(TRANSFORM suites REPLACE "^test_(.*)\\.py$" "\\1")
foreach(suite IN LISTS suites)
  add_test(NAME command.${suite} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/command/test_${suite}.py")
  set_tests_properties(command.${suite} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(command.oracle command.linked_areas command.random_edits command.typed command.toolchain
  command.consumers PROPERTIES COST 60) # the long ones start first
# Many steps at once, on shared files and one cache. It is the generator's case for the thread sanitizer.
add_test(NAME command.threads COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/command/test_cache.py" Threads)
set_tests_properties(command.threads PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
foreach(suite IN ITEMS calls inputs output release running) # ci/link has the slower ones
  add_test(NAME link.${suite} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/link/test_${suite}.py")
  set_tests_properties(link.${suite} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "${environment};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/command")
endforeach()
add_executable(test_large_table command/large_table.c)
target_link_libraries(test_large_table PRIVATE cukiln_verbs)
add_test(NAME command.large_table COMMAND test_large_table)
add_test(NAME command.generated COMMAND cukiln::command check kernels/cukiln.json -o generated
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

add_subdirectory(syntax)
add_subdirectory(gpu)
add_subdirectory(fuzz)
