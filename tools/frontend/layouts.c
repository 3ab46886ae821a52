#include "frontend/layouts.h"

#include "code/declarations.h"
#include "code/members.h"
#include "emit/host_types.h"

#include <string.h>

#define DEBUG_PTX "layouts.ptx"

bool layouts_are_wanted(const struct unit *unit)
{
    return unit->area->settings.host_header.count > 0;
}

/* True also where there is no PTX to tell. */
static bool may_take_a_struct(struct ck_arena *arena, struct ck_bytes text, const char *declarations)
{
    struct ck_ptx ptx;
    if (text.size == 0 || !ck_ptx_read(arena, text, &ptx))
        return true;
    ck_declarations_apply(arena, declarations, ptx.kernels);
    CK_EACH (const struct ck_kernel, kernel, ptx.kernels)
        CK_EACH (const struct ck_parameter, parameter, kernel->layout)
            if (type_named_by(arena, parameter))
                return true;
    return false;
}

static bool add_layouts(struct ck_arena *arena, struct ck_bytes debug_ptx, const char **declarations)
{
    const char *members;
    if (!ck_members_declare(arena, debug_ptx, &members))
        return false;
    *declarations = ck_format(arena, "%s%s", *declarations, members);
    return true;
}

static bool refuse(const char *log)
{
    return ck_error("to check the structs of \"host_header\", the source is also compiled with debug "
                    "information, and that failed:\n%.2000s",
                    *log ? log : cukiln_error_message());
}

/* These choose another kind of output, or of optimisation. */
static bool conflicts_with_debugging(const char *flag)
{
    return ck_flag_is(flag, "-lto -olto -gen-lto -gen-lto-and-llc -generate-line-info -lineinfo "
                            "--generate-line-info -dopt --dopt -dlto --dlink-time-opt -G --device-debug -g "
                            "--debug_mode -Ofc --Ofast-compile -O0 -O1 -O2 -O3");
}

bool layouts_ask_cicc(struct workspace *work, const struct unit *unit, struct ck_bytes ptx,
                      const char **declarations)
{
    struct ck_arena *arena = &work->arena;
    if (!layouts_are_wanted(unit) || !may_take_a_struct(arena, ptx, *declarations))
        return true;
    struct ck_outcome outcome;
    struct tool_run run = {TOOL_LAUNCHED_APART, {0}, unit->environment, "cicc", &outcome};
    const ck_strings command = unit->compiler;
    for (size_t i = 0; i < command.count; i++) {
        if (strcmp(command.items[i], "-o") == 0)
            i++;
        else if (!conflicts_with_debugging(command.items[i]))
            ck_strings_add(arena, &run.arguments, command.items[i]);
    }
    ck_strings_extend(arena, &run.arguments, CK_STRINGS("--debug_mode", "-g", "-O0", "-o", DEBUG_PTX));
    if (ptx.size == 0) /* another file may read a struct that this one only points to */
        ck_strings_add(arena, &run.arguments, "--no_remove_unneeded_entities");
    if (!workspace_run(work, &run))
        return refuse(outcome.err.data);
    struct ck_bytes debug_ptx;
    return workspace_read(work, DEBUG_PTX, &debug_ptx) && add_layouts(arena, debug_ptx, declarations);
}

bool layouts_ask_nvrtc(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, struct ck_nvrtc_job job,
                       struct ck_bytes ptx, const char **declarations)
{
    if (!may_take_a_struct(arena, ptx, *declarations))
        return true;
    const ck_strings flags = job.flags;
    job.flags = (ck_strings){0};
    bool was_debug = false;
    for (size_t i = 0; i < flags.count; i++) {
        was_debug |= ck_flag_is(flags.items[i], "-G --device-debug");
        if (!conflicts_with_debugging(flags.items[i]))
            ck_strings_add(arena, &job.flags, flags.items[i]);
    }
    ck_strings_add(arena, &job.flags, "-G");
    if (!was_debug) /* a struct may have other members under this macro */
        ck_strings_add(arena, &job.flags, "-U__CUDACC_DEBUG__");
    struct ck_nvrtc_output output;
    if (!ck_nvrtc_compile(arena, nvrtc, &job, &output))
        return refuse(output.log.data);
    return add_layouts(arena, output.ptx, declarations);
}
