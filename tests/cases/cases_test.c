// Runs the specs in this folder, fused and not. A case has a `name`, a `spec`, perhaps `set` and `files`
// (name: text, to lie beside the spec), and one of
//   expect: {output: value}   compared exactly, or within the relative `tolerance`; -0.0 is not 0.0
//   error: [word, ...]        an error in the spec or a fault, whose report has each word
// `kernels: N` also requires a GPU plan of 1 to N kernels, and `warning: [word, ...]` a warning.
// Under `gpu` and `cpu` it can state more of its plan and its code; see tests/tool/test_structure.py.
#include "common/testing.h"

#include "compile/context.h"
#include "support/document.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static Arena arena;
static VEC(const Document *) cases;

static void free_cases(void) {
    arena_free(&arena);
}

static void read_cases(UNUSED void *context) {
    glob_t files;
    if (glob("tests/cases/*.yaml", 0, NULL, &files) != 0)
        fail_at(&arena, (Place){0}, "no cases: run from the root of the repository");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const Document *list = document_read(&arena, files.gl_pathv[i]);
        EACH (item, list->items) PUSH(&arena, cases, *item);
    }
    globfree(&files);
    atexit(free_cases);
}

static int count_cases(void) {
    Error error;
    if (cases.count || arena_try(&arena, &error, read_cases, NULL)) return cases.count;
    puts(error.report);
    exit(EXIT_FAILURE);
}

static const char *text_of(const Document *map, const char *key) {
    const Document *node = document_get(map, key);
    return node ? node->phrase.text : NULL;
}

// Gives the path that the spec goes by.
static const char *write_files(const Document *test) {
    static char path[PATH_MAX];
    const Document *files = document_get(test, "files");
    if (!files) return "case.yaml";
    const char *folder = scratch_folder();
    for (int i = 0; i < files->items.count; i += 2) {
        snprintf(path, sizeof path, "%s/%s", folder, files->items.items[i]->phrase.text);
        char *slash = strrchr(path, '/');
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
        FILE *file = fopen(path, "w");
        ck_assert_ptr_nonnull(file);
        fputs(files->items.items[i + 1]->phrase.text, file);
        fclose(file);
    }
    snprintf(path, sizeof path, "%s/case.yaml", folder);
    return path;
}

static ikra_status compile_case(const Document *test, ikra_context *context, bool fuse, ikra_program **program,
                                ikra_error **error) {
    ikra_builder *builder = NULL;
    ikra_status status = ikra_builder_parse(write_files(test), text_of(test, "spec"), &builder, error);
    const Document *set = document_get(test, "set");
    for (int i = 0; !status && set && i < set->items.count; i += 2)
        status =
            ikra_builder_set(builder, set->items.items[i]->phrase.text, set->items.items[i + 1]->phrase.text, error);
    if (!status)
        status =
            ikra_program_compile(context, builder, OPTIONS(ikra_program_options, .no_fuse = !fuse), program, error);
    ikra_builder_free(builder);
    return status;
}

static bool same(const Document *got, const Document *expected, double tolerance) {
    if (got->kind != expected->kind || got->items.count != expected->items.count) return false;
    for (int i = 0; i < got->items.count; i++)
        if (!same(got->items.items[i], expected->items.items[i], tolerance)) return false;
    if (got->kind != DOCUMENT_SCALAR || same_text(got->phrase.text, expected->phrase.text)) return true;
    char *end;
    long double a = strtold(got->phrase.text, &end), b = strtold(expected->phrase.text, NULL);
    if (*end || !strchr("-0123456789", expected->phrase.text[0])) return false;
    if (a == 0 && b == 0 && !signbit(a) != !signbit(b)) return false;
    if (strpbrk(got->phrase.text, ".e"))
        return fabs((double)a - (double)b) <= tolerance * (b != 0 ? fabs((double)b) : 1);
    return a == b;
}

typedef struct {
    const char *json;
    const Document *document;
} Parsing;

static void parse(void *argument) {
    Parsing *p = argument;
    Source source = {"json", arena_string(&arena, p->json), .length = strlen(p->json)};
    p->document = document_parse(&arena, CLONE(&arena, Source, &source, 1));
}

static const Document *parse_json(char *json) {
    Parsing parsing = {json, NULL};
    Error error;
    bool ok = arena_try(&arena, &error, parse, &parsing);
    free(json);
    ck_assert_msg(ok, "%s", error.report);
    return parsing.document;
}

static void expect_outputs(const Document *test, ikra_run *run) {
    const Document *expect = document_get(test, "expect");
    double tolerance = text_of(test, "tolerance") ? strtod(text_of(test, "tolerance"), NULL) : 0;
    for (int i = 0; i < expect->items.count; i += 2) {
        const char *name = expect->items.items[i]->phrase.text;
        ikra_array *array = NULL;
        char *json = NULL;
        OK(ikra_run_result, run, name, &array);
        OK(ikra_array_describe, array, true, &json);
        ikra_array_free(array);
        const Document *got = parse_json(json);
        ck_assert_msg(same(got, expect->items.items[i + 1], tolerance), "%s: %s is %.400s", text_of(test, "name"), name,
                      got->phrase.place.source->text);
    }
}

