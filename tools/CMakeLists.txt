find_library(CUKILN_JANSSON_LIBRARY jansson)
find_path(CUKILN_JANSSON_INCLUDE jansson.h)
mark_as_advanced(CUKILN_JANSSON_LIBRARY CUKILN_JANSSON_INCLUDE)
if(NOT CUKILN_JANSSON_LIBRARY OR NOT CUKILN_JANSSON_INCLUDE OR NOT TARGET cukiln_packing)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "The cukiln command needs jansson and liblzma (Debian: libjansson-dev, liblzma-dev). "
      "-DCUKILN_BUILD_TOOLS=OFF builds the loader alone.")
  endif()
  message(STATUS "cukiln: no jansson or no liblzma, so no cukiln command; GENERATED tables need none")
  return()
endif()

# All of the command but main(), so that tests and fuzzers can call its parts.
add_library(cukiln_verbs STATIC
  report/console.c report/findings.c report/grid.c report/json.c report/messages.c report/report.c
  project/flags.c project/instantiate.c project/load.c project/project.c project/project_file.c project/recipe.c
  project/settings.c project/targets.c
  emit/code.c emit/depfile.c emit/folder.c emit/manifest.c emit/output.c
  emit/compile_commands.c
  frontend/cicc_declarations.c frontend/frontend.c frontend/kernel_heads.c frontend/nvrtc_declarations.c
  frontend/dryrun.c frontend/environment.c frontend/nvcc.c frontend/nvcc_probe.c frontend/nvrtc.c
  frontend/preprocessed.c frontend/ptx.c frontend/ptxas.c frontend/toolchain.c frontend/workspace.c
  pipeline/advise.c pipeline/assemble.c pipeline/build.c pipeline/collect.c pipeline/compile.c
  pipeline/jobserver.c pipeline/pack.c
  pipeline/plan.c pipeline/schedule.c pipeline/step.c pipeline/unchanged.c pipeline/verify.c
  inspect/audit.c inspect/check.c inspect/compare.c inspect/contents.c inspect/diff.c inspect/doctor.c
  inspect/explain.c inspect/extract.c inspect/foreign.c inspect/gpus.c inspect/list.c
  cli/build_verbs.c cli/exit.c cli/help.c cli/inspect_verbs.c cli/options.c cli/parse.c cli/verbs.c)
target_include_directories(cukiln_verbs PUBLIC . ../compiler ../loader
  "${CUKILN_JANSSON_INCLUDE}" "${CUKILN_ZSTD_INCLUDE}" "${CUKILN_OPENSSL_INCLUDE}")
target_link_libraries(cukiln_verbs PUBLIC cukiln_packing cukiln::rtc "${CUKILN_JANSSON_LIBRARY}")

add_executable(cukiln_command cli/main.c)
add_executable(cukiln::command ALIAS cukiln_command)
set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln EXPORT_NAME command)
target_link_libraries(cukiln_command PRIVATE cukiln_verbs)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT CUKILN_INSTALL) # a parent builds only what it uses
  set_target_properties(cukiln_verbs cukiln_command PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
