#include "loader/harness.h"

#include "table/variables.h"

struct ck_arena arena;
struct fixture fixture;
cukiln_runtime *runtime;

int set_up(void **state)
{
    (void)state;
    for (size_t i = 0; i < CK_VARIABLE_COUNT; i++)
        unsetenv(ck_variable_names[i]);
    unsetenv("CUDA_VISIBLE_DEVICES");
    fake_reset((struct fake_config){0});
    make_table(USUAL);
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    cukiln_close(runtime);
    runtime = NULL;
    ck_arena_free(&arena);
    const struct fake_counts counts = fake_counts();
    return counts.modules || counts.retains || counts.allocations || counts.streams || counts.dead_uses;
}

void make_table(const char *artifacts)
{
    cukiln_close(runtime);
    runtime = NULL;
    fixture = make_fixture(&arena, "demo",
                           (struct sketch[]){{.name = "gemm", artifacts}, {.name = "vector", USUAL}, {0}});
}

cukiln_status open_on(const char *sms, cukiln_options options)
{
    cukiln_close(runtime);
    if (sms)
        fake_reset((struct fake_config){.sms = sms});
    options.size = sizeof options;
    return cukiln_open(&fixture.table, &options, &runtime);
}

const char *saxpy(void)
{
    struct CUfunc_st *function;
    const cukiln_status status = cukiln_function(runtime, kernel_of(&fixture, 0, "saxpy"), &function);
    return status ? cukiln_status_name(status) : fake_describe(function) + strlen("saxpy ");
}

struct CUctx_st *current_context(void)
{
    struct CUctx_st *context = NULL;
    cuCtxGetCurrent(&context);
    return context;
}

void check_holds(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part)) {
        print_error("expected \"%s\" in: %s\n", part, text);
        _fail(file, line);
    }
}

void check_failure(cukiln_status got, cukiln_status expected, const char *const *texts, const char *file,
                   int line)
{
    if (got != expected) {
        print_error("expected %s, got %s: %s\n", cukiln_status_name(expected), cukiln_status_name(got),
                    cukiln_error_message());
        _fail(file, line);
    }
    for (; *texts; texts++)
        check_holds(cukiln_error_message(), *texts, file, line);
}
