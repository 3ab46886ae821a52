/* Outside braces, PTX is a flat run of directives. These matter here:
 *
 *     .version 9.0
 *     .target sm_90a
 *     .entry NAME (.param .u32 a, .param .align 8 .b8 b[16], .param .u64 .ptr .align 1 c) .maxntid 128 {...}
 *     .global .align 4 .u32 NAME = 1, OTHER[2] = {2, 3};
 *     .global .u64 cukiln_instance_ALIAS = NAME;     (or a list of them; see code/instances.h)
 *
 * An entry that ends in a semicolon is only a declaration, and so is a variable after .extern.
 */
#include "code/ptx.h"

#include "code/declarations.h"
#include "syntax/ptx.h"
#include "syntax/symbol.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PARAMETER_BYTES = 65535,
    WARP_SIZE = 32,
    OPAQUE_ALIGNMENT = 4,
    OPAQUE_OFFSET = 0xffff /* what ptxas records for a parameter that has no place among the others */
};

struct reader {
    struct ck_arena *arena;
    const char *start;
    struct ck_ptx_lexer lexer;
    ck_instances aliases; /* with the symbol as the expression */
};

static bool is_at(const struct reader *reader, const char *token)
{
    return ck_span_is(reader->lexer.token, token);
}

static bool take(struct reader *reader, const char *token)
{
    return ck_ptx_take(&reader->lexer, token);
}

static bool refuse(const struct reader *reader, const char *what)
{
    size_t line = 1;
    for (const char *at = reader->start; at < reader->lexer.token.text; at++)
        line += *at == '\n';
    return ck_error("line %zu: %s", line, reader->lexer.token.length ? what : "the PTX is cut short");
}

/* A PTX integer is decimal, 0x hexadecimal, 0b binary or 0 octal, with an optional U; or it is WARP_SZ. */
static bool take_number(struct reader *reader, uint32_t *number)
{
    if (take(reader, "WARP_SZ")) {
        *number = WARP_SIZE;
        return true;
    }
    const char *text = reader->lexer.token.text;
    const bool is_binary = ck_starts_with_any(text, "0b 0B");
    const char *digits = is_binary ? text + 2 : text;
    char *end;
    const unsigned long value = strtoul(digits, &end, is_binary ? 2 : 0);
    const char *past_suffix = *end == 'U' ? end + 1 : end;
    if (end == digits || past_suffix != text + reader->lexer.token.length || value > MOST_PARAMETER_BYTES)
        return refuse(reader, "expected a number below 65536");
    *number = (uint32_t)value;
    ck_ptx_advance(&reader->lexer);
    return true;
}

static bool take_name(struct reader *reader, const char **name)
{
    if (!ck_ptx_at_word(&reader->lexer))
        return refuse(reader, "expected a name");
    if (name)
        *name = ck_copy(reader->arena, reader->lexer.token.text, reader->lexer.token.length);
    ck_ptx_advance(&reader->lexer);
    return true;
}

static bool skip_braces(struct reader *reader)
{
    return (ck_ptx_skip_to_closing_brace(&reader->lexer) || refuse(reader, "")) && take(reader, "}");
}

uint32_t ck_ptx_min_driver(uint32_t major, uint32_t minor)
{
    if (major > 99 || minor > 9)
        return 0;
    if (major == 8 && minor >= 6)
        minor++; /* CUDA 12.6 brought no new version */
    return (major + 4) * 1000 + minor * 10;
}

static bool read_version(struct reader *reader, struct ck_ptx *ptx)
{
    uint32_t major = 0;
    if (!take_number(reader, &major))
        return false;
    const struct ck_span minor = reader->lexer.token;
    const bool has_one_digit = minor.length == 2 && minor.text[0] == '.';
    ptx->min_driver = has_one_digit ? ck_ptx_min_driver(major, (uint32_t)(minor.text[1] - '0')) : 0;
    return ptx->min_driver > 0 || refuse(reader, "expected a version such as 8.0");
}

