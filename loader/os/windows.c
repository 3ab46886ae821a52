/* Windows 10 or later. All text is UTF-8 outside this file, and UTF-16 in its calls to the system. */
#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <process.h>
#include <windows.h>

enum {
    LONGEST_TEXT = 32768,  /* of a path or a variable, in UTF-16 units */
    LARGEST_READ = 1 << 30 /* ReadFile counts in 32 bits */
};

/* Neither a file nor a variable's value can have this text, so whatever is given it fails. */
static const char NO_MEMORY[] = "<no memory>";

/* The caller's to free. NULL, with the system's last error set, for bad UTF-8 or a lack of memory. */
static wchar_t *to_utf16(const char *text)
{
    const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    if (count == 0)
        return NULL;
    wchar_t *wide = malloc((size_t)count * sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    else
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

/* Returns the size with the terminator. With a `size` of 0 it only measures. */
static size_t to_utf8(const wchar_t *wide, char *text, size_t size)
{
    return (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL);
}

struct kept_text {
    struct kept_text *next;
    char text[1];
};

/* Gives the text in UTF-8, for the rest of the process, as getenv does. Each distinct text is kept once. */
static const char *keep_text(const wchar_t *wide)
{
    static SRWLOCK lock = SRWLOCK_INIT;
    static struct kept_text *all;

    const size_t size = to_utf8(wide, NULL, 0);
    struct kept_text *added = HeapAlloc(GetProcessHeap(), 0, sizeof *added + size);
    if (!added)
        return NO_MEMORY;
    to_utf8(wide, added->text, size);

    AcquireSRWLockExclusive(&lock);
    struct kept_text *kept = all;
    while (kept && strcmp(kept->text, added->text) != 0)
        kept = kept->next;
    if (!kept) {
        added->next = all;
        all = kept = added;
    }
    ReleaseSRWLockExclusive(&lock);
    if (kept != added)
        HeapFree(GetProcessHeap(), 0, added);
    return kept->text;
}

/* The system's last error in words, without their full stop. */
static const char *last_error(void)
{
    const DWORD error = GetLastError();
    if (error == ERROR_NO_UNICODE_TRANSLATION)
        return "its name is not UTF-8";
    wchar_t words[512];
    const DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = FormatMessageW(flags, NULL, error, 0, words, ARRAYSIZE(words), NULL);
    while (length > 0 && (words[length - 1] == L' ' || words[length - 1] == L'.'))
        length--;
    words[length] = L'\0';
    return length > 0 ? keep_text(words) : "Windows has no text for the error";
}

/* A bare name would also match a library of that name that the process has loaded from anywhere. */
void *ck_os_library_open(const char *name, const char **reason)
{
    static _Thread_local char failure[512];
    wchar_t path[2 * MAX_PATH];
    const UINT length = GetSystemDirectoryW(path, MAX_PATH);
    HMODULE library = NULL;
    if (length > 0 && length < MAX_PATH &&
        MultiByteToWideChar(CP_UTF8, 0, name, -1, path + length + 1, MAX_PATH) > 0) {
        path[length] = L'\\';
        library = LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    }
    if (!library) {
        snprintf(failure, sizeof failure, "%s in System32: %s", name, last_error());
        *reason = failure;
    }
    return library;
}

void *ck_os_library_symbol(void *library, const char *name)
{
    const FARPROC function = GetProcAddress(library, name);
    void *symbol;
    memcpy(&symbol, &function, sizeof symbol);
    return symbol;
}

const char *ck_os_library_path(const void *symbol)
{
    const DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE library;
    wchar_t path[2 * MAX_PATH];
    if (!GetModuleHandleExW(flags, symbol, &library) || !GetModuleFileNameW(library, path, ARRAYSIZE(path)))
        return "an unknown path";
    return keep_text(path);
}

/* It asks the process, since each C runtime in it has its own copy of the variables, which may be stale. */
const char *ck_os_variable(const char *name)
{
    wchar_t wide_name[MAX_PATH];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, MAX_PATH) ||
        !GetEnvironmentVariableW(wide_name, NULL, 0))
        return NULL;
    wchar_t *wide = HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, LONGEST_TEXT * sizeof *wide);
    if (!wide)
        return NO_MEMORY;
    GetEnvironmentVariableW(wide_name, wide, LONGEST_TEXT);
    const char *value = keep_text(wide);
    HeapFree(GetProcessHeap(), 0, wide);
    return value;
}