static void expect_words(const Document *test, const char *key, const char *report) {
    const Document *words = document_get(test, key);
    for (int i = 0; words && i < words->items.count; i++)
        ck_assert_msg(report && strcasestr(report, words->items.items[i]->phrase.text), "%s: no '%s' in: %s",
                      text_of(test, "name"), words->items.items[i]->phrase.text, report);
}

static void run_case(const Document *test, bool fuse) {
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    ikra_error *error = NULL;
    ikra_status status = compile_case(test, test_context(), fuse, &program, &error);
    if (!status) status = ikra_run_new(program, &run, &error);
    if (!status) status = ikra_run_execute(run, &error);
    bool as_expected =
        document_get(test, "error") ? status == IKRA_ERROR_INVALID || status == IKRA_ERROR_FAULT : status == IKRA_OK;
    ck_assert_msg(as_expected, "%s: status %d %s", text_of(test, "name"), status, ikra_error_report(error));
    expect_words(test, "error", ikra_error_report(error));
    expect_words(test, "warning", ikra_program_warning(program, 0));
    if (!status) expect_outputs(test, run);
    ikra_error_free(error);
    ikra_run_free(run);
    ikra_program_free(program);
}

// NULL for a case that does not compile.
static char *describe_case(const Document *test, const char *arch, ikra_description what) {
    ikra_context *context = NULL;
    ikra_program *program = NULL;
    ikra_error *error = NULL;
    char *text = NULL;
    OK(ikra_context_new_offline, OPTIONS(ikra_context_options, .arch = arch, .no_cache = true), &context);
    context->verifies = true;
    ikra_status status = compile_case(test, context, true, &program, &error);
    if (!status) status = ikra_program_describe(program, what, &text, &error);
    ck_assert_msg(!status || document_get(test, "error"), "%s: %s", text_of(test, "name"), ikra_error_report(error));
    ikra_error_free(error);
    ikra_program_free(program);
    ikra_context_free(context);
    return text;
}

START_TEST(gives_its_result) {
    const Document *test = cases.items[_i];
    run_case(test, true);
    if (getenv("IKRA_TEST_SLABS") || getenv("IKRA_TEST_MPI")) return; // the rest is not about splitting
    if (document_get(test, "expect")) run_case(test, false);
    if (!text_of(test, "kernels")) return;
    int kernels =
        document_get(parse_json(describe_case(test, "sm_90", IKRA_DESCRIBE_PLAN_JSON)), "kernels")->items.count;
    ck_assert_msg(kernels >= 1 && kernels <= strtol(text_of(test, "kernels"), NULL, 10), "%s: %d kernels",
                  text_of(test, "name"), kernels);
}
END_TEST

Suite *cases_suite(void) {
    return SUITE("cases", count_cases(), gives_its_result);
}

static bool assembles(const char *ptx, const char *chip) {
    const char *command[] = {getenv("IKRA_TEST_PTXAS"),     "-O1", "--gpu-name", chip, "-o", "/dev/null",
                             scratch_file("case.ptx", ptx), NULL};
    pid_t child;
    int status = -1;
    if (command[0] && posix_spawn(&child, command[0], NULL, NULL, (char *const *)command, environ) == 0)
        waitpid(child, &status, 0);
    return status == 0;
}

// What follows the lines that name the chip.
static const char *code_of(const char *ptx) {
    const char *code = strstr(ptx, ".address_size");
    return code ? code : ptx;
}

// Other chips are tried only where their code differs.
START_TEST(assembles_for_each_generation) {
    static const char *const other_chips[] = {"sm_75", "sm_120"};
    const Document *test = cases.items[_i];
    char *usual = describe_case(test, "sm_90", IKRA_DESCRIBE_PTX);
    if (!usual) return;
    const char *refused = assembles(usual, "sm_90") ? NULL : "sm_90";
    for (int i = 0; i < COUNT_OF(other_chips); i++) {
        char *ptx = describe_case(test, other_chips[i], IKRA_DESCRIBE_PTX);
        if (ptx && !same_text(code_of(ptx), code_of(usual)) && !assembles(ptx, other_chips[i]))
            refused = other_chips[i];
        free(ptx);
    }
    free(usual);
    ck_assert_msg(!refused, "%s: ptxas refuses it for %s", text_of(test, "name"), refused);
}
END_TEST

Suite *assembly_suite(void) {
    return getenv("IKRA_TEST_PTXAS") ? SUITE("assembly", count_cases(), assembles_for_each_generation) : NULL;
}
