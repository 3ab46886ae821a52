#include "table/source.h"

#include <string.h>

struct ck_source ck_source_after(struct ck_source source, uint64_t size)
{
    if (source.bytes)
        source.bytes += size;
    source.start += size;
    source.size -= size;
    return source;
}

bool ck_source_read(const struct ck_source *source, uint64_t offset, void *bytes, size_t size)
{
    if (offset > source->size || size > source->size - offset)
        return false;
    if (!source->bytes)
        return ck_os_file_read(&source->file, source->start + offset, bytes, size);
    memcpy(bytes, source->bytes + offset, size);
    return true;
}
