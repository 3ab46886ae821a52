#include "rtc/nvrtc.h"

#include "base/file.h"
#include "base/path.h"
#include "rtc/toolkit.h"
#include "runtime/driver.h"
#include "runtime/os.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_WITH_SEED = 12090 /* and with --no-cache, without which it opens the driver */
};

#define INTEGERS                                                                                      \
    "#pragma once\n"                                                                                  \
    "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;\n" \
    "typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;\n"    \
    "typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;\n"       \
    "#ifndef INT32_MAX\n#define INT32_MAX 2147483647\n#define INT32_MIN (-INT32_MAX - 1)\n"           \
    "#define UINT32_MAX 4294967295U\n#define INT64_MAX 9223372036854775807L\n"                        \
    "#define INT64_MIN (-INT64_MAX - 1)\n#define UINT64_MAX 18446744073709551615UL\n#endif\n"

/* NVRTC has no C library, though it knows the functions. These are the headers that kernels often name. */
static const struct {
    const char *name;
    const char *text;
} standard_headers[] = {
    {"stdint.h", INTEGERS},
    {"cstdint", "#include <stdint.h>\nnamespace std { using ::int8_t; using ::int16_t; using ::int32_t; "
                "using ::int64_t; using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; "
                "using ::intptr_t; using ::uintptr_t; }\n"},
    {"stddef.h", ""},
    {"cstddef", "namespace std { using ::size_t; using ::ptrdiff_t; }\n"},
    {"math.h", "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
               "#ifndef NAN\n#define NAN __int_as_float(0x7fc00000)\n#endif\n"},
    {"assert.h", ""},
    {"cassert", ""},
    {"stdio.h", ""},
    {"cstdio", ""},
};

bool ck_nvrtc_open(struct ck_arena *arena, const char *library, struct ck_nvrtc *nvrtc)
{
#define ENTRY(name, ...) {#name, offsetof(struct ck_nvrtc, name)},
    static const struct ck_entry entries[] = {CK_NVRTC_ENTRIES(ENTRY)};
    const char *reason = NULL;
    void *handle = ck_os_library_open(library, &reason);
    if (!handle)
        return ck_error("cannot open NVRTC: %s", reason);
    void *symbol = NULL;
    for (size_t i = 0; i < CK_COUNT(entries); i++) {
        symbol = ck_os_library_symbol(handle, entries[i].name);
        if (!symbol)
            return ck_error("%s is not NVRTC: it has no %s", library, entries[i].name);
        memcpy((char *)nvrtc + entries[i].offset, &symbol, sizeof symbol);
    }
    int major = 0;
    int minor = 0;
    nvrtc->path = ck_path_real(arena, ck_os_library_path(symbol));
    if (!nvrtc->path || nvrtc->nvrtcVersion(&major, &minor) != 0)
        return ck_error("%s does not answer as NVRTC does", library);
    nvrtc->version = (uint32_t)(major * 1000 + minor * 10);

    /* NVRTC opens its other half by soname, which fails off the library path unless that is loaded already.
     */
    ck_os_library_open(
        ck_format(arena, "%s/libnvrtc-builtins.so.%d.%d", ck_path_folder(arena, nvrtc->path), major, minor),
        &reason);
    return true;
}

struct session {
    struct ck_nvrtc nvrtc;         /* a copy, since the arena outlives the caller's */
    struct _nvrtcProgram *program; /* NOLINT(bugprone-reserved-identifier) */
    int trace;
};

static void end_session(void *object)
{
    struct session *session = object;
    if (session->program)
        session->nvrtc.nvrtcDestroyProgram(&session->program);
    close(session->trace);
}

static bool user_has(struct ck_arena *arena, ck_strings options, const char *header)
{
    for (size_t i = 0; i < options.count; i++)
        if (ck_starts_with(options.items[i], "-I") &&
            ck_file_exists(ck_path_join(arena, options.items[i] + 2, header)))
            return true;
    return false;
}

