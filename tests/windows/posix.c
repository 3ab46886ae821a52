#include "windows/posix.h"

#include <stdlib.h>
#include <string.h>

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size)
{
    for (size_t i = 0; i + part_size <= size; i++)
        if (memcmp((const char *)bytes + i, part, part_size) == 0)
            return (char *)bytes + i;
    return NULL;
}

char *strchrnul(const char *text, int character)
{
    char *found = strchr(text, character);
    return found ? found : strchr(text, '\0');
}

char *strsep(char **rest, const char *separators)
{
    char *start = *rest;
    char *end = start ? strpbrk(start, separators) : NULL;
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return start;
}

int setenv(const char *name, const char *value, int overwrite)
{
    return overwrite || !getenv(name) ? _putenv_s(name, value) : 0;
}

int unsetenv(const char *name)
{
    return _putenv_s(name, "");
}
