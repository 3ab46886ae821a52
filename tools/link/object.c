/* nvcc puts a source's fatbin in the section .nv_fatbin, and a wrapper that points to it in .nvFatBinSegment.
 * A constructor hands the wrapper to __cudaRegisterFatBinary. An object that `ld -r` made has several of
 * each. A fatbin is moved only if the object shows no other way to reach it. */
#include "link/object.h"

#include "code/fatbin.h"
#include "cudart/layout.h"
#include "frontend/fatbin.h"
#include "project/sources.h"
#include "report/json.h"

#include <string.h>

#define WRAPPERS ".nvFatBinSegment"
#define FATBINS ".nv_fatbin"
#define REGISTER_CALL "__cudaRegisterFatBinary"
#define USED_OTHERWISE "its code uses a fatbin in a way that is not nvcc's"

uint32_t object_find_section(struct ck_elf *elf, const char *name)
{
    for (uint32_t i = 1; i < elf->section_count; i++)
        if (strcmp(ck_elf_section_name(elf, ck_elf_section(elf, i)), name) == 0)
            return i;
    return 0;
}

bool object_is_lto(struct ck_bytes object)
{
    struct ck_elf elf;
    if (!ck_elf_open(object, &elf))
        return object.size >= 4 && memcmp(object.data, "BC\xc0\xde", 4) == 0;
    for (uint32_t i = 1; i < elf.section_count; i++) {
        const char *name = ck_elf_section_name(&elf, ck_elf_section(&elf, i));
        if (ck_starts_with(name, ".gnu.lto_") || strcmp(name, ".llvm.lto") == 0)
            return true;
    }
    return false;
}

/* nvcc compiles gemm.cu as tmpxft_0000b1e4_00000000-6_gemm.compute_90.cudafe1.cpp, or a part of that. */
static const char *source_stem(struct ck_arena *arena, const char *file)
{
    const char *dash = ck_starts_with(file, "tmpxft_") ? strchr(file, '-') : NULL;
    const char *underscore = dash ? strchr(dash, '_') : NULL;
    char *name = ck_format(arena, "%s", underscore ? underscore + 1 : file);
    static const char *const endings[] = {".cudafe1.cpp", ".compute_", ".cu.o", ".cpp.o"};
    for (size_t i = 0; i < CK_COUNT(endings); i++) {
        char *ending = strstr(name, endings[i]);
        if (ending)
            ending[1] = '\0';
    }
    return name_of_file(arena, name);
}

struct reader {
    struct ck_arena *arena;
    struct ck_elf elf;
    struct host_object *object;
    uint32_t wrapper_section;
    const char *name; /* of the object's own file */
};

/* The file symbol before the wrapper's own symbol names the source, unless the object was stripped. */
static const char *find_stem(struct reader *reader, uint64_t wrapper_offset)
{
    const char *file = reader->name;
    for (size_t i = 1; i < reader->elf.symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(&reader->elf, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
            file = ck_elf_symbol_name(&reader->elf, symbol);
        else if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_value == wrapper_offset &&
                 ck_elf_symbol_section(&reader->elf, i) == reader->wrapper_section)
            return source_stem(reader->arena, *file ? file : reader->name);
    }
    return reader->object->stem;
}

/* These return why the object's fatbins must stay, or NULL. */

