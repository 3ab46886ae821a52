/* Reads C++ types as the demangler spells them: "float const*", "void (*)(int)". */
#ifndef CK_DEMANGLED_H
#define CK_DEMANGLED_H

#include "syntax/symbol.h"

/* The types in the parameter list that ends the signature. */
ck_strings ck_parameter_types(struct ck_arena *arena, const char *signature);

/* Without the const, volatile or restrict that applies to the whole type. */
const char *ck_type_unqualified(struct ck_arena *arena, const char *type);

bool ck_type_is_function_pointer(const char *type);

/* Whether a parameter of this type is the address of data, as a reference is too. */
bool ck_type_is_data_pointer(struct ck_arena *arena, const char *type);

#endif
