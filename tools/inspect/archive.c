#include "inspect/archive.h"

#include "base/endian.h"
#include "inspect/ar.h"
#include "inspect/spool.h"
#include "inspect/stream.h"
#include "report/console.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define DEB_START AR_START "debian-binary"
#define ZIP_MEMBER "PK\3\4"
#define ZIP_END "PK\5\6"

enum {
    ZIP_MAGIC_SIZE = 4,
    ZIP_END_COMMENT_SIZE = 20, /* the offset of that field in the record that ends a zip */
    ZIP_END_SIZE = 22,
    ZIP_END_REACH = 16 << 10, /* how far from the file's end libarchive looks for that record */
    TAR_CHECKSUM = 148,
    TAR_CHECKSUM_SIZE = 8,
    TAR_MAGIC = 257,
    TAR_BLOCK_SIZE = 512
};

enum stage {
    GIVING_MEMBERS,
    GIVING_HEADERS,
    GIVING_TAIL,
    FINISHED
};

struct archive_reader {
    struct ck_arena *arena;
    struct ck_bytes file;
    const char *file_name;
    enum stage stage;
    size_t members;

    struct ar_reader ar;     /* for a static library or a deb */
    struct archive *archive; /* for a zip or a tar; or NULL */
    locale_t utf8; /* libarchive gives names in the locale's encoding, and none that it cannot encode */

    struct stream *stream;  /* for a compressed file; or NULL */
    struct ck_bytes peeked; /* its first piece, until that is used */
    const char *stream_fault;
    uint64_t unpacked; /* from the stream, since the last member */
    uint64_t limit;

    struct spool *headers;
    struct ck_bytes window; /* what libarchive is reading: the file, or the stream's latest piece */
    size_t window_start;    /* this and the next are offsets in the zip or the unpacked tar */
    size_t data_end;        /* of the last member */
    bool is_in_data;
    char piece[STREAM_PIECE_SIZE];
};

/* It goes before and after the headers, so that they are not taken for an archive in turn. */
static const struct ck_bytes separator = {"", 1};

static struct ck_bytes bytes_from(struct ck_bytes file, size_t offset)
{
    return ck_part_of(file, offset, file.size - offset);
}

/* The oldest format has no magic, so only the checksum of its first header tells it. */
static bool is_tar(struct ck_bytes file)
{
    if (file.size < TAR_BLOCK_SIZE)
        return false;
    if (memcmp(file.data + TAR_MAGIC, "ustar\0", 6) == 0 ||
        memcmp(file.data + TAR_MAGIC, "ustar  \0", 8) == 0)
        return true;
    unsigned sum = ' ' * TAR_CHECKSUM_SIZE;
    for (size_t i = 0; i < TAR_BLOCK_SIZE; i++)
        sum += i < TAR_CHECKSUM || i >= TAR_CHECKSUM + TAR_CHECKSUM_SIZE ? (uint8_t)file.data[i] : 0U;
    return memcmp(file.data + TAR_CHECKSUM, ck_label("%06o", sum).text, TAR_CHECKSUM_SIZE - 1) == 0;
}

/* The offset just past the last record that ends a zip, with its comment. It is 0 if there is none. */
static size_t find_zip_end(struct ck_bytes file)
{
    size_t end = 0;
    struct ck_bytes rest = bytes_from(file, file.size > ZIP_END_REACH ? file.size - ZIP_END_REACH : 0);
    for (const char *at; (at = memmem(rest.data, rest.size, ZIP_END, ZIP_MAGIC_SIZE));) {
        const size_t offset = (size_t)(at - file.data);
        if (ck_lies_within(file, offset, ZIP_END_SIZE))
            end = offset + ZIP_END_SIZE + ck_get16((const uint8_t *)at + ZIP_END_COMMENT_SIZE);
        rest = bytes_from(file, offset + 1);
    }
    return end <= file.size ? end : 0;
}

