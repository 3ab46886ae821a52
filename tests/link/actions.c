/* The main program of the tests with the fake runtime. It does what each of its arguments says, in turn.
 *
 *   run_alpha      calls that function, of the open plug-in, or else of the program or a library
 *   +run_alpha     calls it on many threads at once
 *   ./lib.so       opens a plug-in, until "close"
 *   NAME=VALUE     sets a variable
 *   driver         says whether the driver has been loaded
 *   context        makes a context current
 *   -              prints itself, to mark the place
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 8
};

static void *plugin;

static void *need(void *found)
{
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        exit(3);
    }
    return found;
}

static void *call(void *name)
{
    void (*function)(void);
    *(void **)&function = need(dlsym(plugin ? plugin : RTLD_DEFAULT, name));
    function();
    return NULL;
}

static void call_on_threads(char *name)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call, name);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void make_context(void)
{
    void *driver = need(dlopen("libcuda.so.1", RTLD_NOW));
    int (*start)(unsigned);
    int (*retain)(void **, int);
    int (*set)(void *);
    *(void **)&start = need(dlsym(driver, "cuInit"));
    *(void **)&retain = need(dlsym(driver, "cuDevicePrimaryCtxRetain"));
    *(void **)&set = need(dlsym(driver, "cuCtxSetCurrent"));
    void *context;
    if (start(0) || retain(&context, 0) || set(context))
        exit(3);
}

static void close_plugin(void)
{
    dlclose(need(plugin));
    plugin = NULL;
}

int main(int argc, char **argv)
{
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (**word == '+')
            call_on_threads(*word + 1);
        else if (**word == '.')
            plugin = need(dlopen(*word, RTLD_NOW));
        else if (strcmp(*word, "close") == 0)
            close_plugin();
        else if (strchr(*word, '='))
            putenv(*word);
        else if (strcmp(*word, "driver") == 0)
            puts(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) ? "the driver is loaded" : "no driver");
        else if (strcmp(*word, "context") == 0)
            make_context();
        else if (strcmp(*word, "-") == 0)
            puts(*word);
        else
            call(*word);
    }
    return 0;
}
