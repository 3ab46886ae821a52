/* Arrays that know their length. */
#ifndef CK_LIST_H
#define CK_LIST_H

#include <stddef.h>

#define CK_LIST(type)                                                   \
    struct {                                                            \
        type *items; /* NOLINT(bugprone-macro-parentheses) */           \
        size_t count;                                                   \
        size_t capacity; /* for CK_PUSH, which the loader never uses */ \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a new name */
#define CK_EACH(type, item, list) \
    for (type *item = (list).items; item && item != (list).items + (list).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define CK_COUNT(array) (sizeof(array) / sizeof *(array))

#endif
