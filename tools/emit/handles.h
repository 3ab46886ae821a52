/* Decides the identifiers of a table's generated headers. Each is in upper case; a function's or a type's
 * name is the same in lower case. */
#ifndef HANDLES_H
#define HANDLES_H

#include "emit/built.h"
#include "report/json.h"

struct kernel_handle {
    const char *identifier;
    const char *name;               /* the end of the identifier, in its own case: nn_norm */
    const struct ck_kernel *kernel; /* the first of its name in the area's index */
    cukiln_kernel value;
};

struct area_handles {
    const struct built_area *area;
    const char *identifier;
    cukiln_area value;
    CK_LIST(struct kernel_handle) kernels;
};

struct table_handles {
    const char *table;
    CK_LIST(struct area_handles) areas;
    json_t *owners;   /* what has each identifier */
    ck_strings notes; /* about C++ kernels that get no handle, though they are no templates */
};

/* Fails if two things that the user has named would get one identifier. */
bool handles_choose(struct ck_arena *arena, const struct built_table *built, struct table_handles *handles);

/* Whether the headers define this name, in either case. */
bool handles_define(struct ck_arena *arena, const struct table_handles *handles, const char *name);

/* AREA_NAME, with the area's identifier first. */
const char *identifier_in(struct ck_arena *arena, const struct area_handles *area, const char *name);

/* What the functions and enumerators of a family are called. */
const char *family_chooser_identifier(struct ck_arena *arena, const struct area_handles *area,
                                      const struct family *family);
const char *family_axis_identifier(struct ck_arena *arena, const struct area_handles *area,
                                   const struct family *family, const struct family_axis *axis);
const char *family_value_identifier(struct ck_arena *arena, const char *axis_identifier,
                                    const struct family_value *value);

#endif
