/* NAME.rs serves both `mod` and `include!`, so it has no inner attributes. An area is a module. A kernel or a
 * family is a function, and a module of the same name that has its handles. */
#include "emit/bindings.h"

#include "emit/code.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* After the keywords come the types and values that the file uses, and those that would make a parameter's
 * name a pattern. */
#define RESERVED                                                                                          \
    "_ Self abstract as async await become box break const continue crate do dyn else enum extern false " \
    "final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self "    \
    "static struct super trait true try type typeof unsafe unsized use virtual where while yield "        \
    "bool f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 usize str Copy AREA Err None Ok Some"

static const char reserved_parameters[] = RESERVED " MEMBERS launch runtime";

#define ITEM_START                                                                                           \
    "\n#[rustfmt::skip]\n#[allow(dead_code, missing_docs, nonstandard_style, unreachable_pub, unsafe_code, " \
    "unused_unsafe, clippy::all, clippy::pedantic, clippy::nursery)]\n"

/* The device has Linux's sizes. */
static const struct {
    const char *in_cxx;
    const char *in_rust;
} numbers[] = {
    {"bool", "bool"},
    {"float", "f32"},
    {"double", "f64"},
    {"signed char", "i8"},
    {"short", "i16"},
    {"int", "i32"},
    {"wchar_t", "i32"},
    {"long", "i64"},
    {"long long", "i64"},
    {"unsigned char", "u8"},
    {"char8_t", "u8"},
    {"unsigned short", "u16"},
    {"char16_t", "u16"},
    {"unsigned int", "u32"},
    {"char32_t", "u32"},
    {"unsigned long", "u64"},
    {"unsigned long long", "u64"},
};

/* That of a value, or of a pointer's elements; NULL if Rust has none. A char may be an i8 or a u8. */
static const char *number_type(const struct host_type *type)
{
    for (size_t i = 0; type->builtin && i < CK_COUNT(numbers); i++)
        if (strcmp(numbers[i].in_cxx, type->builtin) == 0)
            return numbers[i].in_rust;
    return NULL;
}

/* That of a value, or of a pointer's elements; 0 if any will do. */
static size_t required_size(const struct host_type *type)
{
    if (!type->is_pointer)
        return type->size;
    const char *target = type->builtin ? type->builtin : type->undeclared ? type->undeclared : "";
    if (ck_flag_is(target, "__half __nv_bfloat16"))
        return 2;
    return strcmp(target, "char") == 0 || ck_starts_with(target, "__nv_fp8_e") ? 1 : 0;
}

static void print_type(struct ck_text *text, const struct host_type *type)
{
    const char *number = number_type(type);
    if (!type->is_pointer) {
        ck_print(text, "%s", number ? number : "impl Copy + 'static");
        return;
    }
    ck_print(text, "impl ::cukiln::Pointer%s", type->points_to_const ? "" : "Mut");
    if (number)
        ck_print(text, "<Element = %s>", number);
}

/* A size of 0 is not checked. */
static void print_argument(struct ck_text *text, const struct prototype_parameter *parameter)
{
    const size_t size = number_type(&parameter->type) ? 0 : required_size(&parameter->type);
    if (parameter->type.is_pointer)
        ck_print(
            text,
            "            ::cukiln::generated::value::<_, 0>(&::cukiln::generated::address::<_, %zu>(&%s)),\n",
            size, parameter->name);
    else
        ck_print(text, "            ::cukiln::generated::value::<_, %zu>(&%s),\n", size, parameter->name);
}

/* `choices` is the text of a family's first parameters. */
static void print_head(struct ck_text *text, const char *name, const char *choices, prototype parameters)
{
    ck_print(text,
             "    ///\n    /// # Safety\n    /// As for `cukiln::Runtime::launch`.\n"
             "    pub unsafe fn %s(runtime: &::cukiln::Runtime, launch: &::cukiln::Launch<'_>%s%s",
             name, *choices ? ", " : "", choices);
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        ck_print(text, ", %s: ", parameter->name);
        print_type(text, &parameter->type);
    }
    ck_print(text, ") -> ::cukiln::Result<()> {\n");
}

static void print_launch(struct ck_text *text, const char *kernel, prototype parameters)
{
    ck_print(text, "        unsafe { runtime.launch(%s, launch, &[\n", kernel);
    CK_EACH (const struct prototype_parameter, parameter, parameters)
        print_argument(text, parameter);
    ck_print(text, "        ]) }\n    }\n");
}

