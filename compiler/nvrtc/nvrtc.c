#include "nvrtc/nvrtc.h"

#include "nvrtc/toolkit.h"
#include "os/os.h"
#include "runtime/driver.h"
#include "support/file.h"
#include "support/path.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUILT_IN_HEADER "__nv_"
#define DEFAULT_TO_DEVICE "--device-as-default-execution-space"

enum {
    FIRST_WITH_SEED = 12090 /* and with --no-cache, without which it opens the driver */
};

/* libcu++ defines these names too under NVRTC, so where it is at hand they must be its own. */
#define INTEGERS                                                                                           \
    "#pragma once\n#if __cplusplus >= 201703L && __has_include(<cuda/std/cstdint>)\n"                      \
    "#include <cuda/std/cstdint>\n#else\n"                                                                 \
    "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;\n" \
    "typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;\n"         \
    "typedef unsigned long long uint64_t; typedef int64_t intptr_t; typedef uint64_t uintptr_t;\n"         \
    "#define INT32_MAX 2147483647\n#define INT32_MIN (-INT32_MAX - 1)\n"                                   \
    "#define UINT32_MAX 4294967295U\n#define INT64_MAX 9223372036854775807LL\n"                            \
    "#define INT64_MIN (-INT64_MAX - 1)\n#define UINT64_MAX 18446744073709551615ULL\n#endif\n"

/* NVRTC has no C library, though it knows the functions. These are the headers that kernels often name. */
static const struct {
    const char *name;
    const char *text;
} standard_headers[] = {
    {"stdint.h", INTEGERS},
    {"cstdint", "#include <stdint.h>\nnamespace std { using ::int8_t; using ::int16_t; using ::int32_t; "
                "using ::int64_t; using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; "
                "using ::intptr_t; using ::uintptr_t; }\n"},
    {"stdbool.h", ""},
    {"stddef.h", ""},
    {"cstddef", "namespace std { using ::size_t; using ::ptrdiff_t; }\n"},
    {"math.h", "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
               "#ifndef NAN\n#define NAN __int_as_float(0x7fc00000)\n#endif\n"},
    {"assert.h", ""},
    {"cassert", ""},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"stdlib.h", ""},
    {"cstdlib", ""},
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
    nvrtc->builtins =
        ck_format(arena, "%s/libnvrtc-builtins.so.%d.%d", ck_path_folder(arena, nvrtc->path), major, minor);
    ck_os_library_open(nvrtc->builtins, &reason);
    return true;
}

struct session {
    struct ck_nvrtc nvrtc;         /* a copy, since the arena outlives the caller's */
    struct _nvrtcProgram *program; /* NOLINT(bugprone-reserved-identifier) */
    int trace;
    ck_strings users_own; /* standard headers' names that a file beside an #include has */
};

static void end_session(void *object)
{
    struct session *session = object;
    if (session->program)
        session->nvrtc.nvrtcDestroyProgram(&session->program);
    close(session->trace);
}

static bool is_standard_header(const char *name)
{
    for (size_t i = 0; i < CK_COUNT(standard_headers); i++)
        if (strcmp(standard_headers[i].name, name) == 0)
            return true;
    return false;
}

static const char *folder_by_alias(const struct ck_nvrtc_job *job, const char *folder)
{
    CK_EACH (const struct ck_folder_alias, entry, job->aliases)
        if (strcmp(entry->folder, folder) == 0)
            return entry->alias;
    return folder;
}

static const char *file_by_alias(struct ck_arena *arena, const struct ck_nvrtc_job *job, const char *path)
{
    const char *folder = ck_path_folder(arena, path);
    const char *alias = folder_by_alias(job, folder);
    return alias == folder ? path : ck_path_join(arena, alias, ck_path_name(path));
}

static struct ck_bytes without_aliases(struct ck_arena *arena, const struct ck_nvrtc_job *job,
                                       const char *text)
{
    CK_EACH (const struct ck_folder_alias, entry, job->aliases)
        text = ck_replace(arena, text, ck_format(arena, "%s/", entry->alias),
                          ck_format(arena, "%s/", entry->folder));
    return ck_string_bytes(text);
}

static bool create_program(struct ck_arena *arena, struct session *session, const struct ck_nvrtc_job *job)
{
    const char *names[CK_COUNT(standard_headers)];
    const char *texts[CK_COUNT(standard_headers)];
    int count = 0;
    for (size_t i = 0; i < CK_COUNT(standard_headers); i++) {
        names[count] = standard_headers[i].name;
        texts[count] = standard_headers[i].text;
        if (!ck_find_file(arena, job->include, CK_STRINGS(names[count])) &&
            !ck_strings_have(session->users_own, names[count]))
            count++;
    }
    if (session->program)
        session->nvrtc.nvrtcDestroyProgram(&session->program);
    const char *text = job->text + (ck_starts_with(job->text, CK_BYTE_ORDER_MARK) ? 3 : 0);
    const unsigned result = session->nvrtc.nvrtcCreateProgram(
        &session->program, text, file_by_alias(arena, job, job->name), count, texts, names);
    for (size_t i = 0; result == 0 && i < job->expressions.count; i++)
        session->nvrtc.nvrtcAddNameExpression(session->program, job->expressions.items[i]);
    return result == 0 || ck_error("nvrtcCreateProgram failed with error %u", result);
}