enum archive_kind archive_recognize(cukiln_blob blob)
{
    const struct ck_bytes file = {blob.bytes, blob.size};
    if (ck_bytes_start_with(file, AR_START))
        return ck_bytes_start_with(file, DEB_START) ? ARCHIVE_KIND_PACKAGE : ARCHIVE_KIND_STATIC_LIBRARY;
    if (ck_bytes_start_with(file, ZIP_MEMBER) || is_tar(file) || is_compressed(file))
        return ARCHIVE_KIND_PACKAGE;
    const bool ends_as_zip = file.size > 0 && find_zip_end(file) == file.size &&
                             memmem(file.data, file.size, ZIP_MEMBER, ZIP_MAGIC_SIZE);
    return ends_as_zip ? ARCHIVE_KIND_APPENDED_ZIP : ARCHIVE_KIND_NONE;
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
    const char *reason = reader->stream_fault ? reader->stream_fault : reader->ar.fault;
    if (!reason && reader->archive)
        reason = archive_error_string(reader->archive);
    ck_error("the archive cannot be read to its end: %s", reason ? reason : "it is damaged");
    return ARCHIVE_STEP_FAULT;
}

static bool read_stream(struct archive_reader *reader, struct ck_bytes *piece)
{
    *piece = reader->peeked;
    reader->peeked = (struct ck_bytes){0};
    if (reader->stream_fault || piece->data)
        return !reader->stream_fault;
    if (!stream_read(reader->stream, piece)) {
        reader->stream_fault = ck_format(reader->arena, "%s", cukiln_error_message());
        return false;
    }
    reader->unpacked += piece->size;
    return true;
}

/* Keeps as much as the window has of what lies between the last member's data and `end`. */
static void keep_headers(struct archive_reader *reader, size_t end)
{
    const size_t window_end = reader->window_start + reader->window.size;
    const size_t from = reader->data_end > reader->window_start ? reader->data_end : reader->window_start;
    const size_t to = end < window_end ? end : window_end;
    if (from < to)
        spool_add(reader->headers, ck_part_of(reader->window, from - reader->window_start, to - from));
}

/* A tar's headers and blank blocks take unpacking too, and libarchive would read any amount of them. */
static la_ssize_t feed_tar(struct archive *archive, void *context, const void **bytes)
{
    struct archive_reader *reader = context;
    struct ck_bytes piece;
    if (!reader->is_in_data)
        keep_headers(reader, SIZE_MAX);
    if (reader->unpacked > reader->limit || !read_stream(reader, &piece)) {
        archive_set_error(archive, EIO, "it is damaged");
        return ARCHIVE_FATAL;
    }
    reader->window_start += reader->window.size;
    reader->window = piece;
    *bytes = piece.data;
    return (la_ssize_t)piece.size;
}

static bool open_zip_or_tar(struct ck_arena *arena, struct archive_reader *reader, bool is_zip)
{
    struct archive *archive = archive_read_new();
    if (!archive)
        ck_exhausted(arena);
    reader->archive = archive;
    reader->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    ck_own(arena, reader, close_reader);
    if (is_zip) {
        archive_read_support_format_zip_seekable(archive);
    } else {
        archive_read_support_format_tar(archive);
        archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    }
    if (reader->stream)
        return archive_read_open(archive, reader, NULL, feed_tar, NULL) == ARCHIVE_OK;
    reader->window = reader->file;
    return archive_read_open_memory(archive, reader->file.data, reader->file.size) == ARCHIVE_OK;
}

static bool open_compressed(struct ck_arena *arena, struct archive_reader *reader)
{
    struct ck_bytes first;
    reader->stream = stream_open(arena, reader->file, reader->headers);
    if (!read_stream(reader, &first))
        return false;
    reader->peeked = first;
    return !is_tar(first) || open_zip_or_tar(arena, reader, false);
}

struct archive_reader *archive_open(struct ck_arena *arena, cukiln_blob blob, const char *file_name)
{
    const struct ck_bytes file = {blob.bytes, blob.size};
    struct archive_reader *reader = ck_alloc(arena, 1, sizeof *reader);
    reader->arena = arena;
    reader->file = file;
    reader->file_name = file_name;
    reader->limit = UINT64_MAX;
    reader->headers = spool_open(arena);
    spool_add(reader->headers, separator);
    if (ck_bytes_start_with(file, AR_START)) {
        reader->ar = ar_open(file);
        return reader;
    }
    if (is_compressed(file) ? open_compressed(arena, reader) : open_zip_or_tar(arena, reader, !is_tar(file)))
        return reader;
    fault(reader);
    return NULL;
}

