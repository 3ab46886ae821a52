#include "table/format2.h"

#include "table/directory.h"
#include "table/fatbin.h"

#include <string.h>

static const char malformed[] = "its parts do not add up to its size";

static bool is_terminated(struct ck_slice text)
{
    return text.size == 0 || text.bytes[text.size - 1] == '\0';
}

/* Gives the record of each known tag, which is empty if there is none. */
static const char *read_records(const struct ck_area *area, struct ck_slice bytes,
                                struct ck_slice records[CK_KNOWN_TAGS])
{
    const uint32_t known_tags = area->format == CK_FORMAT_2 ? CK_FORMAT_2_TAGS : CK_KNOWN_TAGS;
    struct ck_cursor cursor = ck_cursor(bytes);
    for (size_t i = 0; i < CK_KNOWN_TAGS; i++)
        records[i] = (struct ck_slice){bytes.bytes, 0};
    for (uint64_t lowest = 0; cursor.next < cursor.end;) {
        const uint32_t tag = ck_cursor_number(&cursor);
        const struct ck_slice record = ck_cursor_slice(&cursor);
        if (cursor.failed || tag < lowest)
            return malformed;
        if (tag < known_tags)
            records[tag] = record;
        else if (tag < CK_FIRST_OPTIONAL_TAG)
            return ck_fault_later_format;
        lowest = (uint64_t)tag + 1;
    }
    return NULL;
}

static const char *read_index_summary(struct ck_slice record, struct ck_index *index)
{
    struct ck_cursor cursor = ck_cursor(record);
    index->part.size = ck_cursor_number(&cursor);
    index->kernel_count = ck_cursor_number(&cursor);
    index->parameter_count = ck_cursor_number(&cursor);
    index->variable_count = ck_cursor_number(&cursor);
    index->sha256 = ck_cursor_bytes(&cursor, sizeof(struct ck_digest)).bytes;
    const uint64_t least = (uint64_t)index->kernel_count * CK_SMALLEST_KERNEL +
                           (uint64_t)index->parameter_count * CK_SMALLEST_PARAMETER +
                           (uint64_t)index->variable_count * CK_SMALLEST_VARIABLE;
    if (index->kernel_count > CK_MAX_KERNELS || index->part.size > CK_MAX_ARTIFACT_SIZE)
        return "its number of artifacts or kernels is past the limit";
    return ck_cursor_finished(&cursor) && least <= index->part.size ? NULL : malformed;
}

static const char *read_fatbin_headers(struct ck_area *area, struct ck_slice record)
{
    struct ck_cursor cursor = ck_cursor(record);
    area->is_fatbin = true;
    CK_EACH (struct ck_artifact, artifact, area->artifacts) {
        const struct ck_slice header = artifact->fatbin_header = ck_cursor_slice(&cursor);
        cursor.failed |= header.size < CK_ENTRY_FIELDS_END;
    }
    return ck_cursor_finished(&cursor) ? NULL : malformed;
}

static const char *read_outline(struct ck_area *area)
{
    struct ck_index *index = &area->blob->index;
    struct ck_slice records[CK_KNOWN_TAGS];
    const char *fault = read_records(area, area->blob->contents, records);
    if (!fault)
        fault = read_index_summary(records[CK_OUTLINE_INDEX], index);
    if (fault)
        return fault;

    const struct ck_slice name = records[CK_OUTLINE_NAME];
    const struct ck_slice options = records[CK_OUTLINE_JIT_OPTIONS];
    const struct ck_slice artifacts = records[CK_OUTLINE_ARTIFACTS];
    if (name.size == 0 || !is_terminated(name) || !is_terminated(options))
        return "its names are not terminated";
    if (artifacts.size % CK_ARTIFACT_SIZE != 0)
        return malformed;
    area->name = (const char *)name.bytes;
    area->jit_options = options.size > 1 ? (const char *)options.bytes : NULL;
    fault = ck_read_artifacts(area, artifacts.bytes, artifacts.size / CK_ARTIFACT_SIZE,
                              (uint64_t)index->part.size * CK_INDEX_COST);
    const struct ck_slice headers = records[CK_OUTLINE_FATBIN_HEADERS];
    return fault || headers.size == 0 ? fault : read_fatbin_headers(area, headers);
}

const char *ck_format2_read(struct ck_area *area)
{
    const char *fault = read_outline(area);
    return fault ? fault : ck_directory_read(area);
}

struct index_reader {
    struct ck_cursor numbers; /* of the kernels, and then of the variables */
    struct ck_cursor names;
    struct ck_slice types;
    struct ck_parameter *next_parameter;
    uint32_t parameters_left;
    const char *previous_name;
};

static const char *read_text(struct index_reader *reader)
{
    struct ck_cursor *names = &reader->names;
    const char *text = names->next < names->end ? (const char *)names->next : "";
    ck_cursor_bytes(names, strlen(text) + 1);
    return text;
}

static uint64_t read_wide_number(struct index_reader *reader)
{
    const uint64_t low = ck_cursor_number(&reader->numbers);
    return low | (uint64_t)ck_cursor_number(&reader->numbers) << 32;
}

