#include "link/runtime_object.h"

#include "base/version.h"
#include "cudart/layout.h"
#include "link/object.h"
#include "link/runtime_calls.h"
#include "support/file.h"
#include "support/path.h"
#include "table/reader.h"

#define MAIN_OBJECT "cukiln-cudart.o"
#define LZMA_OBJECT "cukiln-cudart-lzma.o"

/* The build makes these from loader/cudart, and tells the assembler their folder. */
#define EMBED(symbol, file)                                                                  \
    __asm__(".pushsection .rodata\n.balign 8\n.globl " #symbol ", " #symbol "_end\n" #symbol \
            ": .incbin \"" file "\"\n" #symbol "_end:\n.popsection")
EMBED(ck_cudart_object, MAIN_OBJECT);
EMBED(ck_cudart_lzma_object, LZMA_OBJECT);
extern const char ck_cudart_object[], ck_cudart_object_end[], ck_cudart_lzma_object[],
    ck_cudart_lzma_object_end[];

static bool read_object(struct ck_arena *arena, const struct runtime_request *request, bool is_lzma,
                        struct ck_elf *elf)
{
    struct ck_bytes bytes =
        is_lzma ? (struct ck_bytes){ck_cudart_lzma_object,
                                    (size_t)(ck_cudart_lzma_object_end - ck_cudart_lzma_object)}
                : (struct ck_bytes){ck_cudart_object, (size_t)(ck_cudart_object_end - ck_cudart_object)};
    const char *path = ck_path_join(arena, request->source_folder, is_lzma ? LZMA_OBJECT : MAIN_OBJECT);
    if (*request->source_folder && !ck_read_file(arena, path, SIZE_MAX, &bytes))
        return false;
    if (ck_elf_open(bytes, elf) && (!request->machine || elf->header.e_machine == request->machine))
        return true;
    if (*request->source_folder)
        return ck_error("%s is not an object for the machine of the link's inputs", path);
    return ck_error(
        "the link's inputs are for another machine than this cukiln is: build cukiln's loader for "
        "that one, and give the folder of its " MAIN_OBJECT " with --runtime");
}

static bool read_main_object(struct ck_arena *arena, const struct runtime_request *request,
                             struct ck_elf *elf, uint32_t *section)
{
    if (!read_object(arena, request, false, elf))
        return false;
    *section = object_find_section(elf, CK_DIRECTORY_SECTION);
    const struct ck_bytes empty = ck_elf_peek(elf, ck_elf_section(elf, *section));
    const uint32_t release[] = {CK_CUDART_RELEASE};
    return (*section && empty.size == sizeof release && memcmp(empty.data, release, sizeof release) == 0) ||
           ck_error("%s/" MAIN_OBJECT " is not that of cukiln " CUKILN_VERSION, request->source_folder);
}

bool runtime_check(struct ck_arena *arena, const struct runtime_request *request)
{
    struct ck_elf elf;
    uint32_t section;
    return read_main_object(arena, request, &elf, &section);
}

/* Appends the directory, and then the blobs. */
static bool append_table(struct ck_text *object, const struct runtime_request *request, bool *needs_lzma)
{
    CK_LIST(struct ck_directory_entry) entries = {0};
    for (size_t at = 0; at < request->table.size;) {
        struct ck_area area;
        if (ck_area_open(ck_source_in_memory(request->table.data + at, request->table.size - at), &area) !=
            CUKILN_OK)
            return false;
        CK_PUSH(object->owner, entries) = (struct ck_directory_entry){ck_reference_key(area.name), at};
        *needs_lzma |= area.blob->needs_lzma;
        at += area.blob->source.size;
        ck_area_free(&area);
    }
    const size_t size = sizeof(struct ck_directory) + entries.count * sizeof *entries.items;
    CK_EACH (struct ck_directory_entry, entry, entries)
        entry->offset += size;
    const struct ck_directory directory = {size + request->table.size, (uint32_t)entries.count,
                                           request->at_start};
    ck_append(object, &directory, sizeof directory);
    ck_append(object, entries.items, size - sizeof directory);
    ck_append(object, request->table.data, request->table.size);
    return true;
}

static void adjust_symbols(char *copy, struct ck_elf *elf, const struct runtime_request *request)
{
    char *symbols = copy + (elf->symbols.data - elf->file.data);
    for (size_t i = 1; i < elf->symbol_count; i++) {
        Elf64_Sym symbol = ck_elf_symbol(elf, i);
        const char *name = ck_elf_symbol_name(elf, symbol);
        if (request->shows_wrappers && ck_starts_with(name, "__wrap_"))
            symbol.st_other = STV_DEFAULT;
        if (ck_starts_with(name, "__real_") &&
            ck_strings_have(request->required_calls, name + strlen("__real_")))
            symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE);
        memcpy(symbols + i * sizeof symbol, &symbol, sizeof symbol);
    }
}

