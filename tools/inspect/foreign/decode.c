#include "inspect/foreign/decode.h"

#include "code/cubin.h"
#include "code/cubin_target.h"
#include "code/ptx.h"
#include "frontend/fatbin_unpack.h"
#include "inspect/foreign/ptx_text.h"
#include "syntax/elf.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEW_LAYOUT = 8,             /* a cubin's ABI version, from CUDA 12.8 for SM 100, and from 13 for all */
    NEW_LAYOUT_RELEASE = 12080, /* the first to write it */
    ZSTD_DRIVER = 12040,        /* the first to unpack zstd entries */
    FIRST_LOOK = 128 << 10      /* one block of zstd's */
};

struct decoder decoder_open(struct ck_arena *arena, enum foreign_depth depth)
{
    return (struct decoder){arena, depth, unpacker_open(arena), json_owned(arena, json_object()),
                            json_owned(arena, json_object())};
}

void decoder_start_file(const struct decoder *decoder)
{
    json_object_clear(decoder->drivers);
}

/* Reads the toolkit's major release from the start of a cubin. The release is 0 if that start is too short:
 * the new layout names it in a note, which lies after the symbols and before the code. */
static bool read_release(struct ck_bytes start, uint32_t *release)
{
    Elf64_Ehdr header;
    if (!ck_elf_read_header(start, &header) || header.e_machine != EM_CUDA)
        return ck_error("it is not a cubin");
    if (header.e_ident[EI_ABIVERSION] < NEW_LAYOUT) {
        *release = header.e_version / 10 % 100 * 1000; /* 11.8 is written as 118 */
        return true;
    }
    const char *note = memmem(start.data, start.size, CK_RELEASE_NOTE, strlen(CK_RELEASE_NOTE));
    const char *number = note ? note + strlen(CK_RELEASE_NOTE) : start.data + start.size;
    char digits[3] = {0};
    if (start.data + start.size - number >= 2)
        memcpy(digits, number, 2);
    *release = (uint32_t)strtoul(digits, NULL, 10) % 100 * 1000;
    return true;
}

/* Unpacks longer and longer starts of the cubin, until one names the toolkit's release. `bytes` is what has
 * been unpacked so far. */
static bool find_cubin_driver(const struct decoder *decoder, struct foreign_entry *entry,
                              struct ck_bytes bytes)
{
    const struct ck_fatbin_entry *header = &entry->header;
    uint32_t release = 0;
    do {
        const uint64_t wanted = bytes.size < FIRST_LOOK ? FIRST_LOOK : bytes.size * 4;
        if (bytes.size < header->size && !unpack_entry(decoder->unpacker, header, wanted, &bytes))
            return false;
        if (!read_release(bytes, &release))
            return false;
    } while (release == 0 && bytes.size < header->size);
    entry->min_driver = ck_cubin_min_driver(release ? release : NEW_LAYOUT_RELEASE);
    return true;
}

/* A bare cubin takes its target from its own bytes. One in a fatbin must be for the SM in its header. */
static bool identify_whole_cubin(const struct decoder *decoder, enum foreign_form form,
                                 struct foreign_entry *entry, struct ck_bytes cubin)
{
    struct ck_cubin_target own;
    if (!ck_cubin_read_target(cubin, &own))
        return false;
    entry->own_target = own.tier;
    if (form == FOREIGN_CUBIN)
        entry->header.target = own.tier;
    if (own.tier.number != entry->header.target.number)
        return ck_error("its code is for sm_%u", own.tier.number);
    if (own.toolkit == 0) /* only a kernel's attributes give it, and there is no kernel */
        return find_cubin_driver(decoder, entry, cubin);
    entry->min_driver = ck_cubin_min_driver(own.toolkit);
    return true;
}

/* To reach the notes of every cubin would take most of a listing's time. With the new layout, each major
 * release writes other headers, so within a file one cubin is read for all that have its sort of header. */
static bool find_cubin_driver_by_header(const struct decoder *decoder, struct foreign_entry *entry)
{
    const struct ck_fatbin_entry *header = &entry->header;
    const struct ck_label key =
        ck_label("%u.%u %u %s", header->major_version, header->minor_version, header->target.number,
                 ck_hex(ck_sha256(header->extras.data, header->extras.size)).text);
    entry->min_driver = (uint32_t)json_integer_value(json_object_get(decoder->drivers, key.text));
    if (entry->min_driver)
        return true;
    if (!find_cubin_driver(decoder, entry, ck_string_bytes("")))
        return false;
    json_object_set_new(decoder->drivers, key.text, json_integer(entry->min_driver));
    return true;
}

static bool read_ptx_header(struct ck_bytes text, struct ck_ptx *ptx)
{
    struct ck_arena scratch = {0};
    struct ck_bytes start = ptx_module_header(text);
    start.data = ck_copy(&scratch, start.data, start.size);
    const bool read = ck_ptx_read(&scratch, start, ptx);
    ck_arena_free(&scratch);
    return read;
}

