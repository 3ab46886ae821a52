#include "base/suggest.h"

#include "base/list.h"

#include <string.h>

enum {
    LONGEST_COMPARED = 128
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, without regard to case. */
static size_t edit_distance(struct ck_span a, struct ck_span b)
{
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b.length; j++)
        row[j] = j;
    for (size_t i = 0; i < a.length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.length; j++) {
            const size_t replace = diagonal + ((a.text[i] | 0x20) != (b.text[j] | 0x20));
            diagonal = row[j + 1];
            row[j + 1] = least(replace, least(row[j], diagonal) + 1);
        }
    }
    return row[b.length];
}

/* A name that only lacks its start or its end, as "tile" does for "ns::tile", is near too. */
static size_t distance(struct ck_span wanted, struct ck_span candidate)
{
    if (wanted.length > LONGEST_COMPARED || candidate.length > LONGEST_COMPARED)
        return SIZE_MAX;
    const size_t edits = edit_distance(wanted, candidate);
    const size_t tolerance = wanted.length < 4 ? 1 : least(2 + wanted.length / 8, 4);
    const bool part =
        wanted.length >= 3 && wanted.length < candidate.length &&
        (memcmp(candidate.text, wanted.text, wanted.length) == 0 ||
         memcmp(candidate.text + candidate.length - wanted.length, wanted.text, wanted.length) == 0);
    return edits <= tolerance || part ? edits : SIZE_MAX;
}

void ck_suggest(struct ck_suggestions *suggestions, struct ck_span candidate)
{
    const size_t room = CK_COUNT(suggestions->names);
    const size_t far = distance(ck_span(suggestions->wanted), candidate);
    if (far == SIZE_MAX || (suggestions->count == room && far >= suggestions->distances[room - 1]))
        return;
    for (size_t i = 0; i < suggestions->count; i++)
        if (suggestions->names[i].length == candidate.length &&
            memcmp(suggestions->names[i].text, candidate.text, candidate.length) == 0)
            return;

    suggestions->count = least(suggestions->count + 1, room);
    size_t at = suggestions->count - 1;
    for (; at > 0 && suggestions->distances[at - 1] > far; at--) {
        suggestions->names[at] = suggestions->names[at - 1];
        suggestions->distances[at] = suggestions->distances[at - 1];
    }
    suggestions->names[at] = candidate;
    suggestions->distances[at] = far;
}

struct ck_label ck_advice(const struct ck_suggestions *suggestions)
{
    struct ck_label advice;
    struct ck_text out = ck_text_in(advice.text, sizeof advice.text);
    for (size_t i = 0; i < suggestions->count; i++)
        ck_print(&out, "%s%.*s%s", i ? " or " : "; did you mean ", (int)suggestions->names[i].length,
                 suggestions->names[i].text, i + 1 == suggestions->count ? "?" : "");
    return advice;
}
