/* Each member gets an assertion in NAME_launch.h, so that it is checked under the program's own macros and
 * flags. No assertion can name a private member or a bit-field, so the host's compiler checks those now, and
 * a difference becomes an assertion that always fails. */
#include "frontend/host_layouts.h"

#include <inttypes.h>
#include <string.h>

/* The macros of cukiln/launch.h, in the forms that gcc and clang take in both languages. */
static const char PRELUDE[] = "#define CUKILN_MEMBER_(Type, path) __typeof__(((Type *)0)->path)\n"
                              "#define CUKILN_IS_FLOATING_(Type) (__builtin_classify_type(*(Type *)0) == 8)\n"
                              "void cukiln_differs(void) __attribute__((error(\"it differs\")));\n";

struct check {
    struct host_declaration *declaration;
    struct ck_member member;
    const char *object;    /* the type that the member is in */
    const char *condition; /* a constant expression; NULL for a bit-field */
    bool exists;
    bool holds;
    bool is_public;
};

typedef CK_LIST(struct check) check_list;

static const char *member_type(struct ck_arena *arena, const char *type, const char *path)
{
    return *path ? ck_format(arena, "CUKILN_MEMBER_(%s, %s)", type, path) : type;
}

static const char *condition_for(struct ck_arena *arena, const struct check *check)
{
    const struct ck_member *member = &check->member;
    const char *type = member_type(arena, check->object, member->path);
    ck_strings parts = {0};
    if (*member->path)
        ck_strings_add(
            arena, &parts,
            ck_format(arena, "offsetof(%s, %s) == %" PRIu64, check->object, member->path, member->offset));
    if (member->size > 0)
        ck_strings_add(arena, &parts, ck_format(arena, "sizeof(%s) == %" PRIu64, type, member->size));
    const bool is_number = member->kind == CK_MEMBER_FLOATING || member->kind == CK_MEMBER_SCALAR;
    if (is_number && (member->size == sizeof(float) || member->size == sizeof(double)))
        ck_strings_add(
            arena, &parts,
            ck_format(arena, "%sCUKILN_IS_FLOATING_(%s)", member->kind == CK_MEMBER_SCALAR ? "!" : "", type));
    return ck_strings_join(arena, parts, " && ");
}

/* An array of it must compile too, since GNU C gives void a size. */
static const char *existence_test(struct ck_arena *arena, const struct check *check)
{
    const char *start = ck_format(arena, "typedef %s cukiln_type;", check->declaration->spelling);
    if (!check->condition)
        return ck_format(arena, "%s (void)(long long)((%s *)0)->%s;", start, check->object,
                         check->member.path);
    const char *type = check->member.size > 0 ? member_type(arena, check->object, check->member.path) : "int";
    return ck_format(arena, "%s typedef %s cukiln_array[1]; (void)(%s);", start, type, check->condition);
}

/* Reads the bit-field from bytes in which only the bits from `first` to `end` are set, or all but those. The
 * optimiser keeps the call only if the result is wrong. */
static void print_bit_test(struct ck_text *text, const struct check *check, uint64_t first, uint64_t end,
                           bool inverted)
{
    ck_print(text, " __builtin_memset(cukiln_bytes, %d, sizeof cukiln_bytes);", inverted ? 0xff : 0);
    for (uint64_t bit = first; bit < end; bit++)
        ck_print(text, " cukiln_bytes[%" PRIu64 "] ^= %u;", bit / 8, 1U << bit % 8);
    ck_print(text,
             " cukiln_wrong = (long long)((const %s *)cukiln_bytes)->%s %s 0;"
             " if (__builtin_constant_p(cukiln_wrong) && cukiln_wrong) cukiln_differs();",
             check->object, check->member.path, inverted ? "!=" : "==");
}

static const char *truth_test(struct ck_arena *arena, const struct check *check)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text, "typedef %s cukiln_type; ", check->declaration->spelling);
    if (check->condition) {
        ck_print(&text, "typedef char cukiln_array[%s ? 1 : -1];", check->condition);
        return text.data;
    }
    const uint64_t first = check->member.offset;
    const uint64_t end = first + check->member.size;
    ck_print(&text, "int cukiln_wrong; unsigned char cukiln_bytes[sizeof(%s)] __attribute__((aligned(64)));",
             check->object);
    print_bit_test(&text, check, first, end, true);
    print_bit_test(&text, check, first, first + 1, false);
    print_bit_test(&text, check, end - 1, end, false);
    return text.data;
}

