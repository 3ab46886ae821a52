/* Device code that cukiln did not build: a file holds modules, and a module holds entries. */
#ifndef FOREIGN_MODEL_H
#define FOREIGN_MODEL_H

#include "base/sha256.h"
#include "code/fatbin.h"
#include "inspect/kernel_sizes.h"
#include "report/json.h"

enum foreign_form {
    FOREIGN_FATBIN,
    FOREIGN_CUBIN,
    FOREIGN_PTX
};

enum foreign_role {
    FOREIGN_ALONE,
    FOREIGN_LINKED,     /* made by a device link, and so without PTX */
    FOREIGN_LINK_INPUT, /* what the driver links again, if the linked module has nothing for a GPU */
    FOREIGN_EMPTY,      /* it has no code, no variables and no PTX; nvcc adds one to whatever it links */
    FOREIGN_SET_ASIDE   /* only within diff, as inspect/converted.h says */
};

struct foreign_entry {
    struct ck_fatbin_entry header; /* its payload and extras are empty once the file has been read */
    uint32_t min_driver;           /* 0 where it is not known */
    cukiln_tier own_target;        /* as the code itself says, if that was read; otherwise zeros */
    bool is_hashed;
    struct ck_digest sha256;        /* of what extract writes */
    struct ck_digest header_sha256; /* of all that the header tells the driver, such as JIT's options */
    struct ck_digest group_sha256;  /* of the stored payload, for the first entry of a group */
    bool is_beside_tile_ir;         /* nvcc marks such a cubin with a wider target than its own */
    struct code_facts facts;
    const char *fault; /* why it cannot be decoded, or NULL */
};

/* What the driver is handed as one image: a fatbin, or a bare cubin or PTX text, which is its only entry. */
struct foreign_module {
    enum foreign_form form;
    enum foreign_role role;
    size_t offset;
    size_t size;                    /* as it is stored; a manifest does not tell */
    struct ck_digest stored_sha256; /* of a fatbin, as it is stored */
    bool hides_ptx;                 /* outside its entries of PTX, if that was looked for */
    CK_LIST(struct foreign_entry) entries;
    json_t *summary;   /* as manifest/code_summary.h has it; NULL if it was not made */
    const char *fault; /* why there may be more entries than these, or NULL */
};

struct foreign_file {
    const char *name;
    bool has_kernels;                       /* whether they were read */
    bool has_header_hashes;                 /* and stored ones, which a manifest of format 1 lacks */
    bool is_pinned_alone;                   /* by a manifest of just this file, such as cukiln link writes */
    CK_LIST(struct foreign_module) modules; /* in order of offset */
};

typedef CK_LIST(struct foreign_file) foreign_files;

/* A .target directive outside any fatbin, whether in a module or in a mere fragment of PTX. */
struct ptx_mark {
    const char *file;
    size_t offset;
};

typedef CK_LIST(struct ptx_mark) ptx_marks;

/* A file with bytes that may be device code, and are in no module: a package that cukiln does not open, or
 * pieces of PTX. A pin can only hold them to their hash. */
struct opaque_file {
    const char *name;
    const char *reason; /* why it cannot be seen into; NULL for pieces of PTX */
    struct ck_digest sha256;
};

typedef CK_LIST(struct opaque_file) opaque_files;

/* Messages, file names and JSON all count modules and entries from 1. */
size_t foreign_module_number(const struct foreign_file *file, const struct foreign_module *module);
size_t foreign_entry_number(const struct foreign_module *module, const struct foreign_entry *entry);

/* LTO IR, Tile IR, or a kind that is newer than this release: its stored bytes are all that can be known. */
bool foreign_is_opaque(const struct foreign_entry *entry);

bool foreign_has_kind(const struct foreign_module *module, enum ck_entry_kind kind);

/* "sm_90a", "compute_90" or "lto_90", as nvcc's -gencode spells them; or "tile_90". */
struct ck_label foreign_target(const struct foreign_entry *entry);

/* "fatbin", "cubin" or "PTX text" */
const char *foreign_form_name(enum foreign_form form);

/* "libx.so, fatbin 3", and with an entry, "libx.so, fatbin 3, entry 2 (sm_80)". */
const char *foreign_place(struct ck_arena *arena, const struct foreign_file *file,
                          const struct foreign_module *module, const struct foreign_entry *entry);

/* Where extract puts it: "libx.so/3.2.sm_80.cubin". */
const char *foreign_entry_path(struct ck_arena *arena, const struct foreign_file *file,
                               const struct foreign_module *module, const struct foreign_entry *entry);

struct foreign_totals {
    size_t modules;
    size_t fatbins;
    size_t empty_modules;
    size_t entries;
    uint64_t stored_size;
};

struct foreign_totals foreign_add_up(foreign_files files);

/* "fatbin", or "module" if any of them is bare. */
const char *foreign_noun(foreign_files files);

/* A list of just this one. */
foreign_files foreign_only(const struct foreign_file *file);

/* Cubins, then PTX, then the rest; each kind from its lowest target up. */
int foreign_compare_targets(const struct foreign_entry *a, const struct foreign_entry *b);

/* In that order, with no repeats. */
ck_strings foreign_targets(struct ck_arena *arena, foreign_files files);
ck_strings foreign_module_targets(struct ck_arena *arena, const struct foreign_module *module);

#endif
