set(headers "${CMAKE_CURRENT_SOURCE_DIR}/include")
if(WIN32)
  set(platform os/windows.c base/sha256_bcrypt.c)
  set_source_files_properties(${platform} PROPERTIES COMPILE_DEFINITIONS WIN32_LEAN_AND_MEAN)
else()
  set(platform os/posix.c base/sha256_openssl.c)
endif()

file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS codec/*.c table/*.c runtime/*.c)
list(FILTER sources EXCLUDE REGEX "^codec/lzma\\.c$")
cukiln_library(cukiln cukiln INCLUDE "${headers}" LINK cukiln::dependencies SOURCES
  ${platform} base/arguments.c base/sha256.c base/status.c base/status_name.c base/suggest.c base/text.c
  ${sources})

file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS device/*.c)
cukiln_library(cukiln_device device INCLUDE "${headers}" NEEDS cukiln::cukiln SOURCES ${sources})

# The codec of --compress smallest. The command needs it; a loader built alone does without if liblzma is absent.
find_path(CUKILN_LZMA_INCLUDE lzma.h)
mark_as_advanced(CUKILN_LZMA_INCLUDE)
if(TARGET cukiln::liblzma AND CUKILN_LZMA_INCLUDE)
  cukiln_library(cukiln_lzma lzma INCLUDE "${headers}" LINK cukiln::liblzma SOURCES codec/lzma.c)
  set_source_files_properties(codec/lzma.c PROPERTIES INCLUDE_DIRECTORIES "${CUKILN_LZMA_INCLUDE}")
endif()

# A product should link little, and these run once an area, once a kernel or on a failure. The rest is on a
# launch's path, or does work for each byte of a cubin.
if(NOT MSVC)
  set_source_files_properties(base/arguments.c base/sha256.c base/status.c base/suggest.c base/text.c os/posix.c
    codec/ptx_restore.c table/area.c table/blob.c table/directory.c table/driver_rule.c table/fatbin.c table/format1.c
    table/format2.c table/header.c table/kept_ptx.c table/reader.c table/select.c table/table.c table/target.c
    table/variables.c runtime/areas.c runtime/context.c runtime/driver.c runtime/jit.c runtime/launch_log.c
    runtime/log.c runtime/module.c runtime/open.c runtime/preload.c runtime/report.c runtime/symbols.c
    PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(cudart)
endif()
