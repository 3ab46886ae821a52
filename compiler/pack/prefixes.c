#include "pack/prefixes.h"

/* From the least alike to the most. Machine code changes most between majors, and Tegra's differs from that
 * of its neighbours. */
enum likeness {
    UNLIKE,
    ANY_CUBIN,
    EARLIER_MAJOR,
    SAME_MAJOR,
    SAME_TARGET
};

static enum likeness likeness_of(const struct ck_prefix_choice *earlier,
                                 const struct ck_prefix_choice *artifact)
{
    if (earlier->is_cubin != artifact->is_cubin)
        return UNLIKE;
    if (!artifact->is_cubin || earlier->sm == artifact->sm)
        return SAME_TARGET;
    if (earlier->is_tegra || earlier->sm > artifact->sm)
        return ANY_CUBIN;
    return earlier->sm / 10 == artifact->sm / 10 ? SAME_MAJOR : EARLIER_MAJOR;
}

/* Of two that are equally alike, the later is the nearer. But the first SM of a major stands for all of it,
 * since it has the shortest chain. */
static int32_t find_most_alike(const struct ck_prefix_choice *artifacts, int32_t index, int32_t root)
{
    int32_t best = root;
    enum likeness best_likeness = UNLIKE;
    for (int32_t i = 0; i < index; i++) {
        const enum likeness likeness = likeness_of(&artifacts[i], &artifacts[index]);
        if (likeness == UNLIKE || likeness < best_likeness)
            continue;
        if (best_likeness == EARLIER_MAJOR && likeness == EARLIER_MAJOR &&
            artifacts[i].sm / 10 <= artifacts[best].sm / 10)
            continue;
        best = i;
        best_likeness = likeness;
    }
    return best;
}

static int32_t find_root(const struct ck_prefix_choice *artifacts, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        if (artifacts[i].is_cubin)
            return i;
    }
    return 0;
}

void ck_choose_prefixes(struct ck_prefix_choice *artifacts, int32_t count)
{
    const int32_t root = find_root(artifacts, count);
    for (int32_t i = 0; i < count; i++) {
        artifacts[i].prefix = CK_NO_PREFIX;
        artifacts[i].height = 0;
    }

    /* A prefix is the root or comes earlier, so going backwards finds each height complete. */
    for (int32_t i = count - 1; i >= 0; i--) {
        if (i == root)
            continue;
        struct ck_prefix_choice *artifact = &artifacts[i];
        const bool has_one_link_left = artifact->height + 1 == CK_DEEPEST_PREFIX;
        artifact->prefix = has_one_link_left ? root : find_most_alike(artifacts, i, root);
        if (artifacts[artifact->prefix].height <= artifact->height)
            artifacts[artifact->prefix].height = artifact->height + 1;
    }
}
