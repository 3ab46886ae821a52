#include "pack/ptx_transform.h"

#include "codec/ptx_restore.h"
#include "table/area.h"

#include <string.h>

enum {
    MAX_DIGITS = 9,      /* so that a number fits in 32 bits */
    SERIES_REACH = 16,   /* a number that is further than this from every series starts a new one */
    SHORTEST_ARRAY = 16, /* a shorter one is not worth a token */
    SHORTEST_NAME = 4    /* a shorter one would be found inside other words */
};

struct class_state {
    struct ck_ptx_numbers numbers;
    size_t last_use[CK_PTX_SERIES]; /* the size of the output when each series last grew */
};

/* Each `take` function looks at the text at `next`. If it finds what it is for, it writes the tokens for
 * that, moves past it, and returns true. */
struct writer {
    const uint8_t *next;
    const uint8_t *end;
    struct ck_text *tokens;
    struct ck_slice name;
    struct ck_slice label;
    bool name_expected; /* after .entry or .func */
    struct class_state classes[CK_PTX_CLASSES];
};

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(uint8_t byte)
{
    return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           byte == '$';
}

static bool starts_with(struct ck_slice text, struct ck_slice start)
{
    return text.size >= start.size && (start.size == 0 || memcmp(text.bytes, start.bytes, start.size) == 0);
}

static bool equals(struct ck_slice a, struct ck_slice b)
{
    return a.size == b.size && starts_with(a, b);
}

static struct ck_slice slice_of(const char *text)
{
    return (struct ck_slice){(const uint8_t *)text, strlen(text)};
}

/* Accepts only the digits that printing the number would give back. */
static bool parse_decimal(struct ck_slice digits, uint32_t *number)
{
    if (digits.size == 0 || digits.size > MAX_DIGITS || (digits.size > 1 && digits.bytes[0] == '0'))
        return false;
    *number = 0;
    for (size_t i = 0; i < digits.size; i++)
        *number = *number * 10 + (uint32_t)(digits.bytes[i] - '0');
    return true;
}

static uint32_t distance(uint32_t a, uint32_t b)
{
    return a > b ? a - b : b - a;
}

/* The series that the number continues, or else the one that has been idle longest. */
static unsigned choose_series(const struct class_state *state, uint32_t number)
{
    const uint32_t *last = state->numbers.series;
    unsigned nearest = 0;
    unsigned idlest = 0;
    for (unsigned i = 1; i < CK_PTX_SERIES; i++) {
        if (distance(last[i] + 1, number) < distance(last[nearest] + 1, number))
            nearest = i;
        if (state->last_use[i] < state->last_use[idlest])
            idlest = i;
    }
    return distance(last[nearest] + 1, number) <= SERIES_REACH ? nearest : idlest;
}

static void write_new_number(struct ck_text *tokens, unsigned first_token, struct class_state *state,
                             uint32_t number)
{
    const unsigned series = choose_series(state, number);
    const uint32_t difference = number - state->numbers.series[series];
    if (difference == 1) {
        ck_encode_byte(tokens, first_token + CK_PTX_NEXT + series);
    } else {
        ck_encode_byte(tokens, first_token + CK_PTX_DIFFERENCE + series);
        ck_encode_number(tokens, ck_number_of(difference));
    }
    state->numbers.series[series] = number;
    state->last_use[series] = tokens->size;
}

static void write_number(struct writer *writer, unsigned class_index, uint32_t number)
{
    const unsigned first_token = CK_PTX_NUMBER + class_index * CK_PTX_CODES;
    struct class_state *state = &writer->classes[class_index];
    uint32_t *recent = state->numbers.recent;
    uint32_t rank = 0;
    while (rank < CK_PTX_RECENT - 1 && recent[rank] != number)
        rank++;

    if (recent[rank] != number) {
        write_new_number(writer->tokens, first_token, state, number);
    } else if (rank < CK_PTX_FAR_RANK) {
        ck_encode_byte(writer->tokens, first_token + rank);
    } else {
        ck_encode_byte(writer->tokens, first_token + CK_PTX_FAR_RANK);
        ck_encode_number(writer->tokens, rank);
    }
    memmove(recent + 1, recent, rank * sizeof *recent);
    recent[0] = number;
}

/* Writes a word that is a register or a label, such as %rd12 or $L__BB3_7, and returns false for any other.
 */
static bool write_numbered_word(struct writer *writer, struct ck_slice word)
{
    struct ck_slice stem = word;
    while (stem.size > 0 && is_digit(stem.bytes[stem.size - 1]))
        stem.size--;
    uint32_t number;
    if (!parse_decimal((struct ck_slice){word.bytes + stem.size, word.size - stem.size}, &number))
        return false;

    if (starts_with(stem, slice_of("$L__BB"))) {
        if (!equals(stem, writer->label)) {
            writer->label = stem;
            ck_encode_byte(writer->tokens, CK_PTX_SET_LABEL);
            ck_encode_slice(writer->tokens, stem);
        }
        write_number(writer, CK_PTX_LABEL_CLASS, number);
        return true;
    }
    static const char *const prefixes[] = CK_PTX_REGISTER_PREFIXES;
    for (unsigned i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (equals(stem, slice_of(prefixes[i]))) {
            write_number(writer, i, number);
            return true;
        }
    }
    return false;
}

