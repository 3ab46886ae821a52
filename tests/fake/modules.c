/* Loading, lookups and launches. It reads images in its own way, so that it checks cukiln's readers. */
#include "fake/state.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_PARAMETERS = 80
};

struct CUmod_st {
    struct owner owner;
    struct CUfunc_st *functions;
    char origin[48];
    bool has_counter;
    uint32_t counter;
};

struct CUfunc_st {
    struct CUfunc_st *next;
    struct CUmod_st *module;
    int dynamic_shared;
    bool large_clusters;
    size_t count;
    uint16_t offsets[MOST_PARAMETERS];
    uint16_t sizes[MOST_PARAMETERS];
    char name[];
};

static struct CUfunc_st *add_function(struct CUmod_st *module, const char *name, size_t length)
{
    struct CUfunc_st *function = keep(sizeof *function + length + 1);
    *function = (struct CUfunc_st){module->functions, module, .dynamic_shared = SHARED_DEFAULT};
    memcpy(function->name, name, length);
    return module->functions = function;
}

static unsigned number_after(const char *text, const char *end, const char *word, unsigned otherwise)
{
    const char *found = memmem(text, (size_t)(end - text), word, strlen(word));
    return found ? (unsigned)strtoul(found + strlen(word), NULL, 10) : otherwise;
}

static void read_entries(struct CUmod_st *module, const char *text)
{
    while ((text = strstr(text, ".entry "))) {
        text += strlen(".entry ");
        struct CUfunc_st *function = add_function(module, text, strcspn(text, "(\n "));
        const char *close = strchr(text, ')');
        for (unsigned end = 0; (text = strpbrk(text, "(,)")) < close && text[1] != ')' && text[2] != ')';
             text++) {
            const char *next = strpbrk(text + 1, ",)");
            const unsigned element =
                (number_after(text, next, " .u", 0) + number_after(text, next, " .f", 0) +
                 number_after(text, next, " .b", 0)) /
                8;
            const unsigned alignment = element == 1 ? number_after(text, next, ".align ", 1)
                                       : element    ? element
                                                    : 1;
            end = (end + alignment - 1) / alignment * alignment;
            function->offsets[function->count] = (uint16_t)end;
            end += function->sizes[function->count++] =
                (uint16_t)(element * number_after(text, next, "[", 1));
        }
        text = close;
    }
}

static unsigned check_ptx(const char *text, unsigned sm, char *log)
{
    const char *version = strstr(text, ".version ");
    const char *target = strstr(text, ".target sm_");
    const char *disabled = getenv("CUDA_DISABLE_PTX_JIT");
    if (!version || !target)
        return INVALID_IMAGE;
    char *suffix;
    const unsigned long major = strtoul(version + strlen(".version "), &suffix, 10);
    const unsigned long needs = (major + 4) * 1000 + strtoul(suffix + 1, NULL, 10) * 10;
    const unsigned long tier = strtoul(target + strlen(".target sm_"), &suffix, 10);
    if (disabled && strcmp(disabled, "1") == 0)
        return JIT_DISABLED;
    if (needs > (unsigned long)fake.config.version)
        return PTX_TOO_NEW;
    const bool runs = *suffix == 'a' ? tier == sm : tier <= sm && (*suffix != 'f' || tier / 10 == sm / 10);
    const char *fault = !runs                                ? "SM version specified by .target is higher"
                        : strstr(text, "broken")             ? "Parsing error near 'broken'"
                        : strstr(text, ".extern .func lost") ? "Unresolved extern function 'lost'"
                                                             : NULL;
    if (fault && log)
        snprintf(log, 100, "ptxas fatal: %s", fault);
    return fault ? INVALID_PTX : 0;
}

