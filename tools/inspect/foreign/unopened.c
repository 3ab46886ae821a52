#include "inspect/foreign/unopened.h"

#include "syntax/elf.h"

#include <string.h>

#define PACKAGE(kind) "it is " kind ", which cukiln does not open: unpack it first"
#define LTO_OBJECT "it is bitcode or an -flto object, whose data cannot be read until it is linked"

/* `reach` is the greatest offset at which the magic may start. */
#define MAGIC(text, reach, reason)            \
    {                                         \
        text, sizeof(text) - 1, reach, reason \
    }

static const struct {
    const char *magic;
    size_t size;
    size_t reach;
    const char *reason;
} kinds[] = {
    MAGIC(
        "!<thin>\n", 0,
        "it is a thin archive, which holds only the paths of its members: name the table's object file (ar t "
        "lists them), the linked program, or an archive made without ar's T"),
    MAGIC("BC\xc0\xde", 0, LTO_OBJECT),
    MAGIC("\xde\xc0\x17\x0b", 0, LTO_OBJECT),
    MAGIC("\xed\x43\x4e\x7f", 0, "it is LTO IR or OptiX IR, which only NVIDIA's compilers read"),
    MAGIC("\x7fTileIR\0", 0, "it is Tile IR, which only NVIDIA's compilers read"),
    MAGIC("\xed\xab\xee\xdb", 0, PACKAGE("an rpm")),
    MAGIC("7z\xbc\xaf\x27\x1c", 0, PACKAGE("a 7z archive")),
    MAGIC("Rar!\x1a\x07", 0, PACKAGE("a RAR archive")),
    MAGIC("MSCF\0\0\0\0", 0, PACKAGE("a cabinet")),
    MAGIC("hsqs", 0, PACKAGE("a SquashFS image")),
    MAGIC("\x04\x22\x4d\x18", 0, PACKAGE("compressed by lz4")),
    MAGIC("LZIP\1", 0, PACKAGE("compressed by lzip")),
    MAGIC("\x1f\x9d\x90", 0, PACKAGE("compressed by compress")),
    MAGIC("# This script was generated using Makeself", 32, PACKAGE("a self-extracting script")),
};

/* This format has no magic. Its header has the usual properties, a dictionary's size that is a multiple of
 * 64 kB, and a length that is unknown or below a terabyte. A zero byte starts the data. */
static bool is_lzma(struct ck_bytes file)
{
    enum {
        LENGTH_TOP = 10,
        HEADER_SIZE = 13
    };
    return file.size > HEADER_SIZE && memcmp(file.data, "\x5d\0\0", 3) == 0 &&
           (file.data[3] || file.data[4]) &&
           (memcmp(file.data + LENGTH_TOP, "\xff\xff\xff\0", 4) == 0 ||
            memcmp(file.data + LENGTH_TOP, "\0\0\0\0", 4) == 0);
}

/* A fat object has its ordinary sections too. */
static bool is_slim_lto_object(struct ck_bytes file)
{
    static const char symbol[] = "__gnu_lto_slim";
    struct ck_elf elf;
    return ck_elf_open(file, &elf) && elf.header.e_type == ET_REL && elf.symbol_names.size > 0 &&
           memmem(elf.symbol_names.data, elf.symbol_names.size, symbol, sizeof symbol);
}

const char *why_unopened(struct ck_bytes file)
{
    for (size_t i = 0; i < CK_COUNT(kinds); i++) {
        const size_t reach = kinds[i].reach + kinds[i].size;
        if (memmem(file.data, reach < file.size ? reach : file.size, kinds[i].magic, kinds[i].size))
            return kinds[i].reason;
    }
    if (is_lzma(file))
        return PACKAGE("compressed by lzma");
    return is_slim_lto_object(file) ? LTO_OBJECT : NULL;
}
