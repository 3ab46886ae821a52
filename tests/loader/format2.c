/* What format 2 records, when it is unpacked, and how a forgery is refused. */
#include "loader/harness.h"

#include <cukiln/lzma.h>

#ifndef _WIN32 /* manifests are the command's, which is for Linux */
#include "manifest/manifest.h"
#endif
#include "support/forge.h"
#include "table/directory.h"
#include "table/format2.h"

#include <zstd.h>

static const struct ck_bytes IMAGE = {"an artifact, an artifact", 24};

static struct ck_area seal(struct ck_packed blob)
{
    struct ck_table table;
    assert_true(ck_seal(&arena, "table", &blob, 1, &table));
    return table.areas.items[0];
}

static struct ck_packed blob_of(const struct ck_area *area)
{
    return (struct ck_packed){(char *)area->blob->source.bytes, (size_t)area->blob->source.size};
}

/* An area with no PTX, and with one of everything else. */
static struct ck_area full_area(void)
{
    struct ck_area area = {.name = "area", .jit_options = "-maxrregcount=64 --fmad false"};
    for (uint32_t sm = 90; sm < 96; sm++) {
        struct ck_artifact cubin = {{90, 0}, CUKILN_KIND_CUBIN, sm, 13000, .shipped = true};
        assert_true(ck_artifact_describe(&cubin, IMAGE));
        ck_area_add_artifact(&arena, &area, cubin);
    }
    struct ck_kernel kernel = {"größe<float, 64>", "_Z1k", "k(float const*)", 1,
                               .bounds = {1024, {32, 4, 1}, {2, 1, 1}, 0}};
    CK_PUSH(&arena, kernel.layout) = (struct ck_parameter){0, 8, "float const*", true};
    CK_PUSH(&arena, kernel.layout) = (struct ck_parameter){8, 4, "int", false};
    CK_PUSH(&arena, kernel.layout) = (struct ck_parameter){12, 4, "float", false};
    CK_PUSH(&arena, kernel.layout) = (struct ck_parameter){16, 8, NULL, true};
    CK_PUSH(&arena, area.kernels) = kernel;
    CK_PUSH(&arena, area.kernels) = (struct ck_kernel){"plain", "plain", "", .tiers = 1};
    CK_PUSH(&arena, area.globals) =
        (struct ck_global){"ns::gain", "_ZN2ns4gainE", 1, UINT64_C(5) << 30, true};
    return area;
}

static struct ck_area pack(const struct ck_area *area, enum ck_compression compression)
{
    const struct ck_bytes images[] = {IMAGE, IMAGE, IMAGE, IMAGE, IMAGE, IMAGE};
    return seal(pack_area(&arena, area, images, compression));
}

#ifndef _WIN32
static json_t *manifest_of(struct ck_area *area)
{
    const struct ck_table table = {"table", .areas = {area, 1, 1}};
    json_t *entry = json_pack("{s:s, s:s}", "name", area->name, "digest", ck_hex(area->digest).text);
    area_to_json(area, NULL, entry);
    json_t *manifest = json_owned(&arena, manifest_start(&table));
    json_object_set_new(manifest, "areas", json_pack("[o]", entry));
    return manifest;
}
#endif

static void assert_is_full(const struct ck_area *area)
{
    assert_int_equal(area->tiers.count, 1);
    assert_string_equal(area->jit_options, "-maxrregcount=64 --fmad false");
    assert_true(area->kernels.count == 2 && area->globals.count == 1);
    const struct ck_kernel *kernel = area->kernels.items;
    assert_string_equal(kernel->name, "größe<float, 64>");
    assert_string_equal(kernel->symbol, "_Z1k");
    assert_string_equal(kernel->signature, "k(float const*)");
    const struct ck_bounds bounds = {1024, {32, 4, 1}, {2, 1, 1}, 0};
    assert_memory_equal(&kernel->bounds, &bounds, sizeof bounds);
    const struct ck_parameter *parameters = kernel->layout.items;
    assert_string_equal(parameters[0].type, "float const*");
    assert_string_equal(parameters[2].type, "float");
    assert_true(parameters[0].is_pointer && !parameters[1].is_pointer);
    assert_true(parameters[3].offset == 16 && parameters[3].size == 8 && parameters[3].is_pointer);
    assert_null(parameters[3].type);
    assert_string_equal(kernel[1].symbol, "plain");
    const struct ck_global *variable = area->globals.items;
    assert_string_equal(variable->name, "ns::gain");
    assert_string_equal(variable->symbol, "_ZN2ns4gainE");
    assert_true(variable->size == UINT64_C(5) << 30 && variable->is_constant && variable->tiers == 1);
}

