/* Any text may be a symbol. Its signature reaches generated code, so it must be plain ASCII. */
#include "fuzz.h"

#include "code/demangled.h"
#include "syntax/symbol.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const char *signature = ck_demangle_kernel(arena, input);
    for (const char *at = signature; *at; at++)
        REQUIRE(*at >= ' ' && *at <= '~');
    REQUIRE(!*signature || ck_is_mangled(input));
    REQUIRE(ck_length_before_parameters(signature) <= strlen(signature));
    REQUIRE(strlen(ck_without_hidden_scopes(arena, input)) <= size);
    REQUIRE(strlen(ck_without_path_names(arena, input)) <= size);
    REQUIRE(!*input || *ck_symbol_family(arena, input));
    ck_symbol_title(arena, input);

    struct ck_global global = {.symbol = input};
    ck_global_name(arena, &global);
    REQUIRE(!*input || *global.name);
    const ck_strings types = ck_parameter_types(arena, signature);
    for (size_t i = 0; i < types.count; i++)
        ck_type_is_data_pointer(arena, types.items[i]);
}
