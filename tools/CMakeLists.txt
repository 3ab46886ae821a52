macro(cukiln_do_without name)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "The cukiln command needs lib${name} (Debian: lib${name}-dev). "
      "-DCUKILN_BUILD_TOOLS=OFF builds the loader alone.")
  endif()
  message(STATUS "cukiln: no lib${name}, so no cukiln command; GENERATED tables need none")
  return()
endmacro()

if(NOT TARGET cukiln_packing)
  cukiln_do_without(lzma)
endif()

# The libraries that the command alone needs. Each has a header of its own name.
set(command_includes "")
set(command_libraries "")
foreach(name IN ITEMS jansson archive lz4)
  string(TOUPPER "CUKILN_${name}" prefix)
  find_library(${prefix}_LIBRARY ${name})
  find_path(${prefix}_INCLUDE ${name}.h)
  mark_as_advanced(${prefix}_LIBRARY ${prefix}_INCLUDE)
  if(NOT ${prefix}_LIBRARY OR NOT ${prefix}_INCLUDE)
    cukiln_do_without(${name})
  endif()
  list(APPEND command_includes "${${prefix}_INCLUDE}")
  list(APPEND command_libraries "${${prefix}_LIBRARY}")
endforeach()

# All of the command but main(), so that tests and fuzzers can call its parts.
add_library(cukiln_verbs STATIC
  report/console.c report/findings.c report/grid.c report/json.c report/messages.c report/report.c
  project/flags.c project/instantiate.c project/load.c project/project.c project/project_file.c project/recipe.c
  project/settings.c project/sources.c project/targets.c
  emit/code.c emit/depfile.c emit/folder.c emit/manifest.c emit/output.c
  emit/compile_commands.c emit/handles.c emit/host_types.c emit/launch_header.c emit/prototype.c
  frontend/cicc_declarations.c frontend/frontend.c frontend/host_headers.c frontend/kernel_heads.c
  frontend/nvrtc_declarations.c
  frontend/dryrun.c frontend/environment.c frontend/externs.c frontend/nvcc.c frontend/nvcc_probe.c frontend/nvrtc.c
  frontend/preprocessed.c frontend/ptx.c frontend/ptxas.c frontend/toolchain.c frontend/workspace.c
  frontend/linked.c frontend/nvlink.c frontend/ready.c
  pipeline/facts.c pipeline/link.c pipeline/resolve.c
  pipeline/advise.c pipeline/assemble.c pipeline/build.c pipeline/collect.c pipeline/compile.c
  pipeline/jobserver.c pipeline/pack.c
  pipeline/plan.c pipeline/schedule.c pipeline/step.c pipeline/unchanged.c pipeline/verify.c
  inspect/ar.c inspect/archive.c inspect/area_text.c inspect/audit.c inspect/check.c inspect/compare.c
  inspect/contents.c inspect/cyclonedx.c
  inspect/diff.c inspect/doctor.c inspect/explain.c inspect/extract.c inspect/gpus.c inspect/kernel_sizes.c
  inspect/list.c inspect/sizes.c inspect/symbols.c inspect/walk.c
  inspect/foreign/answers.c inspect/foreign/audit.c inspect/foreign/compare.c inspect/foreign/decode.c
  inspect/foreign/explain.c inspect/foreign/json.c inspect/foreign/links.c inspect/foreign/list.c
  inspect/foreign/model.c inspect/foreign/ptx_text.c inspect/foreign/reader.c inspect/foreign/rule.c
  inspect/foreign/scan.c inspect/foreign/sections.c inspect/foreign/unpack.c
  cli/build_verbs.c cli/demangle_guard.c cli/exit.c cli/help.c cli/inspect_verbs.c cli/options.c cli/parse.c
  cli/verbs.c)
target_include_directories(cukiln_verbs PUBLIC . ../compiler ../loader
  ${command_includes} "${CUKILN_ZSTD_INCLUDE}" "${CUKILN_OPENSSL_INCLUDE}")
target_link_libraries(cukiln_verbs PUBLIC cukiln_packing cukiln::rtc ${command_libraries})

add_executable(cukiln_command cli/main.c)
add_executable(cukiln::command ALIAS cukiln_command)
set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln EXPORT_NAME command)
target_link_libraries(cukiln_command PRIVATE cukiln_verbs)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT CUKILN_INSTALL) # a parent builds only what it uses
  set_target_properties(cukiln_verbs cukiln_command PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
