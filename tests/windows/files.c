/* The two calls of support/file.h that the suites use. */
#include "support/file.h"

#include <stdio.h>

bool ck_read_file(struct ck_arena *arena, const char *path, size_t limit, struct ck_bytes *bytes)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    struct ck_text text = ck_text(arena);
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        ck_append(&text, piece, size);
    *bytes = ck_text_bytes(&text);
    return fclose(file) == 0 && text.size <= limit;
}

bool ck_replace_file(struct ck_arena *arena, const char *path, struct ck_bytes bytes)
{
    (void)arena;
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    const size_t written = fwrite(bytes.data, 1, bytes.size, file);
    return fclose(file) == 0 && written == bytes.size;
}
