/* Thin archives, which name their members' files in place of holding them. */
#ifndef LINK_THIN_H
#define LINK_THIN_H

#include "support/arena.h"

/* The file of each member, as seen from here; none if the archive is damaged. A member of another archive
 * gives that archive. */
ck_strings thin_member_paths(struct ck_arena *arena, const char *path, struct ck_bytes archive);

/* The same archive, with these paths for its members. Their files must have the same sizes as before. */
struct ck_bytes thin_with_paths(struct ck_arena *arena, struct ck_bytes archive, ck_strings paths);

#endif
