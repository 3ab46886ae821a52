#include "inspect/foreign.h"

#include "base/endian.h"
#include "code/cubin.h"

#include <ctype.h>
#include <dlfcn.h>
#include <elf.h>
#include <string.h>
#include <zstd.h>

/* NVIDIA's magic, version 1, and a header of 16 bytes whose other half is the size of what follows. */
#define FATBIN_START "\x50\xed\x55\xba\x01\x00\x10\x00"
#define ELF64_START ELFMAG "\2\1\1"
#define PTX_VERSION ".version"
#define PTX_TARGET ".target"

enum {
    FATBIN_HEADER_SIZE = 16,
    LARGEST_ENTRY = 1 << 30,
    PTX_HEADER_REACH = 1024 /* how far from .target its version and its operand are looked for */
};

/* A fatbin's entry is a header with these fields, and then its payload. */
enum entry_field {
    ENTRY_KIND = 0,
    ENTRY_VERSION = 2,
    ENTRY_HEADER_SIZE = 4,
    ENTRY_PAYLOAD_SIZE = 8,
    ENTRY_COMPRESSED_SIZE = 16,
    ENTRY_FLAGS = 40,
    ENTRY_UNCOMPRESSED_SIZE = 56,
    ENTRY_FIELDS_END = 64
};

enum {
    ENTRY_KIND_PTX = 1,
    ENTRY_KIND_LTO_IR = 8,
    ENTRY_VERSION_1_1 = 0x0101,
    ENTRY_FLAG_LZ4 = 0x2000,
    ENTRY_FLAG_ZSTD = 0x8000
};

static const uint8_t *find(const uint8_t *from, const uint8_t *end, const char *needle, size_t size)
{
    const uint8_t *found = memmem(from, (size_t)(end - from), needle, size);
    return found ? found : end;
}

static bool starts_with(const uint8_t *at, const uint8_t *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Past white space and comments. Source code and JSON write white space as escapes, so those count too. */
static const uint8_t *skip_ptx_space(const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        if (isspace(*at)) {
            at++;
        } else if (starts_with(at, end, "\\t") || starts_with(at, end, "\\n") ||
                   starts_with(at, end, "\\r")) {
            at += 2;
        } else if (starts_with(at, end, "//")) {
            at = find(at, end, "\n", 1);
        } else if (starts_with(at, end, "/*")) {
            at = find(at + 2, end, "*/", 2);
            at = at == end ? end : at + 2;
        } else {
            break;
        }
    }
    return at;
}

static bool starts_line(const uint8_t *start, const uint8_t *at)
{
    while (at > start && isspace(at[-1]) && at[-1] != '\n' && at[-1] != '\r')
        at--;
    return at > start && (at[-1] == '\n' || at[-1] == '\r');
}

/* Whether a .version and its number come before `at`, in the same string. */
static bool follows_ptx_version(const uint8_t *start, const uint8_t *at)
{
    const uint8_t *nul = memrchr(start, '\0', (size_t)(at - start));
    const uint8_t *version = find(nul ? nul : start, at, PTX_VERSION, strlen(PTX_VERSION));
    if (version == at)
        return false;
    const uint8_t *number = skip_ptx_space(version + strlen(PTX_VERSION), at);
    return number < at && isdigit(*number);
}

/* Whether the .target at `at` is PTX's directive, and not a word in a message such as "needs .target sm_90".
 */
static bool is_ptx_target(const uint8_t *start, const uint8_t *at, const uint8_t *end)
{
    start = at - start > PTX_HEADER_REACH ? at - PTX_HEADER_REACH : start;
    end = end - at > PTX_HEADER_REACH ? at + PTX_HEADER_REACH : end;
    const uint8_t *operand = skip_ptx_space(at + strlen(PTX_TARGET), end);
    if (!starts_with(operand, end, "sm_") && !starts_with(operand, end, "compute_"))
        return false;
    return starts_line(start, at) || follows_ptx_version(start, at);
}

