/* A member is a header of text and then its bytes, padded to an even size. libarchive reads this format too,
 * but refuses the table of long names in a Windows library, and any long name that has a folder in it. */
#include "inspect/ar.h"

#include <ctype.h>
#include <string.h>

#define BSD_NAME "#1/"
#define HEADER_END "`\n"

struct ar_header {
    char name[16];
    char time_owner_and_mode[32];
    char size[10];
    char end[2];
};

struct ar_reader ar_open(struct ck_bytes file)
{
    return (struct ar_reader){file, .read = strlen(AR_START)};
}

static struct ck_span without_padding(struct ck_span text)
{
    while (text.length > 0 && text.text[text.length - 1] == ' ')
        text.length--;
    return text;
}

/* True if the field is the prefix and then digits alone. No field has enough of them to overflow. */
static bool read_number(struct ck_span field, const char *prefix, uint64_t *number)
{
    size_t at = strlen(prefix);
    if (field.length <= at || memcmp(field.text, prefix, at) != 0)
        return false;
    for (*number = 0; at < field.length && isdigit((unsigned char)field.text[at]); at++)
        *number = *number * 10 + (uint64_t)(field.text[at] - '0');
    return at == field.length;
}

/* GNU ends a long name with a slash and a line end, and the others with a NUL. */
static struct ck_span long_name(struct ck_bytes text)
{
    struct ck_span name = {text.data, 0};
    while (name.length < text.size && text.data[name.length] != '\0' && text.data[name.length] != '\n')
        name.length++;
    return name;
}

static bool stop(struct ar_reader *reader, const char *fault)
{
    reader->fault = fault;
    return false;
}

static bool find_name(struct ar_reader *reader, struct ar_member *member)
{
    uint64_t number;
    if (ck_span_is(member->name, "//")) {
        reader->long_names = member->bytes;
    } else if (read_number(member->name, "/", &number)) {
        if (number >= reader->long_names.size)
            return stop(reader, "a member's name is not in its table of names");
        member->name = long_name(ck_part_of(reader->long_names, number, reader->long_names.size - number));
    } else if (read_number(member->name, BSD_NAME, &number)) {
        if (number > member->bytes.size)
            return stop(reader, "a member's name is longer than the member");
        member->name = long_name(ck_part_of(member->bytes, 0, number));
        member->bytes = ck_part_of(member->bytes, number, member->bytes.size - number);
    }
    if (member->name.length > 0 && member->name.text[member->name.length - 1] == '/')
        member->name.length--;
    return true;
}

bool ar_is_table(const struct ar_member *member)
{
    return member->header[0] == '/' && !isdigit((unsigned char)member->header[1]);
}

bool ar_next(struct ar_reader *reader, struct ar_member *member)
{
    if (reader->read >= reader->file.size)
        return false;
    if (!ck_lies_within(reader->file, reader->read, sizeof(struct ar_header)))
        return stop(reader, "it is cut short");
    const struct ar_header *header = (const struct ar_header *)(reader->file.data + reader->read);
    const size_t start = reader->read + sizeof *header;
    uint64_t size;
    if (memcmp(header->end, HEADER_END, sizeof header->end) != 0 ||
        !read_number(without_padding((struct ck_span){header->size, sizeof header->size}), "", &size))
        return stop(reader, "a member's header is damaged");
    *member = (struct ar_member){.name = without_padding((struct ck_span){header->name, sizeof header->name}),
                                 .header = header->name};
    if (memcmp(reader->file.data, AR_THIN_START, strlen(AR_THIN_START)) == 0 && !ar_is_table(member)) {
        size = 0;
        /* For a member of another archive, a colon and its offset there follow the name's number. */
        member->name.length =
            header->name[0] == '/' ? 1 + strspn(header->name + 1, "0123456789") : member->name.length;
    }
    if (!ck_lies_within(reader->file, start, size))
        return stop(reader, "it is cut short");
    reader->read = start + size + size % 2;
    member->bytes = ck_part_of(reader->file, start, size);
    return find_name(reader, member);
}
