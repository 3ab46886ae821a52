#include "emit/code.h"

#include "base/endian.h"
#include "pack/blobs.h"

#include <endian.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <string.h>

static void emit_kernel(struct ck_text *text, const struct kernel_handle *handle)
{
    const cukiln_kernel value = handle->value;
    ck_print(text, "#define %s CUKILN_VALUE(cukiln_kernel, %uU, %uU, 0x%016" PRIx64 "U) /* argument sizes:",
             handle->identifier, value.area_index, value.index, value.check);
    CK_EACH (const struct ck_parameter, parameter, handle->kernel->layout)
        ck_print(text, " %u", parameter->size);
    ck_print(text, "%s */\n", handle->kernel->layout.count ? "" : " none");
}

struct ck_bytes emit_header(struct ck_arena *arena, const struct table_handles *handles)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text,
             GENERATED_BANNER
             "#ifndef CUKILN_GENERATED_%s\n#define CUKILN_GENERATED_%s\n\n"
             "#include <cukiln/cukiln.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
             "extern CUKILN_HIDDEN const cukiln_table %s_table;\n#ifdef __cplusplus\n}\n#endif\n",
             handles->table, handles->table, handles->table);
    CK_EACH (const struct area_handles, area, handles->areas) {
        ck_print(&text, "\n#define %s CUKILN_VALUE(cukiln_area, %uU, 0x%08xU)\n", area->identifier,
                 area->value.index, area->value.check);
        CK_EACH (const struct kernel_handle, handle, area->kernels)
            emit_kernel(&text, handle);
    }
    ck_print(&text, "\n#endif\n");
    return ck_text_bytes(&text);
}

/* The assembler finds an .incbin's file by -I, so its name is one that no other blob can have. */
const char *data_file_name(struct ck_arena *arena, const struct ck_area *area, enum embedding embedding)
{
    if (embedding == EMBED_INCBIN)
        return ck_format(arena, "%s/%s.%.16s.bin", area->table, area->name,
                         ck_hex(ck_blob_fingerprint(area)).text);
    return ck_format(arena, "%s/%s.inc", area->table, area->name);
}

static uint32_t build_mark(const struct ck_table *table)
{
    return ck_get32(table->digest.bytes);
}

/* Words of 64 bits compile eight times faster than bytes do. */
struct ck_bytes emit_array(struct ck_arena *arena, const struct ck_table *table, const struct ck_area *area)
{
    enum {
        WORDS_PER_LINE = 6,
        WORD_TEXT = sizeof "0x0123456789abcdef," - 1
    };
    struct ck_text text = ck_text(arena);
    ck_print(&text,
             GENERATED_BANNER
             "#if CUKILN_BUILD != 0x%08x\n"
             "#error \"this file is from another build than %s.c: run cukiln build again\"\n#endif\n"
             "CUKILN_KEEP static const uint64_t %s_blob_%u[] = {\n",
             build_mark(table), table->name, table->name, area->position);
    const size_t words = area->blob->source.size / sizeof(uint64_t);
    char *out = ck_extend(&text, words * WORD_TEXT + words / WORDS_PER_LINE + sizeof "\n};\n" - 1);
    for (size_t i = 1; i <= words; i++) {
        const uint64_t digits = htobe64(ck_get64(area->blob->source.bytes + (i - 1) * sizeof digits));
        out = stpcpy(out, "0x");
        OPENSSL_buf2hexstr_ex(out, WORD_TEXT, NULL, (const unsigned char *)&digits, sizeof digits, '\0');
        out = stpcpy(out + 2 * sizeof digits, i % WORDS_PER_LINE ? "," : ",\n");
    }
    memcpy(out, "\n};\n", sizeof "\n};\n");
    return ck_text_bytes(&text);
}

static void emit_includes(struct ck_text *text, const struct ck_table *table)
{
    ck_print(text,
             "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
             "#error \"these words need a little-endian machine: build with --embed incbin\"\n#endif\n\n"
             "#define CUKILN_BUILD 0x%08x\n",
             build_mark(table));
    for (size_t i = 0; i < table->areas.count; i++)
        ck_print(text, "#include \"%s\"\n", data_file_name(text->owner, &table->areas.items[i], EMBED_ARRAY));
    ck_print(text, "#undef CUKILN_BUILD\n");
}

