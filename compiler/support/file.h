#ifndef CK_FILE_H
#define CK_FILE_H

#include "base/sha256.h"
#include "support/arena.h"

#define CK_BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool ck_file_exists(const char *path);

/* Regular files only, of at most `limit` bytes. */
bool ck_read_file(struct ck_arena *arena, const char *path, size_t limit, struct ck_bytes *bytes);
bool ck_read_descriptor(struct ck_arena *arena, int file, size_t limit, struct ck_bytes *bytes);

/* As ck_clean_text leaves it, and without the NULs that end a text saved from a C string. Refuses UTF-16. */
bool ck_read_text(struct ck_arena *arena, const char *path, size_t limit, struct ck_bytes *text);

/* With no byte-order mark, LF for CRLF, and a final newline. */
struct ck_bytes ck_clean_text(struct ck_arena *arena, struct ck_bytes text);

bool ck_file_holds(const char *path, struct ck_bytes bytes);

/* These read a piece at a time, so a file of any size takes little memory. `sha256` is in hexadecimal. */
bool ck_hash_file(const char *path, struct ck_digest *digest);
bool ck_file_has_hash(const char *path, const char *sha256);

/* Creates a file that must not exist yet, and leaves none on failure. */
bool ck_create_file(const char *path, struct ck_bytes bytes);

/* Writes beside `path` and renames, so that a reader sees the old file or the new one. The file keeps its
 * permissions. */
bool ck_replace_file(struct ck_arena *arena, const char *path, struct ck_bytes bytes);

bool ck_make_folders(struct ck_arena *arena, const char *path);
/* Those that it makes are for this user alone, whatever the umask. */
bool ck_make_private_folders(struct ck_arena *arena, const char *path);
void ck_remove_tree(const char *path);

/* Has the arena remove the tree when it is freed. */
void ck_remove_with_arena(struct ck_arena *arena, const char *path);

/* Makes a folder under TMPDIR, which the arena removes. */
bool ck_make_temporary_folder(struct ck_arena *arena, const char **path);

/* The names in a folder, sorted; none if it cannot be read. */
ck_strings ck_list_folder(struct ck_arena *arena, const char *path);

#endif
