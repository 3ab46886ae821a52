/* Reads C++ source text, preprocessed or not: its tokens, its directives and the heads of its kernels. It
 * expands no macro and obeys no #if, so use it only for what no compiler tells. Each text ends in a NUL. */
#ifndef CK_SYNTAX_SOURCE_H
#define CK_SYNTAX_SOURCE_H

#include "support/arena.h"

/* White space within a line. */
#define CK_BLANKS " \t\f\v"

/* A word is an identifier, a keyword or a number. */
bool ck_is_word_character(char c);

/* The word that starts at `at`, and the one that ends just before `end`. Either may be empty. */
struct ck_span ck_word_at(const char *at);
struct ck_span ck_word_before(const char *text, const char *end);

/* If a string, a character constant or a raw string starts at `at`, this is where it ends. Otherwise it is
 * `at`. A prefix such as R may lie between `text` and `at`. */
const char *ck_skip_literal(const char *text, const char *at);

/* A token is a word, or else one character. White space, comments and literals only part tokens. */
struct ck_source_lexer {
    const char *text;
    struct ck_span token; /* empty at the end of the text */
};

/* Starts at the first token. */
struct ck_source_lexer ck_source_lexer(const char *text);

void ck_source_advance(struct ck_source_lexer *lexer);

/* A source's #if, #elif and #define lines, whether they are compiled or not. Each becomes a newline, "if " or
 * "define ", and the rest of its line, with continued lines joined and a space for each comment. */
const char *ck_source_directives(struct ck_arena *arena, struct ck_bytes source);

/* What looks like "__global__ void NAME(PARAMETERS) {". */
struct ck_kernel_head {
    const char *scope; /* "outer::inner::", or "". An anonymous namespace is CK_ANONYMOUS_SCOPE. */
    const char *name;
    ck_strings parameters; /* their names, with "" for one that has none */
};

typedef CK_LIST(struct ck_kernel_head) ck_kernel_heads;

/* It misses a kernel that a macro defines, and finds one that an #if leaves out. */
ck_kernel_heads ck_source_kernel_heads(struct ck_arena *arena, const char *source);

/* The parameters' names in the heads that have this name and this many parameters. Empty if they disagree. */
ck_strings ck_kernel_heads_parameters(ck_kernel_heads heads, const char *name, size_t count);

#endif