/* For a texture, a sampler or a surface, the size of one element of an array of them. Otherwise 0. */
static uint32_t opaque_size(struct ck_span word)
{
    if (ck_span_is(word, ".texref"))
        return 52;
    if (ck_span_is(word, ".samplerref"))
        return 20;
    return ck_span_is(word, ".surfref") ? 28 : 0;
}

/* In bytes, or 0 if the word is no plain type. */
static uint32_t type_size(struct ck_span word)
{
    const size_t letters = strspn(word.text + 1, "bsuf");
    char *end;
    const unsigned long bits = strtoul(word.text + 1 + letters, &end, 10);
    return letters == 0 || bits > 128 ? 0 : (uint32_t)bits / 8 * (*end == 'x' ? 2 : 1);
}

struct shape {
    uint64_t size;
    uint64_t alignment;
    bool is_opaque; /* a texture, a sampler or a surface */
    const char *builtin_type;
};

/* NULL for a type such as .b32, which does not say whether it holds an integer or a float. */
static const char *builtin_type(struct ck_span word)
{
    static const char *const types[][2] = {{".u8", "unsigned char"}, {".u16", "unsigned short"},
                                           {".u32", "unsigned int"}, {".u64", "unsigned long"},
                                           {".s8", "signed char"},   {".s16", "short"},
                                           {".s32", "int"},          {".s64", "long"},
                                           {".f32", "float"},        {".f64", "double"}};
    for (size_t i = 0; i < CK_COUNT(types); i++)
        if (ck_span_is(word, types[i][0]))
            return types[i][1];
    return NULL;
}

static bool read_type(struct reader *reader, struct shape *shape)
{
    uint32_t lanes = 1;
    while (*reader->lexer.token.text == '.') {
        const struct ck_span word = reader->lexer.token;
        uint32_t alignment = 0;
        ck_ptx_advance(&reader->lexer);
        if (ck_span_is(word, ".align") && !take_number(reader, &alignment))
            return false;
        if (ck_span_is(word, ".ptr"))
            shape->builtin_type = "void*";
        else if (ck_span_is(word, ".shared") || ck_span_is(word, ".local") || ck_span_is(word, ".const") ||
                 opaque_size(word) > 0)
            shape->builtin_type = NULL; /* it holds an offset or a handle, and no address */
        if (shape->size > 0)
            continue; /* what follows the type describes the memory that the parameter points to */
        lanes = ck_span_is(word, ".v2") ? 2 : ck_span_is(word, ".v4") ? 4 : lanes;
        shape->builtin_type = lanes == 1 ? builtin_type(word) : NULL;
        shape->is_opaque = opaque_size(word) > 0;
        shape->size = shape->is_opaque ? opaque_size(word) : (uint64_t)type_size(word) * lanes;
        if (alignment > shape->alignment)
            shape->alignment = alignment;
    }
    if (shape->size == 0)
        return refuse(reader, "a parameter has no type that cukiln knows");
    const uint64_t natural_alignment = shape->is_opaque ? OPAQUE_ALIGNMENT : shape->size;
    if (natural_alignment > shape->alignment)
        shape->alignment = natural_alignment;
    return true;
}

/* `end` is the offset at which the parameters so far end. A single texture, sampler or surface moves that to
 * its own alignment, but takes no room. */
static bool read_parameter(struct reader *reader, ck_layout *layout, struct ck_declared *declared,
                           uint64_t *end)
{
    struct shape shape = {.alignment = 1};
    if (!take(reader, ".param"))
        return refuse(reader, "expected .param");
    if (!read_type(reader, &shape) || !take_name(reader, NULL))
        return false;
    const bool takes_room = !shape.is_opaque || is_at(reader, "[");
    while (shape.size <= MOST_PARAMETER_BYTES && take(reader, "[")) {
        uint32_t count = 0;
        if (!take_number(reader, &count) || !(take(reader, "]") || refuse(reader, "expected ]")))
            return false;
        shape.size *= count;
        shape.builtin_type = NULL;
    }
    *declared = (struct ck_declared){.builtin_type = shape.builtin_type};
    const uint64_t offset = (*end + shape.alignment - 1) / shape.alignment * shape.alignment;
    *end = takes_room ? offset + shape.size : offset;
    if (*end > MOST_PARAMETER_BYTES)
        return refuse(reader, "a kernel's parameters are larger than any GPU takes");
    CK_PUSH(reader->arena, *layout) =
        takes_room ? (struct ck_parameter){.offset = (uint16_t)offset, .size = (uint16_t)shape.size}
                   : (struct ck_parameter){.offset = OPAQUE_OFFSET, .size = 0};
    return true;
}