static const char INCBIN_MACRO[] =
    "/* The assembler finds the data by -I. Under -flto it gets none, so compile this file "
    "with -fno-lto. */\n"
    "#if defined(_MSC_VER) && !defined(__clang__)\n"
    "#error \"MSVC has no .incbin: build with --embed array or --embed file\"\n"
    "#elif defined(_WIN32)\n"
    "#define CUKILN_INCBIN(symbol, file) \\\n"
    "    __asm__(\".section .rdata,\\\"dr\\\"\\n.balign 8\\n.globl \" symbol \"\\n\" \\\n"
    "            symbol \": .incbin \\\"\" file \"\\\"\\n.text\")\n"
    "#else\n"
    "#define CUKILN_INCBIN(symbol, file) \\\n"
    "    __asm__(\".pushsection .rodata.\" symbol \",\\\"a\\\"\\n.balign 8\\n.globl \" symbol \"\\n\" \\\n"
    "            \".hidden \" symbol \"\\n\" symbol \": .incbin \\\"\" file \"\\\"\\n.popsection\")\n"
    "#endif\n";

static void emit_incbins(struct ck_text *text, const struct ck_table *table)
{
    ck_print(text, "%s#ifdef __cplusplus\nextern \"C\" {\n#endif\n", INCBIN_MACRO);
    for (size_t i = 0; i < table->areas.count; i++) {
        const char *symbol = ck_format(text->owner, "%s_blob_%zu", table->name, i);
        ck_print(text, "extern CUKILN_HIDDEN const unsigned char %s[];\nCUKILN_INCBIN(\"%s\", \"%s\");\n",
                 symbol, symbol, data_file_name(text->owner, &table->areas.items[i], EMBED_INCBIN));
    }
    ck_print(text, "#ifdef __cplusplus\n}\n#endif\n#undef CUKILN_INCBIN\n");
}

bool table_needs_lzma(const struct ck_table *table)
{
    CK_EACH (const struct ck_area, area, table->areas)
        if (area->blob->needs_lzma)
            return true;
    return false;
}

static void emit_blob_list(struct ck_text *text, const struct ck_table *table, enum embedding embedding,
                           bool needs_lzma)
{
    if (needs_lzma)
        ck_print(text,
                 "\n/* This table needs the library cukiln::lzma (for pkg-config, cukiln-lzma). */\n"
                 "#include <cukiln/lzma.h>\nstatic cukiln_unpack_fn *const %s_lzma = cukiln_lzma_unpack;\n",
                 table->name);
    ck_print(text, "\nstatic const cukiln_blob %s_blobs[] = {\n", table->name);
    CK_EACH (const struct ck_area, area, table->areas) {
        if (embedding == EMBED_FILE)
            ck_print(text, "    {NULL, 0}, /* %s */\n", area->name);
        else
            ck_print(text, "    {%s_blob_%u, %zuU}, /* %s */\n", table->name, area->position,
                     (size_t)area->blob->source.size, area->name);
    }
    if (needs_lzma)
        ck_print(text, "    {&%s_lzma, sizeof %s_lzma},\n", table->name, table->name);
    ck_print(text, "};\n\n");
}

struct ck_bytes emit_source(struct ck_arena *arena, const struct ck_table *table, enum embedding embedding)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text,
             GENERATED_BANNER
             "#include \"%s.h\"\n\n"
             "/* An audit must find the table, whatever the optimiser and the linker make of its uses. */\n"
             "#if defined(__ELF__) && defined(__has_attribute)\n#if __has_attribute(retain)\n"
             "#define CUKILN_KEEP __attribute__((used, retain))\n#endif\n#endif\n"
             "#ifndef CUKILN_KEEP\n#define CUKILN_KEEP\n#endif\n\n",
             table->name);
    const bool needs_lzma = table_needs_lzma(table);
    const char *areas = "NULL";
    if (embedding != EMBED_FILE)
        (embedding == EMBED_ARRAY ? emit_includes : emit_incbins)(&text, table);
    if (embedding != EMBED_FILE || needs_lzma) {
        areas = ck_format(arena, "%s_blobs", table->name);
        emit_blob_list(&text, table, embedding, needs_lzma);
    }
    ck_print(&text, "CUKILN_KEEP const cukiln_table %s_table = {\n    %u%s, %zu, \"%s\", %s, {", table->name,
             table->areas.items[0].format, needs_lzma ? " | CUKILN_TABLE_NAMES_LZMA" : "", table->areas.count,
             table->name, areas);
    for (size_t i = 0; i < sizeof table->digest.bytes; i++)
        ck_print(&text, "%s0x%02x,", i % 16 ? " " : "\n    ", table->digest.bytes[i]);
    ck_print(&text, "\n}};\n#undef CUKILN_KEEP\n");
    return ck_text_bytes(&text);
}
