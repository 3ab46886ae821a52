/* NVRTC tells a type only as part of a mangled name. So for each kernel in question we ask for the name of an
 * undefined template, with that kernel's type as its argument, which adds nothing to the PTX.
 *
 * The questions must be put before the compile, when the kernels are not known yet. A glance at the source
 * finds most, and a name that proves to be no kernel does no harm. Those that it misses, such as a macro's,
 * cost a second pass of NVRTC's parser. If a guess draws any message, the source is compiled again with no
 * questions, and that pass asks them all. */
#include "frontend/nvrtc_declarations.h"

#include "code/declarations.h"
#include "code/demangled.h"
#include "code/ptx.h"
#include "syntax/source.h"

#include <string.h>

#define QUESTIONS_FILE "cukiln's questions about types"
#define POINTER_MARK "<void (*)"

enum {
    FIRST_WITH_SYNTAX_ONLY = 12090
};

struct question {
    const char *scope; /* the namespaces around the name, or "" */
    const char *name;
    const char *answer; /* the lowered name */
};

typedef CK_LIST(struct question) question_list;

static void print_using_directive(struct ck_text *text, const char *scope)
{
    size_t depth = 0;
    for (const char *at = scope; *at; at += strspn(at, ":"), depth++) {
        const size_t length = strcspn(at, ":");
        ck_print(text, "namespace %.*s { ", (int)length, at);
        at += length;
    }
    ck_print(text, "using namespace ::cukiln_absent;");
    for (; depth > 0; depth--)
        ck_print(text, " }");
    ck_print(text, "\n");
}

/* A qualified lookup takes a name from cukiln_absent only where the source has none. */
static void print_absent_names(struct ck_text *text, question_list questions)
{
    ck_strings names = {0};
    ck_strings scopes = {0};
    CK_EACH (const struct question, question, questions) {
        ck_strings_add(text->owner, &names, question->name);
        ck_strings_add(text->owner, &scopes, question->scope);
    }
    ck_strings_sort(&names);
    ck_strings_sort(&scopes);
    for (size_t i = 0; i < names.count; i++)
        ck_print(text, "#undef %s\n", names.items[i]);
    ck_print(text, "namespace cukiln_absent { enum { %s }; }\n", ck_strings_join(text->owner, names, ", "));
    for (size_t i = 0; i < scopes.count; i++)
        print_using_directive(text, scopes.items[i]);
}

/* The answer is int for a name that is not one function. */
static struct ck_nvrtc_job with_questions(struct ck_arena *arena, struct ck_nvrtc_job job,
                                          question_list questions)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text,
             "%s\n#line 1 \"" QUESTIONS_FILE "\"\n"
             "template <class> __global__ void cukiln_type();\n"
             "template <class> struct cukiln_function {\n"
             "template <class... cukiln_p>\n"
             "static __device__ auto cukiln_of(void (*)(cukiln_p...)) -> void (*)(cukiln_p...); };\n",
             job.text);
    print_absent_names(&text, questions);
    for (size_t i = 0; i < questions.count; i++) {
        const struct question *question = &questions.items[i];
        ck_print(&text,
                 "template <class cukiln_t> __device__ auto cukiln_ask_%zu(int)\n"
                 "-> decltype(cukiln_function<cukiln_t>::cukiln_of(::%s%s));\n"
                 "template <class> __device__ int cukiln_ask_%zu(long);\n",
                 i, question->scope, question->name, i);
        ck_strings_add(arena, &job.expressions,
                       ck_format(arena, "&cukiln_type<decltype(cukiln_ask_%zu<int>(0))>", i));
    }
    job.text = text.data;
    return job;
}

static bool ask(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, const struct ck_nvrtc_job *job,
                question_list questions, struct ck_nvrtc_output *output)
{
    const struct ck_nvrtc_job asking = questions.count ? with_questions(arena, *job, questions) : *job;
    if (!ck_nvrtc_compile(arena, nvrtc, &asking, output))
        return false;
    for (size_t i = 0; i < questions.count; i++)
        questions.items[i].answer = output->lowered_names.items[i];
    return true;
}

static void add_question(struct ck_arena *arena, question_list *questions, const char *scope,
                         const char *name)
{
    if (strstr(scope, CK_ANONYMOUS_SCOPE)) /* it cannot be written */
        return;
    CK_EACH (const struct question, question, *questions)
        if (strcmp(question->name, name) == 0 && strcmp(question->scope, scope) == 0)
            return;
    CK_PUSH(arena, *questions) = (struct question){scope, name, NULL};
}

