#include "command/console.h"
#include "command/verbs.h"
#include "inspect/gpus.h"
#include "inspect/holdings.h"

struct question {
    struct ck_arena *arena;
    tier_list sms;
    uint32_t driver;
    struct ck_policy policy; /* before the variables */
    struct ck_variables variables;
};

struct answer {
    struct ck_catalog catalog;
    struct ck_request request;
    const struct ck_artifact *chosen; /* may be NULL */
    const char *reason;
};

static struct answer ask(const struct question *question, const struct held_area *area,
                         struct ck_policy policy, uint32_t sm)
{
    struct answer answer = {ck_area_catalog(&area->index),
                            {sm, question->driver, gpu_label(question->arena, sm), policy},
                            NULL,
                            NULL};
    ck_select(&answer.catalog, &answer.request, &answer.chosen);
    answer.reason =
        ck_format(question->arena, "%s",
                  answer.chosen ? ck_choice_reason(&answer.catalog, &answer.request, answer.chosen).text
                                : cukiln_error_message());
    return answer;
}

static const char *why_it_lost(struct ck_arena *arena, const struct answer *answer,
                               const struct ck_artifact *artifact)
{
    if (ck_judge(artifact, &answer->request) != CK_USABLE)
        return ck_format(arena, "%s", ck_verdict_reason(artifact, &answer->request).text);
    const struct ck_artifact *tier = ck_select_tier(&answer->catalog, &answer->request);
    if (tier && ck_tier_compare(artifact->tier, tier->tier) != 0)
        return ck_format(arena, "is of a lower tier than %s", ck_tier_label(tier->tier).text);
    return artifact->sm ? "is for a more distant SM" : "needs JIT, and a cubin comes first";
}

static json_t *answer_json(struct ck_arena *arena, const struct answer *answer)
{
    json_t *lost = json_array();
    for (const struct ck_artifact *artifact = answer->catalog.artifacts;
         artifact < answer->catalog.artifacts + answer->catalog.count; artifact++)
        if (artifact != answer->chosen)
            json_array_append_new(lost, json_pack("{s:s, s:s}", "artifact", ck_artifact_label(artifact).text,
                                                  "reason", why_it_lost(arena, answer, artifact)));
    const struct ck_artifact *chosen = answer->chosen;
    return json_pack("{s:i, s:s, s:s, s:o?, s:s, s:o}", "sm", (int)answer->request.sm, "gpu",
                     gpu_name(answer->request.sm), "loads",
                     !chosen      ? "nothing"
                     : chosen->sm ? "cubin"
                                  : "jit",
                     "artifact", chosen ? artifact_to_json(chosen) : NULL, "reason", answer->reason, "lost",
                     lost);
}

static json_t *table_json(const struct question *question, const struct held_table *table,
                          const struct ck_policy *policies)
{
    json_t *areas = json_array();
    for (size_t i = 0; i < table->areas.count; i++) {
        json_t *gpus = json_array();
        CK_EACH (const cukiln_tier, sm, question->sms) {
            const struct answer answer = ask(question, &table->areas.items[i], policies[i], sm->number);
            json_array_append_new(gpus, answer_json(question->arena, &answer));
        }
        json_array_append_new(
            areas, json_pack("{s:s, s:o}", "name", table->areas.items[i].index.name, "gpus", gpus));
    }
    return json_pack("{s:s, s:o}", "name", table->name, "areas", areas);
}

static void print_matrix(const struct question *question, const struct held_table *table,
                         const struct ck_policy *policies)
{
    struct ck_arena *arena = question->arena;
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, table->name);
    CK_EACH (const cukiln_tier, sm, question->sms)
        grid_cell(&grid, ck_format(arena, "sm_%u", sm->number));
    GRID_ROW(&grid, "");
    CK_EACH (const cukiln_tier, sm, question->sms)
        grid_cell(&grid, gpu_name(sm->number));
    for (size_t i = 0; i < table->areas.count; i++) {
        GRID_ROW(&grid, table->areas.items[i].index.name);
        CK_EACH (const cukiln_tier, sm, question->sms) {
            const struct ck_artifact *chosen =
                ask(question, &table->areas.items[i], policies[i], sm->number).chosen;
            grid_cell(&grid, chosen ? ck_format(arena, "%s %s", chosen->sm ? "cubin" : "JIT",
                                                ck_tier_label(chosen->tier).text)
                                    : "nothing");
        }
    }
    grid_print(&grid, "");
    print_line("The number in a cell is the tier. --sm with one SM gives the reasons.");
}

