/* Where code is not linked, the compilers turn a variable that is only declared extern into a private one
 * that holds zeros, and may fold those zeros into the kernels. The same source compiled as relocatable code
 * shows which such variables are used. */
#ifndef CK_EXTERN_VARIABLES_H
#define CK_EXTERN_VARIABLES_H

#include "support/arena.h"

/* Whether PTX that is not relocatable has a variable that may have been declared extern. */
bool ck_may_have_extern_variables(const char *ptx);

/* Fails, and names them, if relocatable PTX uses variables that it does not define. */
bool ck_check_no_extern_variables(struct ck_arena *arena, const char *relocatable_ptx);

#endif
