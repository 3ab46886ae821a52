#include "inspect/foreign/rule.h"

#include "table/driver_rule.h"

const char *foreign_load_name(enum foreign_load load)
{
    static const char *const names[] = {[LOADS_CUBIN] = "cubin",
                                        [LOADS_JIT] = "jit",
                                        [LOADS_NOTHING] = "nothing",
                                        [LOADS_UNKNOWN] = "unknown"};
    return names[load];
}

/* NULL if the GPU can run none of them. A driver that does not know groups passes over their entries. */
static const struct foreign_entry *find_winner(const struct foreign_module *module, uint32_t sm,
                                               uint32_t driver, bool force_jit)
{
    struct ck_driver_choice choice = {.sm = sm, .force_jit = force_jit};
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        const bool is_narrower = entry->is_beside_tile_ir && entry->own_target.number;
        if (!foreign_is_opaque(entry) && (!entry->header.group_size || driver >= CK_FATBIN_GROUP_DRIVER))
            ck_driver_offer(&choice, entry,
                            entry->header.kind == CK_ENTRY_PTX ? CUKILN_KIND_PTX : CUKILN_KIND_CUBIN,
                            is_narrower ? entry->own_target : entry->header.target);
    }
    return choice.entry;
}

/* Whether the driver might take an entry that this rule cannot weigh. */
static bool has_unknown_entry(const struct foreign_module *module)
{
    CK_EACH (const struct foreign_entry, entry, module->entries)
        if (entry->header.kind == CK_ENTRY_OTHER || !ck_tier_valid(entry->header.target))
            return true;
    return false;
}

static struct foreign_answer no_load(const struct foreign_module *module, enum foreign_load load,
                                     const char *reason)
{
    return (struct foreign_answer){.module = module, .load = load, .reason = reason};
}

static struct foreign_answer weigh_winner(struct ck_arena *arena, const struct foreign_module *module,
                                          const struct foreign_entry *winner,
                                          const struct ck_request *request)
{
    const struct ck_label target = foreign_target(winner);
    if (winner->fault)
        return no_load(module, LOADS_UNKNOWN,
                       ck_format(arena, "%s cannot be decoded: %s", target.text, winner->fault));
    if (winner->own_target.number && !ck_tier_runs_on(winner->own_target, request->sm))
        return no_load(module, LOADS_NOTHING,
                       ck_format(arena, "the entry marked %s holds code for %s, which this GPU cannot run",
                                 target.text, ck_tier_label(winner->own_target).text));
    if (winner->min_driver > request->driver)
        return no_load(module, LOADS_NOTHING,
                       ck_format(arena, "its entry for %s needs a driver of CUDA %s", target.text,
                                 ck_version_label(winner->min_driver).text));
    if (winner->header.kind == CK_ENTRY_CUBIN)
        return (struct foreign_answer){module,
                                       LOADS_CUBIN,
                                       winner,
                                       false,
                                       ck_format(arena, "the cubin %s", target.text),
                                       winner->min_driver};
    if (request->policy.forbid_jit)
        return no_load(module, LOADS_NOTHING,
                       ck_format(arena, "%s needs JIT, which is disabled", target.text));
    return (struct foreign_answer){
        module, LOADS_JIT, winner, false, ck_format(arena, "JIT of %s", target.text), winner->min_driver};
}

static struct foreign_answer ask_module(struct ck_arena *arena, const struct foreign_module *module,
                                        const struct ck_request *request)
{
    if (module->fault)
        return no_load(module, LOADS_UNKNOWN, module->fault);
    const bool force_jit = request->policy.force_jit && module->form == FOREIGN_FATBIN;
    const struct foreign_entry *winner = find_winner(module, request->sm, request->driver, force_jit);
    if ((!winner || winner->header.kind == CK_ENTRY_PTX) && has_unknown_entry(module))
        return no_load(module, LOADS_UNKNOWN, "it has an entry whose kind or target cukiln does not know");
    if (winner)
        return weigh_winner(arena, module, winner, request);
    if (find_winner(module, request->sm, UINT32_MAX, force_jit))
        return no_load(
            module, LOADS_NOTHING,
            ck_format(arena, "its entries for this GPU were made with --concat, and need a driver of CUDA %s",
                      ck_version_label(CK_FATBIN_GROUP_DRIVER).text));
    struct foreign_answer answer =
        no_load(module, LOADS_NOTHING, "it has no cubin or PTX that this GPU can run");
    if (foreign_has_kind(module, CK_ENTRY_TILE_IR))
        answer = no_load(module, LOADS_UNKNOWN,
                         "only its Tile IR could serve this GPU, and cukiln cannot read that");
    else if (find_winner(module, request->sm, request->driver, false))
        answer.reason = "JIT is forced, and it has no PTX that this GPU can run";
    answer.lacks_target = true;
    return answer;
}

/* Such a fatbin is an input for nvJitLink, and is never handed to the driver. */
static bool has_only_lto_ir(const struct foreign_module *module)
{
    CK_EACH (const struct foreign_entry, entry, module->entries)
        if (entry->header.kind != CK_ENTRY_LTO_IR)
            return false;
    return module->role == FOREIGN_ALONE && !module->fault;
}

bool foreign_is_loaded(const struct foreign_module *module)
{
    return module->role != FOREIGN_LINK_INPUT && module->role != FOREIGN_EMPTY && !has_only_lto_ir(module);
}

/* What comes of linking the file's inputs again. The answer has no module. */
static struct foreign_answer ask_link_inputs(struct ck_arena *arena, const struct foreign_file *file,
                                             const struct ck_request *request)
{
    struct foreign_answer link = no_load(NULL, LOADS_NOTHING, "it has no cubin for this GPU, and no inputs");
    uint32_t min_driver = 0;
    CK_EACH (const struct foreign_module, module, file->modules) {
        if (module->role != FOREIGN_LINK_INPUT)
            continue;
        link = ask_module(arena, module, request);
        if (link.load == LOADS_NOTHING || link.load == LOADS_UNKNOWN) {
            link.reason =
                ck_format(arena, "it has no cubin for this GPU, and fatbin %zu cannot be linked again: %s",
                          foreign_module_number(file, module), link.reason);
            return link;
        }
        min_driver = link.min_driver > min_driver ? link.min_driver : min_driver;
        link = (struct foreign_answer){
            .load = LOADS_JIT, .reason = "JIT, which links its inputs again", .min_driver = min_driver};
    }
    return link;
}

foreign_answers foreign_ask(struct ck_arena *arena, const struct foreign_file *file,
                            const struct ck_request *request)
{
    const struct foreign_answer link = ask_link_inputs(arena, file, request);
    foreign_answers answers = {0};
    CK_EACH (const struct foreign_module, module, file->modules) {
        if (!foreign_is_loaded(module))
            continue;
        struct foreign_answer answer = ask_module(arena, module, request);
        if (module->role == FOREIGN_LINKED && answer.lacks_target)
            answer = link;
        answer.module = module;
        CK_PUSH(arena, answers) = answer;
    }
    return answers;
}