/* One to three numbers; those left out are 1. */
static bool read_dimensions(struct reader *reader, cukiln_dim3 *size)
{
    *size = (cukiln_dim3){1, 1, 1};
    return take_number(reader, &size->x) && (!take(reader, ",") || take_number(reader, &size->y)) &&
           (!take(reader, ",") || take_number(reader, &size->z));
}

/* One word between a kernel's parameters and its body, with the numbers of a bound. */
static bool read_attribute(struct reader *reader, struct ck_bounds *bounds)
{
    if (take(reader, ".reqntid"))
        return read_dimensions(reader, &bounds->block);
    if (take(reader, ".reqnctapercluster"))
        return read_dimensions(reader, &bounds->cluster);
    if (take(reader, ".blocksareclusters")) {
        bounds->grid_counts_clusters = 1;
        return true;
    }
    if (take(reader, ".maxntid")) {
        cukiln_dim3 block;
        if (!read_dimensions(reader, &block))
            return false;
        const uint64_t threads = (uint64_t)block.x * block.y * block.z;
        bounds->max_threads = threads < UINT32_MAX ? (uint32_t)threads : UINT32_MAX;
        return true;
    }
    if (reader->lexer.token.length == 0)
        return refuse(reader, "");
    if (take(reader, ".pragma")) /* its semicolon must not be taken for the end of a declaration */
        while (is_at(reader, ","))
            ck_ptx_advance(&reader->lexer);
    ck_ptx_advance(&reader->lexer);
    return true;
}

static bool read_entry(struct reader *reader, struct ck_ptx *ptx)
{
    struct ck_kernel kernel = {.signature = ""};
    if (!take_name(reader, &kernel.symbol))
        return false;
    kernel.name = kernel.symbol;
    if (take(reader, "(") && !take(reader, ")")) {
        CK_LIST(struct ck_declared) declared = {0};
        uint64_t end = 0;
        do {
            if (!read_parameter(reader, &kernel.layout, &CK_PUSH(reader->arena, declared), &end))
                return false;
        } while (take(reader, ","));
        kernel.declared = declared.items;
        if (!take(reader, ")"))
            return refuse(reader, "expected a comma or the end of the parameters");
    }
    while (!is_at(reader, "{")) {
        if (take(reader, ";"))
            return true;
        if (!read_attribute(reader, &kernel.bounds))
            return false;
    }
    CK_PUSH(reader->arena, ptx->kernels) = kernel;
    return skip_braces(reader);
}

/* Past a variable's attributes, alignment and type, to its name. Gives the size of one element. */
static uint64_t read_variable_type(struct reader *reader)
{
    uint64_t size = 0;
    uint64_t lanes = 1;
    while (*reader->lexer.token.text == '.') {
        const bool has_number = is_at(reader, ".align");
        if (is_at(reader, ".v2") || is_at(reader, ".v4"))
            lanes = reader->lexer.token.text[2] == '2' ? 2 : 4;
        else if (type_size(reader->lexer.token) > 0)
            size = type_size(reader->lexer.token);
        ck_ptx_advance(&reader->lexer);
        if (has_number)
            ck_ptx_advance(&reader->lexer);
        if (!take(reader, "("))
            continue;
        for (size_t depth = 1; depth > 0 && reader->lexer.token.length > 0; ck_ptx_advance(&reader->lexer)) {
            depth += is_at(reader, "(");
            depth -= is_at(reader, ")");
        }
    }
    return size * lanes;
}

