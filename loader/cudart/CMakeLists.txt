# The run-time library of `cukiln link`, as the objects cukiln-cudart.o and cukiln-cudart-lzma.o. Each has all that
# it calls but libc and NVIDIA's runtime, as local symbols, so it cannot meet a product's own zstd, OpenSSL or
# cukiln. The command has both in itself; they are installed for links from another machine.
set(loader "${PROJECT_SOURCE_DIR}/loader")
file(GLOB own CONFIGURE_DEPENDS *.c)
file(GLOB shared CONFIGURE_DEPENDS "${loader}/codec/*.c" "${loader}/table/*.c")
list(FILTER shared EXCLUDE REGEX "/lzma\\.c$")
list(APPEND shared ../base/sha256.c ../base/sha256_openssl.c ../base/status.c ../base/suggest.c ../base/text.c
  ../os/posix.c)

# The loader's sources are compiled again, since a product has none of this build's sanitizers or counters.
set(plain -fno-lto -fno-sanitize=all -fno-profile-arcs -g0)
function(cukiln_cudart_part name type)
  add_library(${name} ${type} EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF
    ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(${name} PRIVATE ${plain} -O2)
  target_include_directories(${name} PRIVATE "${loader}" "${loader}/include" ${CUKILN_ZSTD_INCLUDE}
    ${CUKILN_OPENSSL_INCLUDE})
endfunction()

separate_arguments(link UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
  list(APPEND link "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
endif()

# Links all that `ROOTS` reach into one object, in which only the symbols that match `GLOBAL` are not local.
function(cukiln_cudart_object file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GLOBAL" "ROOTS;INPUTS;DEPENDS")
  list(TRANSFORM arg_ROOTS PREPEND -Wl,-u,)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${file}")
  add_custom_command(OUTPUT "${object}"
    COMMAND "${CMAKE_C_COMPILER}" ${link} -r -nostdlib -Wl,-d,--gc-sections,--build-id=none ${arg_ROOTS}
      ${arg_INPUTS} -o "${object}.whole"
    COMMAND "${CMAKE_OBJCOPY}" --wildcard "--keep-global-symbol=${arg_GLOBAL}" "${object}.whole"
    COMMAND "${CMAKE_OBJCOPY}" --strip-unneeded "${object}.whole" "${object}"
    DEPENDS ${arg_INPUTS} ${arg_DEPENDS} COMMAND_EXPAND_LISTS VERBATIM)
  if(CUKILN_INSTALL AND NOT SKBUILD)
    install(FILES "${object}" TYPE LIB)
  endif()
  set(objects ${objects} "${object}" PARENT_SCOPE)
endfunction()

cukiln_cudart_part(cukiln_cudart_own OBJECT ${own})
cukiln_cudart_part(cukiln_cudart_shared STATIC ${shared})
target_compile_options(cukiln_cudart_shared PRIVATE -ffunction-sections -fdata-sections)
# One thread at a time can fail, so they share the error message. Storage for each thread would add the dynamic
# linker to the libraries that a product needs.
target_compile_definitions(cukiln_cudart_shared PRIVATE _Thread_local=)
cukiln_cudart_object(cukiln-cudart.o GLOBAL "__wrap_*" ROOTS __wrap___cudaRegisterFatBinary __wrap_cudaLaunchKernel
  INPUTS $<TARGET_OBJECTS:cukiln_cudart_own> $<TARGET_FILE:cukiln_cudart_shared>
    ${CUKILN_ARCHIVE_zstd} ${CUKILN_ARCHIVE_crypto}
  DEPENDS cukiln_cudart_own cukiln_cudart_shared)

if(TARGET cukiln_lzma)
  cukiln_cudart_part(cukiln_cudart_lzma OBJECT ../codec/lzma.c)
  target_include_directories(cukiln_cudart_lzma PRIVATE "${CUKILN_LZMA_INCLUDE}")
  target_compile_definitions(cukiln_cudart_lzma PRIVATE cukiln_lzma_unpack=ck_cudart_lzma_unpack)
  cukiln_cudart_object(cukiln-cudart-lzma.o GLOBAL ck_cudart_lzma_unpack ROOTS ck_cudart_lzma_unpack
    INPUTS $<TARGET_OBJECTS:cukiln_cudart_lzma> ${CUKILN_ARCHIVE_lzma} DEPENDS cukiln_cudart_lzma)
endif()

add_custom_target(cukiln_cudart ALL DEPENDS ${objects})
set_target_properties(cukiln_cudart PROPERTIES CUKILN_OBJECTS "${objects}")
if(NOT PROJECT_IS_TOP_LEVEL AND NOT CUKILN_INSTALL) # a parent builds only what it uses
  set_target_properties(cukiln_cudart PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
