/* Each fuzzer is one function. ci/fuzz runs them under libFuzzer; ctest runs them once over their seeds. */
#ifndef FUZZ_H
#define FUZZ_H

#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

/* The input is a copy that may be changed, with a NUL after it. */
void fuzz(struct ck_arena *arena, char *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

#endif
