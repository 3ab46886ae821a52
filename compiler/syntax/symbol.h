/* Reads the symbols of kernels and variables: their mangling, and the scopes that nvcc adds and no source
 * spells. A symbol may be any text. */
#ifndef CK_SYNTAX_SYMBOL_H
#define CK_SYNTAX_SYMBOL_H

#include "support/arena.h"
#include "table/area.h"

/* How the demangler spells an anonymous namespace. */
#define CK_ANONYMOUS_SCOPE "(anonymous namespace)::"

bool ck_is_mangled(const char *symbol);

/* "void ns::tile<float, 64>(float const*, int)". It is "" for a symbol that is not mangled, and for one whose
 * name is absurdly long or is not plain ASCII. */
const char *ck_demangle(struct ck_arena *arena, const char *symbol);

/* The same for a kernel, without the return type that a template's symbol has. */
const char *ck_demangle_kernel(struct ck_arena *arena, const char *symbol);

/* Back references let 200 characters demangle to terabytes. A program that reads untrusted symbols sets a
 * guard, which is asked about the few that might. Some real kernels are among those. */
void ck_demangle_set_guard(bool (*is_safe)(const char *symbol));

/* A demangled signature's length up to its parameter list. */
size_t ck_length_before_parameters(const char *signature);

/* A demangled name without its anonymous namespaces, and without those that nvcc puts static names in. */
const char *ck_without_hidden_scopes(struct ck_arena *arena, const char *name);

/* A demangled name without its tags, such as the [abi:v1] that Numba gives a kernel. */
const char *ck_without_abi_tags(struct ck_arena *arena, const char *name);

/* Without the prefix that a static symbol gets when its file is compiled to be linked. */
const char *ck_without_file_prefix(const char *symbol);

/* Text that holds symbols, with a fixed word for each part that nvcc derives from the source's path. */
const char *ck_without_path_names(struct ck_arena *arena, const char *text);

/* For a message: what ck_demangle gives, or else the symbol itself. */
const char *ck_symbol_readable(struct ck_arena *arena, const char *symbol);

/* What to call a kernel: "ns::tile<float, 64>(float*)", or the symbol itself if it cannot be demangled. */
const char *ck_symbol_title(struct ck_arena *arena, const char *symbol);

/* "ns::tile": the name that a kernel shares with its overloads, and with its template's other instances. */
const char *ck_symbol_family(struct ck_arena *arena, const char *symbol);

/* "tile" for "ns::tile". The name must have no template arguments. */
const char *ck_without_scopes(const char *name);

/* Whether the symbol is in the namespace that nvcc puts static names in. */
bool ck_is_static_symbol(struct ck_span symbol);

/* Whether a kernel or a variable in a cubin came with the device runtime. */
bool ck_is_of_device_runtime(const char *symbol);

/* Sets a variable's name from its symbol. False if it is the compiler's own, such as a string literal. */
bool ck_global_name(struct ck_arena *arena, struct ck_global *global);

/* Whether a variable's symbol shows it to be local to a function, or static or anonymous in its file. */
bool ck_global_is_private(const struct ck_global *global);

#endif