CASE(a_blob_and_a_manifest_both_carry_the_whole_model)
{
    const struct ck_area area = full_area();
    struct ck_area read = pack(&area, CK_COMPRESS_FAST);
    assert_is_full(&read);
#ifndef _WIN32
    json_t *manifest = manifest_of(&read);
    struct ck_table listed;
    assert_true(manifest_read(&arena, manifest, &listed));
    assert_is_full(listed.areas.items);

    json_t *entry = json_array_get(json_object_get(manifest, "areas"), 0);
    json_object_del(entry, "jit_options");
    assert_false(manifest_read(&arena, manifest, &listed));
    assert_holds(cukiln_error_message(), "edited");
#endif
}

CASE(a_handle_changes_when_two_parameters_of_one_size_change_places)
{
    struct ck_area area = full_area();
    const struct ck_area before = pack(&area, CK_COMPRESS_FAST);
    area.kernels.items[0].layout.items[1].type = "float";
    area.kernels.items[0].layout.items[2].type = "int";
    const struct ck_area after = pack(&area, CK_COMPRESS_FAST);
    assert_int_not_equal(ck_kernel_handle(&before, &before.kernels.items[0]).check,
                         ck_kernel_handle(&after, &after.kernels.items[0]).check);
    assert_int_equal(ck_kernel_handle(&before, &before.kernels.items[1]).check,
                     ck_kernel_handle(&after, &after.kernels.items[1]).check);
}

CASE(an_index_is_unpacked_only_when_its_area_is_used)
{
    const struct ck_part *index = &fixture.areas[0].blob->index.part;
    char *byte = &fixture.packed[0].data[index->offset + index->packed_size / 2];
    *byte ^= 1;
    assert_ok(open_on("86", DEFAULTS));
    assert_ok(cukiln_resolve(runtime, area_of(&fixture, 0), &(cukiln_identity){0}));
    assert_ok(cukiln_function(runtime, kernel_of(&fixture, 1, "saxpy"), &(struct CUfunc_st *){NULL}));
    assert_fails(cukiln_function(runtime, kernel_of(&fixture, 0, "saxpy"), &(struct CUfunc_st *){NULL}),
                 CUKILN_ERROR_DAMAGED, "its index");
    assert_int_equal(fake_counts().loads, 1);
    *byte ^= 1;
    assert_ok(cukiln_function(runtime, kernel_of(&fixture, 0, "saxpy"), &(struct CUfunc_st *){NULL}));
}

CASE(the_smallest_packing_needs_its_codec_from_the_table_or_the_options)
{
    fixture = make_fixture(
        &arena, "demo", (struct sketch[]){{.name = "gemm", USUAL, .compression = CK_COMPRESS_SMALLEST}, {0}});
    assert_fails(open_on("86", DEFAULTS), CUKILN_ERROR_FORMAT, "--compress smallest", "cukiln::lzma");
    assert_ok(open_on("86", (cukiln_options){.lzma = cukiln_lzma_unpack}));
    assert_holds(saxpy(), "86");

    static cukiln_unpack_fn *const lzma = cukiln_lzma_unpack;
    const cukiln_blob areas[] = {fixture.table.areas[0], {&lzma, sizeof lzma}};
    fixture.table.areas = areas;
    fixture.table.format |= CUKILN_TABLE_NAMES_LZMA;
    assert_ok(open_on("90", DEFAULTS));
    assert_holds(saxpy(), "90");
}

CASE(jit_gets_the_options_and_a_cubin_does_not)
{
    fixture = make_fixture(
        &arena, "demo", (struct sketch[]){{.name = "gemm", USUAL, .jit_options = "-maxrregcount=64"}, {0}});
    assert_ok(open_on("89", DEFAULTS));
    assert_holds(saxpy(), "JIT");
    assert_string_equal(fake_last_options(), "-maxrregcount=64");
    assert_ok(open_on("86", DEFAULTS));
    assert_holds(saxpy(), "sm_86");
    assert_string_equal(fake_last_options(), "");
}