/* The bytes are copied, since a member may be kept for longer than its archive. */
static enum archive_step copy_member(struct ck_arena *arena, const char *name, struct ck_bytes bytes,
                                     uint64_t limit, struct archive_member *member)
{
    *member = (struct archive_member){name, {"", 0}, .cost = bytes.size};
    if (bytes.size > limit)
        return ARCHIVE_STEP_MEMBER;
    struct spool *spool = spool_open(arena);
    spool_add(spool, bytes);
    return spool_finish(spool, &member->bytes) ? ARCHIVE_STEP_MEMBER : ARCHIVE_STEP_FAULT;
}

static enum archive_step next_of_ar(struct ck_arena *arena, struct archive_reader *reader,
                                    struct archive_member *member)
{
    struct ar_member found;
    if (!ar_next(&reader->ar, &found))
        return reader->ar.fault ? fault(reader) : ARCHIVE_STEP_END;
    show_progress_in_bytes(reader->ar.read, reader->file.size, reader->file_name);
    return copy_member(arena, ck_copy(arena, found.name.text, found.name.length), found.bytes, reader->limit,
                       member);
}

static size_t place_in_archive(const struct archive_reader *reader)
{
    return (size_t)archive_filter_bytes(reader->archive, 0);
}

static size_t place_in_file(const struct archive_reader *reader)
{
    return reader->stream ? reader->file.size - stream_rest(reader->stream).size : place_in_archive(reader);
}

static bool read_piece(struct archive_reader *reader, struct ck_bytes *piece)
{
    if (!reader->archive)
        return read_stream(reader, piece);
    const la_ssize_t got = archive_read_data(reader->archive, reader->piece, sizeof reader->piece);
    *piece = (struct ck_bytes){reader->piece, got > 0 ? (size_t)got : 0};
    return got >= 0;
}

/* A header's size may be absent or false, so the bytes are counted as they come. */
static enum archive_step read_data(struct ck_arena *arena, struct archive_reader *reader,
                                   struct archive_member *member)
{
    struct spool *spool = spool_open(arena);
    member->cost = 0;
    for (struct ck_bytes piece; member->cost <= reader->limit; member->cost += piece.size) {
        if (!read_piece(reader, &piece))
            return fault(reader);
        if (piece.size == 0)
            break;
        spool_add(spool, piece);
        show_progress_in_bytes(place_in_file(reader), reader->file.size, reader->file_name);
    }
    return spool_finish(spool, &member->bytes) ? ARCHIVE_STEP_MEMBER : ARCHIVE_STEP_FAULT;
}

/* A compressed file that is no tar has one member, with the file's name less its extension. */
static enum archive_step next_of_stream(struct ck_arena *arena, struct archive_reader *reader,
                                        struct archive_member *member)
{
    if (reader->members++ > 0)
        return ARCHIVE_STEP_END;
    const char *extension = strrchr(reader->file_name, '.');
    const size_t length = extension ? (size_t)(extension - reader->file_name) : strlen(reader->file_name);
    member->name = ck_copy(arena, reader->file_name, length);
    return read_data(arena, reader, member);
}

static bool is_zip(const struct archive_reader *reader)
{
    return reader->archive && archive_format(reader->archive) == ARCHIVE_FORMAT_ZIP;
}

