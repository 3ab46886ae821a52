/* The codec of tables that were built with --compress smallest. It is a library of its own, cukiln::lzma, so
 * that no other product links liblzma. */
#ifndef CUKILN_LZMA_H
#define CUKILN_LZMA_H

#include <cukiln/cukiln.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such a table's generated code names this function. A program that fills in its own cukiln_table gives it
 * as the option `lzma`. */
CUKILN_API cukiln_status cukiln_lzma_unpack(cukiln_blob packed, cukiln_blob prefix, void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