/* `text` is empty if it was not unpacked. In a fatbin, the driver chooses by the entry's header. */
static bool identify_ptx(enum foreign_form form, struct foreign_entry *entry, struct ck_bytes text)
{
    struct ck_fatbin_entry *header = &entry->header;
    struct ck_ptx own;
    if (text.size == 0 || !read_ptx_header(text, &own))
        own = (struct ck_ptx){0};
    entry->own_target = own.target;
    if (form == FOREIGN_PTX) {
        header->target = own.target;
        entry->min_driver = own.min_driver;
    } else {
        entry->min_driver = ck_ptx_min_driver(header->major_version, header->minor_version);
    }
    return (entry->min_driver > 0 && ck_tier_valid(header->target)) ||
           ck_error("its PTX version or its target cannot be right");
}

static bool identify(const struct decoder *decoder, enum foreign_form form, struct foreign_entry *entry,
                     struct ck_bytes unpacked)
{
    const struct ck_fatbin_entry *header = &entry->header;
    if (form != FOREIGN_FATBIN)
        unpacked = header->payload;
    if (header->kind == CK_ENTRY_PTX)
        return identify_ptx(form, entry, unpacked);
    if (unpacked.size > 0)
        return identify_whole_cubin(decoder, form, entry, unpacked);
    if (header->packing == CK_ENTRY_ZSTD && header->minor_version >= NEW_LAYOUT)
        return find_cubin_driver_by_header(decoder, entry);
    return find_cubin_driver(decoder, entry, unpacked);
}

static bool read_kernels(const struct decoder *decoder, struct foreign_entry *entry, struct ck_bytes code)
{
    struct ck_arena scratch = {0};
    struct code_facts facts = {0};
    const bool read = entry->header.kind == CK_ENTRY_CUBIN ? measure_cubin(&scratch, code, &facts)
                                                           : measure_ptx(&scratch, code, &facts);
    entry->facts = facts;
    entry->facts.kernels.items = ck_alloc(decoder->arena, facts.kernels.count, sizeof *facts.kernels.items);
    for (size_t i = 0; i < facts.kernels.count; i++) {
        const char *symbol =
            json_string_value(json_owned(&scratch, json_lenient(facts.kernels.items[i].symbol)));
        if (!json_object_get(decoder->symbols, symbol))
            json_object_set_new(decoder->symbols, symbol, json_null());
        entry->facts.kernels.items[i] = (struct kernel_size){
            json_object_iter_key(json_object_iter_at(decoder->symbols, symbol)), facts.kernels.items[i].size};
    }
    ck_arena_free(&scratch);
    return read;
}

static uint64_t size_of_ptx(const struct ck_fatbin_entry *header, struct ck_bytes unpacked)
{
    if (unpacked.size > 0)
        return ck_fatbin_ptx_text(unpacked).size;
    if (header->packing == CK_ENTRY_STORED)
        return ck_fatbin_ptx_text(header->payload).size;
    return header->size - 1;
}

static bool decode_code(const struct decoder *decoder, enum foreign_form form, struct foreign_entry *entry,
                        struct ck_bytes *code)
{
    struct ck_fatbin_entry *header = &entry->header;
    if (header->size == 0)
        return ck_error("its header says that it has no bytes");
    if (foreign_is_opaque(entry)) /* it has no stored bytes of its own, since it is in a group */
        return unpack_entry(decoder->unpacker, header, header->size, code);
    /* In a group, an entry is padded, so its size is not known until it is unpacked. */
    const bool needs_code =
        decoder->depth >= FOREIGN_HASHES || entry->is_beside_tile_ir || header->group_size;
    const uint64_t wanted = needs_code ? header->size : 0;
    if ((wanted > 0 || header->packing == CK_ENTRY_OPAQUE) &&
        !unpack_entry(decoder->unpacker, header, wanted, code))
        return false;
    if (!identify(decoder, form, entry, *code))
        return false;
    if (header->packing == CK_ENTRY_ZSTD && entry->min_driver < ZSTD_DRIVER)
        entry->min_driver = ZSTD_DRIVER;
    if (header->group_size && entry->min_driver < CK_FATBIN_GROUP_DRIVER)
        entry->min_driver = CK_FATBIN_GROUP_DRIVER;
    if (header->kind == CK_ENTRY_PTX)
        header->size = size_of_ptx(header, *code);
    else if (header->group_size)
        header->size = code->size;
    code->size = wanted > 0 ? header->size : 0;
    return decoder->depth < FOREIGN_KERNELS || read_kernels(decoder, entry, *code);
}

void decoder_start_module(const struct decoder *decoder)
{
    unpacker_start_fatbin(decoder->unpacker);
}

struct ck_bytes foreign_decode(const struct decoder *decoder, enum foreign_form form,
                               struct foreign_entry *entry)
{
    struct ck_bytes code = {"", 0};
    if (foreign_is_opaque(entry) && !entry->header.group_size) {
        code = entry->header.payload;
        entry->header.size = code.size;
    } else if (!entry->fault && !decode_code(decoder, form, entry, &code)) {
        entry->fault = ck_format(decoder->arena, "%s", cukiln_error_message());
    }
    entry->is_hashed = decoder->depth >= FOREIGN_HASHES && !entry->fault;
    if (entry->is_hashed)
        entry->sha256 = ck_sha256(code.data, code.size);
    if (entry->is_hashed && entry->header.group_size && entry->header.group_offset == 0)
        entry->group_sha256 = ck_sha256(entry->header.payload.data, entry->header.payload.size);
    return code;
}
