/* Loading and lookups. */
#include "fake/images.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned check_ptx(const char *text, unsigned sm, char *log)
{
    const char *version = strstr(text, ".version ");
    const char *target = strstr(text, ".target sm_");
    const char *disabled = getenv("CUDA_DISABLE_PTX_JIT");
    if (!disabled)
        disabled = getenv("CUDA_DISABLE_JIT");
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

/* The PTX in a fatbin's first entry, or the image itself if it is no fatbin. */
static const char *unwrap(const char *image)
{
    fake.last_options[0] = '\0';
    if (strncmp(image, "\x50\xed\x55\xba", 4) != 0)
        return image;
    const char *entry = image + 16;
    uint32_t words[6];
    uint32_t options[2];
    memcpy(words, entry, sizeof words);
    memcpy(options, entry + words[5], sizeof options);
    snprintf(fake.last_options, sizeof fake.last_options, "%.*s", (int)options[1], entry + options[0]);
    return entry + words[1];
}

const char *fake_last_options(void)
{
    return fake.last_options;
}

static unsigned load(struct CUmod_st **result, const char *image, char *log)
{
    struct CUmod_st *module = keep(sizeof *module);
    unsigned refusal = current_owner(&module->owner);
    if (refusal || (uintptr_t)image % 8 != 0)
        return refusal ? refusal : INVALID_IMAGE;
    const int device = module->owner.context->device;
    const bool elf = strncmp(image, "\177ELF", 4) == 0;
    unsigned built = elf ? read_cubin(module, image) : 0;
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
        read_ptx(module, image);
    }
    for (const struct variable *variable = module->variables; variable; variable = variable->next)
        add_range(variable->bytes, variable->size, device);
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
    GUARDED(load(module, unwrap(image), log))
}

static unsigned unload(struct CUmod_st *module)
{
    if (!is_alive(module->owner))
        return INVALID_HANDLE;
    if (check_no_capture())
        return CAPTURE_UNSUPPORTED;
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
    for (const struct variable *variable = module->variables; variable; variable = variable->next) {
        if (strcmp(variable->name, name) == 0) {
            *address = (uintptr_t)variable->bytes;
            *size = variable->size;
            return 0;
        }
    }
    return NOT_FOUND;
}

static unsigned parameter_info(struct CUfunc_st *function, size_t index, size_t *offset, size_t *size)
{
    if (index >= function->count)
        return INVALID_VALUE;
    *offset = function->offsets[index];
    *size = function->sizes[index] + (getenv("FAKE_CUDA_WRONG_LAYOUT") ? 1U : 0U);
    return 0;
}

const char *fake_last_text(void)
{
    return fake.last_text;
}

const char *fake_describe(struct CUfunc_st *function)
{
    static _Thread_local char text[1000];
    snprintf(text, sizeof text, "%s %s", function->name, function->module->origin);
    return text;
}

/* clang-format off */
unsigned cuModuleUnload(struct CUmod_st *module) GUARDED(unload(module))
unsigned cuModuleGetFunction(struct CUfunc_st **function, struct CUmod_st *module, const char *name) GUARDED(look_up(function, module, name))
unsigned cuModuleGetGlobal_v2(unsigned long long *address, size_t *size, struct CUmod_st *module, const char *name)
    GUARDED(find_global(address, size, module, name))
unsigned cuFuncGetParamInfo(struct CUfunc_st *function, size_t index, size_t *offset, size_t *size)
    GUARDED(parameter_info(function, index, offset, size))
    /* clang-format on */