/* Each kernel's .nv.info section has a record for each parameter: its ordinal, offset and size. */
static void read_parameters(struct CUfunc_st *function, const uint8_t *info, size_t size)
{
    for (size_t at = 0; at < size;
         at += 4 + (info[at] == 4 ? (size_t)(info[at + 2] | info[at + 3] << 8) : 0)) {
        uint16_t words[6];
        if (info[at] != 4 || info[at + 1] != 0x17)
            continue;
        memcpy(words, info + at + 4, sizeof words);
        function->offsets[words[2]] = words[3];
        function->sizes[words[2]] = words[5] >> 2;
        function->count++;
    }
}

static unsigned read_cubin(struct CUmod_st *module, const Elf64_Ehdr *header)
{
    const char *bytes = (const char *)header;
    const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum && header->e_type == ET_EXEC; i++) {
        const char *name = bytes + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        if (strncmp(name, ".nv.info.", 9) == 0)
            read_parameters(add_function(module, name + 9, strlen(name + 9)),
                            (const uint8_t *)bytes + sections[i].sh_offset, sections[i].sh_size);
    }
    return header->e_ident[EI_ABIVERSION] >= 8 ? header->e_flags >> 8 & 0xff : header->e_flags & 0xff;
}

static unsigned load(struct CUmod_st **result, const char *image, char *log)
{
    struct CUmod_st *module = keep(sizeof *module);
    unsigned refusal = current_owner(&module->owner);
    if (refusal || (uintptr_t)image % 8 != 0)
        return refusal ? refusal : INVALID_IMAGE;
    const int device = module->owner.context->device;
    const bool elf = strncmp(image, ELFMAG, SELFMAG) == 0;
    unsigned built = elf ? read_cubin(module, (const void *)image) : 0;
    if (strncmp(image, "CUBIN ", 6) == 0)
        built = (unsigned)strtoul(image + 6, NULL, 10);
    refusal = !built ? check_ptx(image, fake.sms[device], log)
              : built / 10 != fake.sms[device] / 10 || built > fake.sms[device] ? NO_BINARY
                                                                                : 0;
    if (refusal)
        return refusal;

    const char *tier = elf ? "?" : strstr(image, ".target sm_") + strlen(".target sm_");
    char kind[16] = "JIT";
    if (built)
        snprintf(kind, sizeof kind, "sm_%u", built);
    snprintf(module->origin, sizeof module->origin, "tier %.*s %s device %d", (int)strcspn(tier, "\n"), tier,
             kind, device);
    if (!elf) {
        snprintf(fake.last_text, sizeof fake.last_text, "%s", image);
        read_entries(module, image);
        module->has_counter = strstr(image, " counter;") != NULL;
    }
    fake.counts.loads++;
    fake.counts.modules++;
    *result = module;
    return 0;
}

unsigned cuModuleLoadDataEx(struct CUmod_st **module, const void *image, unsigned count, unsigned *options,
                            void **values)
{
    char *log = NULL;
    for (unsigned i = 0; i < count; i++)
        log = options[i] == CK_CU_JIT_ERROR_LOG_BUFFER ? values[i] : log;
    if (fake.config.load_microseconds)
        usleep(fake.config.load_microseconds);
    GUARDED(load(module, image, log))
}

static unsigned unload(struct CUmod_st *module)
{
    if (!is_alive(module->owner))
        return INVALID_HANDLE;
    module->owner.id = 0;
    fake.counts.modules--;
    return 0;
}

static unsigned look_up(struct CUfunc_st **function, struct CUmod_st *module, const char *name)
{
    fake.counts.lookups++;
    if (!is_alive(module->owner))
        return INVALID_HANDLE;
    for (*function = module->functions; *function; *function = (*function)->next)
        if (strcmp((*function)->name, name) == 0)
            return 0;
    return NOT_FOUND;
}

static unsigned find_global(unsigned long long *address, size_t *size, struct CUmod_st *module,
                            const char *name)
{
    *address = (uintptr_t)&module->counter;
    *size = sizeof module->counter;
    return module->has_counter && strcmp(name, "counter") == 0 ? 0 : NOT_FOUND;
}

