/* A kernel's parameters and bounds are attributes in .nv.info.SYMBOL. A parameter's has three words:
 *
 *     0; its position, and in the upper half its offset; its size and the space that it points to
 *
 * The last word is laid out otherwise in a kernel with more than 4,096 bytes of parameters. Only PTX that
 * marks a parameter with .ptr gives it a space. A variable is an object symbol in one of three sections. */
#include "code/cubin_interface.h"

#include "pack/area.h"
#include "syntax/elf.h"

#include <stdlib.h>
#include <string.h>

#define INFO_PREFIX ".nv.info."

enum {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_BLOCK = 0x10,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_CLUSTER = 0x3d,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
    ATTRIBUTE_BLOCKS_ARE_CLUSTERS = 0x5b,
    PARAMETER_WORDS = 3,
    SIZE_SHIFT = 18,
    SPACE_SHIFT = 8,
    LARGE_SPACE_SHIFT = 24,
    SPACE_MASK = 0xf,
    NO_OFFSET = 0xffff /* of a texture or a surface, which takes no room */
};

struct placed_parameter {
    uint16_t position;
    struct ck_parameter parameter;
};

typedef CK_LIST(struct placed_parameter) placed_parameters;

/* As PTX allows it. Names reach generated code, so nothing else may pass. */
static bool is_valid_symbol(const char *symbol)
{
    const size_t length = strspn(symbol, CK_NAME_CHARACTERS "$%");
    return length > 0 && symbol[length] == '\0';
}

static struct placed_parameter read_parameter(struct ck_elf_attribute attribute)
{
    const uint32_t place = ck_elf_attribute_word(attribute, 1);
    const uint32_t shape = ck_elf_attribute_word(attribute, 2);
    const bool large = attribute.id == ATTRIBUTE_LARGE_PARAMETER;
    const uint32_t space = shape >> (large ? LARGE_SPACE_SHIFT : SPACE_SHIFT) & SPACE_MASK;
    struct ck_parameter parameter = {.offset = (uint16_t)(place >> 16),
                                     .size = (uint16_t)(large ? shape : shape >> SIZE_SHIFT)};
    parameter.is_pointer = space != 0 && parameter.size == sizeof(uint64_t);
    return (struct placed_parameter){(uint16_t)place, parameter};
}

static cukiln_dim3 read_dimensions(struct ck_elf_attribute attribute)
{
    return (cukiln_dim3){ck_elf_attribute_word(attribute, 0), ck_elf_attribute_word(attribute, 1),
                         ck_elf_attribute_word(attribute, 2)};
}

CK_COMPARE_NUMBER(compare_positions, struct placed_parameter, position)

/* Fails unless each position is there once, and no parameter overlaps the one before it. */
static bool lay_out(struct ck_arena *arena, placed_parameters parameters, ck_layout *layout)
{
    CK_SORT(parameters, compare_positions);
    uint32_t end = 0;
    for (size_t i = 0; i < parameters.count; i++) {
        const struct ck_parameter parameter = parameters.items[i].parameter;
        if (parameters.items[i].position != i || parameter.offset < end)
            return false;
        if (parameter.offset != NO_OFFSET)
            end = (uint32_t)parameter.offset + parameter.size;
        CK_PUSH(arena, *layout) = parameter;
    }
    return end <= UINT16_MAX;
}

static bool read_attributes(struct ck_arena *arena, struct ck_bytes records, struct ck_kernel *kernel)
{
    placed_parameters parameters = {0};
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);) {
        const cukiln_dim3 size = read_dimensions(attribute);
        if (attribute.id == ATTRIBUTE_MAX_THREADS) {
            kernel->bounds.max_threads = size.x * size.y * size.z;
        } else if (attribute.id == ATTRIBUTE_REQUIRED_BLOCK) {
            kernel->bounds.block = size;
        } else if (attribute.id == ATTRIBUTE_CLUSTER) {
            kernel->bounds.cluster = size;
        } else if (attribute.id == ATTRIBUTE_BLOCKS_ARE_CLUSTERS) {
            kernel->bounds.grid_counts_clusters = 1;
        } else if (attribute.id == ATTRIBUTE_PARAMETER || attribute.id == ATTRIBUTE_LARGE_PARAMETER) {
            if (!attribute.data || attribute.value < PARAMETER_WORDS * sizeof(uint32_t))
                return false;
            CK_PUSH(arena, parameters) = read_parameter(attribute);
        }
    }
    return records.size == 0 && lay_out(arena, parameters, &kernel->layout);
}

