# Copies the static libcrypto, zstd and liblzma into the build as libcukiln_libNAME.a, with their symbols hidden.
# The copies are installed with cukiln, so a product links them by a plain -l, needs no linker option to keep them
# out of its exports, and needs none of their packages. CUKILN_ARCHIVE_NAME is set to each copy that was made.
set(_cukiln_archives "${PROJECT_BINARY_DIR}/lib")

function(cukiln_run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Links what `input` has of `symbols` into `object`. A symbol that any part of a link declares hidden is hidden.
function(cukiln_hide object input symbols)
  list(TRANSFORM symbols REPLACE ".+" "__asm__(\".hidden \\0\\\\n.globl \\0\")")
  file(WRITE "${work}/hide.c" "${symbols};\n")
  separate_arguments(options UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND options "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
  endif()
  cukiln_run("${CMAKE_C_COMPILER}" ${options} -w -g0 -fno-lto -fno-sanitize=all -r -nostdlib -Wl,-d
    hide.c "${input}" -o "${object}")
endfunction()

# Only SHA-256 is taken. A whole libcrypto.a would also answer the product's own calls of OpenSSL, and the product
# would then run a second OpenSSL beside the one that its libssl.so uses.
function(cukiln_take_sha256 archive)
  set(symbols SHA256_Init SHA256_Update SHA256_Final)
  cukiln_hide(hidden/sha256.o "${archive}" "${symbols}")
  list(TRANSFORM symbols PREPEND --keep-global-symbol=)
  cukiln_run("${CMAKE_OBJCOPY}" ${symbols} hidden/sha256.o)
  cukiln_run("${CMAKE_OBJCOPY}" --weaken hidden/sha256.o) # the product may link libcrypto.a too
endfunction()

# The members stay apart, so that a product links only those that it calls.
function(cukiln_take_members archive)
  cukiln_run("${CMAKE_AR}" x "${archive}")
  file(GLOB members RELATIVE "${work}" "${pattern}/*.o")
  cukiln_run("${CMAKE_NM}" --print-file-name --extern-only --defined-only --portability ${members})
  foreach(member IN LISTS members)
    string(REGEX MATCHALL "\n${member}: [^ ]+" symbols "\n${output}")
    list(TRANSFORM symbols REPLACE ".* " "")
    if(symbols)
      cukiln_hide(hidden/${member} ${member} "${symbols}")
    endif()
  endforeach()
endfunction()

function(cukiln_copy_archive name take)
  set(copy "${_cukiln_archives}/libcukiln_lib${name}.a")
  find_library(CUKILN_LIBRARY_lib${name}.a lib${name}.a)
  mark_as_advanced(CUKILN_LIBRARY_lib${name}.a)
  set(archive "${CUKILN_LIBRARY_lib${name}.a}")
  if(NOT archive)
    return()
  endif()
  set(CUKILN_ARCHIVE_${name} "${copy}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${archive}")
  file(SHA256 "${archive}" hash) # a package's update may have an older time than the copy
  if(EXISTS "${copy}" AND hash STREQUAL _CUKILN_COPIED_${name})
    return()
  endif()

  set(work "${PROJECT_BINARY_DIR}/CMakeFiles/lib${name}")
  string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${work}")
  file(REMOVE_RECURSE "${work}")
  file(MAKE_DIRECTORY "${work}/hidden" "${_cukiln_archives}")
  cmake_language(CALL ${take} "${archive}")
  file(GLOB objects RELATIVE "${work}" "${pattern}/hidden/*.o")
  cukiln_run("${CMAKE_AR}" rcsD copy.a ${objects})
  file(RENAME "${work}/copy.a" "${copy}")
  file(REMOVE_RECURSE "${work}")
  set(_CUKILN_COPIED_${name} ${hash} CACHE INTERNAL "")
endfunction()

if(CUKILN_STATIC_DEPENDENCIES AND NOT WIN32)
  cukiln_copy_archive(crypto cukiln_take_sha256)
  cukiln_copy_archive(zstd cukiln_take_members)
  cukiln_copy_archive(lzma cukiln_take_members)
endif()