static enum archive_step read_header(struct ck_arena *arena, struct archive_reader *reader,
                                     struct archive_member *member)
{
    struct archive_entry *entry;
    const locale_t before = uselocale(reader->utf8);
    const int status = archive_read_next_header(reader->archive, &entry);
    const bool found = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    if (found) {
        const char *name = archive_entry_pathname(entry);
        member->name = ck_format(arena, "%s", name ? name : "");
        member->cost = (uint64_t)archive_entry_size(entry);
    }
    uselocale(before);
    if (!found)
        return status == ARCHIVE_EOF ? ARCHIVE_STEP_END : fault(reader);
    if (member->cost > 0 && archive_entry_filetype(entry) == AE_IFDIR && is_zip(reader)) {
        /* libarchive gives none of its bytes, and yet pip would install it as a file. */
        ck_error("%s is marked as a folder, and has contents", member->name);
        return ARCHIVE_STEP_FAULT;
    }
    return ARCHIVE_STEP_MEMBER;
}

static enum archive_step next_of_zip_or_tar(struct ck_arena *arena, struct archive_reader *reader,
                                            struct archive_member *member)
{
    enum archive_step step = read_header(arena, reader, member);
    if (step != ARCHIVE_STEP_MEMBER || member->cost > reader->limit)
        return step;
    if (reader->members++ == 0 && is_zip(reader) && !ck_bytes_start_with(reader->file, ZIP_MEMBER))
        reader->data_end = place_in_file(reader); /* the program before a zip is looked at on its own */
    /* A tar's last block before the data has only short fields, and a million of those are slow to keep. */
    keep_headers(reader, place_in_archive(reader) - (reader->stream ? TAR_BLOCK_SIZE : 0));
    reader->is_in_data = true;
    step = read_data(arena, reader, member);
    reader->is_in_data = false;
    reader->data_end = place_in_archive(reader);
    return step;
}

static size_t count_zip_headers(cukiln_blob headers)
{
    const char *end = (const char *)headers.bytes + headers.size;
    size_t count = 0;
    for (const char *at = headers.bytes; (at = memmem(at, (size_t)(end - at), ZIP_MEMBER, ZIP_MAGIC_SIZE));
         at++)
        count++;
    return count;
}

static size_t end_of_archive(const struct archive_reader *reader)
{
    if (reader->stream)
        return place_in_file(reader);
    const size_t zip_end = is_zip(reader) ? find_zip_end(reader->file) : 0;
    return zip_end > reader->data_end ? zip_end : reader->file.size;
}

static enum archive_step next_of_remainder(struct ck_arena *arena, struct archive_reader *reader,
                                           struct archive_member *member)
{
    if (reader->stage == FINISHED)
        return ARCHIVE_STEP_END;
    if (reader->stage++ == GIVING_TAIL)
        return copy_member(arena, "(after the end)", bytes_from(reader->file, end_of_archive(reader)),
                           reader->limit, member);
    keep_headers(reader, reader->stream ? SIZE_MAX : end_of_archive(reader));
    spool_add(reader->headers, separator);
    cukiln_blob headers;
    if (!spool_finish(reader->headers, &headers))
        return ARCHIVE_STEP_FAULT;
    if (is_zip(reader) && count_zip_headers(headers) > reader->members) {
        ck_error("it holds a member that its directory does not list");
        return ARCHIVE_STEP_FAULT;
    }
    return copy_member(arena, "(headers)", (struct ck_bytes){headers.bytes, headers.size}, reader->limit,
                       member);
}

enum archive_step archive_next(struct ck_arena *arena, struct archive_reader *reader, uint64_t limit,
                               struct archive_member *member)
{
    *member = (struct archive_member){"", .bytes = {"", 0}};
    reader->limit = limit;
    if (!reader->archive && !reader->stream)
        return next_of_ar(arena, reader, member);
    if (reader->stage != GIVING_MEMBERS)
        return next_of_remainder(arena, reader, member);
    const enum archive_step step =
        reader->archive ? next_of_zip_or_tar(arena, reader, member) : next_of_stream(arena, reader, member);
    if (reader->unpacked > member->cost)
        member->cost = reader->unpacked;
    reader->unpacked = 0;
    if (member->cost > limit)
        return ARCHIVE_STEP_MEMBER;
    if (step != ARCHIVE_STEP_END)
        return step;
    reader->stage = GIVING_HEADERS;
    return reader->stream_fault ? fault(reader) : next_of_remainder(arena, reader, member);
}
