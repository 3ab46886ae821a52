#include "frontend/host_headers.h"

#include "frontend/preprocessed.h"
#include "project/flags.h"
#include "support/file.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_NAME "cukiln-probe"

/* cukiln/launch.h has included these before the user's. */
#define FIRST_INCLUDES "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"

/* Other names, such as a lambda's, could not be written, and might upset the reading of the next line. */
#define TYPE_CHARACTERS CK_NAME_CHARACTERS ":<>()*&-, "

static const char *find_compiler(const struct toolchain *toolchain)
{
    const char *names[] = {toolchain->request.host_compiler, getenv("CUDAHOSTCXX"), "cc", "gcc", "clang"};
    for (size_t i = 0; i < CK_COUNT(names); i++) {
        const char *path = names[i] && *names[i] ? ck_find_program(toolchain->arena, names[i]) : NULL;
        if (path)
            return path;
    }
    return NULL;
}

/* Only the toolkit's, since the others are the compiler's own, for C++. */
static void add_toolkit_folders(const struct toolchain *toolchain, ck_strings *options)
{
    struct ck_arena *arena = toolchain->arena;
    for (size_t i = 0; i < toolchain->system_folders.count; i++) {
        const char *folder = toolchain->system_folders.items[i];
        if (ck_file_exists(ck_path_join(arena, folder, "vector_types.h")) ||
            ck_file_exists(ck_path_join(arena, folder, "cuda/std")))
            ck_strings_extend(arena, options, CK_STRINGS("-isystem", folder));
    }
}

static ck_strings options_of(const struct toolchain *toolchain, const struct area_spec *area)
{
    struct ck_arena *arena = toolchain->arena;
    ck_strings options = {0};
    ck_strings_add(arena, &options, "-I.");
    ck_strings_add_each(arena, &options, "-I", area->settings.include);
    CK_EACH (const struct source, source, area->sources)
        ck_strings_add_each(arena, &options, "-I", CK_STRINGS(ck_path_folder(arena, source->path)));
    /* Under -isystem, the user's headers could not be told from the compiler's, which are no inputs. */
    ck_strings_add_each(arena, &options, "-I", area->settings.system_include);
    add_toolkit_folders(toolchain, &options);
    ck_strings_add_each(arena, &options, "-D", macros_in_force(arena, area->settings.define));
    return options;
}

static const char *cxx_standard(struct ck_arena *arena, const struct area_spec *area)
{
    const char *standard = "c++17";
    const flag_list flags = flags_pair(arena, area->settings.flags);
    CK_EACH (const struct flag, flag, flags)
        if (ck_flag_is(flag->name, "-std --std") && flag->value && strcmp(flag->value, standard) > 0)
            standard = flag->value;
    return ck_format(arena, "-std=%s", standard);
}

static const char *include_lines(struct ck_arena *arena, ck_strings headers)
{
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < headers.count; i++)
        if (!ck_strings_have((ck_strings){headers.items, i, 0}, headers.items[i]))
            ck_print(&text, headers.items[i][0] == '<' ? "#include %s\n" : "#include \"%s\"\n",
                     headers.items[i]);
    return text.data;
}

/* One run of the compiler, on the headers and then on `text`. */
struct question {
    struct toolchain *toolchain;
    const char *root;
    const struct built_area *area;
    enum language language;
};

static bool ask(const struct question *question, const char *mode, const char *text,
                struct ck_outcome *outcome)
{
    struct ck_arena *arena = question->toolchain->arena;
    const struct host_headers *host = question->area->host;
    *outcome = (struct ck_outcome){ck_string_bytes(""), ck_string_bytes("")};
    struct ck_command command = {.environment = question->toolchain->environment, .folder = question->root};
    const char *source =
        ck_format(arena, FIRST_INCLUDES "#line 1 \"host_header\"\n%s#line 1 \"" PROBE_NAME "\"\n%s",
                  host->includes, text);
    if (!ck_make_temporary_folder(arena, &command.shared_folder) ||
        !ck_create_file(ck_path_join(arena, command.shared_folder, "cukiln-source"), ck_string_bytes(source)))
        return false;
    ck_strings_extend(arena, &command.arguments, host->command);
    ck_strings_extend(arena, &command.arguments,
                      question->language == LANGUAGE_C
                          ? CK_STRINGS("-xc", "-std=gnu11")
                          : CK_STRINGS("-xc++", cxx_standard(arena, question->area->spec)));
    ck_strings_extend(arena, &command.arguments, CK_STRINGS(mode, "-w", CK_SHARED_FOLDER "/cukiln-source"));
    return ck_run_command(arena, &command, outcome);
}

