#include "inspect/foreign/explain.h"

#include "inspect/foreign/answers.h"
#include "inspect/gpus.h"
#include "project/targets.h"
#include "report/console.h"
#include "report/grid.h"

static const char *const load_titles[LOADS_COUNT] = {
    [LOADS_CUBIN] = "cubin", [LOADS_JIT] = "JIT", [LOADS_NOTHING] = "nothing", [LOADS_UNKNOWN] = "unknown"};

enum {
    MOST_GROUPS = 10
};

struct gpu_query {
    struct ck_arena *arena;
    ck_tiers sms;
    struct ck_request gpu;
    size_t most_groups; /* to print */
};

/* What one GPU gets from some files. */
struct tally {
    size_t modules;
    size_t counts[LOADS_COUNT];
    uint32_t min_driver; /* of all that loads */
};

void foreign_add_cubin_sms(struct ck_arena *arena, foreign_files files, ck_tiers *sms)
{
    CK_EACH (const struct foreign_file, file, files)
        CK_EACH (const struct foreign_module, module, file->modules)
            CK_EACH (const struct foreign_entry, entry, module->entries)
                if (entry->header.kind == CK_ENTRY_CUBIN && ck_tier_valid(entry->header.target))
                    tier_list_add(arena, sms, (cukiln_tier){entry->header.target.number, 0});
}

static foreign_answers ask(struct ck_arena *arena, const struct gpu_query *query,
                           const struct foreign_file *file, uint32_t sm)
{
    struct ck_request request = query->gpu;
    request.sm = sm;
    return foreign_ask(arena, file, &request);
}

static struct tally tally_of(const struct gpu_query *query, foreign_files files, uint32_t sm)
{
    struct tally tally = {0};
    CK_EACH (const struct foreign_file, file, files) {
        struct ck_arena scratch = {0};
        const foreign_answers answers = ask(&scratch, query, file, sm);
        CK_EACH (const struct foreign_answer, answer, answers) {
            tally.modules++;
            tally.counts[answer->load]++;
            if (answer->min_driver > tally.min_driver)
                tally.min_driver = answer->min_driver;
        }
        ck_arena_free(&scratch);
    }
    return tally;
}

static json_t *tallies_json(const struct gpu_query *query, foreign_files files)
{
    json_t *gpus = json_array();
    CK_EACH (const cukiln_tier, sm, query->sms) {
        const struct tally tally = tally_of(query, files, sm->number);
        json_t *json = json_pack("{s:i, s:s}", "sm", sm->number, "gpu", gpu_name(sm->number));
        for (enum foreign_load load = 0; load < LOADS_COUNT; load++)
            json_object_set_new(json, foreign_load_name(load), json_integer((json_int_t)tally.counts[load]));
        if (tally.min_driver)
            json_object_set_new(json, "min_driver", json_string(ck_version_label(tally.min_driver).text));
        json_array_append_new(gpus, json);
    }
    return gpus;
}

static json_t *answer_json(const struct foreign_file *file, const struct foreign_answer *answer)
{
    const struct foreign_entry *entry = answer->entry;
    return json_pack(
        "{s:I, s:s, s:o?, s:o?, s:o}", "number", (json_int_t)foreign_module_number(file, answer->module),
        "loads", foreign_load_name(answer->load), "entry",
        entry ? json_integer((json_int_t)foreign_entry_number(answer->module, entry)) : NULL, "target",
        entry ? json_string(foreign_target(entry).text) : NULL, "reason", json_lenient(answer->reason));
}

static json_t *file_json(const struct gpu_query *query, const struct foreign_file *file)
{
    json_t *json =
        json_pack("{s:s, s:o}", "file", file->name, "gpus", tallies_json(query, foreign_only(file)));
    if (query->sms.count != 1)
        return json;
    json_t *modules = json_array();
    const foreign_answers answers = ask(query->arena, query, file, query->sms.items[0].number);
    CK_EACH (const struct foreign_answer, answer, answers)
        json_array_append_new(modules, answer_json(file, answer));
    json_object_set_new(json, "modules", modules);
    return json;
}

static void print_totals(const struct gpu_query *query, foreign_files files)
{
    struct ck_arena *arena = query->arena;
    struct grid grid = {.arena = arena};
    size_t counted = 0;
    GRID_ROW(&grid, "GPU", load_titles[LOADS_CUBIN], load_titles[LOADS_JIT], load_titles[LOADS_NOTHING],
             load_titles[LOADS_UNKNOWN], "oldest driver");
    CK_EACH (const cukiln_tier, sm, query->sms) {
        const struct tally tally = tally_of(query, files, sm->number);
        GRID_ROW(&grid, gpu_label(arena, sm->number));
        for (enum foreign_load load = 0; load < LOADS_COUNT; load++)
            grid_cell(&grid, ck_label("%zu", tally.counts[load]).text);
        grid_cell(&grid, tally.min_driver ? ck_version_label(tally.min_driver).text : "");
        counted = tally.modules;
    }
    const size_t uncounted = foreign_add_up(files).modules - counted;
    print_line("What each GPU gets from the %s in %s%s:", count_text(arena, counted, foreign_noun(files)),
               files.count == 1 ? files.items->name : count_text(arena, files.count, "file"),
               uncounted ? ck_format(arena, " (not counting %zu empty, already linked or of LTO IR alone)",
                                     uncounted)
                         : "");
    grid_print(&grid, "  ");
}

