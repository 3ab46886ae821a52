# What cmake --install and CPack give. Every path is relative to the prefix, so it can be moved.
if(NOT DEFINED CMAKE_INSTALL_LIBDIR AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_INSTALL_LIBDIR lib) # where CMake and pkg-config look under any prefix
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/cukiln")

get_property(targets GLOBAL PROPERTY CUKILN_INSTALLED_TARGETS)
install(TARGETS ${targets} EXPORT cukiln INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY loader/include/cukiln TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT cukiln NAMESPACE cukiln:: FILE cukiln-targets.cmake DESTINATION "${package}")
write_basic_package_version_file(cukiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(GLOB package_files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS cmake/cukiln-*.cmake)
install(FILES ${package_files} "${PROJECT_BINARY_DIR}/cukiln-config-version.cmake" DESTINATION "${package}")

function(cukiln_install_pc pc_name pc_description pc_requires pc_libs)
  file(RELATIVE_PATH pc_to_prefix "/prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /prefix)
  string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
  configure_file(cmake/cukiln.pc.in ${pc_name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${pc_name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

# Since -l would prefer the shared library, each archive has a second name that no shared library has. A path
# or -l: would not do, as CMake's and Rust's readers of these files misplace or drop them.
function(cukiln_install_static_name name)
  if(NOT WIN32) # where that is its only name
    set(link "${PROJECT_BINARY_DIR}/lib${name}_static.a")
    file(CREATE_LINK lib${name}.a "${link}" SYMBOLIC)
    install(FILES "${link}" TYPE LIB)
  endif()
endfunction()

# A dependency is linked as cukiln's own copy if there is one, and is otherwise required by its package's name.
foreach(name IN ITEMS crypto zstd lzma)
  if(CUKILN_ARCHIVE_${name})
    install(FILES "${CUKILN_ARCHIVE_${name}}" TYPE LIB)
    set(pc_link_${name} " -lcukiln_lib${name}")
  else()
    set(pc_require_${name} " lib${name}")
  endif()
endforeach()

if(WIN32)
  cukiln_install_pc(cukiln "${PROJECT_DESCRIPTION}" libzstd "-L\${libdir} -lcukiln_static -lbcrypt")
else()
  cukiln_install_pc(cukiln "${PROJECT_DESCRIPTION}" "${pc_require_crypto}${pc_require_zstd}"
    "-L\${libdir} -lcukiln_static${pc_link_crypto}${pc_link_zstd} -ldl -lpthread")
endif()
cukiln_install_static_name(cukiln)
cukiln_install_pc(cukiln-device "Devices, streams and memory for cukiln" cukiln "-L\${libdir} -lcukiln_device_static")
cukiln_install_static_name(cukiln_device)
if(TARGET cukiln_lzma)
  cukiln_install_pc(cukiln-lzma "The codec of cukiln's smallest tables" "cukiln${pc_require_lzma}"
    "-L\${libdir} -lcukiln_lzma_static${pc_link_lzma}")
  cukiln_install_static_name(cukiln_lzma)
  if(CUKILN_BUILD_SHARED)
    cukiln_install_pc(cukiln-lzma-shared "That codec as a shared library" cukiln-shared "-L\${libdir} -lcukiln_lzma")
  endif()
endif()
if(CUKILN_BUILD_SHARED)
  cukiln_install_pc(cukiln-shared "cukiln's loader as a shared library" "" "-L\${libdir} -lcukiln")
endif()
if(CUKILN_BUILD_TOOLS)
  install(DIRECTORY compiler/include/cukiln TYPE INCLUDE)
  cukiln_install_pc(cukiln-rtc "Run-time compilation for cukiln" cukiln-device
    "-L\${libdir} -lcukiln_rtc_static -lcukiln_stdcxx")
  cukiln_install_static_name(cukiln_rtc)
  # A plain name for the C++ runtime. -lstdc++ would need a C++ compiler to be installed.
  file(WRITE "${PROJECT_BINARY_DIR}/libcukiln_stdcxx.so" "/* GNU ld script */\nINPUT(-l:libstdc++.so.6)\n")
  install(FILES "${PROJECT_BINARY_DIR}/libcukiln_stdcxx.so" TYPE LIB)
endif()

if(TARGET cukiln_command)
  install(TARGETS cukiln_command EXPORT cukiln)
  install(FILES ${link_package} DESTINATION "${CMAKE_INSTALL_DATADIR}/cukiln-link")
  install(FILES tools/cukiln.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/cukiln")
  if(NOT CMAKE_CROSSCOMPILING) # the command prints these itself
    add_custom_command(OUTPUT cukiln.1 cukiln.bash
      COMMAND cukiln_command --man-page > cukiln.1
      COMMAND cukiln_command --bash-completion > cukiln.bash
      DEPENDS cukiln_command)
    add_custom_target(cukiln_manual ALL DEPENDS cukiln.1 cukiln.bash)
    install(FILES "${PROJECT_BINARY_DIR}/cukiln.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
    install(FILES "${PROJECT_BINARY_DIR}/cukiln.bash" RENAME cukiln
      DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT WIN32)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The cukiln project")
  set(CPACK_PACKAGE_VENDOR "The cukiln project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34), libstdc++6, libjansson4, libarchive13, liblz4-1, libssl3")
  if(NOT CUKILN_STATIC_DEPENDENCIES)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libssl-dev, libzstd-dev")
  endif()
  include(CPack)
endif()
