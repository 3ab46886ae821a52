/* Tables of any shape with no toolkit: real blobs, of PTX with empty kernels and the fake driver's cubins. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "pack/artifact.h"

/* Every area has these kernels, unless it brings its own text:
 *   saxpy(int, float, pointer, pointer), none(), wide(70 ints), late() from tier 80 on,
 *   ns::tile<float, 64>(float*), ns::tile<int, 8>(int*), ns::lone(int), fill<float>(float*) as fill_f32,
 * and the variable `counter`. */
struct sketch {
    const char *name;
    const char
        *artifacts; /* "80 80:86 -90a 90a:90": a tier is its PTX, with - if withheld; TIER:SM is a cubin */
    const char *version;   /* of the PTX; "8.0" by default */
    uint32_t cubin_driver; /* 12000 by default */
    const char *text;
    enum ck_compression compression;
    bool typed; /* its kernels' parameters get the types that their symbols tell */
    const char *jit_options;
};

struct fixture {
    cukiln_table table;
    struct ck_packed *packed;
    struct ck_area *areas;
};

/* All of an area at once. `images` has the bytes of each artifact. */
struct ck_packed pack_area(struct ck_arena *arena, const struct ck_area *area, const struct ck_bytes *images,
                           enum ck_compression compression);

/* The sketches end with a NULL name. */
struct fixture make_fixture(struct ck_arena *arena, const char *table, const struct sketch *sketches);

/* The handles that a generated header would hold. */
cukiln_area area_of(const struct fixture *fixture, uint32_t area);
cukiln_kernel kernel_of(const struct fixture *fixture, uint32_t area, const char *name);

/* The same numbers on every run. */
uint32_t next_random(uint64_t *state);

#endif
