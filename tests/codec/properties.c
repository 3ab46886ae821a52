#include "properties.h"

#include "codec/edits.h"
#include "codec/ptx_restore.h"
#include "pack/cubin_transform.h"
#include "pack/ptx_transform.h"
#include "table/directory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "expected %s\n", what);
    abort();
}

static uint8_t *filled(size_t size, uint8_t byte)
{
    uint8_t *bytes = malloc(size > 0 ? size : 1);
    require(bytes != NULL, "enough memory");
    return memset(bytes, byte, size);
}

static uint8_t *copy_of(struct ck_slice slice)
{
    uint8_t *bytes = filled(slice.size, 0);
    return slice.size > 0 ? memcpy(bytes, slice.bytes, slice.size) : bytes;
}

bool ptx_round_trips(struct ck_slice input)
{
    uint8_t *text = copy_of(input);
    struct ck_arena arena = {0};
    struct ck_slice tokens;
    const bool accepted = ck_ptx_transform(&arena, (struct ck_slice){text, input.size}, &tokens);
    /* Without this, the transform's own comparison would hide a mistake by declining. */
    require(accepted == (input.size > 0 && !memchr(text, 0, input.size)),
            "all text and nothing else to be accepted");
    if (accepted) {
        memset(text, 0, input.size);
        require(ck_ptx_restore(tokens, text, (uint32_t)input.size), "the tokens to be valid");
        require(memcmp(text, input.bytes, input.size) == 0, "the same text back");
    }
    ck_arena_free(&arena);
    free(text);
    return accepted;
}

bool cubin_round_trips(struct ck_slice input)
{
    uint8_t *image = copy_of(input);
    struct ck_arena arena = {0};
    struct ck_cubin_parts parts;
    const bool accepted = ck_cubin_transform(&arena, (struct ck_slice){image, input.size}, &parts);
    if (accepted) {
        require(parts.code.bytes == image + parts.range.offset && parts.code.size == parts.range.size,
                "the code to be its range");
        memset(image, 0xa5, input.size);
        if (parts.code.size > 0)
            memcpy(image + parts.range.offset, input.bytes + parts.range.offset, parts.code.size);
        require(ck_cubin_restore(parts.script, parts.range, image, (uint32_t)input.size),
                "the script to be valid");
        require(memcmp(image, input.bytes, input.size) == 0, "the same cubin back");
    }
    ck_arena_free(&arena);
    free(image);
    return accepted;
}

bool edits_round_trip(struct ck_slice code, struct ck_slice prefix, enum ck_edit_effort effort)
{
    if (code.size % CK_INSTRUCTION_SIZE != 0)
        return false;
    uint8_t *own = copy_of(code);
    uint8_t *own_prefix = copy_of(prefix);
    prefix.bytes = own_prefix;
    struct ck_arena arena = {0};
    const struct ck_slice edits = ck_edits_search(&arena, (struct ck_slice){own, code.size}, prefix, effort);
    require(edits.size <= ck_largest_transformed((uint32_t)code.size), "edits that a reader would take");
    memset(own, 0xa5, code.size);
    require(ck_edits_apply(edits, prefix, own, (uint32_t)code.size), "the edits to be valid");
    require(code.size == 0 || memcmp(own, code.bytes, code.size) == 0, "the same code back");
    ck_arena_free(&arena);
    free(own);
    free(own_prefix);
    return true;
}

bool ptx_restores(struct ck_slice tokens, uint32_t size)
{
    uint8_t *input = copy_of(tokens);
    uint8_t *first = filled(size, 0);
    uint8_t *second = filled(size, 0xff);
    tokens.bytes = input;
    const bool accepted = ck_ptx_restore(tokens, first, size);
    if (accepted)
        require(ck_ptx_restore(tokens, second, size) && memcmp(first, second, size) == 0,
                "every byte to be written");
    free(input);
    free(first);
    free(second);
    return accepted;
}

bool cubin_restores(struct ck_slice script, struct ck_code_range code, uint32_t size)
{
    uint8_t *input = copy_of(script);
    uint8_t *first = filled(size, 0);
    uint8_t *second = filled(size, 0xff);
    script.bytes = input;
    const bool accepted = ck_cubin_restore(script, code, first, size);
    if (accepted) {
        memset(second + code.offset, 0, code.size);
        require(ck_cubin_restore(script, code, second, size) && memcmp(first, second, size) == 0,
                "every byte to be written");
    }
    free(input);
    free(first);
    free(second);
    return accepted;
}

bool edits_apply(struct ck_slice edits, struct ck_slice prefix, uint32_t size)
{
    uint8_t *input = copy_of(edits);
    uint8_t *own_prefix = copy_of(prefix);
    uint8_t *first = filled(size, 0);
    uint8_t *second = filled(size, 0xff);
    edits.bytes = input;
    prefix.bytes = own_prefix;
    const bool accepted = ck_edits_apply(edits, prefix, first, size);
    if (accepted)
        require(ck_edits_apply(edits, prefix, second, size) && memcmp(first, second, size) == 0,
                "every byte to be written");
    free(input);
    free(own_prefix);
    free(first);
    free(second);
    return accepted;
}
