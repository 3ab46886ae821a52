/* What the GPU benchmarks share. bench/gpu.py builds and runs them. */
#ifndef TIMING_H
#define TIMING_H

#include <cuda.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call) must((int)(call), #call)

static inline void must(int result, const char *call)
{
    if (result != 0) {
        fprintf(stderr, "%s gave %d\n", call, result);
        exit(1);
    }
}

static inline double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* It sorts the times. */
static inline double median(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

static inline void *read_whole(const char *path)
{
    FILE *file = fopen(path, "rb");
    MUST(!file || fseek(file, 0, SEEK_END));
    const size_t size = (size_t)ftell(file);
    void *bytes = calloc(size + 1, 1);
    rewind(file);
    MUST(!bytes || fread(bytes, 1, size, file) != size || fclose(file));
    return bytes;
}

static inline CUcontext ready_context(void)
{
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

/* The corpus's struct, for a plain vector of one element. */
struct layout {
    int rank;
    unsigned long long extent[4];
    long long stride[4];
};

#define ONE_ELEMENT ((struct layout){1, {1}, {1}})

#endif