/* The section's new contents go at the end of the file, and its header is pointed at them. */
static bool fill_directory(struct ck_text *object, struct ck_elf *elf, uint32_t section,
                           const struct runtime_request *request, bool *needs_lzma)
{
    ck_append(object, elf->file.data, elf->file.size);
    adjust_symbols(object->data, elf, request);
    ck_append(object, &(uint64_t){0}, -object->size % sizeof(uint64_t));
    Elf64_Shdr header = ck_elf_section(elf, section);
    header.sh_offset = object->size;
    if (!append_table(object, request, needs_lzma))
        return false;
    header.sh_size = object->size - header.sh_offset;
    memcpy(object->data + elf->header.e_shoff + section * sizeof header, &header, sizeof header);
    return true;
}

/* An object has its codecs and its hash in it, unless cukiln was built with CUKILN_STATIC_DEPENDENCIES=OFF.
 */
static void add_shared_dependencies(struct ck_arena *arena, struct ck_elf *elf, ck_strings *words)
{
    static const char *const libraries[][2] = {
        {"SHA256_Init", "-lcrypto"}, {"ZSTD_createDCtx", "-lzstd"}, {"lzma_code", "-llzma"}};
    for (size_t i = 1; i < elf->symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(elf, i);
        for (size_t j = 0; symbol.st_shndx == SHN_UNDEF && j < CK_COUNT(libraries); j++)
            if (strcmp(ck_elf_symbol_name(elf, symbol), libraries[j][0]) == 0)
                ck_strings_add(arena, words, libraries[j][1]);
    }
}

static bool add_object(struct ck_arena *arena, const char *path, struct ck_bytes bytes, struct ck_elf *elf,
                       struct line_additions *added)
{
    ck_strings_add(arena, &added->objects, path);
    add_shared_dependencies(arena, elf, &added->options);
    return ck_create_file(path, bytes);
}

/* Before glibc 2.34, threads and dlopen are not in libc itself. */
static void add_parts_of_libc(struct ck_arena *arena, const struct link_line *line, ck_strings *words)
{
    ck_strings_extend(arena, words, CK_STRINGS("--push-state", "--as-needed", "--no-whole-archive"));
    if (line_has_library(arena, line, "dl"))
        ck_strings_add(arena, words, "-ldl");
    if (line_has_library(arena, line, "pthread"))
        ck_strings_add(arena, words, "-lpthread");
    ck_strings_add(arena, words, "--pop-state");
}

bool runtime_write(struct ck_arena *arena, const struct runtime_request *request, const char *folder,
                   const struct link_line *line, struct line_additions *added)
{
    struct ck_arena *scratch = ck_subarena(arena);
    struct ck_text object = ck_text(scratch);
    struct ck_elf elf;
    uint32_t section;
    bool needs_lzma = false;
    const bool written =
        read_main_object(scratch, request, &elf, &section) &&
        fill_directory(&object, &elf, section, request, &needs_lzma) &&
        add_object(arena, ck_path_join(arena, folder, MAIN_OBJECT), ck_text_bytes(&object), &elf, added) &&
        (!needs_lzma || (read_object(scratch, request, true, &elf) &&
                         add_object(arena, ck_path_join(arena, folder, LZMA_OBJECT), elf.file, &elf, added)));
    ck_arena_free(scratch);
    add_parts_of_libc(arena, line, &added->options);
    ck_strings_add_each(arena, &added->options, "--wrap=", wrapped_calls());
    return written;
}
