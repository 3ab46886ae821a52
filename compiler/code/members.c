/* As text, each member is OBJECT,PATH,OFFSET,SIZE,KIND,IS_REQUIRED and a semicolon. */
#include "code/members.h"

#include "code/declarations.h"
#include "code/dwarf.h"
#include "syntax/ptx.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BASE_PREFIX "__b_"       /* of the member that stands for a base class */
#define UNPADDED_PREFIX "__SO__" /* of the type of such a member, whose size leaves out the final padding */

enum {
    POINTER_SIZE = 8
};

struct lister {
    struct ck_arena *arena;
    ck_members members;
    CK_LIST(const struct ck_dwarf_entry *) structs_entered; /* as objects, so that a linked list ends */
};

/* NULL for void. */
static const struct ck_dwarf_entry *unqualified(const struct ck_dwarf_entry *type)
{
    while (type && (type->tag == CK_DWARF_TYPEDEF || type->tag == CK_DWARF_CONST ||
                    type->tag == CK_DWARF_VOLATILE || type->tag == CK_DWARF_RESTRICT))
        type = type->type;
    return type;
}

static bool is_struct(const struct ck_dwarf_entry *type)
{
    return type->tag == CK_DWARF_STRUCT || type->tag == CK_DWARF_CLASS || type->tag == CK_DWARF_UNION;
}

static bool is_reference(const struct ck_dwarf_entry *type)
{
    return type->tag == CK_DWARF_REFERENCE || type->tag == CK_DWARF_RVALUE_REFERENCE;
}

static uint64_t size_of(const struct ck_dwarf_entry *type)
{
    uint64_t count = 1;
    for (; type && type->tag == CK_DWARF_ARRAY; type = unqualified(type->type))
        for (size_t i = 0; i < type->children.count; i++)
            count *= type->children.items[i]->count;
    if (!type || ck_starts_with(type->name, UNPADDED_PREFIX))
        return 0;
    return count * (type->tag == CK_DWARF_POINTER ? POINTER_SIZE : type->size);
}

static const char *joined_path(struct ck_arena *arena, const char *first, const char *second)
{
    return ck_format(arena, "%s%s%s", first, *first && *second && *second != '[' ? "." : "", second);
}

static bool is_base(const struct ck_dwarf_entry *member)
{
    return member->tag == CK_DWARF_INHERITANCE || ck_starts_with(member->name, BASE_PREFIX);
}

static bool is_listed(const struct lister *lister, struct ck_member wanted)
{
    CK_EACH (const struct ck_member, member, lister->members)
        if (strcmp(member->path, wanted.path) == 0 && strcmp(member->object, wanted.object) == 0)
            return true;
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): it goes as deep as the compiler's types nest */
static void list_value(struct lister *lister, struct ck_member value, const struct ck_dwarf_entry *type);
static void list_members(struct lister *lister, struct ck_member whole, const struct ck_dwarf_entry *type);

static void list_member(struct lister *lister, struct ck_member whole, const struct ck_dwarf_entry *member)
{
    const struct ck_dwarf_entry *type = unqualified(member->type);
    struct ck_member part = whole;
    part.offset += member->offset;
    if (!type || member->is_declaration || is_reference(type))
        return;
    if (is_base(member) || !*member->name) { /* its members are named as if they were the whole's own */
        part.is_required &= !is_base(member);
        list_members(lister, part, type);
        return;
    }
    part.path = joined_path(lister->arena, whole.path, member->name);
    part.is_required &= !ck_starts_with(member->name, "__"); /* such a name is the compiler's own */
    if (!ck_is_identifier(member->name) || is_listed(lister, part))
        return;
    if (member->bit_count == 0) {
        list_value(lister, part, type);
        return;
    }
    part.offset = whole.offset * 8 + member->first_bit;
    part.size = member->bit_count;
    part.kind = CK_MEMBER_BITS;
    CK_PUSH(lister->arena, lister->members) = part;
}

/* The bases come last, so that a member of theirs is left out where the struct's own has the same name. */
static void list_members(struct lister *lister, struct ck_member whole, const struct ck_dwarf_entry *type)
{
    whole.is_required &= type->tag != CK_DWARF_UNION;
    for (size_t i = 0; i < type->children.count; i++)
        if (type->children.items[i]->tag == CK_DWARF_MEMBER && !is_base(type->children.items[i]))
            list_member(lister, whole, type->children.items[i]);
    for (size_t i = 0; i < type->children.count; i++)
        if (is_base(type->children.items[i]))
            list_member(lister, whole, type->children.items[i]);
}

