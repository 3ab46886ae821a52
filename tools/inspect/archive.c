#include "inspect/archive.h"

#include "inspect/ar.h"
#include "report/console.h"
#include "support/system.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 256 << 10
};

struct archive_reader {
    struct archive *archive; /* NULL for a static library or a deb, which `ar` reads */
    struct ar_reader ar;
    cukiln_blob file;
    const char *file_name;
    locale_t utf8; /* libarchive gives names in the locale's encoding, and none that it cannot encode */
    uint64_t unpacked;
    char piece[PIECE_SIZE];
};

static const struct magic {
    size_t offset;
    const char *text;
    size_t size;
    enum archive_kind kind;
    int filter;
} magics[] = {
    {0, AR_START "debian-binary", 21, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_NONE},
    {0, AR_START, 8, ARCHIVE_KIND_STATIC_LIBRARY, ARCHIVE_FILTER_NONE},
    {0, "PK\3\4", 4, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_NONE},
    {257, "ustar\0", 6, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_NONE},
    {257, "ustar  \0", 8, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_NONE},
    {0, "\x1f\x8b\x08", 3, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_GZIP},
    {4, "1AY&SY", 6, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_BZIP2},
    {0, "\3757zXZ\0", 6, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_XZ},
    {0, "\x28\xb5\x2f\xfd", 4, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_ZSTD},
    /* pzstd puts a skippable frame, with the size, before each of its own. */
    {0, "P*M\x18\4\0\0\0", 8, ARCHIVE_KIND_PACKAGE, ARCHIVE_FILTER_ZSTD},
};

/* NULL for a file that is no archive. */
static const struct magic *find_magic(cukiln_blob file)
{
    for (const struct magic *magic = magics; magic < magics + CK_COUNT(magics); magic++)
        if (file.size >= magic->offset + magic->size &&
            memcmp((const char *)file.bytes + magic->offset, magic->text, magic->size) == 0)
            return magic;
    return NULL;
}

enum archive_kind archive_recognize(cukiln_blob file)
{
    const struct magic *magic = find_magic(file);
    return magic ? magic->kind : ARCHIVE_KIND_NONE;
}

static void unmap(void *mapping)
{
    ck_unmap_file(*(cukiln_blob *)mapping);
}

void unmap_with_arena(struct ck_arena *arena, cukiln_blob mapping)
{
    ck_own(arena, ck_copy(arena, &mapping, sizeof mapping), unmap);
}

static void close_reader(void *object)
{
    const struct archive_reader *reader = object;
    archive_read_free(reader->archive);
    if (reader->utf8)
        freelocale(reader->utf8);
}

static enum archive_step fault(const struct archive_reader *reader)
{
    const char *reason = reader->archive ? archive_error_string(reader->archive) : reader->ar.fault;
    ck_error("the archive cannot be read to its end: %s", reason ? reason : "it is damaged");
    return ARCHIVE_STEP_FAULT;
}

struct archive_reader *archive_open(struct ck_arena *arena, cukiln_blob file, const char *file_name)
{
    struct archive_reader *reader = ck_alloc(arena, 1, sizeof *reader);
    reader->file = file;
    reader->file_name = file_name;
    if (ck_starts_with(find_magic(file)->text, AR_START)) {
        reader->ar = ar_open((struct ck_bytes){file.bytes, file.size});
        return reader;
    }
    struct archive *archive = archive_read_new();
    if (!archive)
        ck_exhausted(arena);
    reader->archive = archive;
    reader->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    ck_own(arena, reader, close_reader);

    /* Left to itself, libarchive would stack one filter on another, and unpack more than could be counted. */
    const int filter = find_magic(file)->filter;
    archive_read_support_format_empty(archive);
    archive_read_support_format_tar(archive);
    archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1"); /* past blank blocks */
    archive_read_support_format_zip_seekable(archive);
    if (filter != ARCHIVE_FILTER_NONE)
        archive_read_support_format_raw(archive);
    const bool opened =
        (filter == ARCHIVE_FILTER_NONE || archive_read_append_filter(archive, filter) == ARCHIVE_OK) &&
        archive_read_open_memory(archive, file.bytes, file.size) == ARCHIVE_OK;
    if (opened &&
        !archive_error_string(archive)) /* a stream that is damaged at its start opens as an empty one */
        return reader;
    fault(reader);
    return NULL;
}

static const char *member_name(struct ck_arena *arena, const struct archive_reader *reader,
                               struct archive_entry *entry)
{
    if (archive_format(reader->archive) != ARCHIVE_FORMAT_RAW) {
        const char *name = archive_entry_pathname(entry);
        return ck_format(arena, "%s", name ? name : "");
    }
    const char *extension = strrchr(reader->file_name, '.');
    const size_t length = extension ? (size_t)(extension - reader->file_name) : strlen(reader->file_name);
    return ck_copy(arena, reader->file_name, length);
}