static bool refuse(const struct built_area *area, const struct ck_outcome *in_c)
{
    return ck_error(
        "area \"%s\": its \"host_header\" compiles neither as C nor as C++. It is looked for in the "
        "project's root, the include folders and the source's folder.\n%.2000s",
        area->spec->name, *in_c->err.data ? in_c->err.data : cukiln_error_message());
}

static bool find_inputs(struct toolchain *toolchain, const char *root, const struct built_area *area)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_outcome outcomes[LANGUAGE_COUNT];
    ck_strings paths = {0};
    bool is_readable = false;
    for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
        is_readable |=
            ask(&(struct question){toolchain, root, area, language}, "-E", "", &outcomes[language]);
        preprocessed_add_own_headers(arena, outcomes[language].out.data, &paths);
    }
    if (!is_readable)
        return refuse(area, &outcomes[LANGUAGE_C]);
    ck_strings_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct ck_bytes bytes;
        if (ck_read_file(arena, ck_path_join(arena, root, paths.items[i]), SIZE_MAX, &bytes))
            CK_PUSH(arena, area->host->inputs) =
                (struct ck_input){paths.items[i], ck_sha256(bytes.data, bytes.size)};
    }
    return true;
}

static bool is_same_question(struct ck_arena *arena, const struct host_headers *a,
                             const struct host_headers *b)
{
    return strcmp(a->includes, b->includes) == 0 &&
           strcmp(ck_strings_join(arena, a->command, "\n"), ck_strings_join(arena, b->command, "\n")) == 0;
}

bool host_headers_open(struct toolchain *toolchain, const char *root, built_areas areas)
{
    struct ck_arena *arena = toolchain->arena;
    for (size_t i = 0; i < areas.count; i++) {
        struct built_area *area = areas.items[i];
        if (area->spec->settings.host_header.count == 0)
            continue;
        const char *compiler = find_compiler(toolchain);
        if (!compiler)
            return ck_error(
                "\"host_header\" needs a C compiler to read it, and there is no cc, gcc or clang: "
                "name one with --host-compiler");
        struct host_headers *host = ck_alloc(arena, 1, sizeof *host);
        host->includes = include_lines(arena, area->spec->settings.host_header);
        ck_strings_add(arena, &host->command, compiler);
        ck_strings_extend(arena, &host->command, options_of(toolchain, area->spec));
        area->host = host;
        for (size_t j = 0; j < i; j++)
            if (areas.items[j]->host && is_same_question(arena, areas.items[j]->host, host))
                area->host = areas.items[j]->host;
        if (area->host == host && !find_inputs(toolchain, root, area))
            return false;
    }
    return true;
}

static ck_strings named_types(struct ck_arena *arena, built_areas areas, const struct host_headers *host)
{
    ck_strings names = {0};
    for (size_t i = 0; i < areas.count; i++) {
        if (areas.items[i]->host != host)
            continue;
        CK_EACH (const struct ck_kernel, kernel, areas.items[i]->index.kernels) {
            CK_EACH (const struct ck_parameter, parameter, kernel->layout) {
                const char *name = type_named_by(arena, parameter);
                if (name && !name[strspn(name, TYPE_CHARACTERS)] && !strstr(name, "(anonymous"))
                    ck_strings_add(arena, &names, name);
            }
        }
    }
    ck_strings_sort(&names);
    return names;
}

struct spelling {
    const char *name;
    const char *text; /* NULL once the compiler has refused it */
};

typedef CK_LIST(struct spelling) spelling_list;