bool ck_os_can_read(const void *address)
{
    char byte;
    return ReadProcessMemory(GetCurrentProcess(), address, &byte, 1, NULL) != 0;
}

int64_t ck_os_process_id(void)
{
    return GetCurrentProcessId();
}

double ck_os_milliseconds(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart * 1e3 / (double)per_second.QuadPart;
}

size_t ck_os_processors(void)
{
    DWORD_PTR allowed = 0;
    DWORD_PTR present = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
    size_t count = 0;
    for (; allowed; allowed >>= 1)
        count += allowed & 1;
    return count > 0 ? count : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); /* it spans groups */
}

void *ck_os_pages_allocate(size_t size)
{
    return malloc(size);
}

void ck_os_pages_map(void *memory, size_t size)
{
    (void)memory;
    (void)size;
}

void ck_os_pages_trim(void *memory, size_t size, size_t kept)
{
    (void)memory;
    (void)size;
    (void)kept;
}

void ck_os_pages_free(void *memory, size_t size)
{
    (void)size;
    free(memory);
}

/* Only after one of these prefixes may a path be longer than MAX_PATH. */
static const wchar_t DRIVE_PREFIX[] = L"\\\\?\\";
static const wchar_t SERVER_PREFIX[] = L"\\\\?\\UNC";

/* Puts its prefix before a full path, in a buffer that has room for it. */
static void add_long_prefix(wchar_t *path)
{
    const bool on_server = path[0] == L'\\';
    if (on_server && (path[2] == L'?' || path[2] == L'.')) /* it has a prefix already */
        return;
    const wchar_t *prefix = on_server ? SERVER_PREFIX : DRIVE_PREFIX;
    const wchar_t *rest = on_server ? path + 1 : path;
    memmove(path + wcslen(prefix), rest, (wcslen(rest) + 1) * sizeof *path);
    memcpy(path, prefix, wcslen(prefix) * sizeof *path);
}

/* An absolute path that the system takes whatever its length. It is freed, and fails, as to_utf16's text. */
static wchar_t *full_path(const char *path)
{
    wchar_t *given = to_utf16(path);
    if (!given)
        return NULL;
    wchar_t *full = malloc(LONGEST_TEXT * sizeof *full + sizeof SERVER_PREFIX);
    const DWORD length = full ? GetFullPathNameW(given, LONGEST_TEXT, full, NULL) : 0;
    free(given);
    if (length == 0 || length >= LONGEST_TEXT) {
        const DWORD error = full ? ERROR_BAD_PATHNAME : ERROR_NOT_ENOUGH_MEMORY;
        free(full);
        SetLastError(error);
        return NULL;
    }
    if (length >= MAX_PATH)
        add_long_prefix(full);
    return full;
}

