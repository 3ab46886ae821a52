macro(cukiln_do_without name package)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "The cukiln command needs lib${name} (Debian: ${package}). "
      "-DCUKILN_BUILD_TOOLS=OFF builds the loader alone.")
  endif()
  message(STATUS "cukiln: no lib${name}, so no cukiln command; GENERATED tables need none")
  return()
endmacro()

if(NOT TARGET cukiln_packing)
  cukiln_do_without(lzma liblzma-dev)
endif()

# The libraries that the command alone needs. Each but zlib has a header of its own name.
set(command_includes "")
set(command_libraries "")
foreach(name IN ITEMS jansson archive lz4 z)
  string(TOUPPER "CUKILN_${name}" prefix)
  find_library(${prefix}_LIBRARY ${name})
  string(REGEX REPLACE "^z$" "zlib" header ${name})
  find_path(${prefix}_INCLUDE ${header}.h)
  mark_as_advanced(${prefix}_LIBRARY ${prefix}_INCLUDE)
  if(NOT ${prefix}_LIBRARY OR NOT ${prefix}_INCLUDE)
    string(REGEX REPLACE "^libz$" "zlib1g" package lib${name})
    cukiln_do_without(${name} ${package}-dev)
  endif()
  list(APPEND command_includes "${${prefix}_INCLUDE}")
  list(APPEND command_libraries "${${prefix}_LIBRARY}")
endforeach()

# Demangled names are part of a table, and C++ runtimes differ in them. So the command carries its own demangler,
# which is all that it takes from this library, and a digest does not depend on the machine that it runs on.
find_library(CUKILN_DEMANGLER_LIBRARY libsupc++.a HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} NO_CMAKE_FIND_ROOT_PATH)
mark_as_advanced(CUKILN_DEMANGLER_LIBRARY)
if(NOT CUKILN_DEMANGLER_LIBRARY)
  cukiln_do_without(supc++.a g++)
endif()

# All of the command but main(), so that tests and fuzzers can call its parts.
file(GLOB_RECURSE sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources cli/main.c)
add_library(cukiln_verbs STATIC ${sources})
target_include_directories(cukiln_verbs PUBLIC . ../compiler ../loader
  ${command_includes} "${CUKILN_ZSTD_INCLUDE}" "${CUKILN_OPENSSL_INCLUDE}")
target_link_libraries(cukiln_verbs PUBLIC cukiln_packing cukiln::rtc ${command_libraries})

# `cukiln link` has its run-time library in itself.
get_target_property(cudart_objects cukiln_cudart CUKILN_OBJECTS)
get_target_property(cudart_folder cukiln_cudart BINARY_DIR)
set_source_files_properties(link/runtime_object.c PROPERTIES OBJECT_DEPENDS "${cudart_objects}"
  COMPILE_OPTIONS "-fno-lto;-Xassembler;-I${cudart_folder}")
add_dependencies(cukiln_verbs cukiln_cudart)

add_executable(cukiln_command cli/main.c)
add_executable(cukiln::command ALIAS cukiln_command)
set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln EXPORT_NAME command)
target_link_options(cukiln_command PRIVATE LINKER:--undefined=__cxa_demangle)
target_link_libraries(cukiln_command PRIVATE "${CUKILN_DEMANGLER_LIBRARY}" cukiln_verbs)

# For cukiln_link, which needs one path to the command in all configurations.
set(fixed_path "${CMAKE_CURRENT_BINARY_DIR}/command")
set_target_properties(cukiln_command PROPERTIES CUKILN_FIXED_PATH "${fixed_path}")
add_custom_command(TARGET cukiln_command POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE:cukiln_command> "${fixed_path}" VERBATIM)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT CUKILN_INSTALL) # a parent builds only what it uses
  set_target_properties(cukiln_verbs cukiln_command PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