/* The preferred one comes last. C++ prefers C's, so that both can share one prototype. */
static spelling_list spellings_of(struct ck_arena *arena, ck_strings names, enum language language,
                                  const json_t *in_c)
{
    static const char *const keywords[] = {"", "struct ", "union ", "enum "};
    spelling_list spellings = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        for (size_t j = 0; language == LANGUAGE_C && ck_is_identifier(name) && j < CK_COUNT(keywords); j++)
            CK_PUSH(arena, spellings) = (struct spelling){name, ck_format(arena, "%s%s", keywords[j], name)};
        if (language == LANGUAGE_CXX)
            CK_PUSH(arena, spellings) = (struct spelling){name, name};
        if (language == LANGUAGE_CXX && *json_text(in_c, name))
            CK_PUSH(arena, spellings) = (struct spelling){name, json_text(in_c, name)};
    }
    return spellings;
}

/* A line for each spelling, which compiles only if that is a complete type. */
static const char *probe_text(struct ck_arena *arena, spelling_list spellings)
{
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < spellings.count; i++) {
        if (spellings.items[i].text)
            ck_print(&text,
                     "void cukiln_probe_%zu(void) { typedef %s cukiln_type; (void)sizeof(cukiln_type); }", i,
                     spellings.items[i].text);
        ck_print(&text, "\n");
    }
    return ck_text_bytes(&text).data;
}

/* False if the log blames no line that is still there. */
static bool drop_refused(spelling_list spellings, const char *log)
{
    bool dropped = false;
    while ((log = strstr(log, PROBE_NAME ":"))) {
        log += strlen(PROBE_NAME ":");
        const size_t line = strtoul(log, NULL, 10);
        if (line >= 1 && line <= spellings.count && spellings.items[line - 1].text) {
            spellings.items[line - 1].text = NULL;
            dropped = true;
        }
    }
    return dropped;
}

/* NULL if the headers themselves do not compile in this language. */
static json_t *find_declared(const struct question *question, ck_strings names, struct ck_outcome *outcome)
{
    struct ck_arena *arena = question->toolchain->arena;
    const spelling_list spellings =
        spellings_of(arena, names, question->language, question->area->host->types[LANGUAGE_C]);
    while (!ask(question, "-fsyntax-only", probe_text(arena, spellings), outcome))
        if (!drop_refused(spellings, outcome->err.data))
            return NULL;
    json_t *declared = json_owned(arena, json_object());
    CK_EACH (const struct spelling, spelling, spellings)
        if (spelling->text)
            json_object_set_new(declared, spelling->name, json_string(spelling->text));
    return declared;
}

/* The inputs were hashed before the kernels were compiled, which may be long ago. */
static bool check_unchanged(struct ck_arena *arena, const char *root, ck_inputs inputs)
{
    CK_EACH (const struct ck_input, input, inputs)
        if (!ck_file_has_hash(ck_path_join(arena, root, input->path), ck_hex(input->sha256).text))
            return ck_error("%s changed while it was being compiled: build again", input->path);
    return true;
}

bool host_headers_find_types(struct toolchain *toolchain, const char *root, built_areas areas)
{
    for (size_t i = 0; i < areas.count; i++) {
        const struct built_area *area = areas.items[i];
        struct host_headers *host = area->host;
        if (!host || host->types[LANGUAGE_CXX]) /* an earlier area has the same */
            continue;
        const ck_strings names = named_types(toolchain->arena, areas, host);
        struct ck_outcome outcomes[LANGUAGE_COUNT];
        for (enum language language = 0; language < LANGUAGE_COUNT; language++)
            host->types[language] = find_declared(&(struct question){toolchain, root, area, language}, names,
                                                  &outcomes[language]);
        if (!check_unchanged(toolchain->arena, root, host->inputs))
            return false;
        if (!host->types[LANGUAGE_CXX]) /* there may be no C++ compiler */
            host->types[LANGUAGE_CXX] = host->types[LANGUAGE_C];
        if (!host->types[LANGUAGE_CXX])
            return refuse(area, &outcomes[LANGUAGE_C]);
    }
    return true;
}