static cukiln_status read_blob(struct ck_packed blob)
{
    return ck_area_read_in(&arena, blob.data, blob.size, &(struct ck_area){0});
}

static size_t offset_of(struct ck_packed blob, const char *text)
{
    const char *found = memmem(blob.data, blob.size, text, strlen(text));
    assert_non_null(found);
    return (size_t)(found - blob.data);
}

CASE(an_unknown_record_is_skipped_only_if_it_is_optional)
{
    const struct ck_area area = full_area();
    const struct ck_area packed = pack(&area, CK_COMPRESS_NONE);
    const struct ck_packed blob = blob_of(&packed);
    const size_t tag = offset_of(blob, "-maxrregcount") - 2;
    assert_ok(read_blob(forge(&arena, blob, tag, CK_FIRST_OPTIONAL_TAG, 1)));
    assert_fails(read_blob(forge(&arena, blob, tag, CK_FIRST_OPTIONAL_TAG - 1, 1)), CUKILN_ERROR_FORMAT,
                 "later");

    const size_t index_packing = directory_offset(blob) + CK_DIRECTORY_START + 1;
    assert_fails(read_blob(forge(&arena, blob, index_packing, CK_PACKING_END, 1)), CUKILN_ERROR_FORMAT,
                 "later");
    assert_fails(read_blob(forge(&arena, blob, CK_HEADER_FORMAT, 4, 4)), CUKILN_ERROR_FORMAT, "later");
    blob.data[index_packing] = CK_PACKING_END;
    assert_fails(read_blob(blob), CUKILN_ERROR_DAMAGED, "checksum");

    cukiln_table later = fixture.table;
    later.format = 4;
    assert_fails(cukiln_open(&later, NULL, &runtime), CUKILN_ERROR_FORMAT, "later");
    assert_fails(cukiln_open(&(cukiln_table){.format = 2, .name = "empty"}, NULL, &runtime),
                 CUKILN_ERROR_DAMAGED, "0 areas");
}

CASE(a_forged_blob_is_refused_with_its_reason)
{
    const struct ck_area area = full_area();
    const struct ck_area packed = pack(&area, CK_COMPRESS_NONE);
    const struct ck_packed blob = blob_of(&packed);
    const size_t name = CK_HEADER_SIZE + 2;
    const size_t artifacts = name + sizeof "area" + 3;
    const size_t summary = artifacts + area.artifacts.count * CK_ARTIFACT_SIZE + 2;
    const size_t kernel_count = summary + (packed.blob->index.part.size < 0x80 ? 1 : 2);
    const size_t head_end = ck_head_size(&packed);
    const size_t last_entry = packed.blob->index.part.offset - 4;
    const size_t first_type = offset_of(blob, "\x02\x01\x01\x04") + 6;
    const struct {
        size_t offset;
        uint64_t value;
        size_t size;
        const char *reason;
    } cases[] = {
        {name, 0x2f2e2e, 3, "area's name"}, /* ../ */
        {name + 4, 'x', 1, "not terminated"},
        {artifacts - 3, CK_OUTLINE_NAME, 1, "add up"}, /* a tag twice */
        {artifacts + CK_ARTIFACT_BYTES, 1 << 29, 4, "larger than the limit"},
        {artifacts + CK_ARTIFACT_SM, 80, 4, "does not belong"},
        {kernel_count, 100, 1, "add up"},
        {kernel_count, 1, 1, "do not fill"},
        {kernel_count + 1, 3, 1, "do not fill"},
        {first_type, 127, 1, "do not fill"},
        {offset_of(blob, "plain"), 'a', 1, "out of order"},
        {offset_of(blob, "plain") + 1, 0x1b, 1, "not printable"},
        {offset_of(blob, "ö"), 0x9bc2, 2, "not printable"}, /* a control character of two bytes */
        {offset_of(blob, "ö") + 1, 'x', 1, "not printable"},
        {head_end - 1, 0x80, 1, "do not fill"},
        {last_entry + 3, 127, 1, "out of place"},
        {last_entry + 2, (uint64_t)CK_CODEC_SAME * 2, 1, "disagrees"},
        {last_entry, 99 | CK_TRANSFORM_NONE << 8 | (CK_CODEC_ZSTD * 2 + 1) << 16, 3, "a prefix is not"},
        {last_entry, 5 | CK_TRANSFORM_NONE << 8 | (CK_CODEC_ZSTD * 2 + 1) << 16, 3, "nested"}, /* its own */
    };
    for (size_t i = 0; i < CK_COUNT(cases); i++)
        assert_fails(read_blob(forge(&arena, blob, cases[i].offset, cases[i].value, cases[i].size)),
                     CUKILN_ERROR_DAMAGED, cases[i].reason);
}

