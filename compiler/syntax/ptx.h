/* Splits PTX into tokens and declarations. It refuses nothing, so it reads PTX of any version. */
#ifndef CK_SYNTAX_PTX_H
#define CK_SYNTAX_PTX_H

#include "support/arena.h"

/* A token is a word such as %r1, .entry or 64, or else one character. White space, comments and strings only
 * part tokens. "9.0" is the two words 9 and .0. */
struct ck_ptx_lexer {
    struct ck_span token; /* empty at the end of the text */
    const char *end;
};

/* Starts at the first token. The text must have a NUL after it, and none inside. */
struct ck_ptx_lexer ck_ptx_lexer(struct ck_bytes text);

void ck_ptx_advance(struct ck_ptx_lexer *lexer);

/* Advances only if the token is this one, and says whether it was. */
bool ck_ptx_take(struct ck_ptx_lexer *lexer, const char *token);

/* Whether the token is a name or a number, and so not a directive or a sign. */
bool ck_ptx_at_word(const struct ck_ptx_lexer *lexer);

/* Moves from an opening brace to the one that closes it, much faster than token by token. False if the text
 * ends first. */
bool ck_ptx_skip_to_closing_brace(struct ck_ptx_lexer *lexer);

/* A kernel, a function or a variable of a module. Of several variables in one statement, it is the first. */
struct ck_ptx_declaration {
    struct ck_span linkage; /* .extern, .visible, .weak or .common; or empty */
    struct ck_span kind;    /* .entry or .func, or a variable's space, such as .global */
    struct ck_span name;
    bool has_body; /* or an initial value */
    size_t size;   /* of its text, from its kind to its last brace or semicolon; 0 if that is missing */
};

/* Reads the next one, and moves past it. False if there is none. */
bool ck_ptx_next_declaration(struct ck_ptx_lexer *lexer, struct ck_ptx_declaration *declaration);

/* Past any white space and comments. These bytes may be any, and need no NUL after them. */
const char *ck_ptx_skip_space(const char *at, const char *end);

#endif