static const char *add_fatbin(struct reader *reader, Elf64_Rela pointer)
{
    const struct ck_elf *elf = &reader->elf;
    const uint64_t offset = pointer.r_offset - offsetof(struct ck_fatbin_wrapper, fatbin);
    const struct ck_bytes wrappers = ck_elf_peek(elf, ck_elf_section(elf, reader->wrapper_section));
    struct ck_fatbin_wrapper wrapper;
    if (!ck_lies_within(wrappers, offset, sizeof wrapper))
        return USED_OTHERWISE;
    memcpy(&wrapper, wrappers.data + offset, sizeof wrapper);
    if (wrapper.magic != CK_WRAPPER_MAGIC || wrapper.version != CK_WRAPPER_VERSION)
        return "it is a device link, which the driver may make again";

    const struct ck_bytes section = ck_elf_peek(elf, ck_elf_section(elf, reader->object->fatbin_section));
    const uint64_t start =
        ck_elf_symbol(elf, ELF64_R_SYM(pointer.r_info)).st_value + (uint64_t)pointer.r_addend;
    struct ck_fatbin fatbin;
    if (start >= section.size || !ck_fatbin_open(ck_part_of(section, start, section.size - start), &fatbin) ||
        !ck_lies_within(fatbin.bytes, fatbin.read, fatbin.unread))
        return "a wrapper does not lead to a whole fatbin";
    const struct ck_bytes bytes = ck_part_of(fatbin.bytes, 0, fatbin.read + fatbin.unread);
    if (!fatbin_fits_area(bytes))
        return ck_format(reader->arena, "%s", cukiln_error_message());
    CK_PUSH(reader->arena, reader->object->fatbins) = (struct object_fatbin){
        bytes, reader->object->label, find_stem(reader, offset), .wrapper = wrappers.data + offset};
    return NULL;
}

/* Debugging information may mention a fatbin too, but no program follows that. */
static const char *read_relocations(struct reader *reader, Elf64_Shdr section)
{
    if (section.sh_type != SHT_RELA || !(ck_elf_section(&reader->elf, section.sh_info).sh_flags & SHF_ALLOC))
        return NULL;
    const bool in_wrappers = section.sh_info == reader->wrapper_section;
    struct ck_bytes table = ck_elf_peek(&reader->elf, section);
    const char *reason = NULL;
    for (Elf64_Rela relocation; !reason && ck_elf_next_relocation(&table, &relocation);) {
        const bool to_fatbin = ck_elf_symbol_section(&reader->elf, ELF64_R_SYM(relocation.r_info)) ==
                               reader->object->fatbin_section;
        if (to_fatbin && in_wrappers)
            reason = add_fatbin(reader, relocation);
        else if (to_fatbin || in_wrappers)
            reason = USED_OTHERWISE;
    }
    return reason;
}

static const char *check_symbols(struct reader *reader)
{
    bool calls_runtime = false;
    for (size_t i = 1; i < reader->elf.symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(&reader->elf, i);
        if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        const uint32_t section = ck_elf_symbol_section(&reader->elf, i);
        if (section == reader->object->fatbin_section || section == reader->wrapper_section)
            return "other objects can refer to its fatbin";
        calls_runtime |= symbol.st_shndx == SHN_UNDEF &&
                         strcmp(ck_elf_symbol_name(&reader->elf, symbol), REGISTER_CALL) == 0;
    }
    return calls_runtime ? NULL : "it does not call " REGISTER_CALL " in another file";
}

/* A kernel's stub has the kernel's own symbol, which the object also holds as a string to register it by. */
static bool has_weak_kernel(struct ck_elf *elf)
{
    struct ck_arena scratch = {0};
    json_t *weak = json_owned(&scratch, json_object());
    for (size_t i = 1; i < elf->symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(elf, i);
        if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK && ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT)
            json_object_set_new_nocheck(weak, ck_elf_symbol_name(elf, symbol), json_true());
    }
    bool found = false;
    for (uint32_t i = 1; !found && i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        if (!ck_starts_with(ck_elf_section_name(elf, section), ".rodata"))
            continue;
        const struct ck_bytes data = ck_elf_contents(elf, section);
        const char *text = ck_copy(&scratch, data.data, data.size);
        for (const char *at = text; !found && at < text + data.size; at += strlen(at) + 1) {
            const char *name = strstr(at, "_Z");
            found = name && json_object_get(weak, name);
        }
    }
    ck_arena_free(&scratch);
    return found;
}

static const char *read_fatbins(struct reader *reader)
{
    struct host_object *object = reader->object;
    if (!reader->wrapper_section)
        return USED_OTHERWISE;
    const char *reason = NULL;
    for (uint32_t i = 1; !reason && i < reader->elf.section_count; i++)
        reason = read_relocations(reader, ck_elf_section(&reader->elf, i));
    reason = reason ? reason : check_symbols(reader);
    size_t wrapped = 0;
    CK_EACH (const struct object_fatbin, fatbin, object->fatbins)
        wrapped += fatbin->bytes.size + CK_FATBIN_HEADER_SIZE; /* padding is too short to be a fatbin */
    if (!reason && wrapped < ck_elf_section(&reader->elf, object->fatbin_section).sh_size)
        return "it has a fatbin that no wrapper leads to";
    return reason;
}

