/* The NVRTC boundary. A test holds its declarations to the toolkit's. */
#ifndef CK_NVRTC_H
#define CK_NVRTC_H

#include "cache/inputs.h"
#include "table/target.h"

struct _nvrtcProgram; /* NOLINT(bugprone-reserved-identifier): NVRTC's own tag */

#define CK_NVRTC_ENTRIES(X)                                                                              \
    X(nvrtcVersion, int *, int *)                                                                        \
    X(nvrtcCreateProgram, struct _nvrtcProgram **, const char *, const char *, int, const char *const *, \
      const char *const *)                                                                               \
    X(nvrtcDestroyProgram, struct _nvrtcProgram **)                                                      \
    X(nvrtcAddNameExpression, struct _nvrtcProgram *, const char *)                                      \
    X(nvrtcGetLoweredName, struct _nvrtcProgram *, const char *, const char **)                          \
    X(nvrtcCompileProgram, struct _nvrtcProgram *, int, const char *const *)                             \
    X(nvrtcGetProgramLogSize, struct _nvrtcProgram *, size_t *)                                          \
    X(nvrtcGetProgramLog, struct _nvrtcProgram *, char *)                                                \
    X(nvrtcGetPTXSize, struct _nvrtcProgram *, size_t *)                                                 \
    X(nvrtcGetPTX, struct _nvrtcProgram *, char *)                                                       \
    X(nvrtcGetCUBINSize, struct _nvrtcProgram *, size_t *)                                               \
    X(nvrtcGetCUBIN, struct _nvrtcProgram *, char *)

struct ck_nvrtc {
#define CK_DECLARE_NVRTC(name, ...) unsigned (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    CK_NVRTC_ENTRIES(CK_DECLARE_NVRTC)
    const char *path;
    const char *builtins; /* the path of its other half */
    uint32_t version;     /* 12090 for 12.9 */
};

/* Another path to a folder. NVRTC is given that one, and so puts it in __FILE__ and in line information. */
struct ck_folder_alias {
    const char *folder;
    const char *alias;
};

struct ck_nvrtc_job {
    const char *name; /* the source's path, beside which its headers are looked for */
    const char *text;
    const char *seed;
    const char *target; /* "compute_80" or "sm_80" */
    ck_strings include;
    ck_strings define;
    ck_strings preinclude;
    ck_strings flags;
    CK_LIST(struct ck_folder_alias) aliases; /* the log and the trace name the folders themselves */
    ck_strings expressions;                  /* whose mangled names are wanted */
};

struct ck_nvrtc_output {
    struct ck_bytes log;
    struct ck_bytes ptx;
    struct ck_bytes cubin;    /* if the target was an SM */
    struct ck_bytes trace;    /* for ck_nvrtc_trace */
    ck_strings lowered_names; /* one for each expression */
};

bool ck_nvrtc_open(struct ck_arena *arena, const char *library, struct ck_nvrtc *nvrtc);

/* The log is set on failure too. */
bool ck_nvrtc_compile(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, const struct ck_nvrtc_job *job,
                      struct ck_nvrtc_output *output);

/* Fills in what a compile of the job by this library depended on. `root` is the folder that it ran in. */
void ck_nvrtc_trace(struct ck_arena *arena, const char *library, const struct ck_nvrtc_job *job,
                    const char *root, const char *text, struct ck_trace *trace);

#endif
