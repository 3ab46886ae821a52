#include "link/names.h"

#include "project/sources.h"
#include "report/json.h"
#include "support/path.h"
#include "table/area.h"

#include <ctype.h>
#include <string.h>

const char *names_for_table(struct ck_arena *arena, const char *output)
{
    const char *file = ck_path_name(output);
    file += strspn(file, ".");
    const char *name = name_of_file(arena, ck_copy(arena, file, strcspn(file, ".")));
    name += strspn(name, "_");
    const bool is_allowed =
        isalpha((unsigned char)*name) && strncasecmp(name, "cukiln", strlen("cukiln")) != 0;
    return ck_format(arena, "%.*s", CK_MAX_NAME, is_allowed ? name : ck_format(arena, "table_%s", name));
}

struct naming {
    struct object_fatbin *fatbin;
    ck_strings places; /* its object or "", any archive, and then its folders from the nearest outwards */
    size_t order;
};

/* Only the part of a path below the current folder counts, so that a name is the same in every checkout. */
static ck_strings list_places(struct ck_arena *arena, const struct host_object *object, const char *stem)
{
    const char *here = ck_path_real(arena, ".");
    const char *below = here ? ck_path_below(here, object->holder) : NULL;
    char *path = ck_format(arena, "%s", ck_path_tidy(arena, below ? below : object->holder));
    ck_strings places = {0};
    ck_strings_add(arena, &places, strcmp(object->stem, stem) == 0 ? "" : object->stem);
    if (strcmp(object->label, object->holder) != 0)
        ck_strings_add(arena, &places, name_of_file(arena, path));
    for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        if (strcmp(ck_path_name(path), "..") != 0)
            ck_strings_add(arena, &places, name_of_file(arena, path));
    }
    return places;
}

static const char *place_at(const struct naming *naming, size_t depth)
{
    return depth < naming->places.count ? naming->places.items[depth] : "";
}

static bool agree_before(const struct naming *a, const struct naming *b, size_t depth)
{
    while (depth-- > 0)
        if (strcasecmp(place_at(a, depth), place_at(b, depth)) != 0)
            return false;
    return true;
}

/* Its stem, after each of its places that tells it from another. So the order of the link does not matter. */
static const char *wanted_name(struct ck_arena *arena, const struct naming *own, const struct naming *alike,
                               size_t count)
{
    const char *name = *own->fatbin->stem ? own->fatbin->stem : "area";
    for (size_t depth = 0; depth < own->places.count; depth++) {
        const char *place = place_at(own, depth);
        bool tells_apart = false;
        for (size_t i = 0; *place && !tells_apart && i < count; i++)
            tells_apart = agree_before(own, &alike[i], depth) && !agree_before(own, &alike[i], depth + 1);
        if (tells_apart)
            name = depth == 0 && strstr(place, name) ? place : ck_format(arena, "%s_%s", place, name);
    }
    return name;
}

/* Names must differ in more than case. Returns false if this one is taken. */
static bool claim(struct ck_arena *arena, json_t *taken, const char *name)
{
    const char *key = ck_in_case(arena, name, tolower);
    return !json_object_get(taken, key) && json_object_set_new(taken, key, json_true()) == 0;
}

static void give_name(struct ck_arena *arena, json_t *taken, struct object_fatbin *fatbin, const char *wanted)
{
    fatbin->area = ck_format(arena, "%.*s", CK_MAX_NAME, wanted);
    for (size_t number = 2; !claim(arena, taken, fatbin->area); number++) {
        const char *suffix = ck_format(arena, "_%zu", number);
        fatbin->area = ck_format(arena, "%.*s%s", CK_MAX_NAME - (int)strlen(suffix), wanted, suffix);
    }
}

static int compare_stems(const void *a, const void *b)
{
    const struct naming *left = a;
    const struct naming *right = b;
    const int order = strcasecmp(left->fatbin->stem, right->fatbin->stem);
    return order ? order : (left->order > right->order) - (left->order < right->order);
}

static size_t count_alike(const struct naming *first, size_t most)
{
    size_t count = 1;
    while (count < most && strcasecmp(first->fatbin->stem, first[count].fatbin->stem) == 0)
        count++;
    return count;
}

void names_give_areas(struct ck_arena *arena, host_objects objects)
{
    CK_LIST(struct naming) all = {0};
    for (size_t i = 0; i < objects.count; i++)
        CK_EACH (struct object_fatbin, fatbin, objects.items[i]->fatbins) {
            const struct naming naming = {fatbin, list_places(arena, objects.items[i], fatbin->stem),
                                          all.count};
            CK_PUSH(arena, all) = naming;
        }
    CK_SORT(all, compare_stems);
    json_t *taken = json_owned(arena, json_object());
    /* Stems that are unique come first, so that no made-up name takes one's place. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t at = 0, count; at < all.count; at += count) {
            count = count_alike(&all.items[at], all.count - at);
            for (size_t i = at; (count > 1) == pass && i < at + count; i++)
                give_name(arena, taken, all.items[i].fatbin,
                          wanted_name(arena, &all.items[i], &all.items[at], count));
        }
}