struct scanner {
    struct ck_arena *arena;
    const uint8_t *file;
    foreign_list found;
};

static void add_foreign(struct scanner *scanner, enum foreign_kind kind, const uint8_t *at,
                        const uint8_t *end)
{
    const struct ck_bytes bytes = {(const char *)at, (size_t)(end - at)};
    CK_PUSH(scanner->arena, scanner->found) =
        (struct foreign_code){kind, (size_t)(at - scanner->file), bytes};
}

static void scan_bare(struct scanner *scanner, const uint8_t *start, const uint8_t *end)
{
    for (const uint8_t *at = start; (at = find(at, end, ELF64_START, sizeof ELF64_START - 1)) != end; at++)
        if ((size_t)(end - at) >= sizeof(Elf64_Ehdr) &&
            ck_get16(at + offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA)
            add_foreign(scanner, FOREIGN_CUBIN, at, end);
    for (const uint8_t *at = start; (at = find(at, end, PTX_TARGET, strlen(PTX_TARGET))) != end; at++)
        if (is_ptx_target(start, at, end))
            add_foreign(scanner, FOREIGN_PTX, at - 1, end); /* the line break before it, as a rule */
}

static void scan_gap(struct scanner *scanner, const uint8_t *at, const uint8_t *end)
{
    while (at != end) {
        const uint8_t *fatbin = find(at, end, FATBIN_START, sizeof FATBIN_START - 1);
        scan_bare(scanner, at, fatbin);
        if (end - fatbin < FATBIN_HEADER_SIZE)
            return;
        const uint8_t *entries = fatbin + FATBIN_HEADER_SIZE;
        const size_t available = (size_t)(end - entries);
        const uint64_t size = ck_get64(fatbin + 8);
        if (size > 0 && size <= available) {
            at = entries + size;
            add_foreign(scanner, FOREIGN_FATBIN, fatbin, at);
            continue;
        }
        /* This is a stray copy of the magic, unless an entry follows: then it is a fatbin that is cut short.
         */
        if (size > 0 && available >= ENTRY_FIELDS_END &&
            ck_get16(entries + ENTRY_VERSION) == ENTRY_VERSION_1_1)
            add_foreign(scanner, FOREIGN_FATBIN, fatbin, end);
        at = fatbin + 1;
    }
}

foreign_list scan_foreign(struct ck_arena *arena, cukiln_blob file, area_list blobs)
{
    struct scanner scanner = {arena, file.bytes, {0}};
    const uint8_t *at = scanner.file;
    CK_EACH (const struct ck_area, area, blobs) {
        const struct ck_source *blob = &area->blob->source;
        scan_gap(&scanner, at, blob->bytes);
        at = blob->bytes + blob->size;
    }
    scan_gap(&scanner, at, scanner.file + file.size);
    return scanner.found;
}

const char *foreign_kind_name(enum foreign_kind kind)
{
    static const char *const names[] = {
        [FOREIGN_FATBIN] = "fatbin", [FOREIGN_CUBIN] = "cubin", [FOREIGN_PTX] = "PTX text"};
    return names[kind];
}

static enum ptx_presence unknown_because(const char *reason)
{
    ck_error("%s", reason);
    return PTX_UNKNOWN;
}

static enum ptx_presence cubin_find_ptx(struct ck_arena *arena, struct ck_bytes bytes)
{
    struct ck_cubin cubin;
    if (!ck_cubin_read(arena, bytes, &cubin))
        return PTX_UNKNOWN;
    return cubin.holds_ptx ? PTX_PRESENT : PTX_ABSENT;
}

static void close_library(void *library)
{
    dlclose(library);
}

/* Nothing else in the command needs LZ4, so its library is opened only here. */
static bool expand_lz4(struct ck_arena *arena, struct ck_bytes packed, char *image, size_t size)
{
    void *library = dlopen("liblz4.so.1", RTLD_NOW);
    void *symbol = library ? dlsym(ck_own(arena, library, close_library), "LZ4_decompress_safe") : NULL;
    if (!symbol)
        return ck_error("an entry is compressed with LZ4, and liblz4.so.1 is not installed");
    int (*decompress)(const char *, char *, int, int);
    memcpy(&decompress, &symbol, sizeof decompress);
    return decompress(packed.data, image, (int)packed.size, (int)size) == (int)size ||
           ck_error("an entry's LZ4 data is damaged");
}

/* Replaces a compressed payload with what it holds. */
static bool expand_payload(struct ck_arena *arena, const uint8_t *entry, struct ck_bytes *payload)
{
    const uint64_t flags = ck_get64(entry + ENTRY_FLAGS);
    if (!(flags & (ENTRY_FLAG_LZ4 | ENTRY_FLAG_ZSTD)))
        return true;
    const struct ck_bytes packed = {payload->data, ck_get32(entry + ENTRY_COMPRESSED_SIZE)};
    const uint64_t size = ck_get64(entry + ENTRY_UNCOMPRESSED_SIZE);
    if (packed.size > payload->size || packed.size > LARGEST_ENTRY || size > LARGEST_ENTRY)
        return ck_error("a compressed entry has sizes that cannot be right");
    char *image = ck_alloc(arena, size + 1, 1);
    *payload = (struct ck_bytes){image, size};
    if (flags & ENTRY_FLAG_LZ4)
        return expand_lz4(arena, packed, image, size);
    return ZSTD_decompress(image, size, packed.data, packed.size) == size ||
           ck_error("an entry's zstd data is damaged");
}

static enum ptx_presence entry_find_ptx(const uint8_t *entry, struct ck_bytes payload)
{
    if (ck_get16(entry + ENTRY_KIND) == ENTRY_KIND_LTO_IR)
        return unknown_because("an entry is LTO IR, which cukiln cannot read");
    struct ck_arena scratch = {0};
    const enum ptx_presence presence =
        expand_payload(&scratch, entry, &payload) ? cubin_find_ptx(&scratch, payload) : PTX_UNKNOWN;
    ck_arena_free(&scratch);
    return presence;
}

static enum ptx_presence fatbin_find_ptx(struct ck_bytes fatbin)
{
    const uint8_t *entry = (const uint8_t *)fatbin.data + FATBIN_HEADER_SIZE;
    const uint8_t *end = (const uint8_t *)fatbin.data + fatbin.size;
    enum ptx_presence result = PTX_ABSENT;
    while (entry != end) {
        const size_t available = (size_t)(end - entry);
        if (available < ENTRY_FIELDS_END)
            return unknown_because("its last entry is cut short");
        if (ck_get16(entry + ENTRY_KIND) == ENTRY_KIND_PTX)
            return PTX_PRESENT;
        const uint32_t header_size = ck_get32(entry + ENTRY_HEADER_SIZE);
        const uint64_t payload_size = ck_get64(entry + ENTRY_PAYLOAD_SIZE);
        if (header_size < ENTRY_FIELDS_END || header_size > available ||
            payload_size > available - header_size)
            return unknown_because("an entry is damaged or cut short");
        const enum ptx_presence presence =
            entry_find_ptx(entry, (struct ck_bytes){(const char *)entry + header_size, payload_size});
        if (presence == PTX_PRESENT)
            return PTX_PRESENT;
        if (presence == PTX_UNKNOWN)
            result = PTX_UNKNOWN;
        entry += header_size + payload_size;
    }
    return result;
}

enum ptx_presence foreign_find_ptx(const struct foreign_code *code)
{
    if (code->kind == FOREIGN_PTX)
        return PTX_PRESENT;
    if (code->kind == FOREIGN_FATBIN)
        return fatbin_find_ptx(code->bytes);
    struct ck_arena scratch = {0};
    const enum ptx_presence presence = cubin_find_ptx(&scratch, code->bytes);
    ck_arena_free(&scratch);
    return presence;
}
