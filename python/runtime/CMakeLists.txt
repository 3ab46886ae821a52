# Builds the extension of cukiln_runtime, with the loader and its libraries linked in. pip runs this.
cmake_minimum_required(VERSION 3.22)
project(cukiln_runtime LANGUAGES C)

set(CUKILN_BUILD_TOOLS OFF)
add_subdirectory(../.. cukiln EXCLUDE_FROM_ALL)
get_directory_property(version DIRECTORY ../.. DEFINITION PROJECT_VERSION)
if(SKBUILD AND NOT version STREQUAL SKBUILD_PROJECT_VERSION)
  message(FATAL_ERROR "pyproject.toml has the version ${SKBUILD_PROJECT_VERSION}, and cukiln.h has ${version}")
endif()
if(NOT TARGET cukiln::lzma)
  message(FATAL_ERROR "cukiln_runtime needs liblzma. On Debian: apt-get install liblzma-dev")
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# It is no Python3_add_library, which would tie it to one version of Python.
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(_native MODULE ${sources})
set_target_properties(_native PROPERTIES PREFIX "" SUFFIX .abi3.so C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_compile_options(_native PRIVATE -Wall -Wextra -Wconversion -Wshadow)
target_include_directories(_native SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_link_libraries(_native PRIVATE cukiln::device cukiln::lzma)
install(TARGETS _native LIBRARY DESTINATION cukiln_runtime)
