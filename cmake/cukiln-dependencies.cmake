# cukiln::dependencies is what the loader links, and cukiln::liblzma is what cukiln::lzma links. They are made where
# they are used, in cukiln's own build or by find_package, so that an installed cukiln names no path of the machine
# that built it. `_cukiln_archives` is the folder of the copies that private-archives.cmake makes.

function(_cukiln_find_dependency out name)
  set(copy "${_cukiln_archives}/libcukiln_lib${name}.a")
  if(EXISTS "${copy}" AND (CUKILN_STATIC_DEPENDENCIES OR NOT DEFINED CUKILN_STATIC_DEPENDENCIES))
    set(${out} "${copy}" PARENT_SCOPE)
    return()
  endif()
  set(file ${name})
  if(CUKILN_STATIC_DEPENDENCIES AND MSVC)
    set(file ${name}_static)
  elseif(CUKILN_STATIC_DEPENDENCIES)
    set(file lib${name}.a)
  endif()
  find_library(CUKILN_LIBRARY_${file} ${file})
  mark_as_advanced(CUKILN_LIBRARY_${file})
  set(${out} "${CUKILN_LIBRARY_${file}}" PARENT_SCOPE)
  if(CUKILN_LIBRARY_${file} AND CUKILN_STATIC_DEPENDENCIES AND NOT WIN32) # unlike a copy, it hides nothing itself
    set(${out} "${CUKILN_LIBRARY_${file}};-Wl,--exclude-libs,${file}" PARENT_SCOPE)
  endif()
endfunction()

function(_cukiln_add_dependencies)
  if(WIN32)
    set(names zstd)
    set(system bcrypt)
  else()
    set(names crypto zstd)
    set(system ${CMAKE_DL_LIBS} -pthread)
  endif()
  add_library(cukiln::dependencies INTERFACE IMPORTED GLOBAL)
  foreach(name IN LISTS names)
    _cukiln_find_dependency(library ${name})
    if(NOT library AND CUKILN_STATIC_DEPENDENCIES)
      message(FATAL_ERROR "cukiln needs the static library lib${name}. Add its prefix to CMAKE_PREFIX_PATH, or on Debian: "
        "apt-get install libssl-dev libzstd-dev. With -DCUKILN_STATIC_DEPENDENCIES=OFF, products need the shared one.")
    elseif(NOT library)
      message(FATAL_ERROR "cukiln needs the library lib${name}. Add its prefix to CMAKE_PREFIX_PATH, or on Debian: "
        "apt-get install libssl-dev libzstd-dev")
    endif()
    target_link_libraries(cukiln::dependencies INTERFACE ${library})
  endforeach()
  target_link_libraries(cukiln::dependencies INTERFACE ${system})

  _cukiln_find_dependency(library lzma)
  if(library) # only a table that is built with --compress smallest needs it
    add_library(cukiln::liblzma INTERFACE IMPORTED GLOBAL)
    target_link_libraries(cukiln::liblzma INTERFACE ${library})
  endif()
endfunction()

if(NOT TARGET cukiln::dependencies)
  _cukiln_add_dependencies()
endif()
