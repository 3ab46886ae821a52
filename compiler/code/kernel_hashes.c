/* Each function is first hashed alone. Whatever the compiler numbers across a module, or derives from the
 * source's path, is hashed by a name that does not depend on those. */
#include "code/kernel_hashes.h"

#include "base/endian.h"
#include "code/cubin.h"
#include "codec/cubin_restore.h"
#include "syntax/elf.h"
#include "syntax/ptx.h"
#include "syntax/symbol.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    MOST_REFERENCES_FOLLOWED = 1 << 26 /* in one module, so that none can cost quadratic time */
};

CK_COMPARE_TEXT(compare_symbols, struct ck_function_code, symbol)

static struct ck_function_code *find_function(ck_function_codes functions, const char *symbol)
{
    const struct ck_function_code key = {.symbol = symbol};
    return functions.count ? bsearch(&key, functions.items, functions.count, sizeof key, compare_symbols)
                           : NULL;
}

/* A kernel's hash is that of the hashes of all the functions that it reaches, in the order of their first
 * use. */
static ck_function_codes add_callees(struct ck_arena *arena, ck_function_codes functions)
{
    CK_SORT(functions, compare_symbols);
    ck_function_codes kernels = {0};
    const struct ck_function_code **queue = ck_alloc(arena, functions.count, sizeof *queue);
    const struct ck_function_code **reached_from = ck_alloc(arena, functions.count, sizeof *reached_from);
    size_t followed = 0;
    CK_EACH (const struct ck_function_code, kernel, functions) {
        if (!kernel->is_kernel)
            continue;
        struct ck_hasher hasher = ck_hasher();
        queue[0] = kernel;
        for (size_t next = 0, end = 1; next < end; next++) {
            const ck_strings references = queue[next]->references;
            ck_hash_bytes(&hasher, &queue[next]->sha256, sizeof queue[next]->sha256);
            for (size_t i = 0; i < references.count && followed++ < MOST_REFERENCES_FOLLOWED; i++) {
                const struct ck_function_code *callee = find_function(functions, references.items[i]);
                if (callee && !callee->is_kernel && reached_from[callee - functions.items] != kernel) {
                    reached_from[callee - functions.items] = kernel;
                    queue[end++] = callee;
                }
            }
        }
        CK_PUSH(arena, kernels) =
            (struct ck_function_code){kernel->symbol, true, .sha256 = ck_hash_end(&hasher)};
    }
    return kernels;
}

/* The name without the number that it has in its module, and without the hash of its source's path. */
static const char *stable_name(struct ck_arena *arena, const char *name)
{
    static const char *const numbered[] = {"$str",       "__unnamed_", "$__internal_", "__local_depot",
                                           "prototype_", "$L__tmp",    "$L__func_"};
    /* A label has one of these, its function's number, and then its block's. */
    static const char *const blocks[] = {"$L__BB", "LBB", "BB"};
    for (size_t i = 0; i < CK_COUNT(numbered); i++)
        if (ck_starts_with(name, numbered[i]))
            return numbered[i];
    for (size_t i = 0; i < CK_COUNT(blocks); i++) {
        if (!ck_starts_with(name, blocks[i]))
            continue;
        const char *number = name + strlen(blocks[i]);
        const size_t length = strspn(number, DIGITS);
        if (length > 0 && number[length] == '_')
            return number + length;
    }
    size_t length = strlen(name);
    while (ck_starts_with(name, "$__") && isdigit((unsigned char)name[length - 1])) /* a shared variable */
        length--;
    return ck_without_path_names(arena, name[length] ? ck_copy(arena, name, length) : name);
}

/* In a cubin, each function is a section .text.SYMBOL. It reaches a variable or another function by a
 * relocation of its own, or through a slot in the module's table of addresses, which is constant bank 4. */

struct relocation {
    uint64_t offset;
    uint64_t type;
    uint64_t addend;
    const char *symbol;
};

typedef CK_LIST(struct relocation) relocations;

struct cubin_reader {
    struct ck_arena *arena;
    struct ck_elf elf;
    relocations *of_section; /* by the section's index */
    relocations slots;       /* by offset */
};

enum {
    OPCODE_MASK = 0xfff,
    OPCODE_LDCU = 0x7ac, /* its offset starts one bit lower than that of any other instruction */
    FORM_SHIFT = 9,      /* the top three bits of an opcode tell the kinds of its operands */
    FORM_CONSTANT_SECOND = 5,
    FORM_CONSTANT_THIRD = 3,
    OFFSET_SHIFT = 38,
    BANK_SHIFT = 54,
    BANK_MASK = 0x1f,
    ADDRESS_BANK = 4,
    SLOT_SIZE = 8
};

