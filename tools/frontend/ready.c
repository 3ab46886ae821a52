/* The front end for cubins that were made elsewhere, and for any PTX beside them. It needs no toolkit. */
#include "frontend/frontend.h"

#include "code/cubin_target.h"
#include "support/file.h"
#include "support/path.h"

bool ready_open(struct toolchain *toolchain)
{
    toolchain->summary = "no compiler, since the code came ready-made";
    return true;
}

bool ready_plan(struct toolchain *toolchain, struct unit *unit)
{
    const struct settings *own = &unit->area->own;
    if (own->flags.count || own->define.count || own->include.count || own->tier_define.count)
        ck_strings_add(
            toolchain->arena, &unit->warnings,
            ck_format(toolchain->arena,
                      "the flags, defines and include folders of area \"%s\" do nothing, since its "
                      "cubins ship as they are",
                      unit->area->name));
    return true;
}

static bool could_be_for(const struct ck_cubin_target *found, cukiln_tier tier)
{
    return tier.number == found->tier.number &&
           (tier.suffix == found->tier.suffix || (tier.suffix == 'a' && found->may_be_specific) ||
            (tier.suffix == 'f' && found->may_be_family));
}

/* The user's word fills in what a cubin leaves unsaid, and never overrides it. */
static bool read_cubin_tier(const struct source *source, struct ck_bytes bytes, cukiln_tier *tier)
{
    struct ck_cubin_target found;
    if (!ck_cubin_read_target(bytes, &found))
        return false;
    const struct ck_label said = ck_tier_label(found.tier);
    *tier = source->target.number ? source->target : found.tier;
    if (!could_be_for(&found, *tier))
        return ck_error("it is given the target %s, but says that it is for sm_%s", ck_tier_label(*tier).text,
                        said.text);
    if (!source->target.number && (found.may_be_specific || found.may_be_family))
        return ck_error("it does not say whether it is for sm_%s or sm_%s%s: list it as {\"file\": ..., "
                        "\"target\": \"%s\"}, or give CUBIN_TARGET in CMake or --cubin-target",
                        said.text, said.text, found.may_be_specific ? "a" : "f", said.text);
    return true;
}

static bool read_tier(const struct source *source, const char *path, cukiln_tier *tier)
{
    if (!source_is_cubin(source))
        return ptx_frontend.read_tier(source, path, tier);
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    const bool read =
        ck_read_file(&scratch, path, CK_MAX_ARTIFACT_SIZE, &bytes) &&
        (read_cubin_tier(source, bytes, tier) || ck_error("%s: %s", path, cukiln_error_message()));
    ck_arena_free(&scratch);
    return read;
}

static bool read_source(struct workspace *work, const struct unit *unit, struct compiled *compiled)
{
    if (!source_is_cubin(unit->source))
        return ptx_frontend.compile(work, unit, compiled);
    const char *path = ck_path_join(&work->arena, work->root, unit->source->path);
    cukiln_tier tier;
    compiled->trace.source = unit->source->path;
    compiled->trace.started = ck_file_clock_last_tick();
    return ck_read_file(&work->arena, path, CK_MAX_ARTIFACT_SIZE, &compiled->output) &&
           read_cubin_tier(unit->source, compiled->output, &tier) &&
           (ck_tier_compare(tier, unit->tier) == 0 || ck_error("it changed during the build"));
}

const struct frontend ready_frontend = {
    .open = ready_open, .read_tier = read_tier, .plan = ready_plan, .compile = read_source};
