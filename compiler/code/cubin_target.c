/* The ELF header's ABI version tells the two formats apart.
 *
 * In ABI 7, which CUDA 12 writes up to SM 90, the flags have the SM in their lowest byte and a bit for an a
 * target, and the header's version is the toolkit's.
 *
 * In ABI 8 the SM is in the flags' second byte. CUDA 12 marks an a target in the flags, and CUDA 13 in
 * .nv.compat. Only the tools' notes tell an f target, by the command lines in them. */
#include "code/cubin_target.h"

#include "syntax/elf.h"

#include <stdio.h>
#include <string.h>

#define ARCH_OPTION "-arch sm_"

enum {
    OLD_ABI = 7,
    NEW_ABI = 8,
    OLD_FLAG_SPECIFIC = 0x800,
    NEW_FLAG_SPECIFIC = 0x8,
    FIRST_SPECIFIC_SM = 90,
    FIRST_FAMILY_SM = 100,
    ATTRIBUTE_IS_SPECIFIC = 0x09, /* in .nv.compat */
    ATTRIBUTE_TOOLKIT = 0x37,     /* in .nv.info.KERNEL */
    NEWEST_TOOLKIT = 999,
    LONGEST_NOTE = 80
};

/* A cubin writes 12.9 as 129. */
static void note_toolkit(struct ck_cubin_target *target, uint32_t number)
{
    const uint32_t version = number / 10 * 1000 + number % 10 * 10;
    if (number <= NEWEST_TOOLKIT && version > target->toolkit)
        target->toolkit = version;
}

static void set_suffix(struct ck_cubin_target *target, uint16_t suffix)
{
    target->tier.suffix = suffix;
    target->may_be_specific = false;
    target->may_be_family = false;
}

/* The first note is that of the tool that wrote the file. Any others came with the objects that it linked. */
static void read_tool_notes(struct ck_bytes notes, struct ck_cubin_target *target)
{
    const char *option = memmem(notes.data, notes.size, ARCH_OPTION, strlen(ARCH_OPTION));
    if (!option)
        return;
    const char *end = notes.data + notes.size;
    struct ck_span word = {option + strlen(ARCH_OPTION), 0};
    while (word.text + word.length < end && word.text[word.length] > ' ')
        word.length++;
    cukiln_tier tier;
    if (ck_target_parse(word, &tier) == CUKILN_OK && tier.number == target->tier.number &&
        !target->tier.suffix)
        set_suffix(target, tier.suffix);
}

static void read_compatibility(struct ck_bytes records, struct ck_cubin_target *target)
{
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);) {
        if (attribute.id == ATTRIBUTE_IS_SPECIFIC && attribute.value)
            set_suffix(target, 'a');
        else if (attribute.id == ATTRIBUTE_IS_SPECIFIC)
            target->may_be_specific = false;
    }
}

static void read_toolkit(struct ck_bytes records, struct ck_cubin_target *target)
{
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);)
        if (attribute.id == ATTRIBUTE_TOOLKIT)
            note_toolkit(target, ck_elf_attribute_word(attribute, 0));
}

static bool read_header(const Elf64_Ehdr *header, struct ck_cubin_target *target)
{
    const uint8_t abi = header->e_ident[EI_ABIVERSION];
    if (abi != OLD_ABI && abi != NEW_ABI)
        return ck_error(
            "the cubin is of ABI version %u, and cukiln reads 7 and 8, which CUDA 12 and 13 write", abi);
    target->tier.number = (uint8_t)(abi == OLD_ABI ? header->e_flags : header->e_flags >> 8);
    if (abi == OLD_ABI) {
        note_toolkit(target, header->e_version);
    } else {
        target->may_be_specific = target->tier.number >= FIRST_SPECIFIC_SM;
        target->may_be_family = target->tier.number >= FIRST_FAMILY_SM;
    }
    if (header->e_flags & (abi == OLD_ABI ? OLD_FLAG_SPECIFIC : NEW_FLAG_SPECIFIC))
        set_suffix(target, 'a');
    return true;
}

bool ck_cubin_read_target(struct ck_bytes bytes, struct ck_cubin_target *target)
{
    *target = (struct ck_cubin_target){0};
    struct ck_elf elf;
    if (!ck_elf_open_cubin(bytes, &elf) || !read_header(&elf.header, target))
        return false;
    for (uint32_t i = 0; i < elf.section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(&elf, i);
        const char *name = ck_elf_section_name(&elf, section);
        if (strcmp(name, ".note.nv.tkinfo") == 0)
            read_tool_notes(ck_elf_contents(&elf, section), target);
        else if (strcmp(name, ".nv.compat") == 0)
            read_compatibility(ck_elf_contents(&elf, section), target);
        else if (ck_starts_with(name, ".nv.info."))
            read_toolkit(ck_elf_contents(&elf, section), target);
    }
    return ck_tier_valid(target->tier) ||
           ck_error("the cubin is for sm_%s, which is no target", ck_tier_label(target->tier).text);
}

struct ck_label ck_toolkit_that_made(struct ck_bytes code)
{
    const char *note = memmem(code.data, code.size, CK_RELEASE_NOTE, strlen(CK_RELEASE_NOTE));
    char version[16];
    if (note) {
        const size_t rest = (size_t)(code.data + code.size - note);
        const struct ck_label text = ck_label("%.*s", rest < LONGEST_NOTE ? (int)rest : LONGEST_NOTE, note);
        if (sscanf(text.text, CK_RELEASE_NOTE "%*[0-9.], V%15[0-9.]", version) == 1)
            return ck_label("%s", version);
    }
    struct ck_cubin_target target;
    const bool tells = ck_is_elf(code) && ck_cubin_read_target(code, &target) && target.toolkit > 0;
    return tells ? ck_version_label(target.toolkit) : ck_label("%s", "");
}
