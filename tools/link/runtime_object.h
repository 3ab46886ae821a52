/* The objects that a product gains: loader/cudart with the product's table in it, and perhaps LZMA's decoder.
 */
#ifndef LINK_RUNTIME_OBJECT_H
#define LINK_RUNTIME_OBJECT_H

#include "link/line.h"
#include "table/table.h"

struct runtime_request {
    const char *source_folder; /* "" for the objects that the command has in itself */
    uint16_t machine;          /* of the product, as ELF numbers it; 0 for any */
    struct ck_bytes table;     /* its blobs, in order */
    ck_strings required_calls; /* the link must fail if the runtime lacks one; the others are weak */
    bool at_start;
    bool shows_wrappers; /* they are hidden symbols otherwise */
};

/* Fails, with the way out, unless there is a run-time library for that machine. */
bool runtime_check(struct ck_arena *arena, const struct runtime_request *request);

/* Writes them in `folder`, and adds what the linker must be given for them. */
bool runtime_write(struct ck_arena *arena, const struct runtime_request *request, const char *folder,
                   const struct link_line *line, struct line_additions *added);

#endif
