/* The quotes, commas and backslashes in nvcc's flags. cukiln needs the macros and the folders also where
 * there is no nvcc to ask, as under NVRTC and in `check`. tests/command/test_flag_syntax.py compares with
 * nvcc. */
#ifndef FLAG_SYNTAX_H
#define FLAG_SYNTAX_H

#include "support/arena.h"

/* Each of these adds to `items`. They fail on a stray quote, and on text that nvcc's shell would expand. */

/* The value of -D or -U. */
bool flag_split_macros(struct ck_arena *arena, const char *value, ck_strings *items);

/* The value of -I, -isystem, -include or --options-file. */
bool flag_split_paths(struct ck_arena *arena, const char *value, ck_strings *items);

/* The value of -Xptxas and its kin, as the words that the tool receives. */
bool flag_split_forwarded(struct ck_arena *arena, const char *value, ck_strings *items);

/* The text of an options file, and the value of NVCC_APPEND_FLAGS, as the words of a command line. */
bool flag_split_file(struct ck_arena *arena, const char *text, ck_strings *items);
bool flag_split_variable(struct ck_arena *arena, const char *text, ck_strings *items);

#endif
