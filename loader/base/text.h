/* Text in a buffer of fixed size, for messages that must not allocate. */
#ifndef CK_WRITER_H
#define CK_WRITER_H

#include <cukiln/cukiln.h>

struct ck_writer {
    char *text;
    size_t size;
    size_t length; /* of all that was written, whether it fitted or not */
};

struct ck_writer ck_writer(char *text, size_t size);
void ck_write(struct ck_writer *writer, const char *format, ...) CUKILN_PRINTF(2, 3);

/* Adds to a list: after `first` if the writer is empty, else after a comma. */
void ck_write_item(struct ck_writer *writer, const char *first, const char *item);

#endif