static bool find_truths(struct host_probe *probe, check_list checks)
{
    struct ck_arena *arena = probe->toolchain->arena;
    ck_strings tests = {0};
    bool has_bit_field = false;
    CK_EACH (const struct check, check, checks) {
        ck_strings_extend(arena, &tests, CK_STRINGS(existence_test(arena, check), truth_test(arena, check)));
        has_bit_field |= !check->condition;
    }
    ck_strings options = {0};
    ck_strings_extend(arena, &options,
                      has_bit_field ? CK_STRINGS("-O2", "-fno-strict-aliasing", "-S", "-o", "-")
                                    : CK_STRINGS("-fsyntax-only"));
    if (probe->language == LANGUAGE_CXX)
        ck_strings_add(arena, &options, "-fno-access-control");
    if (!host_probe_try(probe, options, PRELUDE, tests))
        return false;
    for (size_t i = 0; i < checks.count; i++) {
        checks.items[i].exists = checks.items[i].is_public = tests.items[2 * i] != NULL;
        checks.items[i].holds = tests.items[2 * i + 1] != NULL;
    }
    return true;
}

static bool find_private_members(struct host_probe *probe, check_list checks)
{
    struct ck_arena *arena = probe->toolchain->arena;
    ck_strings tests = {0};
    CK_EACH (const struct check, check, checks)
        CK_PUSH(arena, tests) = check->exists ? existence_test(arena, check) : NULL;
    if (!host_probe_try(probe, CK_STRINGS("-fsyntax-only"), PRELUDE, tests))
        return false;
    for (size_t i = 0; i < checks.count; i++)
        checks.items[i].is_public = tests.items[i] != NULL;
    return true;
}

static const char *complaint(struct ck_arena *arena, const struct check *check)
{
    const struct ck_member *member = &check->member;
    const char *name = check->declaration->name;
    if (!*member->object && !*member->path)
        return ck_format(arena,
                         "%s has another size in the kernels, or is another kind of type: it has %" PRIu64
                         " bytes there",
                         name, member->size);
    const char *what = member->kind == CK_MEMBER_FLOATING ? "a floating-point number"
                       : member->kind == CK_MEMBER_SCALAR ? "an integer or a pointer"
                       : member->kind == CK_MEMBER_BITS   ? "a bit-field"
                                                          : "a struct or an array";
    const char *unit = member->kind == CK_MEMBER_BITS ? "bit" : "byte";
    return ck_format(
        arena, "%s has another layout in the kernels, where %s%s%s is %s of %" PRIu64 " %ss at %s %" PRIu64,
        name, member->object, *member->object && *member->path ? "." : "", member->path, what, member->size,
        unit, unit, member->offset);
}

static bool is_wrong_now(const struct check *check)
{
    return check->exists ? !check->holds : check->member.is_required;
}

static void add_assertion(struct ck_arena *arena, const struct check *check)
{
    const bool can_be_asserted = check->is_public && check->condition;
    if (check->declaration->differs_in_c || (!can_be_asserted && !is_wrong_now(check)))
        return;
    const char *assertion = ck_format(arena, "CUKILN_ASSERT_(%s, \"%s\");",
                                      can_be_asserted ? check->condition : "0", complaint(arena, check));
    if (!ck_strings_have(check->declaration->assertions, assertion))
        ck_strings_add(arena, &check->declaration->assertions, assertion);
}

/* An empty struct has no size in C, and nothing to read on the device. So it needs no check, and neither does
 * it stop the rest of the header from compiling where it moves other members. */
static void add_checks(struct ck_arena *arena, enum language language, struct host_declaration *declaration,
                       ck_members members, check_list *checks)
{
    CK_EACH (const struct ck_member, member, members) {
        const bool is_whole = !*member->object && !*member->path;
        const bool is_empty = member->kind == CK_MEMBER_EMPTY && member->size == 1;
        declaration->is_empty_in_c |= is_empty && is_whole && language == LANGUAGE_C;
        if (is_empty && (!is_whole || language == LANGUAGE_C))
            continue;
        struct check check = {declaration, *member,
                              .object = member_type(arena, "cukiln_type", member->object)};
        check.condition = member->kind == CK_MEMBER_BITS ? NULL : condition_for(arena, &check);
        CK_PUSH(arena, *checks) = check;
    }
}

static bool has_empty_struct(ck_members members)
{
    CK_EACH (const struct ck_member, member, members)
        if (member->kind == CK_MEMBER_EMPTY)
            return true;
    return false;
}

bool host_layouts_assert(struct host_probe *probe, host_declarations declared, const ck_members *members)
{
    struct ck_arena *arena = probe->toolchain->arena;
    check_list checks = {0};
    for (size_t i = 0; i < declared.count; i++)
        add_checks(arena, probe->language, &declared.items[i], members[i], &checks);
    if (checks.count == 0)
        return true;
    if (!find_truths(probe, checks) ||
        (probe->language == LANGUAGE_CXX && !find_private_members(probe, checks)))
        return ck_error("the host compiler cannot check the structs of \"host_header\":\n%.2000s",
                        probe->outcome.err.data);
    CK_EACH (const struct check, check, checks)
        if (probe->language == LANGUAGE_C && is_wrong_now(check))
            check->declaration->differs_in_c = has_empty_struct(members[check->declaration - declared.items]);
    CK_EACH (const struct check, check, checks)
        add_assertion(arena, check);
    return true;
}