void object_read(struct ck_arena *arena, const char *name, struct host_object *object)
{
    struct reader reader = {arena, .object = object, .name = name};
    object->stem = source_stem(arena, name);
    if (object_is_lto(object->bytes)) {
        if (memmem(object->bytes.data, object->bytes.size, REGISTER_CALL, strlen(REGISTER_CALL)))
            object->why_it_stays = "its host code was compiled with -flto, so the linker makes the object";
        return;
    }
    if (!ck_elf_open(object->bytes, &reader.elf) || reader.elf.header.e_type != ET_REL)
        return;
    reader.wrapper_section = object_find_section(&reader.elf, WRAPPERS);
    object->fatbin_section = object_find_section(&reader.elf, FATBINS);
    if (object_find_section(&reader.elf, "__nv_relfatbin"))
        object->why_it_stays = "it is -rdc code, which the driver may link again; without -rdc (CMake's "
                               "CUDA_SEPARABLE_COMPILATION) it would move";
    else if (ck_elf_section(&reader.elf, object->fatbin_section).sh_size > 0 && object->fatbin_section)
        object->why_it_stays = read_fatbins(&reader);
    if (object->why_it_stays)
        object->fatbins.count = 0;
    object->has_weak_kernel = object->fatbins.count > 0 && has_weak_kernel(&reader.elf);
}

void object_add_patches(struct ck_arena *arena, const struct host_object *object, patches *list)
{
    struct ck_elf elf;
    if (object->fatbins.count == 0 || !ck_elf_open(object->bytes, &elf))
        return;
    const struct ck_bytes contents = ck_elf_peek(&elf, ck_elf_section(&elf, object->fatbin_section));
    const char *header = elf.sections.data + (size_t)object->fatbin_section * sizeof(Elf64_Shdr);
    CK_PUSH(arena, *list) = (struct patch){contents.data, contents.size, NULL};
    CK_PUSH(arena, *list) = (struct patch){header + offsetof(Elf64_Shdr, sh_size), sizeof(Elf64_Xword), NULL};
    CK_EACH (const struct object_fatbin, fatbin, object->fatbins) {
        const struct ck_fatbin_wrapper reference = {
            CK_REFERENCE_MAGIC, object->has_weak_kernel ? CK_REFERENCE_HAS_WEAK_KERNEL : 0, NULL,
            ck_reference_key(fatbin->area)};
        CK_PUSH(arena, *list) =
            (struct patch){fatbin->wrapper, sizeof reference, ck_copy(arena, &reference, sizeof reference)};
    }
}

static struct ck_bytes product_wrappers(struct ck_bytes product)
{
    struct ck_elf elf;
    const uint32_t section = ck_elf_open(product, &elf) ? object_find_section(&elf, WRAPPERS) : 0;
    return section ? ck_elf_peek(&elf, ck_elf_section(&elf, section)) : (struct ck_bytes){0};
}

bool product_has_wrappers(struct ck_bytes product)
{
    return product_wrappers(product).size > 0;
}

void product_references(struct ck_arena *arena, struct ck_bytes product, reference_keys *keys)
{
    const uint32_t start[] = {CK_REFERENCE_MAGIC};
    struct ck_bytes rest = product_has_wrappers(product) ? product_wrappers(product) : product;
    struct ck_fatbin_wrapper reference;
    for (const char *at;
         rest.size >= sizeof reference &&
         (at = memmem(rest.data, rest.size - sizeof reference + sizeof start, start, sizeof start));) {
        memcpy(&reference, at, sizeof reference);
        CK_PUSH(arena, *keys) = reference.key;
        rest = (struct ck_bytes){at + sizeof start, rest.size - (size_t)(at - rest.data) - sizeof start};
    }
}