/* Writes the full area with these artifacts, whatever they claim, and reads it back. */
static bool reads(const struct ck_packed_artifact artifacts[6])
{
    const struct ck_area area = full_area();
    const struct ck_packed blob = ck_write_blob(&arena, &area, artifacts, CK_COMPRESS_NONE);
    return ck_seal(&arena, "table", &blob, 1, &(struct ck_table){0});
}

CASE(parts_and_chains_are_held_to_their_limits)
{
    struct ck_packed_artifact artifacts[6];
    for (size_t i = 0; i < 6; i++)
        artifacts[i] = ck_store_artifact(IMAGE);
    struct ck_payload *first = &artifacts[0].payload;
    first->transform = CK_TRANSFORM_CUBIN;
    first->parts[CK_PART_MAIN].size = (uint32_t)ck_largest_transformed((uint32_t)IMAGE.size) + 1;
    assert_false(reads(artifacts));
    first->parts[CK_PART_MAIN].size--;
    first->code_offset = 8;
    first->parts[CK_PART_CODE].size = 16;
    assert_true(reads(artifacts));
    first->code_offset++;
    assert_false(reads(artifacts));

    artifacts[0] = ck_store_artifact(IMAGE);
    for (uint32_t i = 1; i < 6; i++) {
        artifacts[i].payload.prefix = i - 1;
        artifacts[i].payload.parts[CK_PART_MAIN].uses_prefix = true;
        assert_int_equal(reads(artifacts), i <= CK_MAX_PREFIX_DEPTH);
    }
    assert_holds(cukiln_error_message(), "nested");
}

CASE(nothing_can_hide_beside_a_frame)
{
    make_table("80");
    const struct ck_packed blob = fixture.packed[0];
    const struct ck_part part = fixture.areas[0].blob->payloads[0].parts[CK_PART_MAIN];
    struct ck_packed longer = {ck_alloc(&arena, blob.size + 16, 1), blob.size + 16};
    memcpy(longer.data, blob.data, blob.size);
    longer = forge(&arena, longer, CK_HEADER_LENGTH, longer.size, 8);
    assert_true(passes_audit(longer));

    longer = forge(&arena, longer, part.offset + part.packed_size,
                   ZSTD_MAGIC_SKIPPABLE_START | UINT64_C(4) << 32, 8);
    assert_false(passes_audit(longer));
    assert_holds(cukiln_error_message(), "hidden");

    const uint32_t size = part.packed_size + 12;
    assert_in_range(part.packed_size, 0x80, 0x3000); /* so that its number has two bytes */
    const size_t last_number = fixture.areas[0].blob->index.part.offset - 2;
    assert_false(passes_audit(forge(&arena, longer, last_number, (size & 0x7f) | 0x80 | size >> 7 << 8, 2)));
    assert_holds(cukiln_error_message(), "does not unpack");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_blob_and_a_manifest_both_carry_the_whole_model),
        TEST(a_handle_changes_when_two_parameters_of_one_size_change_places),
        TEST(an_index_is_unpacked_only_when_its_area_is_used),
        TEST(the_smallest_packing_needs_its_codec_from_the_table_or_the_options),
        TEST(jit_gets_the_options_and_a_cubin_does_not),
        TEST(an_unknown_record_is_skipped_only_if_it_is_optional),
        TEST(a_forged_blob_is_refused_with_its_reason),
        TEST(parts_and_chains_are_held_to_their_limits),
        TEST(nothing_can_hide_beside_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
