/* Prints the seconds from a ready context to every kernel usable. With no arguments it preloads the table.
 * Otherwise they are the peer's: the path of a fatbin or cubin, then its kernels, then the next path. */
#include "corpus.h"
#include "timing.h"

int main(int argc, char **argv)
{
    static void *images[4096];
    MUST(argc > 4096);
    for (int i = 1; i < argc; i++)
        images[i] = strchr(argv[i], '/') ? read_whole(argv[i]) : NULL;
    ready_context();

    const double start = seconds();
    cukiln_runtime *runtime;
    CUmodule module = NULL;
    CUfunction function;
    if (argc == 1)
        MUST(cukiln_open(&corpus_table,
                         &(cukiln_options){.size = sizeof(cukiln_options), .preload_all = true}, &runtime));
    for (int i = 1; i < argc; i++)
        MUST(images[i] ? cuModuleLoadData(&module, images[i])
                       : cuModuleGetFunction(&function, module, argv[i]));
    printf("%g\n", seconds() - start);
}