static void start_function(struct writer *writer, struct ck_slice name)
{
    writer->name = name;
    writer->name_expected = false;
    memset(writer->classes, 0, sizeof writer->classes);
    ck_encode_byte(writer->tokens, CK_PTX_SET_NAME);
    ck_encode_slice(writer->tokens, name);
}

/* The names of parameters start with the function's. */
static void write_plain_word(struct writer *writer, struct ck_slice word)
{
    size_t written = 0;
    if (writer->name.size >= SHORTEST_NAME && starts_with(word, writer->name)) {
        ck_encode_byte(writer->tokens, CK_PTX_NAME);
        written = writer->name.size;
    }
    ck_append(writer->tokens, word.bytes + written, word.size - written);
}

/* A word is a name, a number, a register with its %, or a directive with its dot. */
static bool take_word(struct writer *writer)
{
    const uint8_t first = *writer->next;
    if (!is_word_byte(first) && first != '%' && first != '.')
        return false;
    struct ck_slice word = {writer->next++, 1};
    for (; writer->next < writer->end && is_word_byte(*writer->next); writer->next++)
        word.size++;

    /* A function's result is declared before its name, as in ".func (.param .b32 func_retval0) name". */
    const bool may_be_name =
        is_word_byte(first) && !is_digit(first) && !starts_with(word, slice_of("func_retval"));
    if (writer->name_expected && may_be_name)
        start_function(writer, word);
    if (equals(word, slice_of(".entry")) || equals(word, slice_of(".func")))
        writer->name_expected = true;
    if (!write_numbered_word(writer, word))
        write_plain_word(writer, word);
    return true;
}

/* Reads an array's element, which unless it is the first has ", " before it. Moves `next` only if there is
 * one. */
static bool parse_element(const uint8_t **next, const uint8_t *end, bool is_first, uint32_t *element)
{
    const struct ck_slice separator = slice_of(is_first ? "" : ", ");
    if (!starts_with((struct ck_slice){*next, (size_t)(end - *next)}, separator))
        return false;
    struct ck_slice digits = {*next + separator.size, 0};
    while (digits.bytes + digits.size < end && is_digit(digits.bytes[digits.size]))
        digits.size++;
    if (!parse_decimal(digits, element) || *element > UINT8_MAX)
        return false;
    *next = digits.bytes + digits.size;
    return true;
}

/* Takes an opening brace and the bytes after it, as in "{1, 2, 3". */
static bool take_array(struct writer *writer)
{
    if (*writer->next != '{')
        return false;
    const uint8_t *ahead = writer->next + 1;
    uint32_t element;
    uint32_t count = 0;
    while (parse_element(&ahead, writer->end, count == 0, &element))
        count++;
    if (count < SHORTEST_ARRAY)
        return false;

    ck_encode_byte(writer->tokens, *writer->next++);
    ck_encode_byte(writer->tokens, CK_PTX_ARRAY);
    ck_encode_number(writer->tokens, count);
    for (bool is_first = true; parse_element(&writer->next, writer->end, is_first, &element);
         is_first = false)
        ck_encode_byte(writer->tokens, element);
    return true;
}

static void take_byte(struct writer *writer)
{
    const uint8_t *byte = writer->next++;
    if (*byte <= CK_PTX_NAME || *byte >= CK_PTX_NUMBER) {
        ck_encode_byte(writer->tokens, CK_PTX_QUOTE);
        ck_encode_slice(writer->tokens, (struct ck_slice){byte, 1});
    } else {
        ck_encode_byte(writer->tokens, *byte);
    }
}

static bool restores(struct ck_arena *arena, struct ck_slice text, struct ck_slice tokens)
{
    struct ck_arena *scratch = ck_subarena(arena);
    uint8_t *restored = ck_alloc(scratch, text.size, 1);
    const bool same =
        ck_ptx_restore(tokens, restored, (uint32_t)text.size) && memcmp(restored, text.bytes, text.size) == 0;
    ck_arena_free(scratch);
    return same;
}

bool ck_ptx_transform(struct ck_arena *arena, struct ck_slice text, struct ck_slice *tokens)
{
    if (text.size == 0 || text.size > CK_MAX_ARTIFACT_SIZE || memchr(text.bytes, 0, text.size))
        return false;
    struct ck_text out = ck_text(arena);
    struct writer writer = {.next = text.bytes, .end = text.bytes + text.size, .tokens = &out};
    while (writer.next < writer.end) {
        if (!take_word(&writer) && !take_array(&writer))
            take_byte(&writer);
    }
    *tokens = ck_text_slice(&out);
    return restores(arena, text, *tokens);
}
