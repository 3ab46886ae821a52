/* The front end for a .fatbin file. Each entry becomes an artifact, with the bytes and the header that nvcc
 * gave it. It needs no toolkit. */
#include "frontend/fatbin.h"

#include "frontend/fatbin_unpack.h"
#include "frontend/frontend.h"
#include "pack/encode.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

struct member {
    struct ck_artifact artifact;
    struct ck_fatbin_entry entry;
};

typedef CK_LIST(struct member) members;

static bool describe_entry(struct ck_arena *arena, const struct ck_fatbin_entry *entry,
                           struct ck_artifact *artifact)
{
    if (entry->kind != CK_ENTRY_CUBIN && entry->kind != CK_ENTRY_PTX)
        return ck_error("it holds %s, and an area holds only cubins and PTX",
                        entry->kind == CK_ENTRY_LTO_IR ? "LTO IR" : "Tile IR or another kind of code");
    if (entry->packing == CK_ENTRY_OPAQUE)
        return ck_error("an entry is encoded in a way that cukiln does not know");
    if (entry->size > CK_MAX_ARTIFACT_SIZE || entry->group_size > CK_MAX_ARTIFACT_SIZE)
        return ck_error("an entry is larger than the limit of %d MB", CK_MAX_ARTIFACT_SIZE >> 20);
    const bool is_cubin = entry->kind == CK_ENTRY_CUBIN;
    *artifact = (struct ck_artifact){.tier = entry->target,
                                     .kind = is_cubin ? CUKILN_KIND_CUBIN : CUKILN_KIND_PTX,
                                     .sm = is_cubin ? entry->target.number : 0,
                                     .shipped = true,
                                     .fatbin_header = ck_slice_of(ck_fatbin_stored_header(arena, entry))};
    return ck_artifact_valid(artifact) || ck_error("an entry has a target that cukiln does not know");
}

static bool have_one_header(const struct ck_artifact *a, const struct ck_artifact *b)
{
    return a->fatbin_header.size == b->fatbin_header.size &&
           memcmp(a->fatbin_header.bytes, b->fatbin_header.bytes, a->fatbin_header.size) == 0;
}

/* Of two cubins for one target the driver always takes the first, so the second is left out. Which of two PTX
 * entries it takes depends on the GPU, so those must be the same. */
static bool add_member(struct ck_arena *arena, members *list, struct member member)
{
    CK_EACH (const struct member, earlier, *list) {
        if (ck_artifact_compare(&earlier->artifact, &member.artifact) != 0)
            continue;
        const struct ck_bytes payload = earlier->entry.payload;
        return member.artifact.kind == CUKILN_KIND_CUBIN ||
               (have_one_header(&earlier->artifact, &member.artifact) &&
                earlier->entry.group_offset == member.entry.group_offset &&
                payload.size == member.entry.payload.size &&
                memcmp(payload.data, member.entry.payload.data, payload.size) == 0) ||
               ck_error("it has two different PTX entries for compute_%s",
                        ck_tier_label(member.artifact.tier).text);
    }
    CK_PUSH(arena, *list) = member;
    return list->count <= CK_MAX_TIERS || ck_error("it has more than %d targets", CK_MAX_TIERS);
}

static int compare_members(const void *a, const void *b)
{
    return ck_artifact_compare(&((const struct member *)a)->artifact, &((const struct member *)b)->artifact);
}

/* In the order of an area's artifacts. Their payloads point into `bytes`. */
static bool list_members(struct ck_arena *arena, struct ck_bytes bytes, members *list)
{
    struct ck_fatbin fatbin;
    if (!ck_fatbin_open(bytes, &fatbin))
        return ck_error("it is not a fatbin, such as nvcc -fatbin writes");
    for (struct member member; ck_fatbin_next(&fatbin, &member.entry);)
        if (!describe_entry(arena, &member.entry, &member.artifact) || !add_member(arena, list, member))
            return false;
    if (fatbin.fault)
        return ck_error("the fatbin is damaged: %s", fatbin.fault);
    for (size_t i = fatbin.read; i < bytes.size; i++)
        if (bytes.data[i] != '\0')
            return ck_error("other bytes follow the fatbin: give each fatbin a file of its own");
    CK_SORT(*list, compare_members);
    return list->count > 0 || ck_error("the fatbin has no entries");
}

bool fatbin_fits_area(struct ck_bytes fatbin)
{
    struct ck_arena scratch = {0};
    const bool fits = list_members(&scratch, fatbin, &(members){0});
    ck_arena_free(&scratch);
    return fits;
}

bool fatbin_read_artifacts(struct ck_arena *arena, const char *path, struct ck_area *area)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    members list = {0};
    const bool read = ck_read_file(&scratch, path, SIZE_MAX, &bytes) &&
                      (list_members(arena, bytes, &list) || ck_error("%s: %s", path, cukiln_error_message()));
    ck_arena_free(&scratch);
    CK_EACH (const struct member, member, list)
        ck_area_add_artifact(arena, area, member->artifact);
    return read;
}

static bool unpack_member(struct ck_arena *arena, const struct member *member, struct ck_bytes *code)
{
    if (!unpack_entry(unpacker_open(arena), &member->entry, UINT64_MAX, code))
        return false;
    if (member->artifact.kind == CUKILN_KIND_PTX) {
        *code = ck_fatbin_ptx_text(*code);
        code->data = ck_copy(arena, code->data, code->size); /* for the NUL that its readers need */
    }
    return true;
}

static bool read_entry(struct workspace *work, const struct unit *unit, struct compiled *compiled)
{
    struct ck_arena *arena = &work->arena;
    struct ck_bytes bytes;
    members list = {0};
    compiled->trace.source = unit->source->path;
    compiled->trace.started = ck_file_clock_last_tick();
    if (!ck_read_file(arena, ck_path_join(arena, work->root, unit->source->path), SIZE_MAX, &bytes) ||
        !list_members(arena, bytes, &list))
        return false;
    CK_EACH (const struct member, member, list)
        if (ck_artifact_compare(&member->artifact, &unit->artifact) == 0 &&
            have_one_header(&member->artifact, &unit->artifact))
            return unpack_member(arena, member, &compiled->output);
    return ck_error("it changed during the build");
}

const struct frontend fatbin_frontend = {.open = ready_open, .plan = ready_plan, .compile = read_entry};