static const char *cell_text(struct ck_arena *arena, struct tally tally)
{
    if (tally.modules == 0)
        return "empty";
    for (enum foreign_load load = 0; load < LOADS_COUNT; load++)
        if (tally.counts[load] == tally.modules)
            return load == LOADS_NOTHING ? "-" : load_titles[load];
    return ck_format(arena, "%zu/%zu/%zu%s", tally.counts[LOADS_CUBIN], tally.counts[LOADS_JIT],
                     tally.counts[LOADS_NOTHING], tally.counts[LOADS_UNKNOWN] ? "/?" : "");
}

static void print_files(const struct gpu_query *query, foreign_files files)
{
    struct ck_arena *arena = query->arena;
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "file");
    CK_EACH (const cukiln_tier, sm, query->sms)
        grid_cell(&grid, ck_label("%u", sm->number).text);
    CK_EACH (const struct foreign_file, file, files) {
        GRID_ROW(&grid, file->name);
        CK_EACH (const cukiln_tier, sm, query->sms)
            grid_cell(&grid, cell_text(arena, tally_of(query, foreign_only(file), sm->number)));
    }
    print_line("By file and SM, where - is nothing, and a mixture is cubin/JIT/nothing:");
    grid_print(&grid, "  ");
}

static void print_rest(size_t count, size_t shown)
{
    if (shown < count)
        print_line("  (and %zu more, which --verbose shows)", count - shown);
}

/* What each module was built for, whichever GPU is asked about. */
static struct answer_groups group_by_targets(struct ck_arena *arena, foreign_files files)
{
    struct answer_groups groups = {.arena = arena};
    CK_EACH (const struct foreign_file, file, files)
        CK_EACH (const struct foreign_module, module, file->modules)
            if (foreign_is_loaded(module))
                answer_groups_add(&groups, file,
                                  &(struct foreign_answer){module, LOADS_UNKNOWN, .reason = ""});
    answer_groups_sort(&groups);
    return groups;
}

static void print_targets(const struct gpu_query *query, foreign_files files)
{
    struct ck_arena *arena = query->arena;
    const struct answer_groups groups = group_by_targets(arena, files);
    struct grid grid = {.arena = arena};
    CK_EACH (const struct answer_group, group, groups.list)
        if (grid.rows.count < query->most_groups)
            GRID_ROW(&grid, count_text(arena, group->modules, foreign_noun(files)),
                     ck_strings_join(arena, group->targets, " "));
    print_line("By the targets that they have:");
    grid_print(&grid, "  ");
    print_rest(groups.list.count, grid.rows.count);
}

static json_t *targets_json(struct ck_arena *arena, foreign_files files)
{
    const struct answer_groups groups = group_by_targets(arena, files);
    json_t *list = json_array();
    CK_EACH (const struct answer_group, group, groups.list)
        json_array_append_new(list,
                              json_pack("{s:o, s:I, s:I}", "targets", json_strings(group->targets), "modules",
                                        (json_int_t)group->modules, "files", (json_int_t)group->files));
    return list;
}

static void print_reasons(const struct gpu_query *query, foreign_files files)
{
    struct ck_arena *arena = query->arena;
    const uint32_t sm = query->sms.items[0].number;
    struct answer_groups groups = {.arena = arena};
    CK_EACH (const struct foreign_file, file, files) {
        const foreign_answers answers = ask(arena, query, file, sm);
        CK_EACH (const struct foreign_answer, answer, answers)
            answer_groups_add(&groups, file, answer);
    }
    answer_groups_sort(&groups);
    struct grid grid = {.arena = arena};
    CK_EACH (const struct answer_group, group, groups.list) {
        const bool needs_name = files.count > 1 && group->files == 1;
        GRID_ROW(&grid, load_titles[group->load], answer_group_text(arena, group),
                 ck_format(arena, "%s%s%s%s%s", group->reason, group->targets.count ? "; built for " : "",
                           ck_strings_join(arena, group->targets, " "), needs_name ? "; in " : "",
                           needs_name ? group->last_file->name : ""));
    }
    print_line("%s on %s:", files.count == 1 ? files.items->name : count_text(arena, files.count, "file"),
               gpu_label(arena, sm));
    grid_print(&grid, "  ");
}

void foreign_explain(foreign_files files, ck_tiers sms, struct ck_request gpu, struct report *report)
{
    const struct gpu_query query = {report->arena, sms, gpu, report->is_brief ? MOST_GROUPS : SIZE_MAX};
    const bool by_file = files.count <= FEW_FILES || !report->is_brief;
    if (report->as_json) {
        json_t *list = json_array();
        CK_EACH (const struct foreign_file, file, files)
            json_array_append_new(list, file_json(&query, file));
        report_key(report, "foreign", list);
        report_key(report, "foreign_totals", tallies_json(&query, files));
        report_key(report, "foreign_targets", targets_json(report->arena, files));
    } else if (files.count == 0) {
        print_line("no foreign device code");
    } else if (sms.count == 1 && by_file) {
        CK_EACH (const struct foreign_file, file, files)
            print_reasons(&query, foreign_only(file));
    } else if (sms.count == 1) {
        print_reasons(&query, files);
    } else {
        print_totals(&query, files);
        print_targets(&query, files);
        if (files.count > 1 && by_file)
            print_files(&query, files);
        print_line("--sm with one SM gives the reasons%s.",
                   by_file ? "" : ", and --verbose a row for each file");
    }
}
