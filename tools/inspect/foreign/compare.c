#include "inspect/foreign/compare.h"

#include "manifest/code_summary.h"
#include "report/console.h"
#include "support/path.h"

#include <ctype.h>
#include <string.h>

enum {
    WHEEL_HASH_LENGTH = 8 /* auditwheel renames a library that it bundles to libx-0123abcd.so */
};

/* JSON objects serve here as sets and maps with names for keys. */
static json_t *new_map(struct ck_arena *arena)
{
    return json_owned(arena, json_object());
}

static json_int_t add_to_count(json_t *counts, const char *key, json_int_t change)
{
    const json_int_t count = json_integer_value(json_object_get(counts, key)) + change;
    json_object_set_new(counts, key, json_integer(count));
    return count;
}

static ck_strings missing_from(struct ck_arena *arena, ck_strings list, ck_strings others)
{
    json_t *known = new_map(arena);
    for (size_t i = 0; i < others.count; i++)
        json_object_set_new(known, others.items[i], json_true());
    ck_strings missing = {0};
    for (size_t i = 0; i < list.count; i++)
        if (!json_object_get(known, list.items[i]))
            ck_strings_add(arena, &missing, list.items[i]);
    return missing;
}

static const char *size_change_text(struct ck_arena *arena, foreign_files before, foreign_files now)
{
    const uint64_t old_size = foreign_add_up(before).stored_size;
    const uint64_t new_size = foreign_add_up(now).stored_size;
    const bool shrank = new_size < old_size;
    return ck_format(arena, "%s -> %s (%c%s)", size_text(arena, old_size), size_text(arena, new_size),
                     shrank ? '-' : '+',
                     size_text(arena, shrank ? old_size - new_size : new_size - old_size));
}

/* Each level asks more than the one before it. */
enum likeness {
    SAME_IN_FORMAT_1, /* which knew Tile IR and a whole group as entries of another kind */
    SAME_CODE,
    SAME_HEADERS,
    SAME_PACKING, /* the compression and the stored size of each entry */
    SAME_BYTES
};

static void hash_as_format_1(struct ck_hasher *hasher, struct foreign_entry entry)
{
    if (entry.header.group_offset > 0)
        return;
    if (entry.header.group_size)
        entry = (struct foreign_entry){.header.kind = CK_ENTRY_OTHER, .sha256 = entry.group_sha256};
    else if (entry.header.kind == CK_ENTRY_TILE_IR)
        entry.header.kind = CK_ENTRY_OTHER;
    ck_hash_string(hasher, foreign_target(&entry).text);
    ck_hash_bytes(hasher, &entry.sha256, sizeof entry.sha256);
}

static struct ck_hex module_digest(const struct foreign_module *module, enum likeness likeness)
{
    struct ck_hasher hasher = ck_hasher();
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        if (likeness == SAME_IN_FORMAT_1) {
            hash_as_format_1(&hasher, *entry);
            continue;
        }
        ck_hash_string(&hasher, foreign_target(entry).text);
        ck_hash_bytes(&hasher, &entry->sha256, sizeof entry->sha256);
        if (likeness >= SAME_HEADERS)
            ck_hash_bytes(&hasher, &entry->header_sha256, sizeof entry->header_sha256);
        if (likeness >= SAME_PACKING) {
            ck_hash_bytes(&hasher, &entry->header.packing, sizeof entry->header.packing);
            ck_hash_bytes(&hasher, &entry->header.stored_size, sizeof entry->header.stored_size);
        }
    }
    if (likeness == SAME_BYTES)
        ck_hash_bytes(&hasher, &module->stored_sha256, sizeof module->stored_sha256);
    return ck_hex(ck_hash_end(&hasher));
}

/* How many of the file's modules the other lacks. `first` is set to the first of them. */
static size_t count_unmatched(struct ck_arena *arena, const struct foreign_file *file,
                              const struct foreign_file *other, enum likeness likeness,
                              const struct foreign_module **first)
{
    json_t *counts = new_map(arena);
    CK_EACH (const struct foreign_module, module, other->modules)
        add_to_count(counts, module_digest(module, likeness).text, 1);
    size_t unmatched = 0;
    CK_EACH (const struct foreign_module, module, file->modules)
        if (module->role != FOREIGN_SET_ASIDE &&
            add_to_count(counts, module_digest(module, likeness).text, -1) < 0 && unmatched++ == 0)
            *first = module;
    return unmatched;
}

static bool knows_kernels(const struct foreign_file *file)
{
    bool knows = file->has_kernels;
    CK_EACH (const struct foreign_module, module, file->modules)
        knows |= module->summary != NULL;
    return knows;
}

