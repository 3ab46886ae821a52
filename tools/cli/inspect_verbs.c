/* The arguments of the verbs that look into a file. */
#include "cli/run.h"
#include "inspect/inspect.h"
#include "project/targets.h"

static bool read_sms_option(struct ck_arena *arena, const struct arguments *arguments, enum option_id option,
                            ck_tiers *sms)
{
    if (!parse_sm_list(arena, option_list(arena, arguments, option), sms))
        return ck_error("--%s: %s", option_specs[option].name, cukiln_error_message());
    return sms->count > 0 || !option_given(arguments, option) ||
           ck_error("--%s names no SM", option_specs[option].name);
}

static bool read_driver_option(const struct arguments *arguments, uint32_t *driver)
{
    *driver = UINT32_MAX;
    return !option_given(arguments, OPTION_DRIVER) ||
           parse_driver_version(option_value(arguments, OPTION_DRIVER), driver);
}

static struct report start_report(struct ck_arena *arena, const struct arguments *arguments)
{
    struct report report = report_start(arena, option_given(arguments, OPTION_JSON) ||
                                                   option_given(arguments, OPTION_CYCLONEDX) ||
                                                   option_given(arguments, OPTION_PRINT_MANIFEST));
    report.is_brief = !option_given(arguments, OPTION_EVERY_LINE);
    return report;
}

static bool read_list_style(const struct arguments *arguments, enum list_style *style)
{
    static const struct {
        enum option_id option;
        enum list_style style;
    } styles[] = {{OPTION_SHA256SUM, LIST_SHA256SUM},
                  {OPTION_CYCLONEDX, LIST_CYCLONEDX},
                  {OPTION_PRINT_MANIFEST, LIST_MANIFEST},
                  {OPTION_SIZES, LIST_SIZES}};
    *style = LIST_PLAIN;
    for (size_t i = 0; i < CK_COUNT(styles); i++) {
        if (!option_given(arguments, styles[i].option))
            continue;
        if (*style != LIST_PLAIN)
            return ck_error("give only one of --sha256sum, --cyclonedx, --manifest and --sizes");
        *style = styles[i].style;
    }
    if (option_given(arguments, OPTION_JSON) && (*style == LIST_SHA256SUM || *style == LIST_CYCLONEDX))
        return ck_error("give only one of --json, --sha256sum and --cyclonedx");
    return true;
}

enum exit_status run_list(struct ck_arena *arena, const struct arguments *arguments)
{
    struct list_request request = {.file = arguments->operands.items[0],
                                   .foreign = option_given(arguments, OPTION_FOREIGN),
                                   .hashes = option_given(arguments, OPTION_HASHES),
                                   .kernels = option_given(arguments, OPTION_KERNELS)};
    if (!read_list_style(arguments, &request.style))
        return report_failure(EXIT_USAGE);
    struct report report = start_report(arena, arguments);
    return conclude(inspect_list(&request, &report), &report);
}

enum exit_status run_audit(struct ck_arena *arena, const struct arguments *arguments)
{
    struct audit_request request = {.file = arguments->operands.items[0],
                                    .manifests = arguments->values[OPTION_MANIFEST],
                                    .forbid_ptx = option_given(arguments, OPTION_FORBID_PTX),
                                    .forbid_foreign = option_given(arguments, OPTION_FORBID_FOREIGN),
                                    .foreign = option_given(arguments, OPTION_FOREIGN)};
    const char *areas = option_list(arena, arguments, OPTION_ALLOW_UNSERVED);
    for (struct ck_span item; ck_list_next(&areas, &item);)
        ck_strings_add(arena, &request.allow_unserved, ck_copy(arena, item.text, item.length));
    if (!read_sms_option(arena, arguments, OPTION_REQUIRE_SMS, &request.required_sms) ||
        !read_sms_option(arena, arguments, OPTION_REQUIRE_CUBINS, &request.required_cubins) ||
        !read_driver_option(arguments, &request.driver))
        return report_failure(EXIT_USAGE);
    if (option_given(arguments, OPTION_DRIVER) &&
        request.required_sms.count + request.required_cubins.count == 0) {
        ck_error("--driver says nothing without --require-sms or --require-cubins");
        return report_failure(EXIT_USAGE);
    }
    struct report report = start_report(arena, arguments);
    return conclude(inspect_audit(&request, &report), &report);
}

enum exit_status run_extract(struct ck_arena *arena, const struct arguments *arguments)
{
    const struct extract_request request = {arguments->operands.items[0],
                                            option_value(arguments, OPTION_OUTPUT),
                                            option_given(arguments, OPTION_FOREIGN)};
    struct report report = start_report(arena, arguments);
    return conclude(inspect_extract(&request, &report), &report);
}

enum exit_status run_explain(struct ck_arena *arena, const struct arguments *arguments)
{
    struct explain_request request = {.file = arguments->operands.items[0],
                                      .policy.compatible_cubins =
                                          option_given(arguments, OPTION_COMPATIBLE_CUBINS),
                                      .foreign = option_given(arguments, OPTION_FOREIGN)};
    const char *tier = option_value(arguments, OPTION_TIER);
    if (!read_sms_option(arena, arguments, OPTION_SM, &request.sms) ||
        !read_driver_option(arguments, &request.driver) ||
        (tier && ck_target_parse(ck_span(tier), &request.policy.tier_limit) != CUKILN_OK))
        return report_failure(EXIT_USAGE);
    struct report report = start_report(arena, arguments);
    return conclude(inspect_explain(&request, &report), &report);
}

enum exit_status run_diff(struct ck_arena *arena, const struct arguments *arguments)
{
    const struct diff_request request = {arguments->operands.items[0], arguments->operands.items[1],
                                         option_given(arguments, OPTION_FOREIGN)};
    struct report report = start_report(arena, arguments);
    return conclude(inspect_diff(&request, &report), &report);
}

enum exit_status run_doctor(struct ck_arena *arena, const struct arguments *arguments)
{
    const struct doctor_request request = {.file = arguments->operands.count ? arguments->operands.items[0]
                                                                             : NULL,
                                           .toolkit = option_value(arguments, OPTION_TOOLKIT)};
    struct report report = start_report(arena, arguments);
    return conclude(inspect_doctor(&request, &report), &report);
}
