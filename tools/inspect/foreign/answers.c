#include "inspect/foreign/answers.h"

#include "report/console.h"

#include <string.h>

static struct answer_group *find_group(struct answer_groups *groups, const struct foreign_answer *answer)
{
    struct ck_arena *arena = groups->arena;
    struct ck_arena scratch = {0};
    const ck_strings targets =
        answer->load == LOADS_CUBIN ? (ck_strings){0} : foreign_module_targets(&scratch, answer->module);
    const char *key = ck_format(&scratch, "%s\n%s", answer->reason, ck_strings_join(&scratch, targets, " "));
    if (!groups->indexes)
        groups->indexes = json_owned(arena, json_object());
    const size_t index = json_number_key(groups->indexes, key);
    if (index >= groups->list.count) {
        struct answer_group group = {answer->load, .reason = ck_format(arena, "%s", answer->reason)};
        ck_strings_add_each(arena, &group.targets, "", targets);
        CK_PUSH(arena, groups->list) = group;
    }
    ck_arena_free(&scratch);
    return &groups->list.items[index];
}

void answer_groups_add(struct answer_groups *groups, const struct foreign_file *file,
                       const struct foreign_answer *answer)
{
    struct answer_group *group = find_group(groups, answer);
    if (group->modules < MOST_NUMBERS_SHOWN)
        group->numbers[group->modules] = foreign_module_number(file, answer->module);
    group->modules++;
    group->fatbins += answer->module->form == FOREIGN_FATBIN;
    group->files += group->last_file != file;
    group->last_file = file;
}

static int compare_groups(const void *left, const void *right)
{
    const struct answer_group *a = left;
    const struct answer_group *b = right;
    if (a->load != b->load)
        return (int)a->load - (int)b->load;
    if (a->modules != b->modules)
        return a->modules < b->modules ? 1 : -1;
    const int order = strcmp(a->last_file->name, b->last_file->name);
    return order ? order : (a->numbers[0] > b->numbers[0]) - (a->numbers[0] < b->numbers[0]);
}

void answer_groups_sort(struct answer_groups *groups)
{
    CK_SORT(groups->list, compare_groups);
}

const char *answer_group_text(struct ck_arena *arena, const struct answer_group *group)
{
    const char *noun = group->fatbins == group->modules ? "fatbin" : "module";
    if (group->files > 1)
        return ck_format(arena, "%s in %zu files", count_text(arena, group->modules, noun), group->files);
    struct ck_text numbers = ck_text(arena);
    for (size_t i = 0; i < group->modules && i < MOST_NUMBERS_SHOWN; i++)
        ck_print(&numbers, "%s%zu", i > 0 ? ", " : "", group->numbers[i]);
    if (group->modules == 1)
        return ck_format(arena, "%s %s", noun, numbers.data);
    return ck_format(arena, "%s (%s%s)", count_text(arena, group->modules, noun), numbers.data,
                     group->modules > MOST_NUMBERS_SHOWN ? ", ..." : "");
}
