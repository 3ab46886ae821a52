#include "command/console.h"
#include "command/verbs.h"
#include "inspect/holdings.h"

#include <string.h>

static void explain_inputs(struct findings *findings, json_t *before, json_t *now)
{
    const char *path;
    json_t *hash;
    json_object_foreach (now, path, hash)
        if (!json_equal(json_object_get(before, path), hash))
            finding(findings, "cause", "the source %s %s", path,
                    json_object_get(before, path) ? "changed" : "is now read");
    json_object_foreach (before, path, hash)
        if (!json_object_get(now, path))
            finding(findings, "cause", "the source %s is no longer read", path);
}

static void explain_area(struct findings *findings, const struct held_area *before,
                         const struct held_area *now)
{
    static const char *const results[] = {"name", "digest", "inputs", "kernels", "artifacts", "withheld"};
    json_t *settings = json_owned(findings->arena, json_copy(now->json));
    for (size_t i = 0; i < CK_COUNT(results); i++)
        json_object_del(settings, results[i]);
    findings->area = now->index.name;
    explain_inputs(findings, json_object_get(before->json, "inputs"), json_object_get(now->json, "inputs"));
    find_changed_keys(findings, "cause", "the setting", before->json, settings);
    findings->area = NULL;
}

static void explain_table(struct findings *findings, const struct held_table *before,
                          const struct held_table *now)
{
    const json_t *old_toolchain = json_object_get(before->json, "toolchain");
    json_t *toolchain = json_object_get(now->json, "toolchain");
    if (!old_toolchain || !toolchain)
        return;
    const size_t found = json_array_size(findings->list);
    bool changed = false;
    CK_EACH (const struct held_area, area, now->areas) {
        const struct held_area *old = table_find_area(before, area->index.name);
        if (old && !ck_digest_equal(old->digest, area->digest)) {
            explain_area(findings, old, area);
            changed = true;
        }
    }
    if (changed)
        find_changed_keys(findings, "cause", "the toolchain's", old_toolchain, toolchain);
    if (changed && json_array_size(findings->list) == found)
        finding(
            findings, "cause",
            "nothing that the manifests record: perhaps a system header, or a variable given to --keep-env");
}

static void compare_holdings(struct findings *findings, const struct holdings *before,
                             const struct holdings *now)
{
    const bool single = before->tables.count == 1 && now->tables.count == 1;
    CK_EACH (const struct held_table, table, before->tables) {
        findings->table = table->name;
        if (!holdings_find(now, table->name))
            finding(findings, single ? "changed" : "lost",
                    single ? "the table was renamed" : "the whole table");
    }
    CK_EACH (const struct held_table, table, now->tables) {
        const struct held_table *old = single ? before->tables.items : holdings_find(before, table->name);
        findings->table = table->name;
        if (!old) {
            finding(findings, "added", "the whole table");
            continue;
        }
        compare_tables(findings, old, table);
        explain_table(findings, old, table);
    }
}

enum exit_status run_diff(struct ck_arena *arena, const struct arguments *arguments)
{
    struct holdings before;
    struct holdings now;
    if (!holdings_read_sound(arena, arguments->operands.items[0], &before) ||
        !holdings_read_sound(arena, arguments->operands.items[1], &now))
        return report_failure(EXIT_FINDING);
    struct findings findings = findings_start(arena);
    compare_holdings(&findings, &before, &now);
    return findings_end(&findings, arguments, NULL,
                        json_array_size(findings.list) ? "the tables differ" : "the tables are the same");
}