/* A kernel with no section of attributes is refused, since it would seem to have no parameters. */
static bool read_kernels(struct ck_arena *arena, struct ck_elf *elf, ck_kernels kernels)
{
    bool *described = ck_alloc(arena, kernels.count, sizeof *described);
    for (uint32_t i = 0; kernels.count > 0 && i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        const char *name = ck_elf_section_name(elf, section);
        if (!ck_starts_with(name, INFO_PREFIX))
            continue;
        const struct ck_kernel key = {.symbol = name + strlen(INFO_PREFIX)};
        struct ck_kernel *kernel =
            bsearch(&key, kernels.items, kernels.count, sizeof key, ck_kernel_compare_symbols);
        if (!kernel)
            continue;
        const struct ck_bytes records = ck_elf_contents(elf, section);
        if (described[kernel - kernels.items] || records.size != section.sh_size ||
            !read_attributes(arena, records, kernel))
            return ck_error("the cubin is damaged: the parameters of the kernel %s make no sense",
                            key.symbol);
        described[kernel - kernels.items] = true;
    }
    for (size_t i = 0; i < kernels.count; i++)
        if (!described[i])
            return ck_error("the cubin does not describe the parameters of its kernel %s",
                            kernels.items[i].symbol);
    return true;
}

static bool add_symbol(struct ck_arena *arena, struct ck_elf *elf, size_t index,
                       struct ck_cubin_interface *interface)
{
    const Elf64_Sym symbol = ck_elf_symbol(elf, index);
    const bool is_kernel = ck_elf_is_kernel(symbol);
    if (!is_kernel && ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT)
        return true;
    const char *name = ck_elf_symbol_name(elf, symbol);
    if (ck_is_of_device_runtime(name))
        return true;
    if (is_kernel) {
        if (!is_valid_symbol(name))
            return ck_error("the cubin is damaged: a kernel has no valid name");
        name = ck_copy(arena, name, strlen(name));
        CK_PUSH(arena, interface->kernels) =
            (struct ck_kernel){.name = name, .symbol = name, .signature = ""};
        return true;
    }
    const char *section = ck_elf_section_name(elf, ck_elf_section(elf, ck_elf_symbol_section(elf, index)));
    const bool is_constant = strcmp(section, ".nv.constant3") == 0;
    const bool is_global = strcmp(section, ".nv.global") == 0 || strcmp(section, ".nv.global.init") == 0;
    if ((is_constant || is_global) && is_valid_symbol(name)) {
        name = ck_copy(arena, name, strlen(name));
        CK_PUSH(arena, interface->globals) = (struct ck_global){
            .name = name, .symbol = name, .size = symbol.st_size, .is_constant = is_constant};
    }
    return true;
}

bool ck_cubin_read_interface(struct ck_arena *arena, struct ck_bytes bytes,
                             struct ck_cubin_interface *interface)
{
    *interface = (struct ck_cubin_interface){0};
    struct ck_elf elf;
    if (!ck_elf_open_cubin(bytes, &elf))
        return false;
    if (ck_elf_size(&elf) == 0)
        return ck_error("the cubin is cut short");
    if (elf.header.e_type != ET_EXEC)
        return ck_error(
            "the cubin is not linked, so the driver would find no kernel in it: link it first, with "
            "nvcc -dlink -cubin, or compile it without -rdc");
    for (size_t i = 0; i < elf.symbol_count; i++)
        if (!add_symbol(arena, &elf, i, interface))
            return false;
    CK_SORT(interface->kernels, ck_kernel_compare_symbols);
    CK_SORT(interface->globals, ck_global_compare_symbols);
    return read_kernels(arena, &elf, interface->kernels);
}
