/* Where a table's bytes are: in memory, or in an open file. Either may change while it is in use, so
 * whatever is read from one is checked after it is read. */
#ifndef CK_SOURCE_H
#define CK_SOURCE_H

#include "os/os.h"

struct ck_source {
    const uint8_t *bytes; /* NULL for a file */
    struct ck_file file;
    uint64_t start; /* in the file */
    uint64_t size;
};

static inline struct ck_source ck_source_in_memory(const void *bytes, size_t size)
{
    return (struct ck_source){.bytes = bytes, .size = size};
}

/* What to add to a message about damage that is found after the table was opened. */
static inline const char *ck_source_advice(const struct ck_source *source)
{
    return source->bytes ? "" : "; was its file overwritten while open?";
}

/* The rest of the source, after `size` of its bytes. */
struct ck_source ck_source_after(struct ck_source source, uint64_t size);

/* False if the range lies past the end, or can no longer be read. */
bool ck_source_read(const struct ck_source *source, uint64_t offset, void *bytes, size_t size);

#endif
