#include "inspect/kernel_changes.h"

#include "report/console.h"
#include "support/path.h"
#include "syntax/symbol.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_TARGETS_NAMED = 4,
    LONGEST_TITLE = 100 /* in a message; a longer one gives way to its template's name */
};

enum change {
    CHANGED,
    LOST,
    LOST_FOR_TARGETS,
    ADDED,
    ADDED_FOR_TARGETS,
    MOVED
};

static const char *const finding_kinds[] = {"changed", "lost", "lost", "added", "added", "moved"};

typedef CK_LIST(const struct kernel_code) code_run;

/* The instances of one template that had the same change in the same place. */
struct group {
    size_t place;
    size_t origin; /* the place that they moved from, or else `place` */
    enum change change;
    const char *family;
    json_t *instances;
    json_t *targets; /* a set */
};

struct grouping {
    struct ck_arena *arena;
    const struct kernel_comparison *comparison;
    CK_LIST(struct group) groups;
    json_t *indexes; /* of the groups */
    struct kernel_counts counts;
};

/* CUB and Thrust put their kernels in a scope such as CUB_200700_800_900_NS, which has their version and the
 * build's targets. It is no part of what a kernel is called. */
static const char *without_version_scopes(struct ck_arena *arena, const char *name)
{
    static const char *const starts[] = {"::CUB_", "::THRUST_", "::_V_"};
    struct ck_text text = ck_text(arena);
    while (*name) {
        size_t scope = 0;
        for (size_t i = 0; *name == ':' && i < CK_COUNT(starts); i++)
            if (ck_starts_with(name, starts[i]) && isdigit((unsigned char)name[strlen(starts[i])]))
                scope = strlen("::") + strspn(name + strlen("::"), CK_NAME_CHARACTERS);
        if (scope > 0 && ck_starts_with(name + scope, "::"))
            name += scope;
        else
            ck_append(&text, name++, 1);
    }
    return ck_text_bytes(&text).data;
}

struct kernel_code kernel_in_last_place(const struct kernel_comparison *comparison, enum side side,
                                        const char *name, const char *symbol)
{
    struct ck_arena scratch = {0};
    const char *title = ck_without_path_names(&scratch, ck_symbol_title(&scratch, name));
    const struct kernel_code code = {
        without_version_scopes(comparison->arena, title),
        without_version_scopes(comparison->arena, ck_symbol_family(&scratch, symbol)),
        comparison->places.count - 1, .side = side};
    ck_arena_free(&scratch);
    return code;
}

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_titles(const struct kernel_code *a, const struct kernel_code *b)
{
    return a->title == b->title ? 0 : strcmp(a->title, b->title);
}

static int compare_places(const struct kernel_code *a, const struct kernel_code *b)
{
    return compare_numbers(a->place, b->place);
}

static int compare_sides(const struct kernel_code *a, const struct kernel_code *b)
{
    return compare_numbers(a->side, b->side);
}

static int compare_targets(const struct kernel_code *a, const struct kernel_code *b)
{
    return strcmp(a->target, b->target);
}

static int compare_hashes(const struct kernel_code *a, const struct kernel_code *b)
{
    return strcmp(a->sha256 ? a->sha256 : "", b->sha256 ? b->sha256 : "");
}

typedef int code_order(const struct kernel_code *a, const struct kernel_code *b);

static int compare_codes(const void *a, const void *b)
{
    static code_order *const orders[] = {compare_titles, compare_places, compare_sides, compare_targets,
                                         compare_hashes};
    int order = 0;
    for (size_t i = 0; order == 0 && i < CK_COUNT(orders); i++)
        order = orders[i](a, b);
    return order;
}

/* Takes off the start of `rest` all that are equal to `like`. */
static code_run take_run(code_run *rest, const struct kernel_code *like, code_order *compare)
{
    code_run run = {rest->items, 0, 0};
    while (run.count < rest->count && compare(&run.items[run.count], like) == 0)
        run.count++;
    if (run.count > 0)
        *rest = (code_run){run.items + run.count, rest->count - run.count, 0};
    return run;
}

