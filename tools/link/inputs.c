#include "link/inputs.h"

#include "inspect/ar.h"
#include "inspect/spool.h"
#include "link/thin.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct ck_bytes map_file(struct ck_arena *arena, const char *path)
{
    cukiln_blob mapping;
    if (ck_file_status(path).kind != CK_FILE_REGULAR || !ck_map_file(path, &mapping))
        return (struct ck_bytes){0};
    unmap_with_arena(arena, mapping);
    return (struct ck_bytes){mapping.bytes, mapping.size};
}

/* They reach their fatbins and the runtime by ways of their own. */
static bool is_toolkit_library(const char *name)
{
    const bool is_named_so = ck_starts_with_any(
        name,
        "libcublas libcudart libcudnn libcufft libcufile libcupti libcurand libcusolver libcusparse "
        "libcutensor libnccl libnpp libnvjpeg libnvrtc libnvJitLink libnvperf libnvfatbin libnvptxcompiler");
    return (is_named_so && strstr(name, "_static")) || ck_flag_is(name, "libcudadevrt.a libculibos.a");
}

static void add_object(struct ck_arena *arena, struct input_file *file, const char *member,
                       struct ck_bytes bytes)
{
    struct host_object *object = ck_alloc(arena, 1, sizeof *object);
    *object = (struct host_object){member ? ck_format(arena, "%s(%s)", file->path, member) : file->path,
                                   file->path, .is_member = member != NULL, .bytes = bytes};
    object_read(arena, ck_path_name(member ? member : file->path), object);
    CK_PUSH(arena, file->objects) = object;
}

static struct input_file *find_file(const struct link_inputs *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->files.count; i++)
        if (strcmp(inputs->files.items[i]->path, path) == 0)
            return inputs->files.items[i];
    return NULL;
}

/* Reads any file but the members of a thin archive. */
static struct input_file *read_file(struct ck_arena *arena, const char *path)
{
    struct input_file *file = ck_alloc(arena, 1, sizeof *file);
    *file = (struct input_file){path, map_file(arena, path),
                                .is_toolkits = is_toolkit_library(ck_path_name(path))};
    if (file->is_toolkits)
        return file;
    if (!ck_bytes_start_with(file->bytes, AR_START)) {
        add_object(arena, file, NULL, file->bytes);
        return file;
    }
    struct ar_reader reader = ar_open(file->bytes);
    for (struct ar_member member; ar_next(&reader, &member);)
        if (!ar_is_table(&member))
            add_object(arena, file, ck_copy(arena, member.name.text, member.name.length), member.bytes);
    return file;
}

static void add_thin_members(struct ck_arena *arena, struct link_inputs *inputs, struct input_file *archive)
{
    const ck_strings paths = thin_member_paths(arena, archive->path, archive->bytes);
    for (size_t i = 0; i < paths.count; i++) {
        struct input_file *member = find_file(inputs, paths.items[i]);
        if (!member) {
            member = read_file(arena, paths.items[i]);
            CK_PUSH(arena, inputs->files) = member;
        }
        for (size_t j = 0; j < member->objects.count; j++)
            member->objects.items[j]->is_member = true;
        CK_PUSH(arena, archive->members) = member;
    }
}

struct link_inputs inputs_read(struct ck_arena *arena, const struct link_line *line)
{
    struct link_inputs inputs = {.of_line = ck_alloc(arena, line->inputs.count, sizeof *inputs.of_line)};
    for (size_t i = 0; i < line->inputs.count; i++) {
        const char *path = line->inputs.items[i].path;
        struct input_file *file = find_file(&inputs, path);
        if (!file) {
            file = read_file(arena, path);
            if (ck_bytes_start_with(file->bytes, AR_THIN_START))
                add_thin_members(arena, &inputs, file);
            CK_PUSH(arena, inputs.files) = file;
        }
        inputs.of_line[i] = file;
    }
    return inputs;
}

CK_COMPARE_NUMBER(compare_patches, struct patch, place)

static bool write_at(int file, const char *bytes, size_t size, size_t offset)
{
    for (ssize_t written; size > 0; bytes += written, size -= (size_t)written, offset += (size_t)written)
        if ((written = pwrite(file, bytes, size, (off_t)offset)) <= 0)
            return false;
    return true;
}

/* Zeros are left as holes, so a copy costs only its host code. */
static bool write_patched(const char *path, struct ck_bytes original, patches list)
{
    CK_SORT(list, compare_patches);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && ftruncate(file, (off_t)original.size) == 0;
    size_t at = 0;
    CK_EACH (const struct patch, patch, list) {
        const size_t start = (size_t)(patch->place - original.data);
        written = written && write_at(file, original.data + at, start > at ? start - at : 0, at) &&
                  (!patch->bytes || write_at(file, patch->bytes, patch->size, start));
        at = start + patch->size;
    }
    written = (written && write_at(file, original.data + at, original.size - at, at)) ||
              ck_error("cannot write %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}

static bool write_thin_copy(struct ck_arena *arena, const struct input_file *archive)
{
    ck_strings paths = {0};
    for (size_t i = 0; i < archive->members.count; i++) {
        const struct input_file *member = archive->members.items[i];
        ck_strings_add(arena, &paths, ck_path_absolute(arena, member->copy ? member->copy : member->path));
    }
    return ck_create_file(archive->copy, thin_with_paths(arena, archive->bytes, paths));
}

bool inputs_write_copies(struct ck_arena *arena, const struct link_inputs *inputs, const char *folder)
{
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct input_file *file = inputs->files.items[i];
        patches list = {0};
        for (size_t j = 0; j < file->objects.count; j++)
            object_add_patches(arena, file->objects.items[j], &list);
        bool has_copied_member = false;
        for (size_t j = 0; j < file->members.count; j++)
            has_copied_member |= file->members.items[j]->copy != NULL;
        if (list.count == 0 && !has_copied_member)
            continue;
        file->copy = ck_format(arena, "%s/%zu/%s", folder, i, ck_path_name(file->path));
        if (!ck_make_folders(arena, ck_path_folder(arena, file->copy)) ||
            !(has_copied_member ? write_thin_copy(arena, file)
                                : write_patched(file->copy, file->bytes, list)))
            return false;
    }
    return true;
}
