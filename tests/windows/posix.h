/* What the suites and the fake driver use of glibc, and MinGW lacks. Each of their files includes this first.
 */
#ifndef POSIX_H
#define POSIX_H

#include <stddef.h>
#include <unistd.h>

#define malloc_usable_size _msize

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
char *strchrnul(const char *text, int character);
char *strsep(char **rest, const char *separators);
int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);

#endif