/* Takes the reference to `targets`, which is an array of the instance's facts for each. */
static void add_instance(struct grouping *grouping, enum change change, const struct kernel_code *kernel,
                         size_t origin, json_t *targets)
{
    struct ck_arena *arena = grouping->arena;
    const char *key = ck_format(arena, "%zu %zu %d %s", kernel->place, origin, (int)change, kernel->family);
    const size_t index = json_number_key(grouping->indexes, key);
    if (index >= grouping->groups.count) {
        CK_PUSH(arena, grouping->groups) = (struct group){kernel->place,
                                                          origin,
                                                          change,
                                                          kernel->family,
                                                          json_owned(arena, json_array()),
                                                          json_owned(arena, json_object())};
    }
    const struct group *group = &grouping->groups.items[index];
    for (size_t i = 0; i < json_array_size(targets); i++)
        json_object_set_new(group->targets, json_text(json_array_get(targets, i), "target"), json_true());
    json_array_append_new(group->instances,
                          json_pack("{s:o, s:o}", "name", json_lenient(kernel->title), "targets", targets));
}

static json_t *target_json(const char *target, const char *old_hash, const char *new_hash)
{
    return json_pack("{s:s, s:s*, s:s*}", "target", target, "old_sha256", old_hash, "new_sha256", new_hash);
}

/* A file may have a kernel in several modules. Its code has changed if one hash is gone and another is new.
 */
static void compare_target(code_run before, code_run now, json_t *changed)
{
    const char *target = now.items->target;
    const char *gone = NULL;
    const char *fresh = NULL;
    for (size_t i = 0, j = 0; i < before.count || j < now.count;) {
        const int order = i == before.count ? 1
                          : j == now.count  ? -1
                                            : compare_hashes(&before.items[i], &now.items[j]);
        gone = order < 0 ? before.items[i].sha256 : gone;
        fresh = order > 0 ? now.items[j].sha256 : fresh;
        i += order <= 0;
        j += order >= 0;
    }
    if (gone && fresh)
        json_array_append_new(changed, target_json(target, gone, fresh));
}

/* A target that a whole place has lost or gained is not held against each of its kernels. */
static void compare_kernel(struct grouping *grouping, code_run before, code_run now)
{
    const struct kernel_code *old = before.items;
    const struct kernel_code *kernel = now.items;
    const struct kernel_place *places = grouping->comparison->places.items;
    json_t *lists[] = {
        [CHANGED] = json_array(), [LOST_FOR_TARGETS] = json_array(), [ADDED_FOR_TARGETS] = json_array()};
    while (before.count + now.count > 0) {
        const bool old_is_first =
            now.count == 0 || (before.count > 0 && compare_targets(before.items, now.items) < 0);
        const struct kernel_code *first = old_is_first ? before.items : now.items;
        const code_run olds = take_run(&before, first, compare_targets);
        const code_run news = take_run(&now, first, compare_targets);
        if (olds.count > 0 && news.count > 0) {
            compare_target(olds, news, lists[CHANGED]);
        } else if (olds.count > 0 &&
                   ck_strings_have(places[kernel->place].targets[SIDE_NEW], first->target)) {
            json_array_append_new(lists[LOST_FOR_TARGETS], target_json(first->target, first->sha256, NULL));
        } else if (news.count > 0 && ck_strings_have(places[old->place].targets[SIDE_OLD], first->target)) {
            json_array_append_new(lists[ADDED_FOR_TARGETS], target_json(first->target, NULL, first->sha256));
        }
    }
    const bool has_changed = json_array_size(lists[CHANGED]) > 0;
    grouping->counts.changed += has_changed;
    if (!has_changed && old->place != kernel->place) {
        grouping->counts.moved++;
        add_instance(grouping, MOVED, kernel, old->place, json_array());
    }
    for (enum change change = 0; change < CK_COUNT(lists); change++) {
        if (json_array_size(lists[change]) > 0)
            add_instance(grouping, change, kernel, old->place, json_incref(lists[change]));
        json_decref(lists[change]);
    }
}

static void add_lost_or_added(struct grouping *grouping, code_run run)
{
    const struct kernel_code *kernel = run.items;
    const bool is_new = kernel->side == SIDE_NEW;
    ++*(is_new ? &grouping->counts.added : &grouping->counts.lost);
    if (grouping->comparison->places.items[kernel->place].targets[is_new ? SIDE_OLD : SIDE_NEW].count == 0)
        return;
    json_t *targets = json_array();
    CK_EACH (const struct kernel_code, code, run)
        json_array_append_new(
            targets, target_json(code->target, is_new ? NULL : code->sha256, is_new ? code->sha256 : NULL));
    add_instance(grouping, is_new ? ADDED : LOST, kernel, kernel->place, targets);
}

