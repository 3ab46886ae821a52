#ifndef CK_PATH_H
#define CK_PATH_H

#include "support/arena.h"

/* `path` as seen from outside `folder`; an absolute path stays as it is. */
const char *ck_path_join(struct ck_arena *arena, const char *folder, const char *path);
const char *ck_path_folder(struct ck_arena *arena, const char *path);
const char *ck_path_name(const char *path);

/* In either case. */
bool ck_path_has_extension(const char *path, const char *extension);

/* Without "./", doubled slashes or a final slash. ".." stays, since it may cross a link. */
const char *ck_path_tidy(struct ck_arena *arena, const char *path);

/* Absolute, with links resolved. NULL if it does not exist. */
const char *ck_path_real(struct ck_arena *arena, const char *path);

/* Joined to the working folder, so it need not exist. It stays as it is if that folder is gone. */
const char *ck_path_absolute(struct ck_arena *arena, const char *path);

/* Where a write to `path` would go. That file need not exist. */
const char *ck_path_follow_links(struct ck_arena *arena, const char *path);

/* The part of `path` below `folder`, "." for the folder itself, or NULL if it lies elsewhere. */
const char *ck_path_below(const char *folder, const char *path);
bool ck_path_is_below_any(ck_strings folders, const char *path);

/* The way from `folder` to `path`, both absolute. */
const char *ck_path_between(struct ck_arena *arena, const char *folder, const char *path);

/* The first of these names in the first folder that has any, or NULL. */
const char *ck_find_file(struct ck_arena *arena, ck_strings folders, ck_strings names);

/* A program by its path, or on PATH. Absolute, but a final link is kept, as its name may matter. Or NULL. */
const char *ck_find_program(struct ck_arena *arena, const char *name);

/* The same, on a PATH that is not this process's. */
const char *ck_find_program_on(struct ck_arena *arena, const char *name, const char *folders);

#endif
