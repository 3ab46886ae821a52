#include "fake/images.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* Records of a kernel's .nv.info section. */
enum {
    FORMAT_SIZED = 4,
    RECORD_MAX_BLOCK = 0x05,
    RECORD_BLOCK = 0x10,
    RECORD_PARAMETER = 0x17,
    RECORD_CLUSTER = 0x3d
};

static struct CUfunc_st *add_function(struct CUmod_st *module, const char *name, size_t length)
{
    struct CUfunc_st *function = keep(sizeof *function + length + 1);
    *function = (struct CUfunc_st){module->functions, module, .dynamic_shared = SHARED_DEFAULT};
    memcpy(function->name, name, length);
    return module->functions = function;
}

static void add_variable(struct CUmod_st *module, const char *name, size_t length, size_t size)
{
    struct variable *variable = keep(sizeof *variable + length + 1);
    *variable = (struct variable){module->variables, keep(size), size};
    memcpy(variable->name, name, length);
    module->variables = variable;
}

/* Just after the word, or NULL if it is not before `end`. */
static const char *after(const char *text, const char *end, const char *word)
{
    for (; (text = memchr(text, *word, (size_t)(end - text))); text++)
        if (strncmp(text, word, strlen(word)) == 0)
            return text + strlen(word);
    return NULL;
}

/* PTX writes integers as C does, and in binary too. */
static unsigned take_number(const char **text)
{
    char *end;
    *text += strspn(*text, " \t");
    const bool binary = strncmp(*text, "0b", 2) == 0 || strncmp(*text, "0B", 2) == 0;
    const unsigned long number = binary ? strtoul(*text + 2, &end, 2) : strtoul(*text, &end, 0);
    *text = end;
    return (unsigned)number;
}

static unsigned number_after(const char *text, const char *end, const char *word, unsigned otherwise)
{
    const char *number = after(text, end, word);
    return number ? take_number(&number) : otherwise;
}

static cukiln_dim3 sides_after(const char *text, const char *end, const char *word)
{
    unsigned sides[] = {1, 1, 1};
    text = after(text, end, word);
    if (!text)
        return (cukiln_dim3){0};
    for (size_t i = 0; i < 3; i++) {
        sides[i] = take_number(&text);
        if (*text++ != ',')
            break;
    }
    return (cukiln_dim3){sides[0], sides[1], sides[2]};
}

/* In bytes, of a declaration's type such as .u32. */
static unsigned element_size(const char *text, const char *end)
{
    for (; (text = after(text, end, "."));)
        if (strchr("usfb", *text) && text[1] >= '1' && text[1] <= '9')
            return (unsigned)strtoul(text + 1, NULL, 10) / 8;
    return 0;
}

static void read_parameters(struct CUfunc_st *function, const char *text, const char *close)
{
    unsigned offset = 0;
    while ((text = after(text, close, ".param")) && function->count < MOST_PARAMETERS) {
        const char *end = strpbrk(text, ",)");
        const unsigned element = element_size(text, end);
        /* After .ptr, .align is that of the memory pointed to. */
        const unsigned stated = after(text, end, ".ptr") ? 1 : number_after(text, end, ".align", 1);
        const unsigned alignment = stated > element ? stated : element;
        const unsigned size = element * number_after(text, end, "[", 1);
        if (alignment)
            offset = (offset + alignment - 1) / alignment * alignment;
        function->offsets[function->count] = (uint16_t)offset;
        function->sizes[function->count++] = (uint16_t)size;
        offset += size;
    }
}

static void read_entries(struct CUmod_st *module, const char *text)
{
    while ((text = strstr(text, ".entry "))) {
        text += strlen(".entry ");
        struct CUfunc_st *function = add_function(module, text, strcspn(text, "(\r\n "));
        const char *body = text + strcspn(text, "{");
        read_parameters(function, text, body);
        function->max_block = sides_after(text, body, ".maxntid");
        function->block = sides_after(text, body, ".reqntid");
        function->cluster = sides_after(text, body, ".reqnctapercluster");
        function->traps = strncmp(body, "{ trap; }", strlen("{ trap; }")) == 0;
    }
}

/* `space` is ".global " or ".const ". An instruction, such as ld.global, has no space before it. */
static void read_variables(struct CUmod_st *module, const char *text, const char *space)
{
    for (const char *at = strstr(text + 1, space); at; at = strstr(at + 1, space)) {
        const char *end = at + strcspn(at, "=;,)");
        if (!strchr(" \n", at[-1]) || (*end != '=' && *end != ';'))
            continue;
        const char *name_end = at + strcspn(at, "[=;");
        while (name_end[-1] == ' ')
            name_end--;
        const char *name = name_end;
        while (!strchr(" \t", name[-1]))
            name--;
        add_variable(module, name, (size_t)(name_end - name),
                     (size_t)element_size(at, end) * number_after(at, end, "[", 1));
    }
}

void read_ptx(struct CUmod_st *module, const char *text)
{
    read_entries(module, text);
    read_variables(module, text, ".global ");
    read_variables(module, text, ".const ");
}

static void read_record(struct CUfunc_st *function, uint8_t kind, const uint8_t *data)
{
    uint16_t
        words[6]; /* of a parameter: its ordinal is the third, its offset the fourth, its size the last */
    if (kind == RECORD_MAX_BLOCK)
        memcpy(&function->max_block, data, sizeof function->max_block);
    if (kind == RECORD_BLOCK)
        memcpy(&function->block, data, sizeof function->block);
    if (kind == RECORD_CLUSTER)
        memcpy(&function->cluster, data, sizeof function->cluster);
    if (kind != RECORD_PARAMETER)
        return;
    memcpy(words, data, sizeof words);
    function->offsets[words[2]] = words[3];
    function->sizes[words[2]] = words[5] >> 2;
    function->count++;
}

static void read_records(struct CUfunc_st *function, const uint8_t *info, size_t size)
{
    for (size_t at = 0; at < size; at += 4) {
        if (info[at] != FORMAT_SIZED)
            continue;
        read_record(function, info[at + 1], info + at + 4);
        at += (size_t)(info[at + 2] | info[at + 3] << 8);
    }
}

static void read_symbols(struct CUmod_st *module, const Elf64_Sym *symbols, size_t count, const char *names)
{
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        const char *name = names + symbol->st_name;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
            add_variable(module, name, strlen(name), symbol->st_size);
    }
}

unsigned read_cubin(struct CUmod_st *module, const void *image)
{
    const Elf64_Ehdr *header = image;
    const char *bytes = image;
    const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum && header->e_type == ET_EXEC; i++) {
        const char *name = bytes + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        const void *data = bytes + sections[i].sh_offset;
        if (strncmp(name, ".nv.info.", 9) == 0)
            read_records(add_function(module, name + 9, strlen(name + 9)), data, sections[i].sh_size);
        if (sections[i].sh_type == SHT_SYMTAB)
            read_symbols(module, data, sections[i].sh_size / sizeof(Elf64_Sym),
                         bytes + sections[sections[i].sh_link].sh_offset);
    }
    return header->e_ident[EI_ABIVERSION] >= 8 ? header->e_flags >> 8 & 0xff : header->e_flags & 0xff;
}
