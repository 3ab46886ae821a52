# What pip installs: the command among the environment's scripts, and the shared loader in the package.
if(NOT PROJECT_VERSION STREQUAL SKBUILD_PROJECT_VERSION)
  message(FATAL_ERROR "pyproject.toml has the version ${SKBUILD_PROJECT_VERSION}, and cukiln.h has ${PROJECT_VERSION}")
endif()
install(TARGETS cukiln_command RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
install(FILES ${link_package} DESTINATION "${SKBUILD_DATA_DIR}/share/cukiln-link")
install(DIRECTORY loader/include/cukiln DESTINATION cukiln/include)

# A wheel holds no links, so each library has one name, its soname.
set(libraries cukiln_cukiln_shared cukiln_device_shared cukiln_lzma_shared)
set_target_properties(${libraries} PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS ${libraries} LIBRARY DESTINATION cukiln/lib NAMELINK_SKIP)
