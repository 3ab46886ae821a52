/* The file that lies where a link's manifest goes. */
#ifndef LINK_OLD_MANIFEST_H
#define LINK_OLD_MANIFEST_H

#include "support/arena.h"

/* Fails unless the file is absent, empty, or the manifest of an earlier link. */
bool old_manifest_check(const char *path);

/* Removes an earlier link's manifest from beside a product that is gone or replaced. */
void old_manifest_remove_beside(struct ck_arena *arena, const char *output);

#endif