static void print_kernel(struct ck_text *text, const struct area_handles *area,
                         const struct kernel_handle *handle)
{
    struct ck_arena *arena = text->owner;
    const char *name = binding_name(arena, RESERVED, handle->name);
    const struct ck_kernel *kernel = handle->kernel;
    prototype parameters;
    binding_prototype(arena, area, CK_STRINGS(kernel->name), &parameters);
    binding_name_parameters(arena, reserved_parameters, parameters);
    ck_print(text,
             "\n    pub mod %s {\n        pub const KERNEL: ::cukiln::Kernel = "
             "::cukiln::generated::kernel(%u, %u, 0x%016" PRIx64 ");\n    }\n\n    /// Launches `%s`.\n",
             name, handle->value.area_index, handle->value.index, handle->value.check,
             *kernel->signature ? kernel->signature : kernel->name);
    print_head(text, name, "", parameters);
    print_launch(text, ck_format(arena, "self::%s::KERNEL", name), parameters);
}

/* F16 for the label f16, and _64 for 64. */
static const char *variant(struct ck_arena *arena, const char *label)
{
    char *name = ck_format(arena, isdigit((unsigned char)*label) ? "_%s" : "%s", label);
    *name = (char)toupper((unsigned char)*name);
    return binding_name(arena, "_ Self", name);
}

/* Gives the axis's type, having declared it if it is an enum, and adds its values to `values`. */
static const char *declare_axis(struct ck_text *text, const char *module, const struct family_axis *axis,
                                ck_strings *values)
{
    struct ck_arena *arena = text->owner;
    if (axis->kind != AXIS_LABELLED) {
        CK_EACH (const struct family_value, value, axis->values)
            ck_strings_add(arena, values, value->text);
        return axis->kind == AXIS_BOOLEAN ? "bool" : "i32";
    }
    const char *type = binding_name(arena, RESERVED, axis->name);
    ck_print(text, "        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n        pub enum %s {", type);
    CK_EACH (const struct family_value, value, axis->values) {
        ck_print(text, " %s,", variant(arena, value->label));
        ck_strings_add(arena, values, ck_format(arena, "%s::%s", type, variant(arena, value->label)));
    }
    ck_print(text, " }\n\n");
    return ck_format(arena, "%s::%s", module, type);
}

/* The parameters that choose a family's member. */
struct choices {
    ck_strings names;
    ck_strings in_module; /* with their types, as the family's module spells those */
    ck_strings in_area;
};

/* `named` starts with a parameter for each axis. */
static struct choices print_family_module(struct ck_text *text, const char *module,
                                          const struct family *family, prototype named)
{
    struct ck_arena *arena = text->owner;
    struct choices choices = {0};
    struct ck_text steps = ck_text(arena);
    ck_print(text, "\n    pub mod %s {\n", module);
    for (size_t i = 0; i < family->axes.count; i++) {
        const struct family_axis *axis = &family->axes.items[i];
        const char *name = named.items[i].name;
        ck_strings values = {0};
        const char *type = declare_axis(text, module, axis, &values);
        const char *scope_end = strrchr(type, ':');
        ck_strings_add(arena, &choices.names, name);
        ck_strings_add(arena, &choices.in_area, ck_format(arena, "%s: %s", name, type));
        ck_strings_add(arena, &choices.in_module,
                       ck_format(arena, "%s: %s", name, scope_end ? scope_end + 1 : type));
        ck_print(&steps,
                 "            let cukiln_member = ::cukiln::generated::choose(cukiln_member, \"%s\", \"%s\", "
                 "&[%s], %s)?;\n",
                 family->name, axis->name, ck_strings_join(arena, values, ", "), name);
    }
    ck_print(text, "        pub static MEMBERS: [::cukiln::Kernel; %zu] = [\n", family->members.count);
    for (size_t i = 0; i < family->members.count; i++)
        ck_print(text, "            super::%s::KERNEL,\n",
                 binding_name(arena, RESERVED, family->members.items[i]));
    const char *list = ck_strings_join(arena, choices.in_module, ", ");
    ck_print(text,
             "        ];\n\n        pub(super) fn member(%s) -> ::cukiln::Result<usize> {\n"
             "            let cukiln_member = 0;\n%s            Ok(cukiln_member)\n        }\n\n"
             "        /// The handle of the kernel that has these values.\n"
             "        pub fn kernel(%s) -> ::cukiln::Result<::cukiln::Kernel> {\n"
             "            Ok(MEMBERS[self::member(%s)?])\n        }\n    }\n",
             list, steps.data, list, ck_strings_join(arena, choices.names, ", "));
    return choices;
}

