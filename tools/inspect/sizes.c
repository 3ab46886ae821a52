/* Compression mixes the kernels of an artifact, so each is given a share of its stored bytes in proportion to
 * its unpacked ones. Each of the three views adds up to the same totals. */
#include "inspect/sizes.h"

#include "pack/blobs.h"
#include "report/console.h"
#include "report/grid.h"
#include "syntax/symbol.h"

#include <string.h>

#define NO_KERNEL "(outside any kernel)"
#define UNDECODED "(not decoded)"
#define INDEXES "(indexes and headers)"

enum {
    MOST_KERNELS_SHOWN = 20
};

struct size {
    uint64_t stored;
    uint64_t unpacked;
};

struct row {
    const char *name;
    struct size size;
    size_t count; /* of artifacts, or of a kernel's different symbols */
};

struct view {
    const char *title;
    const char *key;
    const char *count_title;
    CK_LIST(struct row) rows;
    json_t *indexes; /* of the rows, by name */
};

struct sizes {
    struct ck_arena *arena;
    struct view places;
    struct view targets;
    struct view kernels;
    json_t *symbol_rows; /* the index of each symbol's row among the kernels */
};

static struct view start_view(struct ck_arena *arena, const char *title, const char *key,
                              const char *count_title)
{
    return (struct view){title, key, count_title, .indexes = json_owned(arena, json_object())};
}

static struct row *find_row(struct ck_arena *arena, struct view *view, const char *name)
{
    const size_t index = json_number_key(view->indexes, name);
    if (index >= view->rows.count)
        CK_PUSH(arena, view->rows) = (struct row){.name = ck_format(arena, "%s", name)};
    return &view->rows.items[index];
}

static void add_to_row(struct row *row, struct size size, size_t count)
{
    row->size.stored += size.stored;
    row->size.unpacked += size.unpacked;
    row->count += count;
}

static struct row *find_kernel_row(struct sizes *sizes, const char *symbol)
{
    const json_t *index = json_object_get(sizes->symbol_rows, symbol);
    if (index)
        return &sizes->kernels.rows.items[json_integer_value(index)];
    struct ck_arena scratch = {0};
    struct row *row = find_row(sizes->arena, &sizes->kernels, ck_symbol_family(&scratch, symbol));
    ck_arena_free(&scratch);
    json_object_set_new_nocheck(sizes->symbol_rows, symbol, json_integer(row - sizes->kernels.rows.items));
    row->count++;
    return row;
}

/* What no kernel takes goes to the row `rest_name`. */
static void add_kernels(struct sizes *sizes, struct size whole, kernel_sizes kernels, const char *rest_name)
{
    struct size rest = whole;
    CK_EACH (const struct kernel_size, kernel, kernels) {
        if (kernel->size > rest.unpacked || whole.unpacked == 0)
            continue;
        const struct size share = {kernel->size * whole.stored / whole.unpacked, kernel->size};
        add_to_row(find_kernel_row(sizes, kernel->symbol), share, 0);
        rest.stored -= share.stored;
        rest.unpacked -= share.unpacked;
    }
    add_to_row(find_row(sizes->arena, &sizes->kernels, rest_name), rest, 0);
}

static void add_code(struct sizes *sizes, const char *place, const char *target, struct size size,
                     size_t count)
{
    add_to_row(find_row(sizes->arena, &sizes->places, place), size, count);
    add_to_row(find_row(sizes->arena, &sizes->targets, target), size, count);
}

static bool add_artifact(struct sizes *sizes, const char *place, const struct ck_area *area,
                         const struct ck_artifact *artifact, struct size size)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    struct code_facts facts;
    const bool is_cubin = artifact->kind == CUKILN_KIND_CUBIN;
    const bool measured =
        ck_unpack_in(&scratch, area, artifact, &bytes) &&
        (is_cubin ? measure_cubin(&scratch, bytes, &facts) : measure_ptx(&scratch, bytes, &facts));
    if (measured) {
        const cukiln_tier cubin_target = {(uint16_t)artifact->sm, artifact->tier.suffix};
        const struct ck_label target = is_cubin ? ck_label("sm_%s", ck_tier_label(cubin_target).text)
                                                : ck_label("compute_%s", ck_tier_label(artifact->tier).text);
        add_code(sizes, place, target.text, size, 1);
        add_kernels(sizes, size, facts.kernels, NO_KERNEL);
    }
    ck_arena_free(&scratch);
    return measured;
}

