#include "pack/sketch.h"

#include "base/endian.h"
#include "pack/cubin_transform.h"
#include "pack/edit.h"

enum {
    PIECE_OPERATIONS = 4, /* a piece of this many instructions has no registers */
    PIECE_LINES = 4
};

/* The sketch's hashes, and then others that wait to be sorted in. */
struct sampler {
    uint64_t target;
    uint32_t limit; /* only a smaller hash can belong */
    size_t count;
    uint32_t hashes[4 * CK_SKETCH_SIZE];
};

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void keep_smallest(struct sampler *sampler)
{
    ck_sort(sampler->hashes, sampler->count, sizeof *sampler->hashes, compare_hashes);
    size_t kept = 0;
    for (size_t i = 0; i < sampler->count && kept < CK_SKETCH_SIZE; i++)
        if (kept == 0 || sampler->hashes[kept - 1] != sampler->hashes[i])
            sampler->hashes[kept++] = sampler->hashes[i];
    sampler->count = kept;
    sampler->limit = kept == CK_SKETCH_SIZE ? sampler->hashes[kept - 1] : UINT32_MAX;
}

static inline void add_piece(struct sampler *sampler, uint64_t piece)
{
    const uint32_t hash = (uint32_t)(ck_mix(ck_mix(piece + sampler->target)) >> 32);
    if (hash >= sampler->limit)
        return;
    sampler->hashes[sampler->count++] = hash;
    if (sampler->count == CK_COUNT(sampler->hashes))
        keep_smallest(sampler);
}

/* Two kinds of piece tell two kinds of sibling: the same work in other registers, and the same registers
 * with other modifiers, as for two types of one size. */
static void sample_code(struct sampler *sampler, const uint8_t *code, size_t size)
{
    uint64_t operations = 0;
    uint64_t registers = 0;
    for (const uint8_t *at = code; at < code + size; at += CK_INSTRUCTION_SIZE) {
        const uint64_t operation = ck_mix((uint64_t)ck_get32(at + 9) << 16 | ck_opcode(at));
        operations = operations << 64 / PIECE_OPERATIONS | operation >> (64 - 64 / PIECE_OPERATIONS);
        registers = registers << 32 | ck_mix((ck_get64(at) & UINT64_C(0xffffffffff)) << 8 | at[8]) >> 32;
        add_piece(sampler, operations);
        add_piece(sampler, registers);
    }
}

/* Digits are left out, since registers are numbered anew in each function. */
static void sample_text(struct sampler *sampler, struct ck_bytes text)
{
    uint64_t lines = 0;
    uint64_t line = 0;
    for (const char *at = text.data; at < text.data + text.size; at++) {
        if (*at == '\n') {
            lines = lines << 64 / PIECE_LINES | ck_mix(line) >> (64 - 64 / PIECE_LINES);
            line = 0;
            add_piece(sampler, lines);
        } else if (*at < '0' || *at > '9') {
            line = line * 31 + (uint8_t)*at;
        }
    }
}

void ck_sketch_add(struct ck_sketch *sketch, const struct ck_artifact *artifact, struct ck_bytes image)
{
    const cukiln_tier tier = artifact->tier;
    struct sampler sampler = {
        ck_mix((uint64_t)artifact->sm << 32 | (uint32_t)tier.number << 16 | tier.suffix),
        .count = sketch->count};
    memcpy(sampler.hashes, sketch->hashes, sizeof sketch->hashes);
    keep_smallest(&sampler);
    struct ck_elf elf;
    if (artifact->kind == CUKILN_KIND_CUBIN && ck_elf_open_cubin(image, &elf)) {
        const struct ck_code_range code = ck_cubin_code(&elf);
        sample_code(&sampler, (const uint8_t *)image.data + code.offset, code.size);
    } else {
        sample_text(&sampler, image);
    }
    keep_smallest(&sampler);
    sketch->bytes += image.size;
    sketch->digest =
        ck_sha256((struct ck_digest[]){sketch->digest, artifact->sha256}, 2 * sizeof sketch->digest);
    sketch->count = (uint32_t)sampler.count;
    memcpy(sketch->hashes, sampler.hashes, sampler.count * sizeof *sampler.hashes);
}

/* The sketch has all the hashes of its area up to this one. */
static uint32_t reach(const struct ck_sketch *sketch)
{
    return sketch->count == CK_SKETCH_SIZE ? sketch->hashes[CK_SKETCH_SIZE - 1] : UINT32_MAX;
}

uint64_t ck_sketch_overlap(const struct ck_sketch *a, const struct ck_sketch *b)
{
    uint64_t common = 0;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const uint32_t left = a->hashes[i];
        const uint32_t right = b->hashes[j];
        common += left == right;
        i += left <= right;
        j += right <= left;
    }
    return (common << 32) / ((uint64_t)(reach(a) < reach(b) ? reach(a) : reach(b)) + 1);
}
