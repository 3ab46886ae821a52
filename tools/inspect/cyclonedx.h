/* A CycloneDX 1.6 bill of materials: a library for each table and each file of foreign code, and in it a file
 * for each artifact or entry. */
#ifndef CYCLONEDX_H
#define CYCLONEDX_H

#include "inspect/contents.h"

json_t *bill_of_materials(struct ck_arena *arena, const struct contents *contents);

#endif