/* A kernel that one place has lost and another has gained has moved. */
static void compare_title(struct grouping *grouping, code_run rest)
{
    CK_LIST(code_run) lost = {0};
    CK_LIST(code_run) added = {0};
    while (rest.count > 0) {
        code_run now = take_run(&rest, rest.items, compare_places);
        const code_run before = take_run(&now, &(struct kernel_code){.side = SIDE_OLD}, compare_sides);
        if (before.count == 0)
            CK_PUSH(grouping->arena, added) = now;
        else if (now.count == 0)
            CK_PUSH(grouping->arena, lost) = before;
        else
            compare_kernel(grouping, before, now);
    }
    for (size_t i = 0; i < lost.count || i < added.count; i++) {
        if (i < lost.count && i < added.count)
            compare_kernel(grouping, lost.items[i], added.items[i]);
        else
            add_lost_or_added(grouping, i < lost.count ? lost.items[i] : added.items[i]);
    }
}

/* By change, and then the template with the most instances first, since a long report shows only the first.
 */
static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    int order = compare_numbers(a->change, b->change);
    order = order ? order : compare_numbers(json_array_size(b->instances), json_array_size(a->instances));
    order = order ? order : compare_numbers(a->place, b->place);
    order = order ? order : strcmp(a->family, b->family);
    return order ? order : compare_numbers(a->origin, b->origin);
}

static const char *group_name(struct ck_arena *arena, const struct group *group)
{
    const size_t count = json_array_size(group->instances);
    const char *title = json_text(json_array_get(group->instances, 0), "name");
    if (count == 1 && strlen(title) <= LONGEST_TITLE)
        return title;
    return count == 1 && strcmp(title, group->family) == 0
               ? title
               : ck_format(arena, "%s (%s)", group->family, count_text(arena, count, "instance"));
}

/* " for sm_80, sm_90", or nothing where the whole kernel came, went or moved. */
static const char *targets_text(struct ck_arena *arena, const struct group *group,
                                const struct kernel_place *place, ck_strings targets)
{
    if (group->change == LOST || group->change == ADDED || group->change == MOVED)
        return "";
    size_t on_both_sides = 0;
    for (size_t i = 0; i < place->targets[SIDE_NEW].count; i++)
        on_both_sides += ck_strings_have(place->targets[SIDE_OLD], place->targets[SIDE_NEW].items[i]);
    if (targets.count == on_both_sides && targets.count > MOST_TARGETS_NAMED)
        return " for every target";
    return ck_format(arena, " for %s", ck_strings_join(arena, targets, ", "));
}

static void report_group(const struct grouping *grouping, const struct group *group,
                         struct findings *findings)
{
    struct ck_arena *arena = grouping->arena;
    const struct kernel_place *place = &grouping->comparison->places.items[group->place];
    const struct kernel_place *origin = &grouping->comparison->places.items[group->origin];
    const ck_strings all = place->targets[group->change == LOST ? SIDE_OLD : SIDE_NEW];
    ck_strings targets = {0};
    for (size_t i = 0; i < all.count; i++)
        if (json_object_get(group->targets, all.items[i]))
            ck_strings_add(arena, &targets, all.items[i]);
    const char *moved_from = origin == place ? NULL : origin->file ? origin->file : origin->area;
    struct ck_text message = ck_text(arena);
    if (place->file)
        ck_print(&message,
                 "%s: ", grouping->comparison->places.count > 1 ? place->file : ck_path_name(place->file));
    ck_print(&message, "kernel %s%s", group_name(arena, group), targets_text(arena, group, place, targets));
    if (moved_from)
        ck_print(&message, ", which was in %s", moved_from);
    const char *table = findings->table;
    findings->table = place->table;
    findings->area = place->area;
    finding(findings, finding_kinds[group->change], "%s", message.data);
    finding_details(findings, json_pack("{s:s*, s:o, s:s*, s:o, s:O}", "file", place->file, "kernel",
                                        json_lenient(group->family), "moved_from", moved_from, "targets",
                                        json_strings(targets), "instances", group->instances));
    findings->table = table;
    findings->area = NULL;
}

struct kernel_counts find_kernel_changes(struct kernel_comparison *comparison, struct findings *findings)
{
    struct ck_arena *arena = comparison->arena;
    struct grouping grouping = {arena, comparison, .indexes = json_owned(arena, json_object())};
    CK_SORT(comparison->codes, compare_codes);
    for (code_run rest = {comparison->codes.items, comparison->codes.count, 0}; rest.count > 0;)
        compare_title(&grouping, take_run(&rest, rest.items, compare_titles));
    CK_SORT(grouping.groups, compare_groups);
    CK_EACH (const struct group, group, grouping.groups)
        report_group(&grouping, group, findings);
    return grouping.counts;
}
