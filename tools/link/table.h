/* Makes a product's table from its fatbins, by an ordinary build, so that packing is cached and parallel. */
#ifndef LINK_TABLE_H
#define LINK_TABLE_H

#include "link/object.h"
#include "link/request.h"
#include "report/json.h"

typedef CK_LIST(const struct object_fatbin *) fatbin_list;

struct link_table {
    struct ck_bytes bytes;
    json_t *manifest;
};

/* `folder` is for its own files, and must not exist yet. */
bool link_table_build(struct ck_arena *arena, const struct link_request *request, fatbin_list fatbins,
                      const char *folder, struct link_table *table);

#endif
