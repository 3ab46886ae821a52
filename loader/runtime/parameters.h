/* Holds a launch's arguments to its kernel's parameters. */
#ifndef CK_PARAMETERS_H
#define CK_PARAMETERS_H

#include "table/area.h"

/* Checks each argument's size and kind, and stores its address in `values`. There must be one argument for
 * each parameter. _KERNEL_ARGUMENTS. */
cukiln_status ck_arguments_gather(ck_layout parameters, const cukiln_argument *arguments, void **values);

/* CUKILN_IS_SIGNED, _UNSIGNED, _FLOAT or _POINTER. 0 for any other type, and where the table does not say. */
size_t ck_parameter_kind(const struct ck_parameter *parameter);

#endif
