/* Unpacks a compressed file piece by piece, and checks it as its own tool would. */
#ifndef INSPECT_STREAM_H
#define INSPECT_STREAM_H

#include "inspect/spool.h"

enum {
    STREAM_PIECE_SIZE = 256 << 10
};

/* By its first bytes: gzip, bzip2, xz or zstd. */
bool is_compressed(struct ck_bytes file);

/* For a file that is compressed. What the file holds in the clear, such as gzip's comment, is added to
 * `plain` as it is passed. The stream lasts until the arena is freed. */
struct stream *stream_open(struct ck_arena *arena, struct ck_bytes file, struct spool *plain);

/* Gives the next piece, which lasts until the next call. Only the last piece is short, and after it they are
 * empty. */
bool stream_read(struct stream *stream, struct ck_bytes *piece);

/* The part of the file that has not been used. After the last piece, that is what follows the stream. */
struct ck_bytes stream_rest(const struct stream *stream);

#endif
