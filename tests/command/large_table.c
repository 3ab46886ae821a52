/* Shows the build's advice a table of 1.9 GB, which would be slow to make. */
#include "build/build.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gives what the advice prints on standard error. */
static bool capture_advice(const struct build *build, struct ck_bytes *said)
{
    FILE *log = tmpfile();
    if (!log)
        return false;
    const int original = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    const bool advised = advise(build);
    dup2(original, STDERR_FILENO);
    close(original);
    const bool captured = ck_read_descriptor(build->arena, fileno(log), SIZE_MAX, said);
    fclose(log);
    return advised && captured;
}

int main(void)
{
    struct ck_arena arena = {0};
    const struct project project = {.name = "large", .only_used_tiers = true};
    struct build build = {.arena = &arena, .project = &project};
    struct area_plan area = {
        .build = &build, .spec = &(struct area_spec){.name = "area"}, .packed.size = 1900000000};
    CK_PUSH(&arena, build.areas) = &area;
    struct ck_bytes said = {"", 0};
    const bool passed =
        capture_advice(&build, &said) && strstr(said.data, "warning") && strstr(said.data, "--embed file");
    printf("The advice was: %s\n", said.data);
    ck_arena_free(&arena);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
