# The loader's suites for MinGW. ci/ports runs them under wine, with the fake driver in System32.
# Their tables are made by parts of the compiler, which is for Linux alone: posix.c has the calls that those need.
set(CUKILN_CMOCKA_SOURCE "" CACHE PATH "cmocka's source folder")
if(NOT MINGW OR NOT EXISTS "${CUKILN_CMOCKA_SOURCE}/src/cmocka.c")
  message(FATAL_ERROR "The tests for Windows need MinGW and CUKILN_CMOCKA_SOURCE: see ci/ports")
endif()
set(tests "${PROJECT_SOURCE_DIR}/tests")
set(compiler "${PROJECT_SOURCE_DIR}/compiler")

add_library(cmocka STATIC "${CUKILN_CMOCKA_SOURCE}/src/cmocka.c")
target_include_directories(cmocka SYSTEM PUBLIC "${CUKILN_CMOCKA_SOURCE}/include")
target_compile_options(cmocka PRIVATE -w)
target_compile_definitions(cmocka PRIVATE HAVE_INTTYPES_H HAVE_SIGNAL_H HAVE_MALLOC_H HAVE_VSNPRINTF HAVE_SNPRINTF)

# This machine's elf.h only declares a file format. What it includes is of no use here.
configure_file(/usr/include/elf.h include/elf.h COPYONLY)
file(CONFIGURE OUTPUT include/bits/auxv.h CONTENT "")
include_directories(SYSTEM "${CMAKE_CURRENT_BINARY_DIR}/include")
include_directories("${tests}" "${compiler}" "${PROJECT_SOURCE_DIR}/loader" "${PROJECT_SOURCE_DIR}/loader/include"
  "${CUKILN_ZSTD_INCLUDE}" "${CUKILN_LZMA_INCLUDE}")
add_library(posix STATIC posix.c)
target_compile_options(posix PUBLIC -include "${CMAKE_CURRENT_SOURCE_DIR}/posix.h")
target_link_libraries(posix PUBLIC -pthread)

file(GLOB sources CONFIGURE_DEPENDS "${tests}/fake/*.c")
add_library(fake_cuda SHARED ${sources})
set_target_properties(fake_cuda PROPERTIES PREFIX "" OUTPUT_NAME nvcuda RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake")
target_link_libraries(fake_cuda PRIVATE posix)
target_link_options(fake_cuda PRIVATE -static) # the loader lets a driver take DLLs from System32 alone

execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libstdc++-6.dll
  OUTPUT_VARIABLE demangler OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB sources CONFIGURE_DEPENDS "${tests}/support/*.c" "${compiler}/pack/*.c")
add_library(fixture STATIC ${sources} files.c "${tests}/loader/harness.c"
  "${compiler}/support/arena.c" "${compiler}/code/declarations.c" "${compiler}/code/demangled.c"
  "${compiler}/code/instances.c" "${compiler}/code/kernels.c" "${compiler}/code/ptx.c"
  "${compiler}/syntax/elf.c" "${compiler}/syntax/ptx.c" "${compiler}/syntax/symbol.c")
target_link_libraries(fixture PUBLIC cukiln::device cukiln::lzma fake_cuda posix cmocka "${demangler}")

file(GLOB suites CONFIGURE_DEPENDS "${tests}/loader/*.c")
list(FILTER suites EXCLUDE REGEX "/(harness|rtc|declarations|older_declarations)\\.c$")
foreach(source IN LISTS suites ITEMS system.c)
  cmake_path(GET source STEM suite)
  add_executable(test_${suite} "${source}")
  target_link_libraries(test_${suite} PRIVATE fixture)
  add_test(NAME loader.${suite} COMMAND test_${suite})
endforeach()
set_tests_properties(loader.format1 PROPERTIES WORKING_DIRECTORY "${tests}/format1")
set_tests_properties(loader.integrity loader.format3 PROPERTIES WORKING_DIRECTORY "${tests}/codec/samples")
# With a static libgcc, the memory of thread-local variables would count as the loader's.
target_link_options(test_faults PRIVATE -shared-libgcc
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=free,--wrap=ZSTD_createDCtx,--wrap=pthread_create)
