#include "cli/parse.h"

#include "base/suggest.h"
#include "cli/verbs.h"

#include <getopt.h>
#include <string.h>

enum {
    OPERAND = 1,
    FIRST_LONG = 256
};

static bool refuse_option(struct ck_arena *arena, enum verb_id verb, const char *word)
{
    const char *name = word + strspn(word, "-");
    struct ck_suggestions near = {.wanted = ck_format(arena, "--%.*s", (int)strcspn(name, "="), name)};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (option_specs[i].verbs & 1U << verb)
            ck_suggest(&near, ck_span(ck_format(arena, "--%s", option_specs[i].name)));
    if (near.count == 0 && verb == VERB_LINK)
        return ck_error("link has no option %s; the link command goes after --", word);
    return ck_error("%s has no option %s%s", verbs[verb].name, word,
                    near.count == 0 && verb == VERB_BUILD ? "; the compiler's flags go after --"
                                                          : ck_advice(&near).text);
}

static bool is_choice(struct ck_arena *arena, const struct option_spec *spec, const char *word)
{
    return !strchr(word, '|') &&
           strcasestr(ck_format(arena, "|%s|", spec->value), ck_format(arena, "|%s|", word));
}

static bool take_option(struct ck_arena *arena, enum option_id id, const char *value,
                        struct arguments *arguments)
{
    const struct option_spec *spec = &option_specs[id];
    if (spec->value && !*value)
        return ck_error("--%s needs a value, and got an empty one", spec->name);
    if (spec->value && strchr(spec->value, '|') && !is_choice(arena, spec, value))
        return ck_error("--%s takes %s, not \"%s\"", spec->name, spec->value, value);
    ck_strings_add(arena, &arguments->values[id], value);
    return true;
}

/* getopt also takes the start of a name, which a later option could make ambiguous and so break a script. */
static int identify(enum verb_id verb, int found, const char *word)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        if (!(spec->verbs & 1U << verb)) /* two verbs may give one letter different meanings */
            continue;
        if (found == spec->letter || (found == FIRST_LONG + id && ck_starts_with(word + 2, spec->name)))
            return id;
    }
    return -1;
}

static const char *describe_to_getopt(struct ck_arena *arena, enum verb_id verb, struct option *longs)
{
    struct ck_text letters = ck_text(arena);
    ck_print(&letters, "-:");
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        if (!(spec->verbs & 1U << verb))
            continue;
        *longs++ =
            (struct option){spec->name, spec->value ? required_argument : no_argument, NULL, FIRST_LONG + id};
        if (spec->letter)
            ck_print(&letters, "%c%s", spec->letter, spec->value ? ":" : "");
    }
    return letters.data;
}

bool parse_arguments(struct ck_arena *arena, enum verb_id verb, int argc, char **argv,
                     struct arguments *arguments)
{
    struct option longs[OPTION_COUNT + 1] = {0};
    const char *letters = describe_to_getopt(arena, verb, longs);
    *arguments = (struct arguments){0};
    for (int at = optind, found; (found = getopt_long(argc, argv, letters, longs, NULL)) != -1; at = optind) {
        const int id = identify(verb, found, argv[at]);
        if (found == OPERAND)
            ck_strings_add(arena, &arguments->operands, optarg);
        else if (found == ':')
            return ck_error("%s needs a value", argv[at]);
        else if (id < 0)
            return refuse_option(arena, verb, argv[at]);
        else if (!take_option(arena, (enum option_id)id, option_specs[id].value ? optarg : "", arguments))
            return false;
    }
    for (int i = optind; i < argc; i++)
        ck_strings_add(arena, IN_BUILDS & 1U << verb ? &arguments->compiler_flags : &arguments->operands,
                       argv[i]);

    const struct verb *spec = &verbs[verb];
    const size_t count = arguments->operands.count;
    if (option_given(arguments, OPTION_HELP))
        return true;
    if (count < spec->least_operands || count > spec->most_operands)
        return ck_error("%s takes %s%s", spec->name, spec->operands,
                        verb == VERB_AUDIT ? ", and each manifest after --manifest" : "");
    const bool writes =
        option_specs[OPTION_OUTPUT].verbs & 1U << verb && !option_given(arguments, OPTION_DESCRIBE);
    if (writes && !option_given(arguments, OPTION_OUTPUT))
        return ck_error("%s needs -o DIR", spec->name);
    return true;
}
