/* Reads kernels and variables from PTX and cubins in the fake's own way, so that it checks cukiln's readers.
 */
#ifndef IMAGES_H
#define IMAGES_H

#include "fake/state.h"

enum {
    MOST_PARAMETERS = 80
};

struct variable {
    struct variable *next;
    void *bytes;
    size_t size;
    char name[];
};

struct CUmod_st {
    struct owner owner;
    struct CUfunc_st *functions;
    struct variable *variables;
    char origin[48];
};

struct CUfunc_st {
    struct CUfunc_st *next;
    struct CUmod_st *module;
    int dynamic_shared;
    int shared_memory_mode;
    bool large_clusters;
    bool traps;            /* its whole body is a trap */
    cukiln_dim3 max_block; /* these three are zeros where the kernel has no such directive */
    cukiln_dim3 block;
    cukiln_dim3 cluster;
    size_t count;
    uint16_t offsets[MOST_PARAMETERS];
    uint16_t sizes[MOST_PARAMETERS];
    char name[];
};

void read_ptx(struct CUmod_st *module, const char *text);

/* Returns the SM that it is for. */
unsigned read_cubin(struct CUmod_st *module, const void *image);

#endif
