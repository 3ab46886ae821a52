#include "inspect/foreign/explain.h"
#include "inspect/contents.h"
#include "inspect/gpus.h"
#include "inspect/inspect.h"
#include "manifest/manifest.h"
#include "project/targets.h"
#include "report/console.h"
#include "report/grid.h"
#include "table/variables.h"

enum {
    FEW_AREAS = 20
};

/* What is asked of one table. */
struct table_query {
    struct ck_arena *arena;
    const struct explain_request *request;
    ck_tiers sms;
    const struct ck_table *table;
    struct ck_policy *policies; /* one an area */
    bool is_brief;
};

struct answer {
    const struct ck_area *area;
    struct ck_request request;
    const struct ck_artifact *chosen; /* may be NULL */
    const char *reason;
};

static struct answer ask(const struct table_query *query, const struct ck_area *area, uint32_t sm)
{
    const struct ck_policy policy = query->policies[area - query->table->areas.items];
    struct answer answer = {.area = area,
                            .request = {sm, query->request->driver, gpu_label(query->arena, sm), policy}};
    if (ck_select(area, &answer.request, &answer.chosen) == CUKILN_OK)
        answer.reason =
            ck_format(query->arena, "%s", ck_choice_reason(area, &answer.request, answer.chosen).text);
    else
        answer.reason = ck_format(query->arena, "%s", cukiln_error_message());
    return answer;
}

static const char *why_it_lost(struct ck_arena *arena, const struct answer *answer,
                               const struct ck_artifact *artifact)
{
    if (ck_judge(artifact, &answer->request) != CK_USABLE)
        return ck_format(arena, "%s", ck_verdict_reason(artifact, &answer->request).text);
    if (answer->area->is_fatbin && (!answer->chosen || answer->chosen->kind == artifact->kind))
        return "is not what the driver would take";
    const cukiln_tier *tier = answer->area->is_fatbin ? NULL : ck_select_tier(answer->area, &answer->request);
    if (tier && ck_tier_compare(artifact->tier, *tier) != 0)
        return ck_format(arena, "is of a lower tier than %s", ck_tier_label(*tier).text);
    return artifact->kind == CUKILN_KIND_CUBIN ? "is for a more distant SM"
                                               : "needs JIT, and a cubin comes first";
}

static json_t *answer_json(struct ck_arena *arena, const struct answer *answer)
{
    json_t *lost = json_array();
    CK_EACH (const struct ck_artifact, artifact, answer->area->artifacts)
        if (artifact != answer->chosen)
            json_array_append_new(lost, json_pack("{s:s, s:s}", "artifact", ck_artifact_label(artifact).text,
                                                  "reason", why_it_lost(arena, answer, artifact)));
    const struct ck_artifact *chosen = answer->chosen;
    const char *loads = chosen && chosen->kind == CUKILN_KIND_CUBIN ? "cubin" : "jit";
    return json_pack("{s:i, s:s, s:s, s:o?, s:s, s:o}", "sm", (int)answer->request.sm, "gpu",
                     gpu_name(answer->request.sm), "loads", chosen ? loads : "nothing", "artifact",
                     chosen ? artifact_to_json(chosen) : NULL, "reason", answer->reason, "lost", lost);
}

static json_t *table_json(const struct table_query *query)
{
    json_t *areas = json_array();
    CK_EACH (const struct ck_area, area, query->table->areas) {
        json_t *gpus = json_array();
        CK_EACH (const cukiln_tier, sm, query->sms) {
            const struct answer answer = ask(query, area, sm->number);
            json_array_append_new(gpus, answer_json(query->arena, &answer));
        }
        json_array_append_new(areas, json_pack("{s:s, s:o}", "name", area->name, "gpus", gpus));
    }
    return json_pack("{s:s, s:o}", "name", query->table->name, "areas", areas);
}

/* An area, and how many later ones it stands for. */
struct row {
    const struct ck_area *area;
    size_t others;
};

typedef CK_LIST(struct row) rows;

static const char *row_title(struct ck_arena *arena, const struct row *row)
{
    return row->others ? ck_format(arena, "%s and %zu more", row->area->name, row->others) : row->area->name;
}

/* In a brief report on many areas, those with the same targets and the same answers share a row. */
static rows list_rows(const struct table_query *query)
{
    struct ck_arena *arena = query->arena;
    const bool shares = query->is_brief && query->table->areas.count > FEW_AREAS;
    json_t *indexes = json_owned(arena, json_object());
    rows list = {0};
    CK_EACH (const struct ck_area, area, query->table->areas) {
        struct ck_text key = ck_text(arena);
        CK_EACH (const struct ck_artifact, artifact, area->artifacts)
            ck_print(&key, "%s %d,", ck_artifact_label(artifact).text, artifact->shipped);
        CK_EACH (const cukiln_tier, sm, query->sms) {
            const struct ck_artifact *chosen = ask(query, area, sm->number).chosen;
            ck_print(&key, "%td,", chosen ? chosen - area->artifacts.items : -1);
        }
        const size_t index = shares ? json_number_key(indexes, key.data) : list.count;
        if (index < list.count)
            list.items[index].others++;
        else
            CK_PUSH(arena, list) = (struct row){area, 0};
    }
    return list;
}

