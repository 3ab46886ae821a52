set(headers "${CMAKE_CURRENT_SOURCE_DIR}/include")

cukiln_library(cukiln cukiln INCLUDE "${headers}" LINK cukiln::dependencies SOURCES
  table/artifact.c table/blob.c table/name.c table/options.c table/select.c table/sha256.c table/source.c
  table/status.c table/target.c table/unpack.c table/variables.c table/writer.c
  runtime/areas.c runtime/context.c runtime/driver.c runtime/identity.c runtime/launch.c runtime/lookup.c
  runtime/module.c runtime/os.c runtime/preload.c runtime/report.c runtime/runtime.c)

cukiln_library(cukiln_device device INCLUDE "${headers}" NEEDS cukiln::cukiln SOURCES
  device/access.c device/memory.c device/query.c device/stream.c device/upload.c)
