if(NOT CMAKE_C_COMPILER_LOADED) # a table is a C file, in a C++ project too
  enable_language(C)
endif()

set(_cukiln_archives "${CMAKE_CURRENT_LIST_DIR}/../..")
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-dependencies.cmake")
unset(_cukiln_archives)
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-add-table.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-link-config.cmake")
