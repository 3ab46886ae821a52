#include "inspect/foreign/scan.h"

#include "inspect/foreign/ptx_text.h"
#include "syntax/elf.h"

#include <ctype.h>
#include <string.h>

#define ELF64_START ELFMAG "\2\1\1"

enum {
    MOST_PIECES = 500000,
    BLOCK_SIZE = 64,
    SHORTEST_MAGIC = 7
};

struct scanner {
    const struct scan *scan;
    const char *end;
    const char *text_start; /* no PTX module starts before this, or is found twice */
    const char *hashed_to;  /* the end of the last fragment */
    size_t
        sections_left; /* many cubins may claim one table of sections, which must not cost quadratic time */
    bool file_is_text;
};

static bool count_piece(const struct scan *scan)
{
    return ++*scan->pieces <= MOST_PIECES ||
           ck_error("%s: there are more pieces of device code than the limit of %d", scan->file->name,
                    MOST_PIECES);
}

static struct foreign_module *add_module(const struct scan *scan, enum foreign_form form, const char *at)
{
    struct foreign_module *module = &CK_PUSH(scan->arena, scan->file->modules);
    *module = (struct foreign_module){.form = form, .offset = (size_t)(at - scan->bytes.data)};
    return module;
}

static void add_bare(const struct scan *scan, enum foreign_form form, struct ck_bytes code, const char *fault)
{
    const struct ck_fatbin_entry header = {.kind = form == FOREIGN_CUBIN ? CK_ENTRY_CUBIN : CK_ENTRY_PTX,
                                           .payload = code,
                                           .size = code.size,
                                           .stored_size = code.size};
    struct foreign_module *module = add_module(scan, form, code.data);
    module->size = code.size;
    CK_PUSH(scan->arena, module->entries) = (struct foreign_entry){header, .fault = fault};
}

/* It is 0 for a cubin that is cut short. */
static size_t measure_cubin_at(struct scanner *scanner, struct ck_bytes rest)
{
    struct ck_elf elf;
    if (scanner->sections_left == 0 || !ck_elf_open(rest, &elf))
        return 0;
    scanner->sections_left -=
        elf.section_count < scanner->sections_left ? elf.section_count : scanner->sections_left;
    return ck_elf_size(&elf);
}

/* Hashes the text before `at`, and all from there to the end of its string. */
static void add_fragment(struct scanner *scanner, const char *at)
{
    if (at < scanner->hashed_to)
        return;
    const char *start = at;
    while (start > scanner->hashed_to &&
           (!iscntrl((unsigned char)start[-1]) || isspace((unsigned char)start[-1])))
        start--;
    scanner->hashed_to = at + strnlen(at, (size_t)(scanner->end - at));
    const struct ck_digest digest = ck_sha256(start, (size_t)(scanner->hashed_to - start));
    ck_append(scanner->scan->fragments, &digest, sizeof digest);
}

/* The three below try one position. Each gives the position from which to go on, or NULL past the limit. */

/* After a fault, the rest of the fatbin is scanned as any other bytes are, so that nothing can hide there. */
static const char *try_fatbin(struct scanner *scanner, const char *at)
{
    const struct scan *scan = scanner->scan;
    struct ck_fatbin fatbin;
    if (!ck_fatbin_open((struct ck_bytes){at, (size_t)(scanner->end - at)}, &fatbin))
        return at + 1;
    struct foreign_module *module = add_module(scan, FOREIGN_FATBIN, at);
    for (struct ck_fatbin_entry header; ck_fatbin_next(&fatbin, &header);) {
        if (!count_piece(scan))
            return NULL;
        CK_PUSH(scan->arena, module->entries) = (struct foreign_entry){.header = header};
    }
    module->fault = fatbin.fault;
    module->size = fatbin.read;
    scanner->text_start = at + fatbin.read;
    return module->entries.count > 0 || count_piece(scan) ? at + fatbin.read : NULL;
}