/* A listing may have the kernels of each entry, and not their hashes. */
static json_t *kernels_without_hashes(struct ck_arena *arena, const struct foreign_module *module)
{
    json_t *kernels = new_map(arena);
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        CK_EACH (const struct kernel_size, kernel, entry->facts.kernels) {
            if (!json_object_get(kernels, kernel->symbol))
                json_object_set_new(kernels, kernel->symbol, json_object());
            json_object_set_new(json_object_get(kernels, kernel->symbol), foreign_target(entry).text,
                                json_null());
        }
    }
    return kernels;
}

static void add_kernels(struct kernel_comparison *comparison, enum side side, const struct foreign_file *file)
{
    struct ck_arena *arena = comparison->arena;
    comparison->places.items[comparison->places.count - 1].targets[side] =
        foreign_targets(arena, foreign_only(file));
    CK_EACH (const struct foreign_module, module, file->modules) {
        json_t *kernels =
            module->summary ? code_summary_kernels(module->summary) : kernels_without_hashes(arena, module);
        const char *symbol;
        json_t *by_target;
        json_object_foreach (kernels, symbol, by_target) {
            struct kernel_code code = kernel_in_last_place(comparison, side, symbol, symbol);
            json_t *hash;
            json_object_foreach (by_target, code.target, hash) {
                code.sha256 = json_string_value(hash);
                CK_PUSH(arena, comparison->codes) = code;
            }
        }
    }
}

/* Either file may be NULL. */
static void add_place(struct kernel_comparison *comparison, const struct foreign_file *before,
                      const struct foreign_file *now)
{
    if ((before && !knows_kernels(before)) || (now && !knows_kernels(now)))
        return;
    CK_PUSH(comparison->arena, comparison->places) =
        (struct kernel_place){.file = (now ? now : before)->name};
    if (before)
        add_kernels(comparison, SIDE_OLD, before);
    if (now)
        add_kernels(comparison, SIDE_NEW, now);
}

/* Reports the targets that `file` has and `other` lacks. */
static void report_extra_targets(struct findings *findings, const char *kind, const char *name,
                                 const struct foreign_file *file, const struct foreign_file *other)
{
    struct ck_arena scratch = {0};
    const ck_strings targets = missing_from(&scratch, foreign_targets(&scratch, foreign_only(file)),
                                            foreign_targets(&scratch, foreign_only(other)));
    for (size_t i = 0; i < targets.count; i++) {
        finding(findings, kind, "%s: target %s", name, targets.items[i]);
        finding_details(findings, json_pack("{s:s, s:s}", "file", name, "target", targets.items[i]));
    }
    ck_arena_free(&scratch);
}

/* Modules have no names, so one that has changed is one that is gone and one that is new. */
static const char *counts_text(struct ck_arena *arena, const char *noun, size_t gone, size_t fresh)
{
    if (gone == fresh)
        return ck_format(arena, "%s changed", count_text(arena, fresh, noun));
    if (gone == 0 || fresh == 0)
        return ck_format(arena, "%s %s", count_text(arena, gone + fresh, noun), gone ? "lost" : "added");
    return ck_format(arena, "%s replaced by %zu", count_text(arena, gone, noun), fresh);
}

static struct ck_label first_new_text(const struct foreign_file *file, const struct foreign_module *first,
                                      size_t fresh)
{
    return ck_label(" (%snumber %zu)", fresh > 1 ? "the first is " : "", foreign_module_number(file, first));
}

/* For files with the same code. A fatbin may be packed anew. But one that is packed as before must have the
 * same bytes, even those that nothing is known to read. */
static void compare_headers(struct findings *findings, struct ck_arena *scratch, const char *kind,
                            const struct foreign_file *before, const struct foreign_file *now)
{
    const struct foreign_module *first = NULL;
    const size_t changed = count_unmatched(scratch, now, before, SAME_HEADERS, &first);
    if (changed > 0) {
        finding(findings, kind, "%s: %s with the same code and other headers, which hold JIT's options%s",
                now->name, count_text(scratch, changed, "fatbin"), first_new_text(now, first, changed).text);
        return;
    }
    const size_t repacked = count_unmatched(scratch, now, before, SAME_PACKING, &first);
    const size_t altered = count_unmatched(scratch, now, before, SAME_BYTES, &first) - repacked;
    if (altered > 0)
        finding(findings, kind, "%s: %s with the same code and compression, and other stored bytes",
                now->name, count_text(scratch, altered, "fatbin"));
}

