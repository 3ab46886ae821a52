#include <dlfcn.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *plugins[2];
    for (int i = 0; i < 2; i++) {
        plugins[i] = argc == 3 ? dlopen(argv[i + 1], RTLD_NOW | RTLD_GLOBAL) : NULL;
        if (!plugins[i])
            return 1;
        void *symbol = dlsym(plugins[i], "plugin_run");
        int (*run)(void);
        memcpy(&run, &symbol, sizeof run);
        if (!run || run() != 0)
            return 1;
    }
    return dlclose(plugins[0]) || dlclose(plugins[1]);
}