static bool create_program(struct ck_arena *arena, struct session *session, const struct ck_nvrtc_job *job)
{
    const char *names[CK_COUNT(standard_headers)];
    const char *texts[CK_COUNT(standard_headers)];
    int count = 0;
    for (size_t i = 0; i < CK_COUNT(standard_headers); i++) {
        names[count] = standard_headers[i].name;
        texts[count] = standard_headers[i].text;
        count += !user_has(arena, job->options, names[count]);
    }
    const char *text = job->text + (ck_starts_with(job->text, CK_BYTE_ORDER_MARK) ? 3 : 0);
    const unsigned result =
        session->nvrtc.nvrtcCreateProgram(&session->program, text, job->name, count, texts, names);
    return result == 0 || ck_error("nvrtcCreateProgram failed with error %u", result);
}

/* NVRTC has no dependency output, but its front end can be made to trace each header to a file. */
static ck_strings all_options(struct ck_arena *arena, const struct session *session,
                              const struct ck_nvrtc_job *job)
{
    ck_strings options = {0};
    ck_strings_extend(arena, &options, job->options);
    const ck_strings include = ck_toolkit_include(arena, session->nvrtc.path);
    for (size_t i = 0; i < include.count; i++)
        ck_strings_add(arena, &options, ck_format(arena, "-I%s", include.items[i]));
    if (session->nvrtc.version >= FIRST_WITH_SEED) {
        ck_strings_add(arena, &options, "--no-cache");
        ck_strings_add(arena, &options, ck_format(arena, "--frandom-seed=%s", job->seed));
    }
    ck_strings_add(arena, &options, "-Xcudafe=--trace_includes");
    ck_strings_add(arena, &options,
                   ck_format(arena, "-Xcudafe=--error_output=/proc/self/fd/%d", session->trace));
    return options;
}

/* One path a line, indented by its depth. That the built-in header is listed shows that tracing works. */
static void read_trace(struct ck_arena *arena, int trace, struct ck_nvrtc_output *output)
{
    struct ck_bytes text;
    if (!ck_read_descriptor(arena, trace, SIZE_MAX, &text))
        return;
    for (const char *line = text.data; *(line += strspn(line, " \n"));) {
        const size_t length = strcspn(line, "\n");
        if (ck_starts_with(line, "__nv_"))
            output->headers_known = true;
        ck_strings_add(arena, &output->headers, ck_copy(arena, line, length));
        line += length;
    }
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
typedef struct _nvrtcProgram *program_handle;

static struct ck_bytes fetch(struct ck_arena *arena, program_handle program,
                             unsigned (*get_size)(program_handle, size_t *),
                             unsigned (*get)(program_handle, char *))
{
    size_t size = 0;
    char *data = get_size(program, &size) == 0 && size ? ck_alloc(arena, size + 1, 1) : NULL;
    return data && get(program, data) == 0 ? (struct ck_bytes){data, size} : ck_string_bytes("");
}

static bool explain_failure(struct ck_arena *arena, const struct ck_nvrtc_output *output, unsigned result)
{
    for (size_t i = 0; i < output->headers.count; i++) {
        struct ck_bytes text;
        if (ck_read_file(arena, output->headers.items[i], SIZE_MAX, &text) &&
            ck_starts_with(text.data, CK_BYTE_ORDER_MARK))
            return ck_error(
                "%s starts with a byte-order mark, which NVRTC cannot read in a header: save it without one",
                output->headers.items[i]);
    }
    return ck_error("NVRTC failed with error %u", result);
}

bool ck_nvrtc_compile(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, const struct ck_nvrtc_job *job,
                      struct ck_nvrtc_output *output)
{
    *output = (struct ck_nvrtc_output){.log = ck_string_bytes("")};
    struct session *session = ck_alloc(arena, 1, sizeof *session);
    *session = (struct session){*nvrtc, NULL, memfd_create("headers", MFD_CLOEXEC)};
    if (session->trace < 0)
        return ck_error("cannot make a file in memory: %s", strerror(errno));
    if (!create_program(arena, ck_own(arena, session, end_session), job))
        return false;

    const ck_strings options = all_options(arena, session, job);
    const unsigned result = nvrtc->nvrtcCompileProgram(session->program, (int)options.count, options.items);
    read_trace(arena, session->trace, output);

    /* The sizes of texts count a NUL, which is no part of the artifact. */
    program_handle program = session->program;
    output->log =
        ck_string_bytes(fetch(arena, program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog).data);
    if (result != 0)
        return explain_failure(arena, output, result);
    output->ptx = ck_string_bytes(fetch(arena, program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX).data);
    output->cubin = fetch(arena, program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN);
    return true;
}
