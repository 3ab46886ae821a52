# Has every executable and shared library of a project linked by `cukiln link`, with no file of the project edited:
#
#   cmake -B build -DCMAKE_PROJECT_INCLUDE=PREFIX/share/cukiln-link/link-all.cmake
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-link-config.cmake")
_cukiln_find_command(_cukiln_command) # now, so that it is never a target of the project, which cannot link itself
unset(_cukiln_command)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _cukiln_link_all "${CMAKE_SOURCE_DIR}")
