#include "link/runtime_calls.h"

#include "cudart/calls.h"
#include "link/harmless_calls.h"
#include "report/json.h"

#include <ctype.h>
#include <string.h>

ck_strings wrapped_calls(void)
{
#define NAME(name) #name,
#define NAME_OF_THREE(name, parameters, use) #name,
    static const char *names[] = {CK_REGISTRATION_CALLS(NAME) CK_ADDRESS_CALLS(NAME_OF_THREE)};
    return (ck_strings){names, CK_COUNT(names), 0};
}

/* What follows the "cuda" or "__cuda" of a name such as the runtime's have, or NULL. */
static const char *after_prefix(const char *symbol)
{
    symbol += ck_starts_with(symbol, "__") ? 2 : 0;
    return ck_starts_with(symbol, "cuda") && isupper((unsigned char)symbol[4]) ? symbol + 4 : NULL;
}

static bool is_known(struct ck_arena *arena, const char *symbol)
{
    const char *name = after_prefix(symbol);
    if (ck_strings_have(wrapped_calls(), symbol) || ck_starts_with(name, "RegisterLinkedBinary"))
        return true;
    if (ck_ends_with(name, "_ptsz") || ck_ends_with(name, "_ptds"))
        name = ck_copy(arena, name, strlen(name) - strlen("_ptsz"));
    for (size_t i = 0; i < CK_COUNT(harmless_calls); i++)
        if (ck_flag_is(name, harmless_calls[i]))
            return true;
    return false;
}

/* Each has the names that look like the runtime's as its keys. */
struct symbols {
    json_t *used; /* with an object that uses it */
    json_t *defined;
};

static void add_elf_symbols(const struct host_object *object, struct ck_elf *elf,
                            const struct symbols *symbols)
{
    for (size_t i = 1; i < elf->symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(elf, i);
        const char *name = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? "" : ck_elf_symbol_name(elf, symbol);
        if (after_prefix(name))
            json_object_set_new(symbol.st_shndx == SHN_UNDEF ? symbols->used : symbols->defined, name,
                                json_lenient(object->label));
    }
}

/* GCC lists an LTO object's symbols in a section, each between NULs and other bytes that no name has. */
static void add_lto_symbols(struct ck_arena *arena, const struct host_object *object, struct ck_elf *elf,
                            const struct symbols *symbols)
{
    for (uint32_t i = 1; i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        if (!ck_starts_with(ck_elf_section_name(elf, section), ".gnu.lto_.symtab"))
            continue;
        const struct ck_bytes table = ck_elf_peek(elf, section);
        const char *text = ck_copy(arena, table.data, table.size);
        for (size_t at = 0, length; at < table.size; at += length + 1) {
            length = strspn(text + at, CK_NAME_CHARACTERS);
            if (after_prefix(text + at))
                json_object_set_new(symbols->used, ck_copy(arena, text + at, length),
                                    json_lenient(object->label));
        }
    }
}

const char *find_unknown_call(struct ck_arena *arena, const struct link_inputs *inputs)
{
    const struct symbols symbols = {json_owned(arena, json_object()), json_owned(arena, json_object())};
    for (size_t i = 0; i < inputs->files.count; i++) {
        const host_objects objects = inputs->files.items[i]->objects;
        for (size_t j = 0; j < objects.count; j++) {
            const struct host_object *object = objects.items[j];
            struct ck_elf elf;
            if (ck_elf_open(object->bytes, &elf) && elf.header.e_type == ET_REL) {
                add_elf_symbols(object, &elf, &symbols);
                add_lto_symbols(arena, object, &elf, &symbols);
            } else if (object_is_lto(object->bytes) &&
                       memmem(object->bytes.data, object->bytes.size, "cuda", 4)) {
                return ck_format(arena, "%s is LLVM bitcode, whose calls of the runtime cukiln cannot list",
                                 object->label);
            }
        }
    }
    const char *name;
    json_t *user;
    json_object_foreach (symbols.used, name, user)
        if (!json_object_get(symbols.defined, name) && !is_known(arena, name))
            return ck_format(arena, "%s calls %s, which this cukiln does not know", json_string_value(user),
                             name);
    return NULL;
}

static void add_required_calls(struct ck_arena *arena, const struct host_object *object, ck_strings *calls)
{
    struct ck_elf elf;
    if (object->is_member || !ck_elf_open(object->bytes, &elf) || elf.header.e_type != ET_REL)
        return;
    for (size_t i = 1; i < elf.symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(&elf, i);
        const bool is_needed = symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL;
        const char *name = is_needed ? ck_elf_symbol_name(&elf, symbol) : "";
        if (after_prefix(name) && ck_strings_have(wrapped_calls(), name) && !ck_strings_have(*calls, name))
            ck_strings_add(arena, calls, name);
    }
}

ck_strings find_required_calls(struct ck_arena *arena, const struct link_inputs *inputs)
{
    ck_strings calls = {0};
    for (size_t i = 0; i < inputs->files.count; i++)
        for (size_t j = 0; j < inputs->files.items[i]->objects.count; j++)
            add_required_calls(arena, inputs->files.items[i]->objects.items[j], &calls);
    return calls;
}