static unsigned set_attribute(struct CUfunc_st *function, unsigned attribute, int value)
{
    if (attribute == CK_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        function->large_clusters = value;
    else if (value <= SHARED_OPT_IN)
        function->dynamic_shared = value;
    return value <= SHARED_OPT_IN ? 0 : INVALID_VALUE;
}

static unsigned parameter_info(struct CUfunc_st *function, size_t index, size_t *offset, size_t *size)
{
    if (index >= function->count)
        return INVALID_VALUE;
    *offset = function->offsets[index];
    *size = function->sizes[index] + (getenv("FAKE_CUDA_WRONG_LAYOUT") ? 1U : 0U);
    return 0;
}

static unsigned launch(const struct ck_launch_config *config, struct CUfunc_st *function, void **values)
{
    struct owner owner;
    const unsigned refusal = stream_owner(config->stream, &owner);
    if (refusal)
        return refusal;
    if (!is_alive(function->module->owner) || owner.context != function->module->owner.context)
        return INVALID_HANDLE;
    struct fake_launch made = {config->grid, config->block, {0}, false, {0}};
    for (const struct ck_launch_attribute *at = config->attributes;
         at && at < config->attributes + config->attribute_count; at++) {
        if (at->id == CK_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            made.cooperative = at->value.words[0];
        else
            made.cluster = (cukiln_dim3){at->value.words[0], at->value.words[1], at->value.words[2]};
    }
    const unsigned threads = made.block.x * made.block.y * made.block.z;
    if ((int)config->shared_bytes > function->dynamic_shared || threads == 0 || threads > 1024 ||
        made.grid.x * made.grid.y * made.grid.z == 0 || (made.cluster.x > 8 && !function->large_clusters))
        return INVALID_VALUE;
    for (size_t i = 0; i < function->count; i++)
        memcpy(made.parameters + function->offsets[i], values[i], function->sizes[i]);
    fake.last_launch = made;
    fake.counts.launches++;
    return 0;
}

struct fake_launch fake_last_launch(void)
{
    return fake.last_launch;
}

const char *fake_last_text(void)
{
    return fake.last_text;
}

const char *fake_describe(struct CUfunc_st *function)
{
    static _Thread_local char text[300];
    snprintf(text, sizeof text, "%s %s", function->name, function->module->origin);
    return text;
}

/* clang-format off */
unsigned cuModuleUnload(struct CUmod_st *module) GUARDED(unload(module))
unsigned cuModuleGetFunction(struct CUfunc_st **function, struct CUmod_st *module, const char *name) GUARDED(look_up(function, module, name))
unsigned cuModuleGetGlobal_v2(unsigned long long *address, size_t *size, struct CUmod_st *module, const char *name)
    GUARDED(find_global(address, size, module, name))
unsigned cuFuncGetAttribute(int *value, unsigned attribute, struct CUfunc_st *function)
    GUARDED((*value = attribute == CK_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? 0 : function->dynamic_shared, 0))
unsigned cuFuncSetAttribute(struct CUfunc_st *function, unsigned attribute, int value) GUARDED(set_attribute(function, attribute, value))
unsigned cuFuncGetParamInfo(struct CUfunc_st *function, size_t index, size_t *offset, size_t *size)
    GUARDED(parameter_info(function, index, offset, size))
unsigned cuOccupancyMaxPotentialBlockSize(int *grid, int *block, struct CUfunc_st *function, size_t (*by_block)(int), size_t shared, int most)
    GUARDED((*grid = 80, *block = 1024, by_block || most || (int)shared > function->dynamic_shared ? INVALID_VALUE : 0))
unsigned cuLaunchKernelEx(const struct CUlaunchConfig_st *config, struct CUfunc_st *function, void **values, void **extra)
    GUARDED(extra ? INVALID_VALUE : launch((const struct ck_launch_config *)config, function, values))
unsigned cuLaunchKernel(struct CUfunc_st *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, struct CUstream_st *stream, void **values, void **extra)
    GUARDED(extra ? INVALID_VALUE : launch(&(struct ck_launch_config){{gx, gy, gz}, {bx, by, bz}, shared, stream, NULL, 0}, function, values))
    /* clang-format on */
