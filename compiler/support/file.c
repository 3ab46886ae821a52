#include "support/file.h"

#include "base/sha256.h"
#include "os/os.h"
#include "support/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool ck_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool ck_read_descriptor(struct ck_arena *arena, int file, size_t limit, struct ck_bytes *bytes)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return ck_error("%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return ck_error(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
    if ((uint64_t)status.st_size > limit)
        return ck_error("it is larger than the limit of %zu MB", limit >> 20);
    char *data = ck_alloc(arena, (size_t)status.st_size + 1, 1);
    *bytes = (struct ck_bytes){data, 0};
    for (ssize_t got = 1; got > 0 && bytes->size < (size_t)status.st_size; bytes->size += (size_t)got) {
        got = pread(file, data + bytes->size, (size_t)status.st_size - bytes->size, (off_t)bytes->size);
        if (got < 0)
            return ck_error("%s", strerror(errno));
    }
    return true;
}

static void close_once(void *file)
{
    if (*(int *)file >= 0)
        close(*(int *)file);
    *(int *)file = -1;
}

bool ck_read_file(struct ck_arena *arena, const char *path, size_t limit, struct ck_bytes *bytes)
{
    int *file = ck_alloc(arena, 1, sizeof *file); /* the arena closes it if memory runs out */
    *file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*file < 0)
        return ck_error("cannot read %s: %s", path, strerror(errno));
    const bool done = ck_read_descriptor(arena, *(int *)ck_own(arena, file, close_once), limit, bytes);
    close_once(file);
    return done || ck_error("cannot read %s: %s", path, cukiln_error_message());
}

struct ck_bytes ck_clean_text(struct ck_arena *arena, struct ck_bytes text)
{
    char *clean = ck_alloc(arena, text.size + 2, 1);
    size_t size = 0;
    for (size_t i = ck_starts_with(text.data, CK_BYTE_ORDER_MARK) ? 3 : 0; i < text.size; i++)
        if (text.data[i] != '\r' || text.data[i + 1] != '\n')
            clean[size++] = text.data[i];
    if (size > 0 && clean[size - 1] != '\n')
        clean[size++] = '\n';
    return (struct ck_bytes){clean, size};
}

bool ck_read_text(struct ck_arena *arena, const char *path, size_t limit, struct ck_bytes *text)
{
    if (!ck_read_file(arena, path, limit, text))
        return false;
    while (text->size > 0 && text->data[text->size - 1] == '\0')
        text->size--;
    if (strlen(text->data) != text->size)
        return ck_error("%s holds NUL bytes, as UTF-16 and binary files do: save it as UTF-8 text", path);
    *text = ck_clean_text(arena, *text);
    return true;
}

bool ck_file_holds(const char *path, struct ck_bytes bytes)
{
    cukiln_blob mapping;
    const bool same = ck_map_file(path, &mapping) && mapping.size == bytes.size &&
                      memcmp(mapping.bytes, bytes.data, bytes.size) == 0;
    ck_unmap_file(mapping);
    return same;
}

bool ck_hash_file(const char *path, struct ck_digest *digest)
{
    struct ck_file file;
    if (ck_os_file_open(path, &file) != CUKILN_OK)
        return false;
    struct ck_hasher hasher = ck_hasher();
    char piece[1 << 16];
    bool whole = true;
    for (uint64_t offset = 0; whole && offset < file.size; offset += sizeof piece) {
        const size_t size = file.size - offset < sizeof piece ? (size_t)(file.size - offset) : sizeof piece;
        whole = ck_os_file_read(&file, offset, piece, size);
        ck_hash_bytes(&hasher, piece, size);
    }
    ck_os_file_close(&file);
    *digest = ck_hash_end(&hasher);
    return whole;
}

bool ck_file_has_hash(const char *path, const char *sha256)
{
    struct ck_digest digest;
    return ck_hash_file(path, &digest) && strcmp(ck_hex(digest).text, sha256) == 0;
}

/* Returns errno's value, or 0. */
static int create(const char *path, struct ck_bytes bytes)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    int fault = 0;
    for (size_t done = 0; !fault && done < bytes.size;) {
        const ssize_t wrote = write(file, bytes.data + done, bytes.size - done);
        if (wrote < 0)
            fault = errno;
        else
            done += (size_t)wrote;
    }
    if (close(file) != 0 && !fault)
        fault = errno;
    if (fault)
        unlink(path);
    return fault;
}

bool ck_create_file(const char *path, struct ck_bytes bytes)
{
    const int fault = create(path, bytes);
    return !fault || ck_error("cannot write %s: %s", path, strerror(fault));
}

bool ck_replace_file(struct ck_arena *arena, const char *path, struct ck_bytes bytes)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) /* a rename would replace /dev/null itself */
        return ck_error("cannot write %s: it is not a regular file", path);
    unsigned long long token = 0;
    getentropy(&token, sizeof token);
    const char *aside = ck_format(arena, "%s.%016llx.part", path, token);
    int fault = create(aside, bytes);
    if (!fault && exists)
        chmod(aside, status.st_mode & ACCESSPERMS);
    if (!fault && rename(aside, path) != 0) {
        fault = errno;
        unlink(aside);
    }
    return !fault || ck_error("cannot write %s: %s", path, strerror(fault));
}

static bool make_folders(struct ck_arena *arena, const char *path, mode_t mode)
{
    char *partial = ck_copy(arena, path, strlen(path));
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, mode);
        *slash = '/';
    }
    struct stat status;
    if (mkdir(path, mode) != 0 && errno != EEXIST)
        return ck_error("cannot make the folder %s: %s", path, strerror(errno));
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           ck_error("cannot make the folder %s: a file has that name", path);
}

bool ck_make_folders(struct ck_arena *arena, const char *path)
{
    return make_folders(arena, path, 0777);
}

bool ck_make_private_folders(struct ck_arena *arena, const char *path)
{
    return make_folders(arena, path, 0700);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void ck_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_owned_tree(void *path)
{
    ck_remove_tree(path);
}

void ck_remove_with_arena(struct ck_arena *arena, const char *path)
{
    ck_own(arena, ck_format(arena, "%s", path), remove_owned_tree);
}

bool ck_make_temporary_folder(struct ck_arena *arena, const char **path)
{
    const char *parent = secure_getenv("TMPDIR");
    *path = mkdtemp(ck_format(arena, "%s/cukiln-XXXXXX", parent && *parent ? parent : "/tmp"));
    if (!*path)
        return ck_error("cannot make a temporary folder: %s", strerror(errno));
    ck_remove_with_arena(arena, *path);
    return true;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

ck_strings ck_list_folder(struct ck_arena *arena, const char *path)
{
    ck_strings names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    ck_own(arena, folder, close_folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            ck_strings_add(arena, &names, ck_copy(arena, entry->d_name, strlen(entry->d_name)));
    ck_strings_sort(&names);
    return names;
}
