get_property(_cukiln_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(NOT "C" IN_LIST _cukiln_languages) # a table is a C file, in a C++ project too
  enable_language(C)
endif()
unset(_cukiln_languages)

set(_cukiln_archives "${CMAKE_CURRENT_LIST_DIR}/../..")
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-dependencies.cmake")
unset(_cukiln_archives)
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-add-table.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cukiln-link-config.cmake")