static ck_strings search_path(struct ck_arena *arena, const char *library, const struct ck_nvrtc_job *job)
{
    return ck_strings_concat(arena, job->include, ck_toolkit_include(arena, library));
}

/* NVRTC would reuse an automatic precompiled header after the headers in it have changed. */
static bool is_automatic_pch(const char *flag)
{
    return strcmp(flag, "--pch") == 0 || strcmp(flag, "-pch") == 0;
}

/* NVRTC has no dependency output, but its front end can be made to trace each header to a file. */
static ck_strings all_options(struct ck_arena *arena, const struct session *session,
                              const struct ck_nvrtc_job *job, struct ck_text *log)
{
    ck_strings options = {0};
    ck_strings_add(arena, &options, ck_format(arena, "-arch=%s", job->target));
    const ck_strings folders = search_path(arena, session->nvrtc.path, job);
    for (size_t i = 0; i < folders.count; i++)
        ck_strings_add(arena, &options, ck_format(arena, "-I%s", folder_by_alias(job, folders.items[i])));
    ck_strings_add_each(arena, &options, "-D", job->define);
    for (size_t i = 0; i < job->preinclude.count; i++)
        ck_strings_add(
            arena, &options,
            ck_format(arena, "--pre-include=%s", file_by_alias(arena, job, job->preinclude.items[i])));
    for (size_t i = 0; i < job->flags.count; i++) {
        if (is_automatic_pch(job->flags.items[i]))
            ck_print(log, "cukiln: warning: %s is left out, since it would hide edits to headers\n",
                     job->flags.items[i]);
        else
            ck_strings_add(arena, &options, job->flags.items[i]);
    }
    if (session->nvrtc.version >= FIRST_WITH_SEED) {
        ck_strings_add(arena, &options, "--no-cache");
        ck_strings_add(arena, &options, ck_format(arena, "--frandom-seed=%s", job->seed));
    }
    ck_strings_add(arena, &options, "-Xcudafe=--trace_includes");
    ck_strings_add(arena, &options,
                   ck_format(arena, "-Xcudafe=--error_output=/proc/self/fd/%d", session->trace));
    return options;
}

struct trace_reader {
    struct ck_arena *arena;
    const char *root;
    struct ck_trace *trace;
    ck_strings includers; /* the folder of the open file at each depth */
};

/* The trace has the path and not the name, so every name that could have led to that path is looked up. */
static void add_header(struct trace_reader *reader, const char *path, size_t depth)
{
    struct ck_arena *arena = reader->arena;
    struct ck_trace *trace = reader->trace;
    if (depth < reader->includers.count)
        reader->includers.count = depth + 1;
    const char *beside = reader->includers.items[reader->includers.count - 1];
    ck_strings_add(arena, &reader->includers, ck_path_folder(arena, path));
    ck_strings_add(arena, &trace->headers, path);
    path = ck_path_tidy(arena, path);
    for (size_t i = 0; i <= trace->folders.count; i++) {
        const char *folder = ck_path_tidy(arena, i < trace->folders.count ? trace->folders.items[i] : beside);
        const char *name = strcmp(folder, ".") == 0 ? path : ck_path_below(folder, path);
        if (!name)
            continue;
        CK_PUSH(arena, trace->lookups) = (struct ck_lookup){name, beside};
        if (depth == 0) /* as --pre-include looks */
            CK_PUSH(arena, trace->lookups) = (struct ck_lookup){name, "."};
    }
}

/* A line is a path, indented by its depth. A path may start with spaces too, so each reading is tried. */
static void read_trace_line(struct trace_reader *reader, const char *line)
{
    const size_t spaces = strspn(line, " ");
    const bool in_memory =
        is_standard_header(line + spaces) || ck_starts_with(line + spaces, BUILT_IN_HEADER);
    size_t readings = 0;
    for (size_t depth = line[spaces] == '/' ? spaces : 0; depth <= spaces; depth++) {
        if (ck_file_exists(ck_path_join(reader->arena, reader->root, line + depth))) {
            add_header(reader, line + depth, depth);
            readings++;
        }
    }
    reader->trace->incomplete |= readings > 1;
    const ck_strings includers = reader->includers;
    const char *beside = includers.items[spaces < includers.count ? spaces : includers.count - 1];
    if (in_memory) /* a header of the user's with this name would take its place */
        CK_PUSH(reader->arena, reader->trace->lookups) = (struct ck_lookup){line + spaces, beside};
    else if (readings == 0)
        add_header(reader, line + spaces, spaces);
}

