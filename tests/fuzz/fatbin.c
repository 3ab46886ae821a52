/* Fatbins, bare cubins and PTX, the sections around them, and all that the verbs then do with them. */
#include "fuzz.h"

#include "inspect/foreign/compare.h"
#include "inspect/foreign/json.h"
#include "inspect/foreign/reader.h"
#include "inspect/foreign/rule.h"
#include "inspect/sizes.h"

enum {
    ALLOWANCE = 4 << 20 /* less than the command's, so that a run stays short */
};

static void check_path(void *context, const char *path, struct ck_bytes bytes)
{
    (void)context, (void)bytes;
    REQUIRE(ck_starts_with(path, "input/") && !strchr(path + strlen("input/"), '/'));
}

static foreign_files read_to(struct ck_arena *arena, cukiln_blob bytes, enum foreign_depth depth)
{
    uint64_t allowance = ALLOWANCE;
    struct foreign_reader reader =
        foreign_reader_open(arena, (struct foreign_options){true, depth, .take = check_path,
                                                            .summarizes = depth == FOREIGN_KERNELS});
    REQUIRE(foreign_read(&reader, &(struct member){"input", bytes, .allowance = &allowance}, (area_list){0}));
    return reader.files;
}

static void check_answers(struct ck_arena *arena, const struct foreign_file *file)
{
    for (uint32_t sm = 75; sm <= 120; sm += 15) {
        const foreign_answers answers =
            foreign_ask(arena, file, &(struct ck_request){.sm = sm, .driver = 13000});
        CK_EACH (const struct foreign_answer, answer, answers)
            REQUIRE(!answer->entry || (!answer->entry->fault && answer->entry->header.target.number <= sm));
    }
}

/* A manifest must read back as the same code. */
static void check_manifest(struct ck_arena *arena, foreign_files files)
{
    json_t *manifest = json_owned(arena, json_pack("{s:o}", "foreign", foreign_to_json(files, true)));
    foreign_files pinned = {0};
    REQUIRE(foreign_from_json(arena, manifest, &pinned));
    struct findings findings = {.arena = arena};
    foreign_compare_with_pins(&findings, pinned, files);
    REQUIRE(findings.list.count == 0);
}

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    /* With no NUL after it, as a mapped file has none. */
    const cukiln_blob bytes = {memcpy(ck_alloc(arena, size, 1), input, size), size};
    const foreign_files quick = read_to(arena, bytes, FOREIGN_HEADERS);
    const struct contents contents = {.foreign = read_to(arena, bytes, FOREIGN_KERNELS)};
    REQUIRE(foreign_add_up(quick).entries == foreign_add_up(contents.foreign).entries);
    CK_EACH (const struct foreign_file, file, contents.foreign)
        check_answers(arena, file);
    check_manifest(arena, contents.foreign);

    struct report report = report_start(arena, true);
    REQUIRE(report_sizes(&contents, true, &report));
    struct kernel_comparison kernels = {.arena = arena};
    foreign_compare_releases(&report.findings, quick, contents.foreign, &kernels);
    foreign_compare_releases(&report.findings, contents.foreign, (foreign_files){0}, &kernels);
    find_kernel_changes(&kernels, &report.findings);
}
