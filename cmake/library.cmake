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
    if(MINGW) # its DLLs get the names that MSVC's have, and need none of GCC's
      set_target_properties(cukiln_${alias}_shared PROPERTIES PREFIX "" LINK_OPTIONS -static-libgcc)
    elseif(NOT WIN32)
      target_link_options(cukiln_${alias}_shared PRIVATE -Xlinker "--version-script=${exports}")
    endif()
    if(arg_NEEDS)
      target_link_libraries(cukiln_${alias}_shared PUBLIC ${arg_NEEDS}_shared PRIVATE ${arg_NEEDS})
    endif()
    target_link_libraries(cukiln_${alias}_shared PRIVATE ${arg_LINK})
    # A program may get both variants, as from a table and cukiln::device_shared. Two copies would each have
    # their own error message, so these put the shared one first, and the linker takes nothing from the other.
    target_link_libraries(cukiln_${alias}_shared INTERFACE $<LINK_ONLY:cukiln_${alias}>)
    set_property(TARGET cukiln_${alias}_shared PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE cukiln::${alias})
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
  if(WIN32) # where the plain name is that of the DLL's import library
    set_target_properties(cukiln_${alias} PROPERTIES OUTPUT_NAME ${file}_static)
  endif()
endfunction()

find_path(CUKILN_ZSTD_INCLUDE zstd.h REQUIRED)
if(NOT WIN32)
  find_path(CUKILN_OPENSSL_INCLUDE openssl/sha.h REQUIRED)
endif()
mark_as_advanced(CUKILN_ZSTD_INCLUDE CUKILN_OPENSSL_INCLUDE)
