/* Puts the answers for a file's many modules in few words. */
#ifndef FOREIGN_ANSWERS_H
#define FOREIGN_ANSWERS_H

#include "inspect/foreign/rule.h"

/* The modules that have one reason. */
struct answer_group {
    enum foreign_load load;
    const char *reason;
    const char *modules; /* "3 fatbins (2, 5, 7)", with only the first few numbers */
};

typedef CK_LIST(struct answer_group) answer_groups;

/* The best loads come first. */
answer_groups group_answers(struct ck_arena *arena, const struct foreign_file *file, foreign_answers answers);

#endif
