# Gathers what CMake would give a CUDA source of a table's target, for `cukiln build --inherit`. Much of that is
# known only once CMake has generated the build, so this writes a script, which cukiln-write-inherited.cmake ends.

# A target's property as it was written. An imported target is out of sight once its folder has ended, so the
# value that was last seen stands in.
function(_cukiln_read_property out target name)
  if(TARGET "${target}")
    get_property(value TARGET "${target}" PROPERTY ${name})
    set_property(GLOBAL PROPERTY "_CUKILN ${target} ${name}" "${value}")
    set_property(GLOBAL PROPERTY "_CUKILN ${target}" TRUE)
  endif()
  get_property(value GLOBAL PROPERTY "_CUKILN ${target} ${name}")
  set(${out} "${value}" PARENT_SCOPE)
endfunction()

# Settles each test of the language in the variable `text` as it would be settled for nvcc.
function(_cukiln_assume_cuda text)
  set(value "${${text}}")
  set(others "([^<>]*,)?")
  foreach(test IN ITEMS "COMPILE_LANGUAGE:${others}CUDA" "COMPILE_LANG_AND_ID:CUDA,${others}NVIDIA"
      "CUDA_COMPILER_ID:${others}NVIDIA")
    string(REGEX REPLACE "\\$<${test}(,[^<>]*)?>" 1 value "${value}")
  endforeach()
  string(REGEX REPLACE "\\$<COMPILE_LANG(UAGE|_AND_ID):[^<>]*>" 0 value "${value}")
  string(REPLACE "$<COMPILE_LANGUAGE>" CUDA value "${value}")
  set(${text} "${value}" PARENT_SCOPE)
endfunction()

function(_cukiln_is_system out target)
  _cukiln_read_property(system "${target}" SYSTEM)
  _cukiln_read_property(imported "${target}" IMPORTED)
  _cukiln_read_property(opted_out "${target}" IMPORTED_NO_SYSTEM)
  get_property(imported_are_plain TARGET ${table} PROPERTY NO_SYSTEM_FROM_IMPORTED)
  if(imported AND CMAKE_VERSION VERSION_LESS 3.25) # which brought the SYSTEM property
    set(system ON)
  endif()
  if(opted_out OR (imported AND imported_are_plain))
    set(system OFF)
  endif()
  set(${out} "${system}" PARENT_SCOPE)
endfunction()

# Appends `value` to one of the lists that the walk builds on `table`, if `condition` holds.
function(_cukiln_note list condition value)
  if(NOT condition STREQUAL 1 AND NOT value STREQUAL "")
    set(value "$<${condition}:${value}>")
  endif()
  set_property(TARGET ${table} APPEND PROPERTY _CUKILN_${list} "${value}")
endfunction()

