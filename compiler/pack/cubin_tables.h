/* The parts of a cubin's script that write its tables, with what counts up given as differences. */
#ifndef CK_PACK_CUBIN_TABLES_H
#define CK_PACK_CUBIN_TABLES_H

#include "pack/script.h"
#include "pack/sections.h"

/* Reproduces headers, symbols, relocations, attributes or frames, apart from the offsets of names, which
 * ck_script_strings writes. Does nothing for any other content. */
void ck_script_table(struct ck_script *script, const struct ck_section *section);

#endif