/* `kind` is that of the finding that sums the differences up. Returns whether their code differs. */
static bool compare_files(struct findings *findings, const char *kind, const struct foreign_file *before,
                          const struct foreign_file *now)
{
    struct ck_arena scratch = {0};
    const struct foreign_module *first = NULL;
    const bool has_header_hashes = before->has_header_hashes && now->has_header_hashes;
    const enum likeness likeness = has_header_hashes ? SAME_CODE : SAME_IN_FORMAT_1;
    const size_t gone = count_unmatched(&scratch, before, now, likeness, &first);
    const size_t fresh = count_unmatched(&scratch, now, before, likeness, &first);
    if (gone + fresh > 0) {
        finding(findings, kind, "%s: %s%s; %s", now->name,
                counts_text(&scratch, foreign_noun(foreign_only(now)), gone, fresh),
                fresh ? first_new_text(now, first, fresh).text : "",
                size_change_text(&scratch, foreign_only(before), foreign_only(now)));
        finding_details(findings, json_pack("{s:s, s:I, s:I}", "file", now->name, "modules_lost",
                                            (json_int_t)gone, "modules_added", (json_int_t)fresh));
        report_extra_targets(findings, "lost", now->name, before, now);
        report_extra_targets(findings, "added", now->name, now, before);
    } else if (has_header_hashes) {
        compare_headers(findings, &scratch, kind, before, now);
    }
    ck_arena_free(&scratch);
    return gone + fresh > 0;
}

static const char *name_as_it_is(struct ck_arena *arena, const char *name)
{
    (void)arena;
    return name;
}

/* "x-1.2/libx-0123abcd.so.1.2" becomes "x/libx.so". */
static const char *name_without_versions(struct ck_arena *arena, const char *name)
{
    struct ck_text text = ck_text(arena);
    while (*name) {
        if (*name == '-' && strspn(name + 1, "0123456789abcdef") == WHEEL_HASH_LENGTH)
            name += 1 + WHEEL_HASH_LENGTH;
        else if ((*name == '-' || *name == '.') && isdigit((unsigned char)name[1]))
            name += 1 + strspn(name + 1, "0123456789");
        else
            ck_append(&text, name++, 1);
    }
    return ck_text_bytes(&text).data;
}

/* Which earlier file each present one is. */
struct pairing {
    const struct foreign_file **earlier; /* for each present file; NULL for a new one */
    bool *is_paired;                     /* for each earlier file */
};

static void pair_by(struct ck_arena *arena, const char *(*key_of)(struct ck_arena *, const char *),
                    foreign_files before, foreign_files now, const struct pairing *pairing)
{
    json_t *indexes = new_map(arena);
    for (size_t i = 0; i < before.count; i++)
        if (!pairing->is_paired[i])
            json_object_set_new(indexes, key_of(arena, before.items[i].name), json_integer((json_int_t)i));
    for (size_t i = 0; i < now.count; i++) {
        const json_t *found = json_object_get(indexes, key_of(arena, now.items[i].name));
        const json_int_t index = json_integer_value(found);
        if (found && !pairing->earlier[i] && !pairing->is_paired[index]) {
            pairing->earlier[i] = &before.items[index];
            pairing->is_paired[index] = true;
        }
    }
}

static struct pairing pair_by_name(struct ck_arena *arena, foreign_files before, foreign_files now)
{
    const struct pairing pairing = {ck_alloc(arena, now.count, sizeof *pairing.earlier),
                                    ck_alloc(arena, before.count, sizeof *pairing.is_paired)};
    if (before.count == 1 && now.count == 1) {
        pairing.earlier[0] = before.items;
        pairing.is_paired[0] = true;
    }
    pair_by(arena, name_as_it_is, before, now, &pairing);
    return pairing;
}

static void report_whole_file(struct findings *findings, const char *kind, const struct foreign_file *file)
{
    struct ck_arena *arena = findings->arena;
    const ck_strings targets = foreign_targets(arena, foreign_only(file));
    size_t modules = 0;
    CK_EACH (const struct foreign_module, module, file->modules)
        modules += module->role != FOREIGN_SET_ASIDE;
    finding(findings, kind, "%s: %s, with %s for %s", file->name,
            modules == file->modules.count ? "the whole file"
                                           : count_text(arena, modules, foreign_noun(foreign_only(file))),
            size_text(arena, foreign_add_up(foreign_only(file)).stored_size),
            ck_strings_join(arena, targets, " "));
    finding_details(findings, json_pack("{s:s, s:o}", "file", file->name, "targets", json_strings(targets)));
}

static ck_strings toolkits_of(struct ck_arena *arena, const struct foreign_file *file)
{
    ck_strings versions = {0};
    CK_EACH (const struct foreign_module, module, file->modules)
        ck_strings_extend(arena, &versions, code_summary_toolkits(arena, module->summary));
    return versions;
}