/* The scan goes on inside a cubin, since only its own header says how far it reaches. */
static const char *try_cubin(struct scanner *scanner, const char *at)
{
    const struct ck_bytes rest = {at, (size_t)(scanner->end - at)};
    Elf64_Ehdr header;
    if (!ck_elf_read_header(rest, &header) || header.e_machine != EM_CUDA)
        return at + 1;
    const size_t size = measure_cubin_at(scanner, rest);
    add_bare(scanner->scan, FOREIGN_CUBIN, (struct ck_bytes){at, size ? size : sizeof(Elf64_Ehdr)},
             size ? NULL : "it is cut short");
    scanner->text_start = at;
    return count_piece(scanner->scan) ? at + 1 : NULL;
}

static const char *try_ptx(struct scanner *scanner, const char *gap, const char *at)
{
    const struct scan *scan = scanner->scan;
    if (memcmp(at, PTX_TARGET, strlen(PTX_TARGET)) != 0 || !ptx_is_target_directive(gap, at, scanner->end))
        return at + 1;
    CK_PUSH(scan->arena, *scan->marks) =
        (struct ptx_mark){scan->file->name, (size_t)(at - 1 - scan->bytes.data)};
    if (at > scanner->text_start) {
        const struct ck_bytes code =
            ptx_module_around(scanner->text_start, at, scanner->end, scanner->file_is_text);
        if (code.size > 0)
            add_bare(scan, FOREIGN_PTX, code, NULL);
        scanner->text_start = code.data + code.size;
        const bool stops_early = scanner->file_is_text && scanner->text_start < scanner->end &&
                                 iscntrl((unsigned char)*scanner->text_start);
        if (code.size == 0 || stops_early)
            add_fragment(scanner, at);
    }
    return count_piece(scan) ? at + 1 : NULL;
}

static inline bool starts_like(const char *at, const char *magic)
{
    return (at[0] == magic[0]) & (at[1] == magic[1]) & (at[2] == magic[2]);
}

/* Most of the time of a listing goes here. With a fixed count and no branch, compilers vectorize the loop. */
static bool block_may_hold_magic(const char *block)
{
    uint8_t found = 0;
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        found |= starts_like(block + i, CK_FATBIN_START);
        found |= starts_like(block + i, ELF64_START);
        found |= starts_like(block + i, PTX_TARGET);
    }
    return found != 0;
}

static const char *try_position(struct scanner *scanner, const char *gap, const char *at)
{
    if (*at == CK_FATBIN_START[0])
        return try_fatbin(scanner, at);
    if (*at == ELF64_START[0])
        return try_cubin(scanner, at);
    return *at == PTX_TARGET[0] ? try_ptx(scanner, gap, at) : at + 1;
}

bool foreign_scan(const struct scan *scan, size_t from, size_t to)
{
    const char *gap = scan->bytes.data + from;
    struct scanner scanner = {
        scan, scan->bytes.data + to, gap, gap, to - from, !memchr(scan->bytes.data, '\0', scan->bytes.size)};
    const char *at = gap;
    while (at && scanner.end - at >= SHORTEST_MAGIC) {
        while (scanner.end - at >= BLOCK_SIZE + SHORTEST_MAGIC && !block_may_hold_magic(at))
            at += BLOCK_SIZE;
        const char *block = at;
        while (at && at - block < BLOCK_SIZE && scanner.end - at >= SHORTEST_MAGIC)
            at = try_position(&scanner, gap, at);
    }
    return at != NULL;
}

bool may_hide_ptx(struct ck_bytes bytes)
{
    struct ck_arena scratch = {0};
    struct foreign_file file = {.name = ""};
    ptx_marks marks = {0};
    size_t pieces = 0;
    struct ck_text fragments = ck_text(&scratch);
    const struct scan scan = {&scratch, bytes, &file, &marks, &pieces, &fragments};
    bool may_hide = !foreign_scan(&scan, 0, bytes.size) || marks.count > 0;
    CK_EACH (const struct foreign_module, module, file.modules)
        may_hide |= module->form == FOREIGN_FATBIN && module->entries.count > 0;
    ck_arena_free(&scratch);
    return may_hide;
}
