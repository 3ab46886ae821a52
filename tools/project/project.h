/* What to build. It needs no toolkit. */
#ifndef PROJECT_H
#define PROJECT_H

#include "code/ptx.h"
#include "pack/pack.h"
#include "project/settings.h"

enum compiler {
    COMPILER_NVCC,
    COMPILER_NVRTC
};

enum embedding {
    EMBED_ARRAY,
    EMBED_INCBIN,
    EMBED_FILE
};

enum binding {
    BINDING_PYTHON,
    BINDING_RUST,
    BINDING_COUNT
};

/* How a program says which value it wants. */
enum axis_kind {
    AXIS_LABELLED, /* by an enumerator */
    AXIS_INTEGER,
    AXIS_BOOLEAN
};

struct family_value {
    const char *label; /* in the members' names */
    const char *text;  /* in their expressions */
};

struct family_axis {
    const char *name;
    enum axis_kind kind;
    CK_LIST(struct family_value) values;
};

/* An entry of "instantiate" with an instance for every choice of its axes' values. */
struct family {
    const char *name;
    CK_LIST(struct family_axis) axes;
    ck_strings members; /* the instances' names, with the last axis changing fastest */
};

struct source {
    const char *path;
    cukiln_tier target; /* that the user gives to a cubin; else zeros */

    /* These are set once the project is loaded. */
    const char *name;       /* unique in the table and the same in any checkout, for its static symbols */
    ck_instances instances; /* those of the area that are compiled with it */
};

/* Each needs all the tools that those before it need. */
enum area_kind {
    AREA_READY, /* cubins made elsewhere, and any PTX beside them; or one fatbin */
    AREA_PTX,
    AREA_WHOLE, /* one CUDA source that is a whole module */
    AREA_LINKED
};

enum link_setting {
    LINK_UNSET,
    LINK_OFF,
    LINK_ON
};

struct area_spec {
    const char *name;
    CK_LIST(struct source) sources; /* at least one, in the user's order */
    enum link_setting link;
    enum area_kind kind;
    struct settings own;      /* what the area itself sets */
    struct settings settings; /* with the project's merged in */
    ck_instances instances;   /* the families' members among them */
    CK_LIST(struct family) families;
};

/* Relative paths in it start at `root`, so they are the same in every checkout. */
struct project {
    const char *file; /* NULL if sources were named */
    bool file_has_name;
    const char *root;
    const char *name;
    enum compiler compiler;
    enum embedding embedding;
    bool bindings[BINDING_COUNT];
    enum ck_compression compression;
    uint32_t min_driver;
    bool only_used_tiers; /* --sms native, for a quick edit loop */
    /* If this is set, a build writes the data alone, gives no advice, and puts its unsealed manifest here. */
    struct json_t *manifest_for_link;
    struct settings settings;
    CK_LIST(struct area_spec) areas;
    ck_strings host_macros; /* that NAME.h defines for host code, as NAME or NAME=VALUE */
};

/* By the file's extension. One that is none of these is PTX. */
bool source_is_cuda(const struct source *source);
bool source_is_cubin(const struct source *source);
bool source_is_fatbin(const struct source *source);

bool area_is_cuda(const struct area_spec *area);
bool area_is_fatbin(const struct area_spec *area);

/* The path of its first source. */
const char *area_source(const struct area_spec *area);

/* A list of macros, as project/flags.h describes. */
ck_strings area_macros(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier);
/* The same, as a compiler's -D and -U. */
ck_strings area_macro_options(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier);

/* Where the area's host headers are looked for, in order. */
ck_strings area_host_folders(struct ck_arena *arena, const struct area_spec *area);

ck_strings project_bindings(struct ck_arena *arena, const struct project *project);

/* How users spell the values of each enum. A list ends with NULL. */
extern const char *const compiler_words[];
extern const char *const embedding_words[];
extern const char *const binding_words[];
extern const char *const compression_words[];
extern const char *const cubins_words[];

/* The value that has this word, in either case. On failure it is -1. */
int choice_parse(struct ck_arena *arena, const char *const *words, const char *word);

/* Sets `wanted` to the languages in a list that commas or spaces divide. "none" is no language. */
bool bindings_parse(struct ck_arena *arena, const char *list, bool wanted[BINDING_COUNT]);

#endif