static void print_reasons(const struct question *question, const struct held_table *table,
                          const struct ck_policy *policies)
{
    for (size_t i = 0; i < table->areas.count; i++) {
        const struct held_area *area = &table->areas.items[i];
        const struct answer answer = ask(question, area, policies[i], question->sms.items[0].number);
        print_line("%s.%s on %s loads %s: %s", table->name, area->index.name, answer.request.device,
                   answer.chosen ? ck_artifact_label(answer.chosen).text : "nothing", answer.reason);
        struct grid grid = {.arena = question->arena};
        CK_EACH (const struct ck_artifact, artifact, area->index.artifacts)
            if (artifact != answer.chosen)
                GRID_ROW(&grid, ck_artifact_label(artifact).text,
                         why_it_lost(question->arena, &answer, artifact));
        grid_print(&grid, "  ");
    }
}

/* NULL on failure. */
static struct ck_policy *policies_of(const struct question *question, const struct held_table *table)
{
    const size_t count = table->areas.count;
    const char **names = ck_alloc(question->arena, count, sizeof *names);
    struct ck_policy *policies = ck_alloc(question->arena, count, sizeof *policies);
    for (size_t i = 0; i < count; i++) {
        names[i] = table->areas.items[i].index.name;
        policies[i] = question->policy;
    }
    char unknown[256];
    struct ck_writer out = ck_writer(unknown, sizeof unknown);
    if (ck_variables_apply(&question->variables,
                           &(struct ck_policy_scope){table->name, names, policies, count, &out}))
        return NULL;
    if (*unknown)
        remark(REMARK_NOTE, "passed over, since table %s has no such area: %s", table->name, unknown);
    return policies;
}

static bool read_question(struct ck_arena *arena, const struct arguments *arguments,
                          struct question *question)
{
    *question = (struct question){.arena = arena, .variables = read_variables()};
    question->policy.compatible_cubins = option_given(arguments, OPTION_COMPATIBLE_CUBINS);
    return read_sms_option(arena, arguments, OPTION_SM, &question->sms) &&
           read_driver_option(arguments, &question->driver) &&
           (!option_given(arguments, OPTION_TIER) ||
            ck_target_parse(ck_span(option_value(arguments, OPTION_TIER)), &question->policy.tier_limit) ==
                CUKILN_OK);
}

static tier_list default_sms(struct ck_arena *arena, const struct holdings *holdings)
{
    tier_list sms = common_sms(arena);
    CK_EACH (const struct held_table, table, holdings->tables)
        CK_EACH (const struct held_area, area, table->areas)
            CK_EACH (const struct ck_artifact, artifact, area->index.artifacts)
                if (artifact->sm)
                    tier_list_add(arena, &sms, (cukiln_tier){(uint16_t)artifact->sm, 0});
    return sms;
}

enum exit_status run_explain(struct ck_arena *arena, const struct arguments *arguments)
{
    struct question question;
    struct holdings holdings;
    if (!read_question(arena, arguments, &question))
        return report_failure(EXIT_USAGE);
    if (!holdings_read_sound(arena, arguments->operands.items[0], &holdings))
        return report_failure(EXIT_FINDING);
    if (question.sms.count == 0)
        question.sms = default_sms(arena, &holdings);

    const bool json = option_given(arguments, OPTION_JSON);
    json_t *tables = json_owned(arena, json_array());
    CK_EACH (const struct held_table, table, holdings.tables) {
        const struct ck_policy *policies = policies_of(&question, table);
        if (!policies)
            return report_failure(EXIT_FINDING);
        if (json)
            json_array_append_new(tables, table_json(&question, table, policies));
        else
            (question.sms.count == 1 ? print_reasons : print_matrix)(&question, table, policies);
    }
    const char *variables = variables_text(arena, &question.variables);
    if (json)
        json_print(arena, json_owned(arena, json_pack("{s:o, s:O}", "variables", json_lenient(variables),
                                                      "tables", tables)));
    else
        print_line("variables: %s", variables);
    return EXIT_FINE;
}
