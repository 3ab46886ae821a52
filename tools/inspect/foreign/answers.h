/* Puts many modules in few words, by grouping those that fare alike and were built for the same targets. */
#ifndef FOREIGN_ANSWERS_H
#define FOREIGN_ANSWERS_H

#include "inspect/foreign/rule.h"

enum {
    FEW_FILES = 8, /* a brief report on more than these does not go file by file */
    MOST_NUMBERS_SHOWN = 6
};

struct answer_group {
    enum foreign_load load;
    const char *reason;
    ck_strings
        targets; /* that each of its modules has; none where they load a cubin, whatever else they have */
    size_t modules;
    size_t fatbins;
    size_t files;
    const struct foreign_file *last_file;
    size_t numbers[MOST_NUMBERS_SHOWN]; /* of the first modules */
};

/* Start with `arena` alone set. */
struct answer_groups {
    struct ck_arena *arena;
    CK_LIST(struct answer_group) list;
    json_t *indexes;
};

/* A file's answers must come one after another. The group keeps nothing of the answer's. */
void answer_groups_add(struct answer_groups *groups, const struct foreign_file *file,
                       const struct foreign_answer *answer);

/* The best loads come first, and then the largest groups. No more may be added afterwards. */
void answer_groups_sort(struct answer_groups *groups);

/* "3 fatbins (2, 5, 7)", with only the first few numbers; or "120 modules in 120 files". */
const char *answer_group_text(struct ck_arena *arena, const struct answer_group *group);

#endif