CK_COMPARE_NUMBER(compare_offsets, struct relocation, offset)

static void read_relocations(struct cubin_reader *reader, Elf64_Shdr section)
{
    const struct ck_bytes table = ck_elf_contents(&reader->elf, section);
    const size_t size = section.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; table.size - at >= size; at += size) {
        Elf64_Rela entry = {0};
        memcpy(&entry, table.data + at, size);
        const Elf64_Sym symbol = ck_elf_symbol(&reader->elf, ELF64_R_SYM(entry.r_info));
        CK_PUSH(reader->arena, reader->of_section[section.sh_info]) =
            (struct relocation){entry.r_offset, ELF64_R_TYPE(entry.r_info), (uint64_t)entry.r_addend,
                                ck_elf_symbol_name(&reader->elf, symbol)};
    }
}

static void hash_reference(struct ck_arena *arena, struct ck_hasher *hasher,
                           const struct relocation *relocation, struct ck_function_code *function)
{
    const uint64_t numbers[] = {relocation->type, relocation->addend};
    ck_hash_bytes(hasher, numbers, sizeof numbers);
    ck_hash_string(hasher, stable_name(arena, relocation->symbol));
    ck_strings_add(arena, &function->references, relocation->symbol);
}

/* Takes an instruction's first 64 bits. If they read a slot, it gives that slot, and clears its place in
 * them.
 */
static const struct relocation *take_slot(relocations slots, uint64_t *word)
{
    const uint64_t opcode = *word & OPCODE_MASK;
    if ((*word >> BANK_SHIFT & BANK_MASK) != ADDRESS_BANK ||
        (opcode >> FORM_SHIFT != FORM_CONSTANT_SECOND && opcode >> FORM_SHIFT != FORM_CONSTANT_THIRD))
        return NULL;
    const int shift = OFFSET_SHIFT - (opcode == OPCODE_LDCU);
    const uint64_t offset = (*word & ((UINT64_C(1) << BANK_SHIFT) - 1)) >> shift;
    const struct relocation key = {.offset = offset - offset % SLOT_SIZE};
    const struct relocation *slot = bsearch(&key, slots.items, slots.count, sizeof key, compare_offsets);
    if (slot)
        *word -= key.offset << shift;
    return slot;
}

static void hash_machine_code(struct cubin_reader *reader, uint32_t index, struct ck_function_code *function)
{
    const struct ck_bytes code = ck_elf_contents(&reader->elf, ck_elf_section(&reader->elf, index));
    struct ck_hasher hasher = ck_hasher();
    size_t hashed = 0;
    for (size_t at = 0; reader->slots.count > 0 && code.size - at >= CK_INSTRUCTION_SIZE;
         at += CK_INSTRUCTION_SIZE) {
        uint64_t word = ck_get64((const uint8_t *)code.data + at);
        const struct relocation *slot = take_slot(reader->slots, &word);
        if (!slot)
            continue;
        ck_hash_bytes(&hasher, code.data + hashed, at - hashed);
        ck_hash_bytes(&hasher, &word, sizeof word);
        hash_reference(reader->arena, &hasher, slot, function);
        hashed = at + sizeof word;
    }
    ck_hash_bytes(&hasher, code.data + hashed, code.size - hashed);
    CK_SORT(reader->of_section[index], compare_offsets);
    CK_EACH (const struct relocation, relocation, reader->of_section[index]) {
        ck_hash_bytes(&hasher, &relocation->offset, sizeof relocation->offset);
        hash_reference(reader->arena, &hasher, relocation, function);
    }
    function->sha256 = ck_hash_end(&hasher);
}

/* Literals that fit no instruction, and jump tables, are in the section .nv.constant2.SYMBOL. */
static void add_literals(struct ck_elf *elf, ck_function_codes functions)
{
    static const char prefix[] = ".nv.constant2.";
    for (uint32_t i = 0; i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        const char *name = ck_elf_section_name(elf, section);
        struct ck_function_code *function =
            ck_starts_with(name, prefix) ? find_function(functions, name + strlen(prefix)) : NULL;
        if (!function)
            continue;
        const struct ck_bytes literals = ck_elf_contents(elf, section);
        struct ck_hasher hasher = ck_hasher();
        ck_hash_bytes(&hasher, &function->sha256, sizeof function->sha256);
        ck_hash_bytes(&hasher, literals.data, literals.size);
        function->sha256 = ck_hash_end(&hasher);
    }
}

