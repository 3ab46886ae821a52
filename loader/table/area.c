#include "table/area.h"

#include "base/text.h"

#include <stdlib.h>

int ck_artifact_compare(const struct ck_artifact *a, const struct ck_artifact *b)
{
    const int order = ck_tier_compare(a->tier, b->tier);
    return order ? order : (a->sm > b->sm) - (a->sm < b->sm);
}

struct ck_label ck_artifact_label(const struct ck_artifact *artifact)
{
    struct ck_label label;
    struct ck_writer out = ck_writer(label.text, sizeof label.text);
    ck_write(&out, "compute_%s.", ck_tier_label(artifact->tier).text);
    if (artifact->sm)
        ck_write(&out, "sm_%u.cubin", artifact->sm);
    else
        ck_write(&out, "ptx");
    return label;
}

static int compare(const void *a, const void *b)
{
    return ck_artifact_compare(a, b);
}

const struct ck_artifact *ck_catalog_find(const struct ck_catalog *catalog, cukiln_tier tier, uint32_t sm)
{
    const struct ck_artifact key = {.tier = tier, .sm = sm};
    return bsearch(&key, catalog->artifacts, catalog->count, sizeof key, compare);
}

uint64_t ck_catalog_tier_bit(const struct ck_catalog *catalog, cukiln_tier tier)
{
    uint64_t bit = 1;
    for (uint32_t i = 0; i < catalog->count && ck_tier_compare(catalog->artifacts[i].tier, tier) < 0; i++)
        if (catalog->artifacts[i].sm == 0)
            bit <<= 1;
    return bit;
}

struct ck_tier_list ck_catalog_tiers(const struct ck_catalog *catalog, uint64_t tiers)
{
    struct ck_tier_list list;
    struct ck_writer out = ck_writer(list.text, sizeof list.text);
    for (uint32_t i = 0; i < catalog->count; i++) {
        if (catalog->artifacts[i].sm != 0)
            continue;
        if (tiers & 1)
            ck_write_item(&out, "", ck_tier_label(catalog->artifacts[i].tier).text);
        tiers >>= 1;
    }
    return list;
}