static void print_matrix(const struct table_query *query)
{
    struct ck_arena *arena = query->arena;
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, query->table->name);
    CK_EACH (const cukiln_tier, sm, query->sms)
        grid_cell(&grid, ck_format(arena, "sm_%u", sm->number));
    GRID_ROW(&grid, "");
    CK_EACH (const cukiln_tier, sm, query->sms)
        grid_cell(&grid, gpu_name(sm->number));
    const rows list = list_rows(query);
    CK_EACH (const struct row, row, list) {
        GRID_ROW(&grid, row_title(arena, row));
        CK_EACH (const cukiln_tier, sm, query->sms) {
            const struct ck_artifact *chosen = ask(query, row->area, sm->number).chosen;
            grid_cell(&grid,
                      chosen ? ck_format(arena, "%s %s", chosen->kind == CUKILN_KIND_CUBIN ? "cubin" : "JIT",
                                         ck_tier_label(chosen->tier).text)
                             : "nothing");
        }
    }
    grid_print(&grid, "");
    print_line("The number in a cell is the tier. --sm with one SM gives the reasons%s.",
               list.count < query->table->areas.count ? ", and --verbose a row for each area" : "");
}

static void print_reasons(const struct table_query *query)
{
    const rows list = list_rows(query);
    CK_EACH (const struct row, row, list) {
        const struct ck_area *area = row->area;
        const struct answer answer = ask(query, area, query->sms.items[0].number);
        print_line("%s.%s on %s loads %s: %s", query->table->name, row_title(query->arena, row),
                   answer.request.device, answer.chosen ? ck_artifact_label(answer.chosen).text : "nothing",
                   answer.reason);
        struct grid grid = {.arena = query->arena};
        CK_EACH (const struct ck_artifact, artifact, area->artifacts)
            if (artifact != answer.chosen)
                GRID_ROW(&grid, ck_artifact_label(artifact).text,
                         why_it_lost(query->arena, &answer, artifact));
        grid_print(&grid, "  ");
    }
}

static bool set_policies(struct table_query *query, const struct ck_variables *variables)
{
    const struct ck_table *table = query->table;
    query->policies = ck_alloc(query->arena, table->areas.count, sizeof *query->policies);
    for (size_t i = 0; i < table->areas.count; i++)
        query->policies[i] = query->request->policy;
    struct ck_text unknown = ck_text(query->arena);
    if (ck_variables_apply(variables, &(struct ck_policy_scope){table, query->policies, &unknown}))
        return false;
    bool ignores_limit = false;
    for (size_t i = 0; i < table->areas.count; i++)
        ignores_limit |= table->areas.items[i].is_fatbin && query->policies[i].tier_limit.number;
    if (ignores_limit)
        remark(REMARK_NOTE,
               "a tier limit does not apply to the areas of table %s that were made from fatbins",
               table->name);
    if (unknown.size > 0)
        remark(REMARK_NOTE, "passed over, since table %s has no such area: %s", table->name, unknown.data);
    return true;
}

static ck_tiers default_sms(struct ck_arena *arena, const struct contents *contents)
{
    ck_tiers sms = common_sms(arena);
    CK_EACH (const struct ck_table, table, contents->tables)
        CK_EACH (const struct ck_area, area, table->areas)
            CK_EACH (const struct ck_artifact, artifact, area->artifacts)
                if (artifact->kind == CUKILN_KIND_CUBIN)
                    tier_list_add(arena, &sms, (cukiln_tier){(uint16_t)artifact->sm, 0});
    foreign_add_cubin_sms(arena, contents->foreign, &sms);
    return sms;
}

bool inspect_explain(const struct explain_request *request, struct report *report)
{
    struct ck_arena *arena = report->arena;
    struct contents contents;
    const struct foreign_options options = {request->foreign, .depth = FOREIGN_HEADERS};
    if (!contents_read_intact(arena, request->file, options, &contents))
        return false;
    contents_warn_of_links(&contents);
    const ck_tiers sms = request->sms.count ? request->sms : default_sms(arena, &contents);
    const struct ck_variables variables = ck_variables_read(false);
    struct ck_text in_force = ck_text(arena);
    ck_variables_write(&variables, &in_force);
    json_t *tables = json_array();
    report_key(report, "variables", json_lenient(in_force.data));
    report_key(report, "tables", tables);

    CK_EACH (const struct ck_table, table, contents.tables) {
        struct table_query query = {arena, request, sms, table, NULL, report->is_brief};
        if (!set_policies(&query, &variables))
            return false;
        if (report->as_json)
            json_array_append_new(tables, table_json(&query));
        else if (sms.count == 1)
            print_reasons(&query);
        else
            print_matrix(&query);
    }
    const struct foreign_totals foreign = foreign_add_up(contents.foreign);
    if (request->foreign || foreign.modules > foreign.empty_modules) { /* a GPU needs that code too */
        const struct ck_request gpu = {
            .driver = request->driver,
            .policy.force_jit = ck_variable_is_on(&variables, CK_VARIABLE_CUDA_FORCE_PTX_JIT) ||
                                ck_variable_is_on(&variables, CK_VARIABLE_CUDA_FORCE_JIT),
            .policy.forbid_jit = ck_variable_is_on(&variables, CK_VARIABLE_CUDA_DISABLE_PTX_JIT) ||
                                 ck_variable_is_on(&variables, CK_VARIABLE_CUDA_DISABLE_JIT)};
        if (!gpu.policy.force_jit && ck_variable_is_on(&variables, CK_VARIABLE_FORCE_PTX_JIT))
            remark(REMARK_NOTE,
                   "CUKILN_FORCE_PTX_JIT acts on tables alone: for foreign code, set CUDA_FORCE_PTX_JIT");
        if (contents.tables.count > 0)
            report_line(report, "%s", "");
        foreign_explain(contents.foreign, sms, gpu, report);
    }
    if (request->foreign) {
        contents_report_faults(&contents, &report->findings);
        report_findings(report);
    }
    report_line(report, "variables: %s", in_force.data);
    return true;
}
