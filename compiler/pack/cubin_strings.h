/* The part of a cubin's script that writes its string tables.
 *
 * A cubin spells each function's name ten times or more, and its section headers and symbols hold the offsets
 * of those strings. The script lists each name once, and fills in the offsets as it writes the strings. */
#ifndef CK_PACK_CUBIN_STRINGS_H
#define CK_PACK_CUBIN_STRINGS_H

#include "pack/script.h"
#include "pack/sections.h"

/* Starts the script with its list of names. Then reproduces the string tables among the `count` given
 * sections, and the first word of each row of the headers and symbols among them. The sections must not
 * overlap. */
void ck_script_strings(struct ck_script *script, const struct ck_section *sections, size_t count);

#endif
