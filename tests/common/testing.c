#include "common/testing.h"

#include "../../tools/mpi/module.h"
#include "compile/context.h"

#include <dlfcn.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static ikra_context *shared_context;
static char folder[64];

const char *test_device(void) {
    const char *device = getenv("IKRA_TEST_DEVICE");
    return device ? device : "cpu";
}

static ikra_transport transport;
static const MpiModule *mpi;

static void free_context(void) {
    ikra_context_free(shared_context);
    if (mpi) mpi->leave(&transport);
}

static const ikra_transport *join_ranks(const char *module) {
    void *library = dlopen(module, RTLD_NOW | RTLD_GLOBAL);
    mpi = library ? dlsym(library, MPI_MODULE_SYMBOL) : NULL;
    ck_assert_msg(mpi && !mpi->join(&transport), "%s does not start MPI", module);
    return &transport;
}

ikra_context *test_context(void) {
    if (shared_context) return shared_context;
    const char *module = getenv("IKRA_TEST_MPI"), *slabs = getenv("IKRA_TEST_SLABS");
    bool no_cache = !getenv("IKRA_TEST_CACHE");
    OK(ikra_context_new,
       OPTIONS(ikra_context_options, .device = test_device(), .threads = module ? 1 : 3, .no_cache = no_cache,
               .transport = module ? join_ranks(module) : NULL),
       &shared_context);
    shared_context->verifies = true;
    if (slabs) shared_context->fewest_slabs = (int)strtol(slabs, NULL, 10);
    atexit(free_context);
    return shared_context;
}

Controls *simulator(void) {
    const char *path = getenv("IKRA_CUDA_DRIVER");
    void *library = path && !same_text(test_device(), "cpu") ? dlopen(path, RTLD_NOW) : NULL;
    return library ? dlsym(library, CONTROLS_SYMBOL) : NULL;
}

bool on_real_gpu(void) {
    return !same_text(test_device(), "cpu") && !simulator();
}

static int remove_entry(const char *path, UNUSED const struct stat *file, UNUSED int kind, UNUSED struct FTW *walk) {
    return remove(path);
}

static void remove_scratch(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void) {
    if (folder[0])
        remove_scratch();
    else
        atexit(remove_scratch);
    snprintf(folder, sizeof folder, "/tmp/ikra-test-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    return folder;
}

const char *scratch_file(const char *name, const char *text) {
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
    return path;
}

static ikra_program *program_of_builder(ikra_context *context, ikra_builder *builder,
                                        const ikra_program_options *options) {
    ikra_program *program = NULL;
    OK(ikra_program_compile, context, builder, options, &program);
    ikra_builder_free(builder);
    return program;
}

ikra_program *program_of_spec(ikra_context *context, const char *spec) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "test.yaml", spec, &builder);
    return program_of_builder(context, builder, NULL);
}

static ikra_run *run_of_program(ikra_program *program) {
    ikra_run *run = NULL;
    OK(ikra_run_new, program, &run);
    ikra_program_free(program);
    return run;
}

ikra_run *run_with_options(ikra_context *context, ikra_builder *builder, const ikra_program_options *options) {
    return run_of_program(program_of_builder(context, builder, options));
}

ikra_run *run_of_builder(ikra_context *context, ikra_builder *builder) {
    return run_with_options(context, builder, NULL);
}

ikra_run *run_of_spec(ikra_context *context, const char *spec) {
    return run_of_program(program_of_spec(context, spec));
}

void bind_values(ikra_run *run, const char *name, Scalar type, Extent extent, const double *values) {
    Error error;
    Array *array = array_new(type, &extent, &error);
    ck_assert_ptr_nonnull(array);
    for (int64_t i = 0, count = extent_count(&extent); i < count; i++)
        array_set(array, i, number_cast(type, F64, (Number){.f = values ? values[i] : (double)i}));
    OK(ikra_run_bind, run, name, array);
    ikra_array_free(array);
}

void bind_ramp(ikra_run *run, const char *name, Scalar type, int64_t count) {
    bind_values(run, name, type, (Extent){1, {count}}, NULL);
}

double *result_values(ikra_run *run, const char *name, int64_t *count) {
    ikra_array *result = NULL, *on_host = NULL;
    OK(ikra_run_result, run, name, &result);
    OK(ikra_array_to_host, result, &on_host);
    *count = ikra_array_count(on_host);
    double *values = calloc((size_t)*count + 1, sizeof *values);
    for (int64_t i = 0; i < *count; i++) values[i] = number_cast(F64, on_host->scalar, array_get(on_host, i)).f;
    ikra_array_free(result);
    ikra_array_free(on_host);
    return values;
}

double result_at(ikra_run *run, const char *name, int64_t position) {
    int64_t count;
    double *values = result_values(run, name, &count), value = values[MIN(position, count)];
    free(values);
    ck_assert_int_lt(position, count);
    return value;
}

static bool same_value(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

void expect_result(ikra_run *run, const char *name, const double *expected, int64_t count, const char *context) {
    int64_t got_count, i = 0;
    double *got = result_values(run, name, &got_count);
    while (i < MIN(count, got_count) && same_value(got[i], expected[i])) i++;
    double wrong = got[i];
    free(got);
    ck_assert_msg(got_count == count, "%s: '%s' has %lld elements, not %lld", context, name, (long long)got_count,
                  (long long)count);
    ck_assert_msg(i == count, "%s: %s[%lld] is %.17g, not %.17g", context, name, (long long)i, wrong, expected[i]);
}

Suite *suite_of(const char *name, int repeats, const TTest *const *tests) {
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);
    for (; *tests; tests++) tcase_add_loop_test(all, *tests, 0, repeats);
    suite_add_tcase(suite, all);
    return suite;
}