static const char *expectation(struct ck_arena *arena, const struct host_type *type, bool is_always_pointer)
{
    if (type->is_pointer && !is_always_pointer)
        return "::cukiln::generated::Expected::Size(8)";
    if (number_type(type))
        return ck_format(arena, "::cukiln::generated::Expected::Type(::core::any::TypeId::of::<%s>)",
                         number_type(type));
    return ck_format(arena, "::cukiln::generated::Expected::Size(%zu)", required_size(type));
}

/* Where the members' types differ, the function takes any, and checks it once it knows the member. */
static void print_family_checks(struct ck_text *text, const struct area_handles *area,
                                const struct family *family, prototype parameters)
{
    struct ck_arena *arena = text->owner;
    prototype *members = ck_alloc(arena, family->members.count, sizeof *members);
    for (size_t i = 0; i < family->members.count; i++)
        binding_prototype(arena, area, CK_STRINGS(family->members.items[i]), &members[i]);
    for (size_t position = 0; position < parameters.count; position++) {
        const struct prototype_parameter *parameter = &parameters.items[position];
        const bool is_pointer = parameter->type.is_pointer;
        ck_strings expected = {0};
        bool differs = false;
        for (size_t i = 0; i < family->members.count; i++) {
            ck_strings_add(arena, &expected,
                           expectation(arena, &members[i].items[position].type, is_pointer));
            differs |= strcmp(expected.items[i], expectation(arena, &parameter->type, is_pointer)) != 0;
        }
        if (differs)
            ck_print(
                text,
                "        (&[\n            %s,\n        ])[cukiln_member].check_%s(\"%s\", \"%s\", &%s)?;\n",
                ck_strings_join(arena, expected, ",\n            "), is_pointer ? "elements" : "value",
                family->name, parameter->name, parameter->name);
    }
}

static void print_family(struct ck_text *text, const struct area_handles *area, const struct family *family)
{
    struct ck_arena *arena = text->owner;
    const char *name = binding_name(arena, RESERVED, family->name);
    prototype arguments;
    const bool can_launch = binding_prototype(arena, area, family->members, &arguments);
    const size_t count = family->axes.count + arguments.count;
    prototype all = {ck_alloc(arena, count, sizeof *all.items), 0, count};
    CK_EACH (const struct family_axis, axis, family->axes)
        all.items[all.count++].name = axis->name;
    CK_EACH (const struct prototype_parameter, argument, arguments)
        all.items[all.count++] = *argument;
    binding_name_parameters(arena, reserved_parameters, all);
    arguments = (prototype){all.items + family->axes.count, arguments.count, 0};
    const struct choices choices = print_family_module(text, name, family, all);
    if (!can_launch)
        return;
    ck_print(text, "\n    /// Launches the kernel of the family `%s` that has these values.\n", family->name);
    print_head(text, name, ck_strings_join(arena, choices.in_area, ", "), arguments);
    ck_print(text, "        let cukiln_member = self::%s::member(%s)?;\n", name,
             ck_strings_join(arena, choices.names, ", "));
    print_family_checks(text, area, family, arguments);
    print_launch(text, ck_format(arena, "self::%s::MEMBERS[cukiln_member]", name), arguments);
}

static void print_area(struct ck_text *text, const struct area_handles *area)
{
    ck_print(text,
             ITEM_START
             "pub mod %s {\n    pub const AREA: ::cukiln::Area = ::cukiln::generated::area(%u, 0x%08x);\n",
             binding_name(text->owner, RESERVED, area->area->index.name), area->value.index,
             area->value.check);
    CK_EACH (const struct kernel_handle, handle, area->kernels)
        print_kernel(text, area, handle);
    CK_EACH (const struct family, family, area->area->spec->families)
        print_family(text, area, family);
    ck_print(text, "}\n");
}

bool emit_rust(struct ck_arena *arena, const struct table_handles *handles, const struct ck_table *table,
               struct ck_bytes *bytes)
{
    if (!binding_check_names(arena, RESERVED, handles))
        return false;
    struct ck_text text = ck_text(arena);
    ck_print(&text,
             GENERATED_BANNER ITEM_START
             "pub const DIGEST: &str = \"%s\";\n" ITEM_START
             "pub static TABLE: ::cukiln::Table = ::cukiln::Table::from_bytes(include_bytes!(\"%s.cukiln\"), "
             "DIGEST)%s;\n",
             ck_hex(table->digest).text, table->name, table_needs_lzma(table) ? ".with_lzma()" : "");
    CK_EACH (const struct area_handles, area, handles->areas)
        print_area(&text, area);
    *bytes = ck_text_bytes(&text);
    return true;
}