/* `object` is the way to it from the parameter's type. */
static void list_object(struct lister *lister, const char *object, const struct ck_dwarf_entry *type)
{
    if (size_of(type) == 0)
        return;
    for (size_t i = 0; i < lister->structs_entered.count; i++)
        if (lister->structs_entered.items[i] == type)
            return;
    if (is_struct(type))
        CK_PUSH(lister->arena, lister->structs_entered) = type;
    list_value(lister, (struct ck_member){object, "", .is_required = !*object}, type);
}

static void list_value(struct lister *lister, struct ck_member value, const struct ck_dwarf_entry *type)
{
    struct ck_arena *arena = lister->arena;
    const size_t position = lister->members.count;
    value.size = size_of(type);
    value.kind = is_struct(type) || type->tag == CK_DWARF_ARRAY ? CK_MEMBER_AGGREGATE
                 : type->is_floating                            ? CK_MEMBER_FLOATING
                                                                : CK_MEMBER_SCALAR;
    CK_PUSH(arena, lister->members) = value;
    value.is_required &= !*value.path;
    const struct ck_dwarf_entry *inner = unqualified(type->type);
    if (is_struct(type)) {
        list_members(lister, value, type);
        if (lister->members.count == position + 1)
            lister->members.items[position].kind = CK_MEMBER_EMPTY;
    } else if (type->tag == CK_DWARF_ARRAY && inner && *value.path) {
        for (size_t i = 0; i < type->children.count; i++)
            value.path = joined_path(arena, value.path, "[0]");
        list_value(lister, value, inner);
    } else if (type->tag == CK_DWARF_POINTER) {
        list_object(lister, joined_path(arena, joined_path(arena, value.object, value.path), "[0]"), inner);
    }
}
/* NOLINTEND(misc-no-recursion) */

/* The members of the struct, union or enum that a parameter is or points to; else "". */
static const char *parameter_members(struct ck_arena *arena, const struct ck_dwarf_entry *parameter)
{
    const struct ck_dwarf_entry *type = unqualified(parameter->type);
    while (type && (type->tag == CK_DWARF_POINTER || type->tag == CK_DWARF_ARRAY || is_reference(type)))
        type = unqualified(type->type);
    struct lister lister = {.arena = arena};
    if (type && type->tag != CK_DWARF_BASE_TYPE)
        list_object(&lister, "", type);
    struct ck_text text = ck_text(arena);
    CK_EACH (const struct ck_member, member, lister.members)
        ck_print(&text, "%s,%s,%" PRIu64 ",%" PRIu64 ",%c,%d;", member->object, member->path, member->offset,
                 member->size, (int)member->kind, member->is_required);
    return ck_text_bytes(&text).data;
}

static ck_strings kernel_symbols(struct ck_arena *arena, struct ck_bytes ptx)
{
    ck_strings symbols = {0};
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ptx);
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&lexer, &found);)
        if (ck_span_is(found.kind, ".entry"))
            ck_strings_add(arena, &symbols, ck_copy(arena, found.name.text, found.name.length));
    return symbols;
}

bool ck_members_declare(struct ck_arena *arena, struct ck_bytes debug_ptx, const char **declarations)
{
    ck_dwarf_entries entries;
    if (!ck_dwarf_read(arena, debug_ptx, &entries))
        return false;
    const ck_strings kernels = kernel_symbols(arena, debug_ptx);
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < entries.count; i++) {
        const struct ck_dwarf_entry *function = entries.items[i];
        struct ck_declaration declaration = {.symbol = *function->symbol ? function->symbol : function->name};
        if (function->tag != CK_DWARF_FUNCTION || !ck_strings_have(kernels, declaration.symbol))
            continue;
        for (size_t j = 0; j < function->children.count; j++)
            if (function->children.items[j]->tag == CK_DWARF_PARAMETER)
                ck_strings_add(arena, &declaration.members,
                               parameter_members(arena, function->children.items[j]));
        ck_declaration_print(&text, &declaration);
    }
    *declarations = ck_text_bytes(&text).data;
    return true;
}

const char *ck_members_of_opaque(struct ck_arena *arena, size_t size)
{
    return ck_format(arena, ",,0,%zu,%c,1;", size, CK_MEMBER_AGGREGATE);
}

ck_members ck_members_read(struct ck_arena *arena, const char *text)
{
    ck_members members = {0};
    for (char *rest = ck_format(arena, "%s", text), *fields; (fields = strsep(&rest, ";"));) {
        const char *field[6];
        size_t count = 0;
        while (fields && count < CK_COUNT(field))
            field[count++] = strsep(&fields, ",");
        if (count == CK_COUNT(field))
            CK_PUSH(arena, members) = (struct ck_member){field[0],
                                                         field[1],
                                                         strtoull(field[2], NULL, 10),
                                                         strtoull(field[3], NULL, 10),
                                                         (enum ck_member_kind)field[4][0],
                                                         field[5][0] == '1'};
    }
    return members;
}