# Notes the settings of `target` and of all that it links, in CMake's order. `prefix` is INTERFACE_ for all but the
# table itself, `condition` says when the target is linked, and `path` holds the targets that lead to it.
function(_cukiln_walk target prefix condition path)
  foreach(name IN ITEMS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS)
    _cukiln_read_property(${name} "${target}" ${prefix}${name})
    _cukiln_note(${name} "${condition}" "${${name}}")
  endforeach()
  _cukiln_read_property(system_folders "${target}" INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
  _cukiln_is_system(is_system "${target}")
  if(is_system AND prefix)
    set(system_folders "${INCLUDE_DIRECTORIES}")
  endif()
  _cukiln_note(SYSTEM_FOLDERS "${condition}" "${system_folders}")

  # These expressions have a value only while linking.
  _cukiln_read_property(links "${target}" ${prefix}LINK_LIBRARIES)
  string(REGEX REPLACE "\\$<LINK_ONLY:[^<>]*>" "" links "${links}")
  string(REPLACE "$<LINK_ONLY:" "$<0:" links "${links}")
  string(REGEX REPLACE "\\$<LINK_LANG[A-Z_]*(:[^<>]*)?>" 0 links "${links}")
  string(REGEX REPLACE "\\$<LINK_(LIBRARY|GROUP):[^,]*," "$<1:" links "${links}")
  string(GENEX_STRIP "${links}" always)
  string(REGEX MATCHALL "[-+.A-Za-z0-9_]+(::[-+.A-Za-z0-9_]+)*" names "${links}")
  list(APPEND path "${target}")
  foreach(name IN LISTS names)
    get_property(was_seen GLOBAL PROPERTY "_CUKILN ${name}")
    get_property(done TARGET ${table} PROPERTY _CUKILN_WALKED)
    if(NOT (TARGET "${name}" OR was_seen) OR name IN_LIST path OR name IN_LIST done)
      continue()
    endif()
    set(inner "${condition}")
    if(NOT name IN_LIST always)
      set(inner "$<AND:${condition},$<IN_LIST:${name},$<1:${links}>>>")
    endif()
    string(MD5 visit "${name} ${inner}")
    if(visit IN_LIST done)
      continue()
    elseif(inner STREQUAL 1)
      set(visit "${name}")
    endif()
    set_property(TARGET ${table} APPEND PROPERTY _CUKILN_WALKED "${visit}")
    _cukiln_walk("${name}" INTERFACE_ "${inner}" "${path}")
  endforeach()
endfunction()

# CMake evaluates $<COMPILE_LANGUAGE:CUDA> only in a project that enables CUDA, and never says which folders are
# system ones. So each list that tests the language is put on the table twice: as _CUKILN_NAME, as it was written,
# and as _CUKILN_NAME_AS_CUDA.
function(_cukiln_read_language_tests table)
  set(lists COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS SYSTEM_FOLDERS)
  foreach(name IN LISTS lists ITEMS WALKED)
    set_property(TARGET ${table} PROPERTY _CUKILN_${name} "")
  endforeach()
  get_property(folder TARGET ${table} PROPERTY BINARY_DIR)
  get_property(of_folder DIRECTORY "${folder}" PROPERTY COMPILE_DEFINITIONS)
  _cukiln_note(COMPILE_DEFINITIONS 1 "${of_folder}")
  _cukiln_walk(${table} "" 1 "")
  foreach(name IN LISTS lists)
    get_property(written TARGET ${table} PROPERTY _CUKILN_${name})
    set(as_cuda "${written}")
    _cukiln_assume_cuda(as_cuda)
    if(as_cuda STREQUAL written)
      set(written "")
      set(as_cuda "")
    endif()
    set_property(TARGET ${table} PROPERTY _CUKILN_${name} "${written}")
    set_property(TARGET ${table} PROPERTY _CUKILN_${name}_AS_CUDA "${as_cuda}")
  endforeach()
endfunction()

# Puts the properties of the table's sources on the table, as _CUKILN_SOURCE_INDEX_NAME.
function(_cukiln_read_sources table)
  get_property(sources TARGET ${table} PROPERTY _CUKILN_SOURCES)
  foreach(source IN LISTS sources)
    list(FIND sources "${source}" index)
    foreach(name IN ITEMS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS)
      get_property(value SOURCE "${source}" TARGET_DIRECTORY ${table} PROPERTY ${name})
      _cukiln_assume_cuda(value)
      set_property(TARGET ${table} PROPERTY _CUKILN_SOURCE_${index}_${name} "${value}")
    endforeach()
  endforeach()
endfunction()

# Adds a line to the caller's `script` that sets a variable.
function(_cukiln_script_set name value)
  set(script "${script}set(${name} [====[${value}]====])\n" PARENT_SCOPE)
endfunction()

# This runs at the end of the target's folder, since CMake too takes a folder's flags as they are then.
function(_cukiln_write_script target folder stem loader)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(language C)
  if(CUDA IN_LIST languages)
    set(language CUDA)
  endif()

  set(script "")
  set(variables CMAKE_CUDA_COMPILER CMAKE_CUDA_COMPILER_ARG1 CMAKE_CUDA_COMPILER_ID CMAKE_CUDA_HOST_COMPILER
    CMAKE_CUDA_STANDARD_DEFAULT CMAKE_CUDA_ARCHITECTURES CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES CMAKE_MAKE_PROGRAM)
  foreach(flags IN ITEMS CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_CUDA_FLAGS)
    set(of_configurations ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    list(TRANSFORM of_configurations TOUPPER)
    list(TRANSFORM of_configurations PREPEND ${flags}_)
    list(APPEND variables ${flags} ${of_configurations})
  endforeach()
  foreach(name IN LISTS variables)
    _cukiln_script_set(${name} "${${name}}")
  endforeach()
  foreach(name IN ITEMS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS COMPILE_FEATURES
      CUDA_ARCHITECTURES CUDA_STANDARD CXX_STANDARD)
    _cukiln_script_set(${name} "$<TARGET_PROPERTY:${target},${name}>")
  endforeach()
  foreach(name IN ITEMS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS SYSTEM_FOLDERS)
    _cukiln_script_set(${name}_WALKED "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},_CUKILN_${name}>>")
    _cukiln_script_set(${name}_AS_CUDA
      "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},_CUKILN_${name}_AS_CUDA>>")
  endforeach()
  get_property(sources TARGET ${target} PROPERTY _CUKILN_SOURCES)
  foreach(source IN LISTS sources)
    list(FIND sources "${source}" index)
    foreach(name IN ITEMS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS)
      _cukiln_script_set(SOURCE_${index}_${name}
        "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},_CUKILN_SOURCE_${index}_${name}>>")
    endforeach()
  endforeach()
  _cukiln_script_set(sources "${sources}")
  _cukiln_script_set(language ${language})
  _cukiln_script_set(configuration "$<CONFIG>")
  _cukiln_script_set(generator "${CMAKE_GENERATOR}")
  _cukiln_script_set(objects "$<TARGET_OBJECTS:${target}>")
  _cukiln_script_set(make_flags "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/flags.make")
  _cukiln_script_set(host_only_folders "${folder};$<TARGET_PROPERTY:${loader},INTERFACE_INCLUDE_DIRECTORIES>")
  _cukiln_script_set(source_tree "${CMAKE_SOURCE_DIR}")
  _cukiln_script_set(build_tree "${CMAKE_BINARY_DIR}")
  _cukiln_script_set(output "${stem}.inherited.json")
  string(APPEND script "include([====[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cukiln-write-inherited.cmake]====])\n")
  file(GENERATE OUTPUT "${stem}.inherit.cmake" CONTENT "${script}" CONDITION "$<COMPILE_LANGUAGE:${language}>"
    TARGET ${target})
endfunction()

# Has CMake generate the script STEM.inherit.cmake.
function(_cukiln_inherit target folder stem loader sources)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set_property(TARGET ${target} APPEND PROPERTY _CUKILN_SOURCES "${source}")
  endforeach()
  # A deferred call would expand its arguments too late.
  set(arguments "${target} [====[${folder}]====] [====[${stem}]====] ${loader}")
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _cukiln_write_script ${arguments})")
  foreach(end_of IN ITEMS "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_BINARY_DIR}") # a later folder may add settings too
    cmake_language(EVAL CODE "
      cmake_language(DEFER DIRECTORY [====[${end_of}]====] CALL _cukiln_read_language_tests ${target})
      cmake_language(DEFER DIRECTORY [====[${end_of}]====] CALL _cukiln_read_sources ${target})")
  endforeach()
endfunction()

# Adds the command that runs that script, and so writes STEM.inherited.json.
function(_cukiln_add_inheriting_command target stem)
  # The script reads the target's compile line. Make has that in a file that changes only with it.
  set(compile_line "${CMAKE_CURRENT_BINARY_DIR}/${target}.table.configured")
  file(TOUCH "${compile_line}")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(compile_line "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/flags.make")
  endif()
  set(script "${stem}.inherit.cmake")
  add_custom_command(OUTPUT "${stem}.inherited.json"
    COMMAND "${CMAKE_COMMAND}" -P "${script}"
    DEPENDS "${script}" "${compile_line}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cukiln-write-inherited.cmake"
    COMMENT "Reading the CUDA settings of ${target}"
    VERBATIM)
endfunction()