/* A kernel and a variable both start with a name, in order, and a symbol that is empty if it is the same. */
static void read_names(struct index_reader *reader, const char **name, const char **symbol)
{
    *name = read_text(reader);
    *symbol = read_text(reader);
    if (**symbol == '\0')
        *symbol = *name;
    if (**name == '\0' || strcmp(reader->previous_name, *name) > 0)
        reader->names.failed = true;
    reader->previous_name = *name;
}

static void read_dimensions(struct ck_cursor *numbers, cukiln_dim3 *dimensions)
{
    dimensions->x = ck_cursor_number(numbers);
    dimensions->y = ck_cursor_number(numbers);
    dimensions->z = ck_cursor_number(numbers);
}

static void read_parameter(struct index_reader *reader, struct ck_parameter *parameter)
{
    parameter->offset = (uint16_t)ck_cursor_number(&reader->numbers);
    parameter->size = (uint16_t)ck_cursor_number(&reader->numbers);
    const uint32_t type = ck_cursor_number(&reader->numbers);
    const uint32_t place = type / 2; /* one more than its offset among the types */
    parameter->is_pointer = type % 2;
    parameter->type = NULL;
    if (place > reader->types.size)
        reader->numbers.failed = true;
    else if (place > 0)
        parameter->type = (const char *)reader->types.bytes + place - 1;
}

static void read_kernel(struct index_reader *reader, struct ck_kernel *kernel)
{
    read_names(reader, &kernel->name, &kernel->symbol);
    kernel->signature = read_text(reader);
    kernel->tiers = read_wide_number(reader);
    kernel->bounds.max_threads = ck_cursor_number(&reader->numbers);
    read_dimensions(&reader->numbers, &kernel->bounds.block);
    read_dimensions(&reader->numbers, &kernel->bounds.cluster);
    kernel->bounds.grid_counts_clusters = 0;
    const uint32_t count = ck_cursor_number(&reader->numbers);
    if (count > reader->parameters_left) {
        reader->numbers.failed = true;
        return;
    }
    kernel->layout = (ck_layout){reader->next_parameter, count, 0};
    reader->parameters_left -= count;
    for (uint32_t i = 0; i < count; i++)
        read_parameter(reader, reader->next_parameter++);
}

static void read_variable(struct index_reader *reader, struct ck_global *variable)
{
    read_names(reader, &variable->name, &variable->symbol);
    variable->tiers = read_wide_number(reader);
    variable->size = read_wide_number(reader);
    variable->is_constant = ck_cursor_number(&reader->numbers) != 0;
}

/* The area gets its lists only once they are whole. */
static const char *read_lists(struct ck_area *area, const struct ck_slice records[CK_KNOWN_TAGS])
{
    const struct ck_index *index = &area->blob->index;
    struct ck_kernel *kernels = (struct ck_kernel *)index->memory.bytes;
    struct ck_global *variables = (struct ck_global *)(kernels + index->kernel_count);
    struct index_reader reader = {
        .numbers = ck_cursor(records[CK_INDEX_KERNELS]),
        .names = ck_cursor(records[CK_INDEX_NAMES]),
        .types = records[CK_INDEX_TYPES],
        .next_parameter = (struct ck_parameter *)(variables + index->variable_count),
        .parameters_left = index->parameter_count,
        .previous_name = "",
    };
    if (!is_terminated(records[CK_INDEX_NAMES]) || !is_terminated(reader.types))
        return "its names are not terminated";
    for (uint32_t i = 0; i < index->kernel_count; i++)
        read_kernel(&reader, &kernels[i]);
    const bool kernels_fill = ck_cursor_finished(&reader.numbers) && reader.parameters_left == 0;

    reader.numbers = ck_cursor(records[CK_INDEX_VARIABLES]);
    reader.previous_name = "";
    for (uint32_t i = 0; i < index->variable_count; i++)
        read_variable(&reader, &variables[i]);
    if (!kernels_fill || !ck_cursor_finished(&reader.numbers) || !ck_cursor_finished(&reader.names))
        return "its kernels and variables are out of order, or do not fill its index";
    for (struct ck_cursor list = ck_cursor(records[CK_INDEX_CLUSTER_GRIDS]); list.next < list.end;) {
        const uint32_t position = ck_cursor_number(&list);
        if (list.failed || position >= index->kernel_count)
            return malformed;
        kernels[position].bounds.grid_counts_clusters = 1;
    }
    area->kernels = (ck_kernels){kernels, index->kernel_count, 0};
    area->globals = (ck_globals){variables, index->variable_count, 0};
    return NULL;
}

const char *ck_format2_read_index(struct ck_area *area)
{
    struct ck_index *index = &area->blob->index;
    const size_t lists = index->kernel_count * sizeof(struct ck_kernel) +
                         index->variable_count * sizeof(struct ck_global) +
                         index->parameter_count * sizeof(struct ck_parameter);
    if (!ck_memory_allocate(&index->memory, lists + index->part.size))
        return ck_fault_no_memory;
    uint8_t *bytes = index->memory.bytes + lists;
    const cukiln_status status = ck_part_unpack(area->blob, &index->part, (struct ck_slice){0}, bytes);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        return ck_fault_no_memory;
    if (status || !ck_digest_equal(ck_sha256(bytes, index->part.size), ck_digest_at(index->sha256)))
        return "its index does not match its digest";
    struct ck_slice records[CK_KNOWN_TAGS];
    const char *fault = read_records(area, (struct ck_slice){bytes, index->part.size}, records);
    return fault ? fault : read_lists(area, records);
}