static enum archive_step read_header(struct ck_arena *arena, struct archive_reader *reader,
                                     struct archive_member *member)
{
    struct archive_entry *entry;
    const locale_t before = uselocale(reader->utf8);
    const int status = archive_read_next_header(reader->archive, &entry);
    const bool found = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    if (found)
        *member = (struct archive_member){
            member_name(arena, reader, entry), {"", 0}, (uint64_t)archive_entry_size(entry)};
    uselocale(before);
    if (found && member->cost > 0 && archive_entry_filetype(entry) == AE_IFDIR &&
        archive_format(reader->archive) == ARCHIVE_FORMAT_ZIP) {
        /* libarchive gives none of its bytes, and yet pip would install it as a file. */
        ck_error("%s is marked as a folder, and has contents", member->name);
        return ARCHIVE_STEP_FAULT;
    }
    if (found)
        return ARCHIVE_STEP_MEMBER;
    return status == ARCHIVE_EOF ? ARCHIVE_STEP_END : fault(reader);
}

static void close_file(void *file)
{
    fclose(file);
}

/* It has no name, so nothing is left behind however the process ends. NULL on failure. */
static FILE *open_spool(struct ck_arena *arena)
{
    const char *folder = secure_getenv("TMPDIR");
    char *path = ck_format(arena, "%s/cukiln-XXXXXX", folder && *folder ? folder : "/tmp");
    const int descriptor = mkstemp(path);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    return ck_own(arena, fdopen(descriptor, "w+b"), close_file);
}

static enum archive_step refuse_spool(const struct archive_member *member)
{
    ck_error("cannot unpack %s under TMPDIR: %s", member->name, strerror(errno));
    return ARCHIVE_STEP_FAULT;
}

static enum archive_step map_spool(struct ck_arena *arena, FILE *spool, struct archive_member *member)
{
    if (member->cost == 0)
        return ARCHIVE_STEP_MEMBER;
    if (fflush(spool) != 0)
        return refuse_spool(member);
    const void *bytes = mmap(NULL, member->cost, PROT_READ, MAP_PRIVATE, fileno(spool), 0);
    if (bytes == MAP_FAILED)
        return refuse_spool(member);
    member->bytes = (cukiln_blob){bytes, member->cost};
    unmap_with_arena(arena, member->bytes);
    return ARCHIVE_STEP_MEMBER;
}

/* A header's size may be absent or false, so the bytes are counted as they come. */
static enum archive_step read_data(struct ck_arena *arena, struct archive_reader *reader, uint64_t limit,
                                   FILE *spool, struct archive_member *member)
{
    member->cost = 0;
    for (la_ssize_t got; (got = archive_read_data(reader->archive, reader->piece, PIECE_SIZE)) != 0;) {
        if (got < 0)
            return fault(reader);
        member->cost += (uint64_t)got;
        if (member->cost > limit)
            return ARCHIVE_STEP_MEMBER;
        if (fwrite(reader->piece, 1, (size_t)got, spool) != (size_t)got)
            return refuse_spool(member);
        show_progress_in_bytes((uint64_t)archive_filter_bytes(reader->archive, -1), reader->file.size,
                               reader->file_name);
    }
    return map_spool(arena, spool, member);
}

/* The member is copied, since it may be kept for longer than its archive. */
static enum archive_step next_of_ar(struct ck_arena *arena, struct archive_reader *reader, uint64_t limit,
                                    struct archive_member *member)
{
    struct ar_member found;
    if (!ar_next(&reader->ar, &found))
        return reader->ar.fault ? fault(reader) : ARCHIVE_STEP_END;
    *member = (struct archive_member){
        ck_copy(arena, found.name.text, found.name.length), {"", 0}, found.bytes.size};
    if (member->cost > limit)
        return ARCHIVE_STEP_MEMBER;
    show_progress_in_bytes(reader->ar.read, reader->file.size, reader->file_name);
    struct ck_arena scratch = {0};
    FILE *spool = open_spool(&scratch);
    const bool written = spool && fwrite(found.bytes.data, 1, found.bytes.size, spool) == found.bytes.size;
    const enum archive_step step = written ? map_spool(arena, spool, member) : refuse_spool(member);
    ck_arena_free(&scratch);
    return step;
}

enum archive_step archive_next(struct ck_arena *arena, struct archive_reader *reader, uint64_t limit,
                               struct archive_member *member)
{
    if (!reader->archive)
        return next_of_ar(arena, reader, limit, member);
    enum archive_step step = read_header(arena, reader, member);
    if (step != ARCHIVE_STEP_MEMBER || member->cost > limit)
        return step;
    struct ck_arena scratch = {0};
    FILE *spool = open_spool(&scratch);
    step = spool ? read_data(arena, reader, limit, spool, member) : refuse_spool(member);
    ck_arena_free(&scratch);

    /* Headers take unpacking too, and a tar's can be large. */
    const uint64_t unpacked = (uint64_t)archive_filter_bytes(reader->archive, 0);
    const bool has_filter = archive_filter_count(reader->archive) > 1;
    if (has_filter && unpacked - reader->unpacked > member->cost)
        member->cost = unpacked - reader->unpacked;
    reader->unpacked = unpacked;
    return step;
}