/* Past a variable's dimensions and initial value, to the comma or semicolon that ends them. */
static bool skip_variable_value(struct reader *reader)
{
    while (!is_at(reader, ",") && !is_at(reader, ";")) {
        if (reader->lexer.token.length == 0)
            return refuse(reader, "");
        if (!is_at(reader, "{"))
            ck_ptx_advance(&reader->lexer);
        else if (!skip_braces(reader))
            return false;
    }
    return true;
}

/* The number of elements in a variable with the dimensions that start here; 0 if one is left open. */
static uint64_t read_element_count(struct reader *reader)
{
    uint64_t count = 1;
    while (take(reader, "[")) {
        count *= strtoull(reader->lexer.token.text, NULL, 0);
        if (!take(reader, "]")) {
            ck_ptx_advance(&reader->lexer);
            take(reader, "]");
        }
    }
    return count;
}

static bool read_aliases(struct reader *reader)
{
    const char *variable = NULL;
    if (!take_name(reader, &variable))
        return false;
    read_element_count(reader);
    const ck_strings names = ck_instances_in_variable(reader->arena, variable);
    const bool has_value = take(reader, "=");
    const bool is_list = take(reader, "{");
    for (size_t i = 0; i < names.count; i++) {
        struct ck_instance alias = {.name = names.items[i]};
        if (!has_value || (i > 0 && !take(reader, ",")) || !take_name(reader, &alias.expression))
            return ck_error("\"instantiate\" gives \"%s\" something that is not a kernel", alias.name);
        CK_PUSH(reader->arena, reader->aliases) = alias;
    }
    return !is_list || take(reader, "}") || refuse(reader, "expected one kernel for each instance");
}

static bool read_variables(struct reader *reader, bool is_constant, struct ck_ptx *ptx)
{
    const uint64_t element_size = read_variable_type(reader);
    if (ck_starts_with(reader->lexer.token.text, CK_INSTANCE_PREFIX))
        return read_aliases(reader);
    do {
        struct ck_global global = {.is_constant = is_constant};
        if (!take_name(reader, &global.symbol))
            return false;
        global.size = element_size * read_element_count(reader);
        if (!skip_variable_value(reader))
            return false;
        if (ck_global_name(reader->arena, &global))
            CK_PUSH(reader->arena, ptx->globals) = global;
    } while (take(reader, ","));
    return true;
}

static bool take_variable_space(struct reader *reader)
{
    return take(reader, ".global") || take(reader, ".const");
}

static bool read_directive(struct reader *reader, struct ck_ptx *ptx)
{
    if (take(reader, ".version"))
        return read_version(reader, ptx);
    if (take(reader, ".target"))
        return ck_target_parse(reader->lexer.token, &ptx->target) == CUKILN_OK ||
               refuse(reader, cukiln_error_message());
    if (take(reader, ".entry"))
        return read_entry(reader, ptx);
    if (is_at(reader, "{"))
        return skip_braces(reader);
    if (take(reader, ".extern") || take(reader, ".ptr")) {
        take_variable_space(reader); /* after either word, it defines no variable */
        return true;
    }
    const bool is_constant = is_at(reader, ".const");
    if (take_variable_space(reader))
        return read_variables(reader, is_constant, ptx);
    ck_ptx_advance(&reader->lexer);
    return true;
}

bool ck_ptx_read(struct ck_arena *arena, struct ck_bytes text, struct ck_ptx *ptx)
{
    *ptx = (struct ck_ptx){0};
    if (strlen(text.data) != text.size)
        return ck_error("the PTX holds a NUL byte");
    struct reader reader = {.arena = arena, .start = text.data, .lexer = ck_ptx_lexer(text)};
    while (reader.lexer.token.length > 0)
        if (!read_directive(&reader, ptx))
            return false;
    if (!ptx->min_driver || !ptx->target.number)
        return ck_error("the PTX has no .version or no .target");
    return ck_instances_name_symbols(arena, reader.aliases, &ptx->kernels);
}
