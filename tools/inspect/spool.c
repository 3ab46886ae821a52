#include "inspect/spool.h"

#include "support/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_IN_MEMORY = 256 << 10
};

struct spool {
    struct ck_arena *arena;
    uint64_t size;
    struct ck_text memory;
    FILE *file;
    int fault; /* an errno */
};

static void unmap(void *mapping)
{
    ck_unmap_file(*(cukiln_blob *)mapping);
}

void unmap_with_arena(struct ck_arena *arena, cukiln_blob mapping)
{
    ck_own(arena, ck_copy(arena, &mapping, sizeof mapping), unmap);
}

static void close_file(void *object)
{
    struct spool *spool = object;
    if (spool->file)
        fclose(spool->file);
    spool->file = NULL;
}

struct spool *spool_open(struct ck_arena *arena)
{
    struct spool *spool = ck_own(arena, ck_alloc(arena, 1, sizeof *spool), close_file);
    *spool = (struct spool){arena, .memory = ck_text(arena)};
    return spool;
}

static bool write_piece(const struct spool *spool, struct ck_bytes piece)
{
    return fwrite(piece.data, 1, piece.size, spool->file) == piece.size;
}

static bool move_to_file(struct spool *spool)
{
    const char *folder = secure_getenv("TMPDIR");
    char *path = ck_format(spool->arena, "%s/cukiln-XXXXXX", folder && *folder ? folder : "/tmp");
    const int descriptor = mkstemp(path);
    if (descriptor < 0)
        return false;
    unlink(path);
    spool->file = fdopen(descriptor, "w+b");
    return spool->file && write_piece(spool, ck_text_bytes(&spool->memory));
}

void spool_add(struct spool *spool, struct ck_bytes piece)
{
    spool->size += piece.size;
    if (spool->size <= MOST_IN_MEMORY)
        ck_append(&spool->memory, piece.data, piece.size);
    else if (!spool->fault && !((spool->file || move_to_file(spool)) && write_piece(spool, piece)))
        spool->fault = errno;
}

bool spool_finish(struct spool *spool, cukiln_blob *bytes)
{
    *bytes = (cukiln_blob){ck_text_bytes(&spool->memory).data, spool->memory.size};
    if (spool->file && !spool->fault) {
        const void *mapping = MAP_FAILED;
        if (fflush(spool->file) == 0)
            mapping = mmap(NULL, spool->size, PROT_READ, MAP_PRIVATE, fileno(spool->file), 0);
        if (mapping == MAP_FAILED)
            spool->fault = errno;
        else
            unmap_with_arena(spool->arena, *bytes = (cukiln_blob){mapping, spool->size});
    }
    close_file(spool);
    return !spool->fault || ck_error("cannot unpack a member under TMPDIR: %s", strerror(spool->fault));
}