ck_function_codes ck_cubin_hash_kernels(struct ck_arena *arena, struct ck_bytes cubin)
{
    struct cubin_reader reader = {.arena = arena};
    struct ck_elf *elf = &reader.elf;
    struct ck_cubin facts;
    ck_function_codes functions = {0};
    if (!ck_cubin_read(arena, cubin, &facts) || !ck_elf_open_cubin(cubin, elf))
        return functions;
    reader.of_section = ck_alloc(arena, elf->section_count, sizeof *reader.of_section);
    for (uint32_t i = 0; i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        if ((section.sh_type != SHT_RELA && section.sh_type != SHT_REL) ||
            section.sh_info >= elf->section_count)
            continue;
        const char *subject = ck_elf_section_name(elf, ck_elf_section(elf, section.sh_info));
        if (ck_starts_with(subject, ".text.") || strcmp(subject, ".nv.constant4") == 0)
            read_relocations(&reader, section);
        if (strcmp(subject, ".nv.constant4") == 0)
            reader.slots = reader.of_section[section.sh_info];
    }
    CK_SORT(reader.slots, compare_offsets);
    for (uint32_t i = 0; i < elf->section_count; i++) {
        const char *name = ck_elf_section_name(elf, ck_elf_section(elf, i));
        if (!ck_starts_with(name, ".text."))
            continue;
        struct ck_function_code function = {.symbol = name + strlen(".text.")};
        function.is_kernel = ck_usage_find(facts.kernels, function.symbol) != NULL;
        hash_machine_code(&reader, i, &function);
        CK_PUSH(arena, functions) = function;
    }
    CK_SORT(functions, compare_symbols);
    add_literals(elf, functions);
    return add_callees(arena, functions);
}

/* In PTX, a function is hashed as its tokens, from its directive to its closing brace. */

/* An opcode has a dot after it, but for a few such as ret, which name no function and so do no harm. */
static bool may_be_name(struct ck_span token)
{
    return (isalpha((unsigned char)*token.text) || *token.text == '_' || *token.text == '$') &&
           token.text[token.length] != '.';
}

static void add_token(struct ck_arena *arena, struct ck_span token, struct ck_text *tokens,
                      struct ck_function_code *function)
{
    if (may_be_name(token)) {
        const char *name = ck_copy(arena, token.text, token.length);
        if (*name != '$')
            ck_strings_add(arena, &function->references, name);
        if (function->symbol && ck_starts_with(name, function->symbol)) /* as its parameters' names do */
            name += strlen(function->symbol);
        token = ck_span(stable_name(arena, name));
    }
    char *room = ck_extend(tokens, token.length + 1);
    memcpy(room, token.text, token.length);
    room[token.length] = ' ';
}

static void skip_line(struct ck_ptx_lexer *lexer)
{
    const char *end = lexer->token.text + strcspn(lexer->token.text, "\n");
    lexer->token.length = (size_t)(end - lexer->token.text);
    ck_ptx_advance(lexer);
}

/* Starts at .entry or .func, and leaves the lexer after the function. False for a mere declaration. */
static bool read_ptx_function(struct ck_arena *arena, struct ck_ptx_lexer *lexer, struct ck_text *tokens,
                              struct ck_function_code *function)
{
    int64_t parentheses = 0;
    int64_t braces = 0;
    while (lexer->token.length > 0) {
        const struct ck_span token = lexer->token;
        if (ck_span_is(token, ".loc")) {
            skip_line(lexer);
            continue;
        }
        if (!function->symbol && parentheses == 0 && ck_ptx_at_word(lexer))
            function->symbol = ck_copy(arena, token.text, token.length);
        add_token(arena, token, tokens, function);
        ck_ptx_advance(lexer);
        if (ck_span_is(token, ".pragma"))
            ck_ptx_take(lexer, ";");
        parentheses += (*token.text == '(') - (*token.text == ')');
        braces += (*token.text == '{') - (*token.text == '}');
        if (braces == 0 && (*token.text == '}' || *token.text == ';'))
            return *token.text == '}' && function->symbol;
    }
    return false;
}

ck_function_codes ck_ptx_hash_kernels(struct ck_arena *arena, struct ck_bytes text)
{
    ck_function_codes functions = {0};
    struct ck_text tokens = ck_text(arena);
    for (struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes(ck_copy(arena, text.data, text.size)));
         lexer.token.length > 0;) {
        struct ck_function_code function = {.is_kernel = ck_span_is(lexer.token, ".entry")};
        tokens.size = 0;
        if (!function.is_kernel && !ck_span_is(lexer.token, ".func")) {
            if (ck_span_is(lexer.token, "{") && !ck_ptx_skip_to_closing_brace(&lexer))
                break;
            ck_ptx_advance(&lexer);
        } else if (read_ptx_function(arena, &lexer, &tokens, &function)) {
            function.sha256 = ck_sha256(tokens.data, tokens.size);
            CK_PUSH(arena, functions) = function;
        }
    }
    return add_callees(arena, functions);
}
