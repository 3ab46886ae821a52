#include "link/taken.h"

#include "cache/cache.h"
#include "cudart/layout.h"
#include "link/inputs.h"
#include "support/path.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static fatbin_list with_keys(struct ck_arena *arena, fatbin_list all, reference_keys keys)
{
    CK_SORT(keys, compare_keys);
    fatbin_list taken = {0};
    for (size_t i = 0; keys.count > 0 && i < all.count; i++) {
        const uint64_t key = ck_reference_key(all.items[i]->area);
        if (bsearch(&key, keys.items, keys.count, sizeof key, compare_keys))
            CK_PUSH(arena, taken) = all.items[i];
    }
    return taken;
}

fatbin_list taken_by_product(struct ck_arena *arena, fatbin_list all, const char *path)
{
    struct ck_arena scratch = {0};
    reference_keys keys = {0};
    product_references(arena, map_file(&scratch, path), &keys);
    ck_arena_free(&scratch);
    return with_keys(arena, all, keys);
}

bool taken_equal(fatbin_list a, fatbin_list b)
{
    return a.count == b.count && (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

/* GCC gives its plug-in a new temporary file each time. */
static bool open_entry(struct ck_arena *arena, const struct link_request *request,
                       const struct link_line *line, struct ck_cache *cache, struct ck_digest *key)
{
    struct ck_hasher hasher = ck_cache_key("taken");
    const char *here = ck_path_real(arena, ".");
    ck_hash_string(&hasher, here ? here : "");
    for (size_t i = 0; i < line->words.count; i++)
        if (line->words.items[i][0] == '-' && !ck_starts_with(line->words.items[i], "-plugin"))
            ck_hash_string(&hasher, line->words.items[i]);
    ck_hash_string(&hasher, line->output);
    *key = ck_hash_end(&hasher);
    return !*request->no_cache && ck_cache_open(arena, *request->cache ? request->cache : NULL, cache);
}

fatbin_list taken_recall(struct ck_arena *arena, const struct link_request *request,
                         const struct link_line *line, fatbin_list all)
{
    struct ck_cache cache = {0};
    struct ck_digest key;
    struct ck_result kept;
    if (!open_entry(arena, request, line, &cache, &key) || !ck_cache_get(arena, &cache, key, &kept))
        return (fatbin_list){0};
    uint64_t *keys = (void *)ck_copy(arena, kept.data.data, kept.data.size);
    return with_keys(arena, all, (reference_keys){keys, kept.data.size / sizeof *keys, 0});
}

void taken_remember(struct ck_arena *arena, const struct link_request *request, const struct link_line *line,
                    fatbin_list taken)
{
    struct ck_text keys = ck_text(arena);
    for (size_t i = 0; i < taken.count; i++)
        ck_append(&keys, &(uint64_t){ck_reference_key(taken.items[i]->area)}, sizeof(uint64_t));
    struct ck_cache cache = {0};
    struct ck_digest key;
    if (open_entry(arena, request, line, &cache, &key))
        ck_cache_put(arena, &cache, key, (struct ck_result){.data = ck_text_bytes(&keys)});
}
