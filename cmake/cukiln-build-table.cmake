# Runs `cukiln build` with the definitions and include folders of a table's target. The script that
# cukiln_add_table generates includes this file, having set:
#
#   command            the command, up to those settings
#   own_macros         the names of the macros that the table defines, which win over the target's
#   defines, folders   the target's own, and those of the targets that it links
#   system_folders     those of `folders` to give as -isystem
#   host_only_folders  those that cukiln_add_table itself added, for NAME.c
#   implicit_folders   those that the compiler searches anyway
#   source_tree, build_tree
cmake_minimum_required(VERSION 3.22)

# Adds a word to a variable of CMake code, where no character of it means anything.
function(add_word code word)
  set(${code} "${${code}} [====[${word}]====]" PARENT_SCOPE)
endfunction()

# A folder in the product's tree is given by a relative path, so that the tree's place changes no hash.
function(spell_folder out folder)
  cmake_path(IS_PREFIX source_tree "${folder}" NORMALIZE in_source_tree)
  cmake_path(IS_PREFIX build_tree "${folder}" NORMALIZE in_build_tree)
  if(in_source_tree AND (NOT in_build_tree OR build_tree STREQUAL source_tree))
    file(REAL_PATH "${CMAKE_CURRENT_BINARY_DIR}" here)
    file(REAL_PATH "${source_tree}" real_tree)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${source_tree}")
    set(folder "${real_tree}/${folder}")
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${here}")
  endif()
  set(${out} "${folder}" PARENT_SCOPE)
endfunction()

# One mention of each is cukiln's. Another may be a library's that is installed in the same prefix.
foreach(folder IN LISTS host_only_folders)
  list(FIND folders "${folder}" index)
  if(index GREATER_EQUAL 0)
    list(REMOVE_AT folders ${index})
  endif()
endforeach()
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders "" ${implicit_folders})

set(options "")
set(flags "") # what follows the --
set(list_in_use options)
foreach(word IN LISTS command)
  if(word STREQUAL "--" AND list_in_use STREQUAL "options")
    set(list_in_use flags)
  else()
    add_word(${list_in_use} "${word}")
  endif()
endforeach()
foreach(define IN LISTS defines)
  string(REGEX REPLACE "^-D" "" define "${define}")
  string(REGEX REPLACE "[(=].*" "" name "${define}")
  if(NOT define STREQUAL "" AND NOT name IN_LIST own_macros)
    add_word(options "--define=${define}")
  endif()
endforeach()
foreach(folder IN LISTS folders)
  spell_folder(spelling "${folder}")
  if(folder IN_LIST system_folders)
    add_word(flags -isystem)
    add_word(flags "${spelling}")
  else()
    add_word(options "--include=${spelling}")
  endif()
endforeach()

cmake_language(EVAL CODE "execute_process(COMMAND ${options} -- ${flags} RESULT_VARIABLE result)")
if(NOT result EQUAL 0)
  message(FATAL_ERROR "cukiln build failed: ${result}")
endif()
