# The library that makes tables, which a product links as the run-time compiler. Of the C++ runtime it uses only
# the demangler, and that soname needs no C++ compiler to be installed.
file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  support/*.c syntax/*.c cache/*.c code/*.c nvrtc/*.c)
cukiln_library(cukiln_rtc rtc INCLUDE "${CMAKE_CURRENT_SOURCE_DIR}/include" NEEDS cukiln::device
  LINK -l:libstdc++.so.6 SOURCES ${sources}
  pack/area.c pack/encode.c pack/format1_index.c pack/outline.c pack/pack.c pack/zstd_pack.c)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT CUKILN_INSTALL) # a parent builds only what it uses
  set_target_properties(cukiln_rtc PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Compression, which only the command does. It stands apart so that the run-time compiler needs no liblzma.
if(TARGET cukiln::lzma)
  add_library(cukiln_packing STATIC EXCLUDE_FROM_ALL
    pack/artifact.c pack/blobs.c pack/cubin_strings.c pack/cubin_tables.c pack/cubin_transform.c pack/edit.c
    pack/edit_search.c pack/lzma_pack.c pack/part.c pack/partners.c pack/prefixes.c pack/ptx_transform.c
    pack/script.c pack/sections.c pack/sketch.c)
  target_include_directories(cukiln_packing PRIVATE . ../loader "${CUKILN_ZSTD_INCLUDE}" "${CUKILN_LZMA_INCLUDE}")
  target_link_libraries(cukiln_packing PUBLIC cukiln::rtc cukiln::lzma)
endif()
