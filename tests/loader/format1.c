/* Damage and forgery in format 1, on the released sample. Run it in tests/format1. */
#include "loader/harness.h"

#include "support/file.h"
#include "support/forge.h"
#include "table/format1.h"

/* The first area of the sample, whose five artifacts are stored as they are. */
static struct ck_packed read_sample(struct ck_area *area)
{
    struct ck_bytes file;
    assert_true(ck_read_file(&arena, "file/sample.cukiln", SIZE_MAX, &file));
    assert_ok(ck_area_read_in(&arena, file.data, file.size, area));
    return (struct ck_packed){(char *)file.data, (size_t)area->blob->source.size};
}

CASE(any_changed_byte_fails_the_audit)
{
    struct ck_area area;
    const struct ck_packed blob = read_sample(&area);
    assert_true(passes_audit(blob));
    for (size_t i = 0; i < blob.size; i += i < area.blob->payloads[0].parts[CK_PART_MAIN].offset ? 1 : 97) {
        blob.data[i] ^= 1;
        assert_false(passes_audit(blob));
        blob.data[i] ^= 1;
    }
}

CASE(a_forged_blob_is_refused_with_its_reason)
{
    struct ck_area sample;
    const struct ck_packed blob = read_sample(&sample);
    const struct ck_area *area = &sample;
    const size_t artifacts = CK_HEADER_SIZE + CK_INDEX_RECORDS;
    const size_t kernels = artifacts + area->artifacts.count * CK_ARTIFACT_SIZE;
    const size_t directory = directory_offset(blob);
    const size_t strings = directory - ck_get32(area->blob->contents.bytes + CK_INDEX_STRINGS_SIZE);
    const struct {
        size_t offset;
        uint64_t value;
        size_t size;
        const char *reason;
    } cases[] = {
        {CK_HEADER_FORMAT, 3, 4, "use a later cukiln"},
        {CK_HEADER_TABLE_NAME, '/', 1, "table's name"},
        {CK_HEADER_POSITION, 2, 4, "out of range"},
        {CK_HEADER_LENGTH, UINT64_MAX, 8, "cut short"},
        {CK_HEADER_CONTENTS_SIZE, UINT32_MAX, 4, "its digest"},
        {CK_HEADER_SIZE + CK_INDEX_KERNEL_COUNT, UINT32_MAX, 4, "past the limit"},
        {CK_HEADER_SIZE + CK_INDEX_PARAMETER_COUNT, UINT32_MAX, 4, "add up"},
        {artifacts + CK_ARTIFACT_BYTES, 1 << 29, 4, "larger than the limit"},
        {artifacts + CK_ARTIFACT_SUFFIX, 'z', 1, "out of order"},
        {artifacts + CK_ARTIFACT_SIZE + CK_ARTIFACT_SM, 70, 4, "does not belong"},
        {kernels + CK_KERNEL_STRINGS, 0, 4, "overlap"},
        {kernels + (area->kernels.count - 1) * CK_KERNEL_SIZE + CK_KERNEL_PARAMETER_COUNT, 999, 4,
         "do not fill"},
        {strings, 0x2f2e2e, 3, "area's name"}, /* ../ */
        {strings + 6, 0x1b, 1, "not printable"},
        {strings + 4, '~', 1, "out of order"},
        {directory - 1, 'x', 1, "not terminated"},
        {directory - 2, 'x', 1, "no name"},
        {directory + CK_PAYLOAD_PACKING, CK_PACKING_ABSENT, 2, "disagrees"},
        {directory + CK_PAYLOAD_PACKING, CK_PACKING_ZSTD_PREFIX, 2, "earlier artifact"},
        {directory + CK_PAYLOAD_OFFSET, UINT64_MAX, 8, "out of place"},
        {artifacts + CK_ARTIFACT_SM, 80, 4, "does not belong"}, /* a tier with no PTX */
    };
    for (size_t i = 0; i < CK_COUNT(cases); i++) {
        const struct ck_packed forged = forge(&arena, blob, cases[i].offset, cases[i].value, cases[i].size);
        assert_fails(ck_area_read_in(&arena, forged.data, forged.size, &(struct ck_area){0}),
                     i ? CUKILN_ERROR_DAMAGED : CUKILN_ERROR_FORMAT, cases[i].reason);
    }
}

CASE(nothing_can_hide_beside_a_payload)
{
    struct ck_area area;
    const struct ck_packed blob = read_sample(&area);
    struct ck_packed longer = {ck_alloc(&arena, blob.size + 16, 1), blob.size + 16};
    memcpy(longer.data, blob.data, blob.size);
    longer = forge(&arena, longer, CK_HEADER_LENGTH, longer.size, 8);
    assert_true(passes_audit(longer));
    const size_t withheld = directory_offset(blob) + (size_t)3 * CK_PAYLOAD_SIZE;
    const size_t places[] = {blob.size + 8, withheld + CK_PAYLOAD_OFFSET, withheld + CK_PAYLOAD_PREFIX,
                             directory_offset(blob) + CK_PAYLOAD_PREFIX};
    for (size_t i = 0; i < CK_COUNT(places); i++) {
        assert_false(passes_audit(forge(&arena, longer, places[i], 1, 1)));
        assert_holds(cukiln_error_message(), "hidden");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(any_changed_byte_fails_the_audit),
        TEST(a_forged_blob_is_refused_with_its_reason),
        TEST(nothing_can_hide_beside_a_payload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
