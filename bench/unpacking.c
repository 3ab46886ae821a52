/* Prints, for each artifact of a .cukiln file, the milliseconds that unpacking and hashing it takes, the
 * number of frames in its chains, and its name. It needs no GPU. */
#include <cukiln/lzma.h>

#include "table/reader.h"
#include "timing.h"

enum {
    ROUNDS = 7
};

static int count_frames(const struct ck_blob *blob, size_t index)
{
    int frames = 0;
    for (size_t role = 0; role < CK_PARTS; role++) {
        for (const struct ck_payload *link = &blob->payloads[index];; link = &blob->payloads[link->prefix]) {
            frames += link->parts[role].packed_size > 0;
            if (!link->parts[role].uses_prefix)
                break;
        }
    }
    return frames;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_seconds(const struct ck_area *area, const struct ck_artifact *artifact)
{
    double times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        struct ck_memory image = {.at_once = true};
        const double start = seconds();
        MUST(ck_unpack(area, artifact, &image));
        ck_memory_free(&image);
        times[round] = seconds() - start;
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    struct ck_file file;
    MUST(argc != 2);
    MUST(ck_os_file_open(argv[1], &file));
    for (struct ck_source rest = {.file = file, .size = file.size}; rest.size > 0;) {
        struct ck_area area;
        MUST(ck_area_open(rest, &area));
        area.blob->lzma = cukiln_lzma_unpack;
        for (size_t i = 0; i < area.artifacts.count; i++) {
            const struct ck_artifact *artifact = &area.artifacts.items[i];
            if (artifact->shipped)
                printf("%.3f %d %s.%s\n", median_seconds(&area, artifact) * 1e3, count_frames(area.blob, i),
                       area.name, ck_artifact_label(artifact).text);
        }
        rest = ck_source_after(rest, area.blob->source.size);
        ck_area_free(&area);
    }
}