static bool add_area(struct sizes *sizes, const struct ck_area *area)
{
    const char *place = ck_format(sizes->arena, "%s.%s", area->table, area->name);
    uint64_t rest = area->blob->source.size;
    for (size_t i = 0; i < area->artifacts.count; i++) {
        const struct ck_artifact *artifact = &area->artifacts.items[i];
        if (!artifact->shipped)
            continue;
        struct size size = {0, artifact->size};
        for (size_t part = 0; part < CK_PARTS; part++)
            size.stored += area->blob->payloads[i].parts[part].packed_size;
        if (!add_artifact(sizes, place, area, artifact, size))
            return false;
        rest -= size.stored;
    }
    add_code(sizes, place, INDEXES, (struct size){rest, rest}, 0);
    add_kernels(sizes, (struct size){rest, rest}, (kernel_sizes){0}, INDEXES);
    return true;
}

static void add_file(struct sizes *sizes, const struct foreign_file *file)
{
    CK_EACH (const struct foreign_module, module, file->modules) {
        CK_EACH (const struct foreign_entry, entry, module->entries) {
            const bool is_decoded = !entry->fault && !foreign_is_opaque(entry);
            const uint64_t stored = entry->header.stored_size;
            const struct size size = {stored, is_decoded ? entry->header.size : stored};
            add_code(sizes, file->name, foreign_target(entry).text, size, 1);
            add_kernels(sizes, size, entry->facts.kernels, is_decoded ? NO_KERNEL : UNDECODED);
        }
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    if (a->size.stored != b->size.stored)
        return a->size.stored < b->size.stored ? 1 : -1;
    return strcmp(a->name, b->name);
}

static struct row sum_from(const struct view *view, size_t first)
{
    struct row sum = {0};
    for (size_t i = first; i < view->rows.count; i++)
        add_to_row(&sum, view->rows.items[i].size, view->rows.items[i].count);
    return sum;
}

static void print_row(struct grid *grid, const struct row *row, const char *name, uint64_t total)
{
    GRID_ROW(grid, size_text(grid->arena, row->size.stored),
             ck_label("%.1f%%", total ? 100.0 * (double)row->size.stored / (double)total : 0.0).text,
             size_text(grid->arena, row->size.unpacked), row->count ? ck_label("%zu", row->count).text : "",
             name);
}

static void print_view(struct ck_arena *arena, const struct view *view, size_t most_rows)
{
    const uint64_t total = sum_from(view, 0).size.stored;
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "stored", "share", "unpacked", view->count_title, view->title);
    for (size_t i = 0; i < view->rows.count && i < most_rows; i++)
        print_row(&grid, &view->rows.items[i], view->rows.items[i].name, total);
    if (view->rows.count > most_rows) {
        const struct row rest = sum_from(view, most_rows);
        print_row(&grid, &rest,
                  ck_format(arena, "(%zu more, which --kernels shows)", view->rows.count - most_rows), total);
    }
    print_line("%s", "");
    grid_print(&grid, "  ");
}

static json_t *view_json(const struct view *view)
{
    json_t *list = json_array();
    CK_EACH (const struct row, row, view->rows)
        json_array_append_new(list, json_pack("{s:o, s:I, s:I, s:I}", "name", json_lenient(row->name),
                                              "stored_size", (json_int_t)row->size.stored, "size",
                                              (json_int_t)row->size.unpacked, view->count_title,
                                              (json_int_t)row->count));
    return list;
}

bool report_sizes(const struct contents *contents, bool every_kernel, struct report *report)
{
    struct ck_arena *arena = report->arena;
    struct sizes sizes = {arena, start_view(arena, "file or area", "places", "artifacts"),
                          start_view(arena, "target", "targets", "artifacts"),
                          start_view(arena, "kernel", "kernels", "instances"),
                          json_owned(arena, json_object())};
    CK_EACH (const struct ck_area, area, contents->blobs) /* every copy takes room */
        if (!add_area(&sizes, area))
            return false;
    CK_EACH (const struct foreign_file, file, contents->foreign)
        add_file(&sizes, file);

    const struct size total = sum_from(&sizes.places, 0).size;
    report_key(report, "stored_size", json_integer((json_int_t)total.stored));
    report_key(report, "size", json_integer((json_int_t)total.unpacked));
    report_line(report, "%s of device code as it is stored, and %s unpacked", size_text(arena, total.stored),
                size_text(arena, total.unpacked));
    struct view *views[] = {&sizes.places, &sizes.targets, &sizes.kernels};
    for (size_t i = 0; i < CK_COUNT(views); i++) {
        CK_SORT(views[i]->rows, compare_rows);
        if (report->as_json)
            report_key(report, views[i]->key, view_json(views[i]));
        else
            print_view(arena, views[i],
                       views[i] == &sizes.kernels && !every_kernel ? MOST_KERNELS_SHOWN : SIZE_MAX);
    }
    return true;
}
