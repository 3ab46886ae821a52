# cukiln_library(FILE ALIAS INCLUDE folder SOURCES file... [NEEDS target] [LINK library...])
#
# Makes cukiln::ALIAS, static with hidden symbols, and cukiln::ALIAS_shared, which exports the cukiln_ names.
# A shared layer takes the public calls from the shared library below it, and its private helpers, which
# keep no state, from the static one.
function(cukiln_library file alias)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "INCLUDE;NEEDS" "SOURCES;LINK")
  add_library(cukiln_${alias} STATIC ${arg_SOURCES})
  set_target_properties(cukiln_${alias} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_link_libraries(cukiln_${alias} PUBLIC ${arg_NEEDS} PRIVATE ${arg_LINK})
  set(variants ${alias})

  if(CUKILN_BUILD_SHARED)
    set(exports "${PROJECT_SOURCE_DIR}/loader/exports.map")
    add_library(cukiln_${alias}_shared SHARED ${arg_SOURCES})
    set_target_properties(cukiln_${alias}_shared PROPERTIES C_VISIBILITY_PRESET hidden DEFINE_SYMBOL CUKILN_EXPORTS
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN" LINK_DEPENDS "${exports}")
    target_link_options(cukiln_${alias}_shared PRIVATE -Xlinker "--version-script=${exports}")
    if(arg_NEEDS)
      target_link_libraries(cukiln_${alias}_shared PUBLIC ${arg_NEEDS}_shared PRIVATE ${arg_NEEDS})
    endif()
    target_link_libraries(cukiln_${alias}_shared PRIVATE ${arg_LINK})
    list(APPEND variants ${alias}_shared)
  endif()

  foreach(variant IN LISTS variants)
    add_library(cukiln::${variant} ALIAS cukiln_${variant})
    set_target_properties(cukiln_${variant} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${variant})
    target_include_directories(cukiln_${variant}
      PUBLIC "$<BUILD_INTERFACE:${arg_INCLUDE}>"
      PRIVATE "${PROJECT_SOURCE_DIR}/loader" "${CMAKE_CURRENT_SOURCE_DIR}" ${CUKILN_ZSTD_INCLUDE} ${CUKILN_OPENSSL_INCLUDE})
    set_property(GLOBAL APPEND PROPERTY CUKILN_INSTALLED_TARGETS cukiln_${variant})
  endforeach()
endfunction()

find_path(CUKILN_ZSTD_INCLUDE zstd.h REQUIRED)
find_path(CUKILN_OPENSSL_INCLUDE openssl/sha.h REQUIRED)
mark_as_advanced(CUKILN_ZSTD_INCLUDE CUKILN_OPENSSL_INCLUDE)
