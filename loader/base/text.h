/* Pieces of text, and the one way to build text. */
#ifndef CK_TEXT_H
#define CK_TEXT_H

#include <cukiln/cukiln.h>

#include <stdarg.h>

struct ck_span {
    const char *text;
    size_t length;
};

struct ck_span ck_span(const char *text);
bool ck_span_is(struct ck_span span, const char *text);
bool ck_is_identifier(const char *text);

/* Takes the next item off a list split by commas, semicolons or spaces. False at its end. */
bool ck_list_next(const char **list, struct ck_span *item);

struct ck_text {
    char *data;
    size_t size; /* of all that was printed, whether it fitted or not */
    size_t capacity;
    void (*reserve)(struct ck_text *text, size_t more); /* NULL if the text cannot grow */
    struct ck_arena *owner;                             /* where `reserve` gets memory */
};

/* Text in a buffer of fixed size, for messages that must not allocate. What does not fit is left out. */
struct ck_text ck_text_in(char *buffer, size_t capacity);

void ck_print(struct ck_text *text, const char *format, ...) CUKILN_PRINTF(2, 3);
void ck_vprint(struct ck_text *text, const char *format, va_list arguments) CUKILN_PRINTF(2, 0);

/* A short text, returned by value. It has room for the longest list of tiers. */
struct ck_label {
    char text[400];
};

struct ck_label ck_label(const char *format, ...) CUKILN_PRINTF(1, 2);

#endif
