# Sets `out` to the cukiln command for the build to run: a path, or the target cukiln::command.
function(_cukiln_find_command out)
  if(NOT CUKILN_EXECUTABLE AND TARGET cukiln::command AND NOT CMAKE_CROSSCOMPILING)
    set(${out} cukiln::command PARENT_SCOPE)
    return()
  endif()
  set(beside "")
  if(CMAKE_CURRENT_FUNCTION_LIST_DIR MATCHES "/cukiln-link$") # that package belongs to the command in its prefix
    cmake_path(SET beside NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../bin")
  endif()
  find_program(CUKILN_EXECUTABLE cukiln HINTS "${beside}" NO_CMAKE_FIND_ROOT_PATH NO_CMAKE_PATH
    DOC "A cukiln command that runs on this machine")
  if(NOT CUKILN_EXECUTABLE)
    message(FATAL_ERROR "There is no cukiln command that runs on this machine. Set CUKILN_EXECUTABLE, or install "
      "the libraries that building it needs. A GENERATED table needs no command.")
  endif()
  set(${out} "${CUKILN_EXECUTABLE}" PARENT_SCOPE)
endfunction()
