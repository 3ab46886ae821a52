#include "inspect/foreign/answers.h"

#include "report/console.h"

#include <string.h>

enum {
    MOST_NUMBERS = 6
};

static int compare_answers(const void *left, const void *right)
{
    const struct foreign_answer *a = left;
    const struct foreign_answer *b = right;
    if (a->load != b->load)
        return (int)a->load - (int)b->load;
    const int order = strcmp(a->reason, b->reason);
    return order ? order : (a->module > b->module) - (a->module < b->module);
}

answer_groups group_answers(struct ck_arena *arena, const struct foreign_file *file, foreign_answers answers)
{
    const char *noun = foreign_noun(foreign_only(file));
    struct foreign_answer *sorted =
        (struct foreign_answer *)ck_copy(arena, answers.items, answers.count * sizeof *sorted);
    ck_sort(sorted, answers.count, sizeof *sorted, compare_answers);
    answer_groups groups = {0};
    for (size_t first = 0, end = 0; first < answers.count; first = end) {
        struct ck_text numbers = ck_text(arena);
        for (; end < answers.count && strcmp(sorted[end].reason, sorted[first].reason) == 0; end++)
            if (end - first < MOST_NUMBERS)
                ck_print(&numbers, "%s%zu", end > first ? ", " : "",
                         foreign_module_number(file, sorted[end].module));
        const size_t count = end - first;
        const char *modules = count == 1 ? ck_format(arena, "%s %s", noun, numbers.data)
                                         : ck_format(arena, "%s (%s%s)", count_text(arena, count, noun),
                                                     numbers.data, count > MOST_NUMBERS ? ", ..." : "");
        CK_PUSH(arena, groups) = (struct answer_group){sorted[first].load, sorted[first].reason, modules};
    }
    return groups;
}
