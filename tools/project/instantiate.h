/* The entries of "instantiate": single kernels, and families, which are products of values. */
#ifndef INSTANTIATE_H
#define INSTANTIATE_H

#include "project/project.h"
#include "report/json.h"

/* Adds one entry of a project file, which is an expression or a family. */
bool instantiate_add(struct ck_arena *arena, struct area_spec *area, const char *name, json_t *value);

/* Adds one --instantiate: [AREA.]NAME=EXPRESSION, or the same with a family in JSON. */
bool instantiate_add_option(struct ck_arena *arena, struct project *project, const char *option);

/* Says all that the generated code depends on, for a manifest. NULL if the area has no family. */
json_t *families_to_json(const struct area_spec *area);

/* Fails if two of the area's instances have one name. */
bool instantiate_check_names(struct ck_arena *arena, const struct area_spec *area);

#endif
