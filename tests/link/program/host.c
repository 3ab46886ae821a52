/* Opens the plug-ins that it is given, runs them from the last to the first, and closes them. It does so
 * first with no run, then with their symbols kept apart, and then with their symbols shared. */
#include <dlfcn.h>
#include <stdio.h>

enum {
    MOST_PLUGINS = 8
};

static int run_round(int count, char **paths, int scope, const char *function)
{
    void *plugins[MOST_PLUGINS];
    for (int i = 0; i < count; i++)
        if (!(plugins[i] = dlopen(paths[i], RTLD_NOW | scope)))
            return fprintf(stderr, "%s\n", dlerror());
    for (int i = count; function && i-- > 0;) {
        void (*run)(void);
        *(void **)&run = dlsym(plugins[i], function);
        run();
    }
    for (int i = count; i-- > 0;)
        dlclose(plugins[i]);
    for (int i = 0; i < count; i++)
        printf("%s\n", dlopen(paths[i], RTLD_NOW | RTLD_NOLOAD) ? "still open" : "closed");
    return 0;
}

int main(int argc, char **argv)
{
    return argc > MOST_PLUGINS || run_round(argc - 1, argv + 1, RTLD_LOCAL, NULL) ||
           run_round(argc - 1, argv + 1, RTLD_LOCAL, "plugin_run") ||
           run_round(argc - 1, argv + 1, RTLD_GLOBAL, "plugin_run");
}