void foreign_compare_releases(struct findings *findings, foreign_files before, foreign_files now,
                              struct kernel_comparison *kernels)
{
    struct ck_arena scratch = {0};
    const struct pairing pairing = pair_by_name(&scratch, before, now);
    pair_by(&scratch, name_without_versions, before, now, &pairing);
    for (size_t i = 0; i < before.count; i++) {
        if (pairing.is_paired[i])
            continue;
        report_whole_file(findings, "lost", &before.items[i]);
        add_place(kernels, &before.items[i], NULL);
    }
    for (size_t i = 0; i < now.count; i++) {
        const struct foreign_file *earlier = pairing.earlier[i];
        if (!earlier)
            report_whole_file(findings, "added", &now.items[i]);
        else if (compare_files(findings, "changed", earlier, &now.items[i]))
            find_changed_toolkit(findings, now.items[i].name, toolkits_of(&scratch, earlier),
                                 toolkits_of(&scratch, &now.items[i]));
        else
            continue;
        add_place(kernels, earlier, &now.items[i]);
    }
    ck_arena_free(&scratch);
}

static bool are_the_same(const struct foreign_file *pinned, const struct foreign_file *found)
{
    struct ck_arena scratch = {0};
    struct findings differences = {.arena = &scratch};
    compare_files(&differences, "", pinned, found);
    const bool same = differences.list.count == 0;
    ck_arena_free(&scratch);
    return same;
}

static bool have_one_base_name(const struct foreign_file *pinned, const struct foreign_file *found)
{
    struct ck_arena scratch = {0};
    const bool same = strcmp(name_without_versions(&scratch, ck_path_name(pinned->name)),
                             name_without_versions(&scratch, ck_path_name(found->name))) == 0;
    ck_arena_free(&scratch);
    return same;
}

/* A product is renamed and copied as it is installed or packaged, so its own manifest holds every such copy.
 * Two products may have the same foreign code, such as nvcc's empty fatbin. */
static void pair_products(bool (*match)(const struct foreign_file *, const struct foreign_file *),
                          foreign_files pinned, foreign_files found, const struct pairing *pairing)
{
    for (size_t i = 0; i < pinned.count; i++) {
        for (size_t j = 0; pinned.items[i].is_pinned_alone && j < found.count; j++) {
            const bool is_free = !pairing->earlier[j];
            if ((is_free || match == are_the_same) && match(&pinned.items[i], &found.items[j])) {
                pairing->earlier[j] = is_free ? &pinned.items[i] : pairing->earlier[j];
                pairing->is_paired[i] = true;
            }
        }
    }
}

void foreign_compare_with_pins(struct findings *findings, foreign_files pinned, foreign_files found)
{
    const struct pairing pairing = pair_by_name(findings->arena, pinned, found);
    pair_products(are_the_same, pinned, found, &pairing);
    pair_products(have_one_base_name, pinned, found, &pairing);
    for (size_t i = 0; i < pinned.count; i++)
        if (!pairing.is_paired[i])
            finding(findings, "missing-foreign", "%s: a manifest pins its device code, and that is not there",
                    pinned.items[i].name);
    for (size_t i = 0; i < found.count; i++) {
        if (pairing.earlier[i])
            compare_files(findings, "mismatch", pairing.earlier[i], &found.items[i]);
        else
            finding(findings, "unlisted-foreign", "%s: no manifest pins its device code",
                    found.items[i].name);
    }
}

void find_unmatched_opaque_files(struct findings *findings, const char *kind, const char *complaint,
                                 opaque_files files, opaque_files others)
{
    json_t *counts = new_map(findings->arena);
    CK_EACH (const struct opaque_file, file, others)
        add_to_count(counts, ck_hex(file->sha256).text, 1);
    CK_EACH (const struct opaque_file, file, files)
        if (add_to_count(counts, ck_hex(file->sha256).text, -1) < 0)
            finding(findings, kind, "%s: bytes that may be device code, though they are in no module, %s",
                    file->name, complaint);
}

void foreign_report_change(struct report *report, foreign_files before, foreign_files now)
{
    struct ck_arena *arena = report->arena;
    const ck_strings old_targets = foreign_targets(arena, before);
    const ck_strings new_targets = foreign_targets(arena, now);
    const ck_strings gained = missing_from(arena, new_targets, old_targets);
    const ck_strings lost = missing_from(arena, old_targets, new_targets);
    report_key(report, "foreign",
               json_pack("{s:o, s:o, s:I, s:I}", "targets_gained", json_strings(gained), "targets_lost",
                         json_strings(lost), "old_size", (json_int_t)foreign_add_up(before).stored_size,
                         "new_size", (json_int_t)foreign_add_up(now).stored_size));
    if (gained.count > 0)
        report_line(report, "targets gained: %s", ck_strings_join(arena, gained, " "));
    if (lost.count > 0)
        report_line(report, "targets lost: %s", ck_strings_join(arena, lost, " "));
    if (foreign_add_up(before).stored_size != foreign_add_up(now).stored_size)
        report_line(report, "size of the foreign code: %s", size_change_text(arena, before, now));
}
