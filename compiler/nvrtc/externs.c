#include "nvrtc/externs.h"

#include "code/extern_variables.h"

bool ck_nvrtc_check_externs(struct ck_arena *arena, const struct ck_nvrtc *nvrtc,
                            const struct ck_nvrtc_job *job, struct ck_bytes ptx)
{
    if (!ck_may_have_extern_variables(ptx.data))
        return true;
    struct ck_nvrtc_job relocatable = *job;
    relocatable.flags = (ck_strings){0};
    for (size_t i = 0; i < job->flags.count; i++)
        if (!ck_flag_is(job->flags.items[i],
                        "-rdc --relocatable-device-code -ewp --extensible-whole-program"))
            ck_strings_add(arena, &relocatable.flags, job->flags.items[i]);
    ck_strings_add(arena, &relocatable.flags, "-rdc=true");
    struct ck_nvrtc_output output;
    if (!ck_nvrtc_compile(arena, nvrtc, &relocatable, &output))
        return ck_error("NVRTC cannot tell which variables are extern, since it fails under -rdc=true:\n%s",
                        output.log.data);
    return ck_check_no_extern_variables(arena, output.ptx.data);
}
