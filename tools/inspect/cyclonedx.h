/* A bill of materials in CycloneDX 1.6. */
#ifndef CYCLONEDX_H
#define CYCLONEDX_H

#include "inspect/contents.h"

/* What a bill needs of each file's own bytes, which do not last. Start with `arena` alone set. */
struct bill_facts {
    struct ck_arena *arena;
    json_t *file_hashes;     /* by name */
    ck_strings loader_parts; /* "zstd 1.5.4", as the loader's objects are marked */
    bool is_for_windows;
};

/* For foreign_options. Its context is a struct bill_facts. */
void bill_examine_file(void *context, const struct member *member);

/* NULL, with a message, on failure. */
json_t *bill_of_materials(const struct bill_facts *facts, const struct contents *contents);

#endif
