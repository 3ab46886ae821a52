/* Areas that share hashes are found by sorting all the sketches' hashes, so no area is compared with more
 * than a few others. Then the area that would save the others most becomes a partner, again and again. */
#include "pack/partners.h"

#include <string.h>

enum {
    NEIGHBOURS = 24,  /* on each side, among the areas that have one hash */
    MOST_OFFERS = 48, /* for one area */
    LEAST_SHARE = 16  /* an area must share this fraction of its pieces */
};

/* What `area` would save if it were packed against `partner`. */
struct offer {
    struct area *area;
    struct area *partner;
    int64_t saving;
};

struct area {
    const struct ck_sketch *sketch;
    CK_LIST(struct offer) offers;    /* to it */
    CK_LIST(struct offer) followers; /* from it */
    uint32_t places[CK_SKETCH_SIZE]; /* of its hashes among all */
    uint32_t place_count;
    uint32_t votes;
    struct offer taken; /* zeros if it has no partner */
    bool serves;
};

struct chooser {
    struct ck_arena *arena;
    struct area *areas; /* in order of content */
    size_t count;
    CK_LIST(uint64_t) hashes; /* each with its area's index in the low half */
};

static int compare_contents(const void *left, const void *right)
{
    const struct ck_sketch *a = *(const struct ck_sketch *const *)left;
    const struct ck_sketch *b = *(const struct ck_sketch *const *)right;
    for (size_t i = 0; i < CK_SKETCH_SIZE; i++)
        if (a->hashes[i] != b->hashes[i])
            return a->hashes[i] < b->hashes[i] ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? -1 : 1;
    const int order = memcmp(&a->digest, &b->digest, sizeof a->digest);
    return order ? order : (a > b) - (a < b);
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void index_hashes(struct chooser *chooser, const struct ck_sketch *sketches)
{
    CK_LIST(const struct ck_sketch *) sorted = {0};
    for (size_t i = 0; i < chooser->count; i++)
        CK_PUSH(chooser->arena, sorted) = &sketches[i];
    CK_SORT(sorted, compare_contents);
    for (size_t i = 0; i < sorted.count; i++) {
        const struct ck_sketch *sketch = chooser->areas[i].sketch = sorted.items[i];
        for (size_t j = 0; j < sketch->count; j++)
            CK_PUSH(chooser->arena, chooser->hashes) = (uint64_t)sketch->hashes[j] << 32 | i;
    }
    CK_SORT(chooser->hashes, compare_hashes);
    for (size_t i = 0; i < chooser->hashes.count; i++) {
        struct area *area = &chooser->areas[(uint32_t)chooser->hashes.items[i]];
        area->places[area->place_count++] = (uint32_t)i;
    }
}

static int compare_votes(const void *left, const void *right)
{
    const struct area *a = *(struct area *const *)left;
    const struct area *b = *(struct area *const *)right;
    return a->votes != b->votes ? (a->votes < b->votes) - (a->votes > b->votes) : (a > b) - (a < b);
}

static void find_offers(const struct chooser *chooser, struct area *area)
{
    struct ck_arena *scratch = ck_subarena(chooser->arena);
    CK_LIST(struct area *) others = {0};
    const uint64_t *hashes = chooser->hashes.items;
    for (size_t i = 0; i < area->place_count; i++) {
        const size_t place = area->places[i];
        for (size_t near = place < NEIGHBOURS ? 0 : place - NEIGHBOURS;
             near <= place + NEIGHBOURS && near < chooser->hashes.count; near++) {
            struct area *other = &chooser->areas[(uint32_t)hashes[near]];
            if (near != place && hashes[near] >> 32 == hashes[place] >> 32 &&
                ck_may_lean_on(area->sketch->bytes, other->sketch->bytes) && other->votes++ == 0)
                CK_PUSH(scratch, others) = other;
        }
    }
    CK_SORT(others, compare_votes);
    const uint64_t least = ck_sketch_overlap(area->sketch, area->sketch) / LEAST_SHARE;
    for (size_t i = 0; i < others.count; i++) {
        struct area *other = others.items[i];
        other->votes = 0;
        const uint64_t overlap = i < MOST_OFFERS ? ck_sketch_overlap(area->sketch, other->sketch) : 0;
        if (overlap <= least)
            continue;
        const struct offer offer = {area, other, (int64_t)overlap};
        CK_PUSH(chooser->arena, area->offers) = offer;
        CK_PUSH(chooser->arena, other->followers) = offer;
    }
    ck_arena_free(scratch);
}

/* The best from an area that serves, other than `excluded`. Zeros if there is none. */
static struct offer best_offer(const struct area *area, const struct area *excluded)
{
    struct offer best = {0};
    CK_EACH (const struct offer, offer, area->offers)
        if (offer->partner->serves && offer->partner != excluded && offer->saving > best.saving)
            best = *offer;
    return best;
}

/* What the table would save if the area began to serve, or ceased to. */
static int64_t gain_of_switching(const struct area *area)
{
    int64_t gain = area->serves ? best_offer(area, NULL).saving : -area->taken.saving;
    CK_EACH (const struct offer, offer, area->followers) {
        const struct area *follower = offer->area;
        if (follower->taken.partner == area)
            gain += best_offer(follower, area).saving - offer->saving;
        else if (!area->serves && !follower->serves && offer->saving > follower->taken.saving)
            gain += offer->saving - follower->taken.saving;
    }
    return gain;
}

static void switch_role(struct area *area)
{
    area->serves = !area->serves;
    area->taken = area->serves ? (struct offer){0} : best_offer(area, NULL);
    CK_EACH (const struct offer, offer, area->followers)
        if (!offer->area->serves)
            offer->area->taken = best_offer(offer->area, NULL);
}

/* Each round makes the switches that gain nearly the most. The bar falls every round, so they are few. */
static void choose_roles(const struct chooser *chooser)
{
    for (int64_t bar = INT64_MAX; bar > 0;) {
        int64_t most = 0;
        for (struct area *area = chooser->areas; area < chooser->areas + chooser->count; area++) {
            const int64_t gain = gain_of_switching(area);
            if (gain >= bar)
                switch_role(area);
            most = gain > most ? gain : most;
        }
        bar -= bar / 8 + 1;
        bar = most < bar ? most : bar;
    }
}

const int32_t *ck_choose_partners(struct ck_arena *arena, const struct ck_sketch *sketches, size_t count)
{
    int32_t *partners = ck_alloc(arena, count, sizeof *partners);
    struct chooser chooser = {ck_subarena(arena), .count = count};
    chooser.areas = ck_alloc(chooser.arena, count, sizeof *chooser.areas);
    index_hashes(&chooser, sketches);
    for (size_t i = 0; i < count; i++)
        find_offers(&chooser, &chooser.areas[i]);
    choose_roles(&chooser);
    for (const struct area *area = chooser.areas; area < chooser.areas + count; area++)
        partners[area->sketch - sketches] =
            area->taken.partner ? (int32_t)(area->taken.partner->sketch - sketches) : CK_NO_PARTNER;
    ck_arena_free(chooser.arena);
    return partners;
}
