/* Splits a C++ name, as a demangler prints it or a person types it, into the tokens that matter. */
#ifndef CK_TOKENS_H
#define CK_TOKENS_H

#include "base/text.h"

enum ck_token_kind {
    CK_TOKEN_END,
    CK_TOKEN_WORD,  /* an identifier, a number or a character literal */
    CK_TOKEN_GROUP, /* brackets of any kind, and all that is between them */
    CK_TOKEN_SIGN   /* any other character, such as '*', or a bracket that is never closed */
};

struct ck_token {
    enum ck_token_kind kind;
    struct ck_span span;
    bool follows_scope; /* "::" came before it */
};

/* The length of the scope that the text starts with, and of its "::", if no source can name that scope: an
 * anonymous namespace, or nvcc's _INTERNAL_ one. Otherwise 0. */
size_t ck_hidden_scope_length(struct ck_span text);

/* Takes the next token off `*text`. It passes over spaces, "::", words such as `struct` that change no
 * type, and hidden scopes. */
struct ck_token ck_token_take(struct ck_span *text);

struct ck_token ck_token_peek(struct ck_span text);

/* Whether it is this sign, or a group that opens with it. */
bool ck_token_starts(struct ck_token token, char sign);

/* What is between a group's brackets. */
struct ck_span ck_token_inside(struct ck_token group);

/* Takes the text up to the next comma outside brackets off `*list`, and the comma too. */
struct ck_span ck_item_take(struct ck_span *list);

#endif
