/* libarchive checks no gzip trailer and refuses a zstd window over 128 MiB, so those two formats go to their
 * own libraries. In each format, a file may hold several streams in a row. */
#include "inspect/stream.h"

#include "base/endian.h"

#include <archive.h>
#include <limits.h>
#include <string.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 32 + MAX_WBITS /* how zlib is told to expect gzip's header and trailer, or its own */
};

enum compression {
    NOT_COMPRESSED,
    GZIP, /* or zlib's own format */
    BZIP2,
    XZ,
    ZSTD
};

struct stream {
    enum compression compression;
    struct ck_bytes file;
    size_t used;
    bool is_between_streams;
    bool has_ended;
    struct spool *plain;
    z_stream gzip;
    ZSTD_DCtx *zstd;
    struct archive *archive; /* for bzip2 and xz */
    size_t filled;
    char piece[STREAM_PIECE_SIZE];
};

static bool has_at(struct ck_bytes file, size_t offset, const char *magic, size_t size)
{
    return ck_lies_within(file, offset, size) && memcmp(file.data + offset, magic, size) == 0;
}

/* pzstd puts such a frame before each of its own. */
static bool is_skippable_frame(struct ck_bytes file)
{
    return file.size >= 2 * sizeof(uint32_t) &&
           (ck_get32((const uint8_t *)file.data) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* Its header is too short to tell it by, so its start must also unpack. */
static bool is_zlib(struct ck_bytes file)
{
    Bytef start[4096];
    uLongf size = sizeof start;
    if (!has_at(file, 0, "\x78", 1))
        return false;
    const int status = uncompress(start, &size, (const Bytef *)file.data, file.size);
    return status == Z_OK || status == Z_BUF_ERROR;
}

static enum compression compression_of(struct ck_bytes file)
{
    if (has_at(file, 0, "\x1f\x8b\x08", 3) || is_zlib(file))
        return GZIP;
    if (has_at(file, 0, "BZh", 3) && has_at(file, 4, "1AY&SY", 6))
        return BZIP2;
    if (has_at(file, 0, "\3757zXZ\0", 6))
        return XZ;
    return has_at(file, 0, "\x28\xb5\x2f\xfd", 4) || is_skippable_frame(file) ? ZSTD : NOT_COMPRESSED;
}

bool is_compressed(struct ck_bytes file)
{
    return compression_of(file) != NOT_COMPRESSED;
}

static void close_stream(void *object)
{
    struct stream *stream = object;
    inflateEnd(&stream->gzip);
    ZSTD_freeDCtx(stream->zstd);
    archive_read_free(stream->archive);
}

struct stream *stream_open(struct ck_arena *arena, struct ck_bytes file, struct spool *plain)
{
    struct stream *stream = ck_own(arena, ck_alloc(arena, 1, sizeof *stream), close_stream);
    stream->compression = compression_of(file);
    stream->file = file;
    stream->is_between_streams = true;
    stream->plain = plain;
    if (stream->compression == ZSTD)
        stream->zstd = ZSTD_createDCtx();
    else if (stream->compression != GZIP)
        stream->archive = archive_read_new();
    if (!stream->zstd && !stream->archive && inflateInit2(&stream->gzip, GZIP_WINDOW_BITS) != Z_OK)
        ck_exhausted(arena);
    return stream;
}

struct ck_bytes stream_rest(const struct stream *stream)
{
    return (struct ck_bytes){stream->file.data + stream->used, stream->file.size - stream->used};
}

/* The three functions below each use some of the file, or fill some of the piece, or both. */

static bool step_gzip(struct stream *stream)
{
    const struct ck_bytes rest = stream_rest(stream);
    const bool is_at_header = stream->is_between_streams;
    z_stream *gzip = &stream->gzip;
    if (is_at_header)
        inflateReset(gzip);
    gzip->next_in = (const Bytef *)rest.data;
    gzip->avail_in = rest.size < UINT_MAX ? (uInt)rest.size : UINT_MAX;
    gzip->next_out = (Bytef *)stream->piece + stream->filled;
    gzip->avail_out = (uInt)(STREAM_PIECE_SIZE - stream->filled);
    const int status = inflate(gzip, is_at_header ? Z_BLOCK : Z_NO_FLUSH); /* Z_BLOCK stops after a header */
    const size_t used = (size_t)((const char *)gzip->next_in - rest.data);
    if (is_at_header)
        spool_add(stream->plain, ck_part_of(rest, 0, used));
    stream->used += used;
    stream->filled = STREAM_PIECE_SIZE - gzip->avail_out;
    stream->is_between_streams = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END ||
           ck_error("%s", gzip->msg ? gzip->msg : "it is cut short");
}

static bool step_zstd(struct stream *stream)
{
    const struct ck_bytes rest = stream_rest(stream);
    if (stream->is_between_streams && is_skippable_frame(rest)) {
        const size_t size = ZSTD_findFrameCompressedSize(rest.data, rest.size);
        if (ZSTD_isError(size))
            return ck_error("it is cut short");
        spool_add(stream->plain, ck_part_of(rest, 0, size));
        stream->used += size;
        return true;
    }
    if (stream->is_between_streams)
        ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    ZSTD_inBuffer in = {rest.data, rest.size, 0};
    ZSTD_outBuffer out = {stream->piece, STREAM_PIECE_SIZE, stream->filled};
    const size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    if (ZSTD_isError(status))
        return ck_error("%s", ZSTD_getErrorName(status));
    const bool has_moved = in.pos > 0 || out.pos > stream->filled;
    stream->used += in.pos;
    stream->filled = out.pos;
    stream->is_between_streams = status == 0;
    return has_moved || ck_error("it is cut short");
}

/* Left to itself, libarchive would stack one filter on another, and unpack more than could be counted. */
static bool open_filter(const struct stream *stream)
{
    struct archive *archive = stream->archive;
    struct archive_entry *entry;
    archive_read_support_format_empty(archive);
    archive_read_support_format_raw(archive);
    const int filter = stream->compression == XZ ? ARCHIVE_FILTER_XZ : ARCHIVE_FILTER_BZIP2;
    return archive_read_append_filter(archive, filter) == ARCHIVE_OK &&
           archive_read_open_memory(archive, stream->file.data, stream->file.size) == ARCHIVE_OK &&
           !archive_error_string(archive) && /* a stream that is damaged at its start opens as an empty one */
           archive_read_next_header(archive, &entry) >= ARCHIVE_OK;
}

/* libarchive goes from one stream to the next by itself. */
static bool step_filter(struct stream *stream)
{
    struct archive *archive = stream->archive;
    la_ssize_t got = stream->is_between_streams && !open_filter(stream) ? -1 : 0;
    if (got == 0 && archive_format(archive) == ARCHIVE_FORMAT_RAW)
        got = archive_read_data(archive, stream->piece + stream->filled, STREAM_PIECE_SIZE - stream->filled);
    if (got < 0)
        return ck_error("%s",
                        archive_error_string(archive) ? archive_error_string(archive) : "it is damaged");
    stream->used = (size_t)archive_filter_bytes(archive, -1);
    stream->filled += (size_t)got;
    stream->is_between_streams = false;
    stream->has_ended = got == 0;
    return true;
}

bool stream_read(struct stream *stream, struct ck_bytes *piece)
{
    for (stream->filled = 0; stream->filled < STREAM_PIECE_SIZE && !stream->has_ended;) {
        if (stream->is_between_streams && compression_of(stream_rest(stream)) != stream->compression)
            break;
        if (!(stream->archive ? step_filter(stream) : stream->zstd ? step_zstd(stream) : step_gzip(stream)))
            return false;
    }
    *piece = (struct ck_bytes){stream->piece, stream->filled};
    return true;
}
