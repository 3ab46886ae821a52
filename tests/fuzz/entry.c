#include "fuzz.h"

#include "cli/demangle_guard.h"
#include "support/file.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    guard_demangler();
    struct ck_arena arena = {0};
    fuzz(&arena, ck_copy(&arena, data, size), size);
    ck_arena_free(&arena);
    return 0;
}

#ifndef WITH_LIBFUZZER
/* Runs each file whole, then cut short at a few hundred places. */
int main(int argc, char **argv)
{
    struct ck_arena arena = {0};
    for (int i = 1; i < argc; i++) {
        struct ck_bytes seed;
        REQUIRE(ck_read_file(&arena, argv[i], SIZE_MAX, &seed));
        for (size_t cut = 0; cut <= seed.size; cut += seed.size / 300 + 1)
            LLVMFuzzerTestOneInput((const uint8_t *)seed.data, seed.size - cut);
    }
    ck_arena_free(&arena);
    return argc < 2;
}
#endif