static HANDLE as_handle(uintptr_t number)
{
    return (HANDLE)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* As on POSIX, others may write, rename or delete the file meanwhile, and a folder can be opened. */
static HANDLE open_path(const char *path, DWORD access, DWORD disposition)
{
    wchar_t *full = full_path(path);
    if (!full)
        return INVALID_HANDLE_VALUE;
    HANDLE handle = CreateFileW(full, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                disposition, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    const DWORD error = GetLastError();
    free(full);
    SetLastError(error);
    return handle;
}

cukiln_status ck_os_file_open(const char *path, struct ck_file *file)
{
    HANDLE handle = open_path(path, GENERIC_READ, OPEN_EXISTING);
    BY_HANDLE_FILE_INFORMATION status;
    const char *fault = NULL;
    if (handle != INVALID_HANDLE_VALUE && GetFileType(handle) != FILE_TYPE_DISK) {
        fault = "it is not a regular file";
    } else if (handle == INVALID_HANDLE_VALUE || !GetFileInformationByHandle(handle, &status)) {
        fault = last_error();
    } else if (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) {
        fault = "it is a folder";
    } else {
        *file =
            (struct ck_file){(intptr_t)handle, (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow};
        return CUKILN_OK;
    }
    if (handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    cukiln_fail(CUKILN_ERROR_FILE, "cannot read %s: %s", path, fault);
    return CUKILN_ERROR_FILE;
}

bool ck_os_file_read(const struct ck_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        OVERLAPPED position = {0};
        position.Offset = (DWORD)(offset + done);
        position.OffsetHigh = (DWORD)((offset + done) >> 32);
        const DWORD wanted = size - done < LARGEST_READ ? (DWORD)(size - done) : LARGEST_READ;
        DWORD count = 0;
        if (!ReadFile(as_handle((uintptr_t)file->handle), (char *)bytes + done, wanted, &count, &position) ||
            count == 0)
            return false;
        done += count;
    }
    return true;
}

void ck_os_file_close(const struct ck_file *file)
{
    CloseHandle(as_handle((uintptr_t)file->handle));
}

char *ck_os_absolute_path(const char *path)
{
    wchar_t *full = full_path(path);
    const size_t size = full ? to_utf8(full, NULL, 0) : 0;
    char *absolute = full ? malloc(size) : NULL;
    if (absolute)
        to_utf8(full, absolute, size);
    free(full);
    return absolute;
}

/* A console would show bytes in its own code page, so it is given UTF-16. */
static bool write_text(HANDLE handle, const char *text)
{
    DWORD mode;
    DWORD count;
    wchar_t *wide = GetConsoleMode(handle, &mode) ? to_utf16(text) : NULL;
    if (!wide)
        return WriteFile(handle, text, (DWORD)strlen(text), &count, NULL);
    const bool written = WriteConsoleW(handle, wide, (DWORD)wcslen(wide), &count, NULL);
    free(wide);
    return written;
}

cukiln_status ck_os_append(const char *path, const char *text)
{
    HANDLE handle = path ? open_path(path, FILE_APPEND_DATA, OPEN_ALWAYS) : GetStdHandle(STD_ERROR_HANDLE);
    const char *fault = handle == INVALID_HANDLE_VALUE || !write_text(handle, text) ? last_error() : NULL;
    if (path && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    if (fault)
        return cukiln_fail(CUKILN_ERROR_FILE, "cannot write %s: %s", path ? path : "standard error", fault);
    return CUKILN_OK;
}

static SRWLOCK *native(struct ck_mutex *mutex)
{
    _Static_assert(sizeof(SRWLOCK) <= sizeof mutex->storage, "a mutex needs more room");
    return (SRWLOCK *)mutex->storage;
}

void ck_os_mutex_init(struct ck_mutex *mutex)
{
    InitializeSRWLock(native(mutex));
}

void ck_os_mutex_destroy(struct ck_mutex *mutex)
{
    (void)mutex; /* this kind of lock holds nothing of the system's */
}

void ck_os_lock(struct ck_mutex *mutex)
{
    AcquireSRWLockExclusive(native(mutex));
}

bool ck_os_try_lock(struct ck_mutex *mutex)
{
    return TryAcquireSRWLockExclusive(native(mutex));
}

void ck_os_unlock(struct ck_mutex *mutex)
{
    ReleaseSRWLockExclusive(native(mutex));
}

static unsigned __stdcall thread_main(void *thread)
{
    const struct ck_thread *self = thread;
    self->run(self->argument);
    return 0;
}

size_t ck_os_threads_start(struct ck_thread *threads, size_t count, void (*run)(void *), void *argument)
{
    size_t started = 0;
    for (; started < count; started++) {
        threads[started] = (struct ck_thread){.run = run, .argument = argument};
        threads[started].handle = _beginthreadex(NULL, 0, thread_main, &threads[started], 0, NULL);
        if (!threads[started].handle)
            break;
    }
    return started;
}

void ck_os_threads_join(struct ck_thread *threads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        WaitForSingleObject(as_handle(threads[i].handle), INFINITE);
        CloseHandle(as_handle(threads[i].handle));
    }
}
