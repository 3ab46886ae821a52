/* For programs that compile no generated code, in any language: opens a NAME.cukiln from --embed file, and
 * lists what is in it. Listing needs no driver. These calls are in the loader's library, and a program that
 * makes none links none of them.
 *
 * A catalog never changes, so any number of threads may read it. Its strings are UTF-8, and they and its
 * arrays live until it is closed. A NULL, or an index that is out of range, is _INVALID_ARGUMENT. */
#ifndef CUKILN_CATALOG_H
#define CUKILN_CATALOG_H

#include <cukiln/cukiln.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cukiln_catalog cukiln_catalog;

/* `digest` is the 64 hexadecimal digits of "digest" in the table's manifest. It pins every kernel's bytes, so
 * keep it in your program, and not beside the file. Any other table is _DAMAGED. `*catalog` is NULL after a
 * failure. Also _FILE, _FORMAT and _OUT_OF_MEMORY. */
CUKILN_API cukiln_status cukiln_catalog_open_file(const char *path, const char *digest,
                                                  cukiln_catalog **catalog);

/* The same. `bytes` is all of the file, and must stay readable while the catalog lives. */
CUKILN_API cukiln_status cukiln_catalog_open_bytes(const void *bytes, size_t size, const char *digest,
                                                   cukiln_catalog **catalog);

/* Close its runtimes first. Accepts NULL. */
CUKILN_API void cukiln_catalog_close(cukiln_catalog *catalog);

/* Opens a runtime for the catalog's table, and fails as cukiln_open_file or cukiln_open_bytes does. A file is
 * opened again, and held to the same digest. */
CUKILN_API cukiln_status cukiln_open_catalog(const cukiln_catalog *catalog, const cukiln_options *options,
                                             cukiln_runtime **runtime);

/* What cuModuleLoadData takes: a cubin, or PTX with a NUL after its `size` bytes. Their SHA-256 is the
 * identity's. PTX that has options for the JIT is instead wrapped, with those, in a fatbin. */
typedef struct cukiln_image {
    const void *bytes;
    size_t size;
    cukiln_identity identity;
} cukiln_image;

/* For a program that loads modules by another library. It gives the verified bytes that a runtime would load
 * for the area of this index, on a GPU of this SM (86) under a driver of this version (12080, as from
 * cuDriverGetVersion), and never calls the driver. `options` may be NULL; they and the environment steer the
 * choice as in cukiln_open. Fails as cukiln_resolve does, or with _ENVIRONMENT, _FILE, _FORMAT or _DAMAGED,
 * and then `*image` is zeros. */
CUKILN_API cukiln_status cukiln_catalog_image(const cukiln_catalog *catalog, uint32_t area, uint32_t sm,
                                              uint32_t driver_version, const cukiln_options *options,
                                              cukiln_image *image);

/* An image may outlive its catalog. Accepts NULL, and an image of zeros, which is what it leaves. */
CUKILN_API void cukiln_image_free(cukiln_image *image);

typedef struct cukiln_table_entry {
    const char *name;
    uint32_t area_count;
    uint32_t reserved[9];
} cukiln_table_entry;

typedef struct cukiln_area_entry {
    const char *name;
    cukiln_area handle;
    const cukiln_tier *tiers; /* from the lowest up */
    uint32_t tier_count;
    uint32_t kernel_count;
    uint32_t variable_count;
    uint32_t reserved[7];
} cukiln_area_entry;

/* A kernel whose symbol or bounds differ between tiers is listed for each, with the same name and handle. */
typedef struct cukiln_kernel_entry {
    const char *name; /* as cukiln_kernel_named takes it */
    const char *symbol;
    const char *signature; /* "ns::tile<float, 64>(float*)", or "" for a kernel with C linkage */
    cukiln_kernel handle;
    uint64_t tiers; /* bit N is set if the area's tier N has it */
    uint32_t parameter_count;
    uint32_t max_threads; /* this and the next two are zero unless the kernel's attributes demand them */
    cukiln_dim3 required_block;
    cukiln_dim3 required_cluster;
    uint32_t reserved[8];
} cukiln_kernel_entry;

typedef struct cukiln_parameter_entry {
    const char *type; /* as C++ spells it, or "" where the table does not know it */
    uint32_t offset;
    uint32_t size;
    bool is_pointer; /* false where the table does not know it */
    uint8_t reserved[15];
} cukiln_parameter_entry;

/* A __device__, __constant__ or __managed__ variable. A table of format 1 lists none. */
typedef struct cukiln_variable_entry {
    const char *name; /* in the source, as cukiln_global takes it */
    const char *symbol;
    uint64_t tiers;
    uint64_t size;
    bool is_constant;
    uint8_t reserved[31];
} cukiln_variable_entry;

/* Each index counts from 0, up to a count that the call before gives. */
CUKILN_API cukiln_status cukiln_catalog_table(const cukiln_catalog *catalog, cukiln_table_entry *entry);
CUKILN_API cukiln_status cukiln_catalog_area(const cukiln_catalog *catalog, uint32_t area,
                                             cukiln_area_entry *entry);
CUKILN_API cukiln_status cukiln_catalog_kernel(const cukiln_catalog *catalog, uint32_t area, uint32_t kernel,
                                               cukiln_kernel_entry *entry);
CUKILN_API cukiln_status cukiln_catalog_parameter(const cukiln_catalog *catalog, uint32_t area,
                                                  uint32_t kernel, uint32_t parameter,
                                                  cukiln_parameter_entry *entry);
CUKILN_API cukiln_status cukiln_catalog_variable(const cukiln_catalog *catalog, uint32_t area,
                                                 uint32_t variable, cukiln_variable_entry *entry);

#ifdef __cplusplus
}
#endif

#endif