/* An instance is asked about too, since its signature may hide a type behind a dependent name. */
static question_list first_questions(struct ck_arena *arena, const char *source, ck_kernel_heads heads)
{
    static const char instance[] = "auto " CK_INSTANCE_PREFIX;
    const bool may_have_c_linkage = strstr(source, "\"C\"") != NULL;
    question_list questions = {0};
    CK_EACH (const struct ck_kernel_head, head, heads)
        if (may_have_c_linkage)
            add_question(arena, &questions, head->scope, head->name);
    while ((source = strstr(source, instance))) {
        source += strlen("auto ");
        add_question(arena, &questions, "", ck_copy(arena, source, strcspn(source, " ")));
    }
    return questions;
}

/* The signature "(float, int*)" of the function with this name; NULL if no answer tells it. */
static const char *answer_for(struct ck_arena *arena, question_list questions, const char *name)
{
    const char *signature = NULL;
    CK_EACH (const struct question, question, questions) {
        if (!question->answer || strcmp(question->name, name) != 0)
            continue;
        const char *start = strstr(ck_demangle(arena, question->answer), POINTER_MARK);
        if (!start)
            continue;
        start += strlen(POINTER_MARK);
        const char *answer = ck_copy(arena, start, strlen(start) - strlen(">()"));
        if (signature && strcmp(signature, answer) != 0) /* two namespaces have a function of that name */
            return NULL;
        signature = answer;
    }
    return signature;
}

static bool has_c_linkage(const struct ck_kernel *kernel)
{
    return !ck_starts_with(kernel->symbol, "_Z") && ck_is_identifier(kernel->symbol);
}

/* NULL for a C++ kernel that "instantiate" does not name, whose types must come from its symbol. */
static const char *name_to_ask_about(struct ck_arena *arena, const struct ck_kernel *kernel)
{
    if (has_c_linkage(kernel))
        return kernel->symbol;
    const bool is_instance = strcmp(kernel->name, kernel->symbol) != 0;
    return is_instance ? ck_format(arena, CK_INSTANCE_PREFIX "%s", kernel->name) : NULL;
}

/* The questions that are still open, now that the PTX tells which kernels there are. */
static question_list later_questions(struct ck_arena *arena, ck_kernels kernels, ck_kernel_heads heads,
                                     question_list asked)
{
    question_list questions = {0};
    CK_EACH (const struct ck_kernel, kernel, kernels) {
        const char *name = name_to_ask_about(arena, kernel);
        if (!name || kernel->layout.count == 0 || answer_for(arena, asked, name))
            continue;
        add_question(arena, &questions, "", name);
        CK_EACH (const struct ck_kernel_head, head, heads)
            if (strcmp(head->name, name) == 0)
                add_question(arena, &questions, head->scope, name);
    }
    return questions;
}

/* If it fails, those kernels keep the types that their symbols or their PTX tell. */
static void ask_the_parser(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, struct ck_nvrtc_job job,
                           question_list questions)
{
    if (nvrtc->version >= FIRST_WITH_SYNTAX_ONLY)
        job.flags = ck_strings_concat(arena, job.flags, CK_STRINGS("--fdevice-syntax-only"));
    ask(arena, nvrtc, &job, questions, &(struct ck_nvrtc_output){0});
}

bool nvrtc_compile_and_declare(struct ck_arena *arena, const struct ck_nvrtc *nvrtc,
                               const struct ck_nvrtc_job *job, struct ck_nvrtc_output *output,
                               const char **declarations)
{
    const ck_kernel_heads heads = ck_source_kernel_heads(arena, job->text);
    question_list questions = first_questions(arena, job->text, heads);
    bool compiled = ask(arena, nvrtc, job, questions, output);
    if (strstr(output->log.data, QUESTIONS_FILE) || strstr(output->log.data, "__nv_name_map")) {
        questions.count = 0; /* the user must see only the source's own messages */
        compiled = ask(arena, nvrtc, job, questions, output);
    }
    *declarations = "";
    struct ck_ptx ptx;
    if (!compiled || !ck_ptx_read(arena, output->ptx, &ptx)) /* the caller reads it too, and says why */
        return compiled;

    const question_list later = later_questions(arena, ptx.kernels, heads, questions);
    if (later.count > 0)
        ask_the_parser(arena, nvrtc, *job, later);
    CK_EXTEND(arena, questions, later);
    struct ck_text text = ck_text(arena);
    CK_EACH (const struct ck_kernel, kernel, ptx.kernels) {
        const char *name = name_to_ask_about(arena, kernel);
        const char *signature = name ? answer_for(arena, questions, name) : NULL;
        const char *own_name = ck_without_scopes(ck_symbol_family(arena, kernel->symbol));
        const struct ck_declaration declaration = {
            kernel->symbol, .names = ck_kernel_heads_parameters(heads, own_name, kernel->layout.count),
            .types = ck_parameter_types(arena, signature ? signature : "")};
        ck_declaration_print(&text, &declaration);
    }
    *declarations = ck_text_bytes(&text).data;
    return true;
}
