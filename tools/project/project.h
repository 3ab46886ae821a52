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

/* How a program says which value it wants. */
enum variable_kind {
    VARIABLE_LABELLED, /* by an enumerator */
    VARIABLE_INTEGER,
    VARIABLE_BOOLEAN
};

struct family_value {
    const char *label; /* in the members' names */
    const char *text;  /* in their expressions */
};

struct family_variable {
    const char *name;
    enum variable_kind kind;
    CK_LIST(struct family_value) values;
};

/* An entry of "instantiate" with an instance for every choice of its variables' values. */
struct family {
    const char *name;
    CK_LIST(struct family_variable) variables;
    ck_strings members; /* the instances' names, with the last variable changing fastest */
};

struct area_spec {
    const char *name;
    const char *source;
    struct settings own;      /* what the area itself sets */
    struct settings settings; /* with the project's merged in */
    ck_instances instances;   /* the families' members among them */
    CK_LIST(struct family) families;
};

/* Relative paths in it start at `root`, so they are the same in every checkout. */
struct project {
    const char *file; /* NULL if sources were named */
    const char *root;
    const char *name;
    enum compiler compiler;
    enum embedding embedding;
    enum ck_compression compression;
    uint32_t min_driver;
    bool only_used_tiers; /* --sms native, for a quick edit loop */
    struct settings settings;
    CK_LIST(struct area_spec) areas;
};

bool area_is_ptx(const struct area_spec *area);

/* A list of macros, as project/flags.h describes. */
ck_strings area_macros(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier);

/* How users spell the values of each enum. A list ends with NULL. */
extern const char *const compiler_words[];
extern const char *const embedding_words[];
extern const char *const compression_words[];
extern const char *const cubins_words[];

/* The value that has this word, in either case. On failure it is -1. */
int choice_parse(struct ck_arena *arena, const char *const *words, const char *word);

#endif
