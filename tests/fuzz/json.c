/* Project files and manifests. */
#include "fuzz.h"

#include "inspect/contents.h"
#include "project/project_file.h"

#include <sys/mman.h>
#include <unistd.h>

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const int file = memfd_create("input", 0);
    REQUIRE(write(file, input, size) == (ssize_t)size);
    struct project project = {.file = ck_format(arena, "/proc/self/fd/%d", file)};
    project_file_read(arena, &project);
    struct findings findings = {.arena = arena};
    contents_read(project.file, &findings, &(struct contents){0});
    close(file);
}