/* Whether the flag might read a file, or define a macro, that the trace does not account for. */
static bool hides_inputs(const char *flag)
{
    return !is_automatic_pch(flag) && (strstr(flag, "-pch") || strstr(flag, "has_include"));
}

void ck_nvrtc_trace(struct ck_arena *arena, const char *library, const struct ck_nvrtc_job *job,
                    const char *root, const char *text, struct ck_trace *trace)
{
    trace->folders = search_path(arena, library, job);
    trace->text = ck_format(arena, "%s%s%s", ck_defines_source(arena, job->define), INTEGERS, job->text);
    trace->incomplete = !ck_starts_with(text, BUILT_IN_HEADER); /* that line shows that tracing works */
    for (size_t i = 0; i < job->flags.count; i++)
        trace->incomplete |= hides_inputs(job->flags.items[i]);
    struct trace_reader reader = {arena, root, trace, {0}};
    ck_strings_add(arena, &reader.includers, ck_path_folder(arena, job->name));
    for (char *rest = ck_format(arena, "%s", text), *line; (line = strsep(&rest, "\n"));)
        if (*line)
            read_trace_line(&reader, line);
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

static bool explain_failure(struct ck_arena *arena, ck_strings headers, unsigned result)
{
    for (size_t i = 0; i < headers.count; i++) {
        struct ck_bytes text;
        if (ck_read_file(arena, headers.items[i], SIZE_MAX, &text) &&
            ck_starts_with(text.data, CK_BYTE_ORDER_MARK))
            return ck_error(
                "%s starts with a byte-order mark, which NVRTC cannot read in a header: save it without one",
                headers.items[i]);
    }
    return ck_error("NVRTC failed with error %u", result);
}

/* NVRTC prefers a header in memory to one beside the file that includes it. Notes each that was hidden so. */
static bool found_hidden_header(struct ck_arena *arena, struct session *session, const struct ck_trace *trace)
{
    const ck_strings toolkit = ck_toolkit_include(arena, session->nvrtc.path);
    bool found = false;
    CK_EACH (const struct ck_lookup, lookup, trace->lookups) {
        const char *name = lookup->name;
        if (!is_standard_header(name) || ck_strings_have(session->users_own, name) ||
            ck_find_file(arena, trace->folders, CK_STRINGS(name)) ||
            ck_path_is_below_any(toolkit, lookup->beside) ||
            !ck_file_exists(ck_path_join(arena, lookup->beside, name)))
            continue;
        ck_strings_add(arena, &session->users_own, name);
        found = true;
    }
    return found;
}

bool ck_nvrtc_compile(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, const struct ck_nvrtc_job *job,
                      struct ck_nvrtc_output *output)
{
    *output = (struct ck_nvrtc_output){.log = ck_string_bytes("")};
    struct session *session = ck_alloc(arena, 1, sizeof *session);
    *session = (struct session){*nvrtc, .trace = memfd_create("headers", MFD_CLOEXEC)};
    if (session->trace < 0)
        return ck_error("cannot make a file in memory: %s", strerror(errno));
    ck_own(arena, session, end_session);

    struct ck_text log = ck_text(arena);
    ck_strings options = all_options(arena, session, job, &log);
    struct ck_trace trace;
    unsigned result;
    for (bool again = true; again;) {
        if (!create_program(arena, session, job))
            return false;
        result = nvrtc->nvrtcCompileProgram(session->program, (int)options.count, options.items);
        if (!ck_read_descriptor(arena, session->trace, SIZE_MAX, &output->trace))
            return false;
        output->trace = without_aliases(arena, job, output->trace.data);
        trace = (struct ck_trace){0};
        ck_nvrtc_trace(arena, nvrtc->path, job, ".", output->trace.data, &trace);
        /* cuda.h, which a kernel needs for CUtensorMap, declares host functions, and NVRTC refuses those. */
        const bool needs_default = result != 0 && strstr(output->trace.data, "/cuda.h\n") &&
                                   !ck_strings_have(options, DEFAULT_TO_DEVICE);
        if (needs_default)
            ck_strings_add(arena, &options, DEFAULT_TO_DEVICE);
        again = found_hidden_header(arena, session, &trace) || needs_default;
    }

    /* The sizes of texts count a NUL, which is no part of the artifact. */
    program_handle program = session->program;
    ck_print(&log, "%s",
             fetch(arena, program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog).data);
    output->log = without_aliases(arena, job, ck_text_bytes(&log).data);
    if (result != 0)
        return explain_failure(arena, trace.headers, result);
    output->ptx = ck_string_bytes(fetch(arena, program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX).data);
    output->cubin = fetch(arena, program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN);
    for (size_t i = 0; i < job->expressions.count; i++) {
        const char *name = NULL;
        const bool known = nvrtc->nvrtcGetLoweredName(program, job->expressions.items[i], &name) == 0 && name;
        ck_strings_add(arena, &output->lowered_names, known ? name : "");
    }
    return true;
}
