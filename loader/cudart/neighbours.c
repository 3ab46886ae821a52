#include "cudart/neighbours.h"

#include "base/list.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A product exports no symbol of ours, so an ELF note leads to its function. Products of different releases
 * meet in one process: neither the note nor what the function does may ever change. */
struct note {
    ElfW(Nhdr) header;
    char name[8];
    int32_t function; /* its distance from this field */
};

__asm__(".pushsection .note.cukiln,\"a\",%note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
        ".ascii \"cukiln\\0\\0\"\n"
        ".long ck_register_for_neighbour - .\n"
        ".popsection");

static const struct note expected = {{7, 4, 1}, "cukiln", 0};

typedef void register_fn(const void *address, enum ck_moment moment);

/* A loaded program or library. */
struct image {
    uintptr_t wanted; /* an address in it */
    uintptr_t start;
    uintptr_t end;
    uintptr_t function; /* that its note leads to, or 0 */
    bool is_read_only;  /* at the wanted address */
};

static uintptr_t find_function(const struct dl_phdr_info *info)
{
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_NOTE || segment->p_memsz < sizeof expected)
            continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the dynamic linker gives addresses as numbers */
        const void *notes = (const void *)(info->dlpi_addr + segment->p_vaddr);
        const struct note *note = memmem(notes, segment->p_memsz - sizeof note->function, &expected,
                                         offsetof(struct note, function));
        if (note)
            return (uintptr_t)&note->function + (uintptr_t)(intptr_t)note->function;
    }
    return 0;
}

static int match_image(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct image *image = argument;
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    bool is_read_only = false;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD) /* these are in order of address */
            continue;
        const uintptr_t first = info->dlpi_addr + segment->p_vaddr;
        start = end ? start : first;
        end = first + segment->p_memsz;
        is_read_only |= image->wanted >= first && image->wanted < end && !(segment->p_flags & PF_W);
    }
    if (image->wanted < start || image->wanted >= end)
        return 0;
    *image = (struct image){image->wanted, start, end, find_function(info), is_read_only};
    return 1;
}

static struct image find_image(const void *address)
{
    struct image image = {.wanted = (uintptr_t)address};
    dl_iterate_phdr(match_image, &image);
    return image;
}

bool ck_is_own_address(const void *address)
{
    static struct image own;
    if (!own.end)
        own = find_image(&own);
    return (uintptr_t)address >= own.start && (uintptr_t)address < own.end;
}

bool ck_is_read_only(const void *address)
{
    return find_image(address).is_read_only;
}

bool ck_is_exported(const char *name, const void *address)
{
    if (dlsym(RTLD_DEFAULT, name) == address) /* it searches this library too, however that was opened */
        return true;
    dlerror(); /* so that the program does not find our failed lookup there */
    return false;
}

/* A program may launch by a handle of the runtime's own, so the addresses that led nowhere are remembered. */
void ck_tell_neighbour(const void *address, enum ck_moment moment)
{
    static const void *_Atomic strangers[1021];
    const void *_Atomic *stranger = &strangers[(uintptr_t)address % CK_COUNT(strangers)];
    if (*stranger == address)
        return;
    register_fn *function =
        (register_fn *)find_image(address).function; /* NOLINT(performance-no-int-to-ptr) */
    if (function && function != ck_register_for_neighbour)
        function(address, moment);
    else
        *stranger = address;
}
