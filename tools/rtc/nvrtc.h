/* The NVRTC boundary. A test holds its declarations to the toolkit's. */
#ifndef CK_NVRTC_H
#define CK_NVRTC_H

#include "base/arena.h"
#include "table/target.h"

struct _nvrtcProgram; /* NOLINT(bugprone-reserved-identifier): NVRTC's own tag */

#define CK_NVRTC_ENTRIES(X)                                                                              \
    X(nvrtcVersion, int *, int *)                                                                        \
    X(nvrtcCreateProgram, struct _nvrtcProgram **, const char *, const char *, int, const char *const *, \
      const char *const *)                                                                               \
    X(nvrtcDestroyProgram, struct _nvrtcProgram **)                                                      \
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
    uint32_t version; /* 12090 for 12.9 */
};

struct ck_nvrtc_job {
    const char *name; /* the source's path, beside which its headers are looked for */
    const char *text;
    const char *seed;
    ck_strings options; /* with the target */
};

struct ck_nvrtc_output {
    struct ck_bytes log;
    struct ck_bytes ptx;
    struct ck_bytes cubin; /* if the target was an SM */
    ck_strings headers;
    bool headers_known;
};

bool ck_nvrtc_open(struct ck_arena *arena, const char *library, struct ck_nvrtc *nvrtc);

/* The log is set on failure too. */
bool ck_nvrtc_compile(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, const struct ck_nvrtc_job *job,
                      struct ck_nvrtc_output *output);

#endif
