// Makes each of the library's own allocations fail in turn. The linker's --wrap sends them here, and LeakSanitizer
// watches what is left.
#include "common/testing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef ALLOCATIONS_ARE_WRAPPED

static _Thread_local long countdown; // the allocation that brings it to 0 fails

static bool fails(void) {
    if (countdown <= 0) return false;
    return --countdown == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define WRAP(Result, name, parameters, arguments, failure)                                                             \
    Result __real_##name parameters;                                                                                   \
    Result __wrap_##name parameters {                                                                                  \
        return fails() ? (failure) : __real_##name arguments;                                                          \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size), (memory, alignment, size), ENOMEM)
// NOLINTEND(bugprone-reserved-identifier)

static const char SPEC[] = "types: {P: {x: i32}}\n"
                           "inputs: {p: {type: P | nil, data: [{x: 3}, null, {x: 1}]}, k: {type: i64, shape: []}}\n"
                           "steps: [{select: p.x, where: not p.nil?, into: x}, {sort: x, into: x},\n"
                           "  {repeat: 3, collect: {all: x}, steps: [{reduce: x * k, into: y}]}]\noutputs: [y, p, all]";

typedef struct {
    ikra_context *context;
    ikra_builder *builder;
    ikra_program *program;
    ikra_run *run;
    ikra_array *output, *p, *loaded, *all, *tensor_again;
    struct DLManagedTensor *tensor;
    char *text, npy[96], png[96];
    const char *included;
    int64_t y;
} Objects;

// A failed call changes nothing, so trying it again has to work.
#define SURVIVE(function, ...)                                                                                         \
    do {                                                                                                               \
        ikra_error *error = NULL;                                                                                      \
        ikra_status status = function(__VA_ARGS__, &error);                                                            \
        if (status == IKRA_OK) break;                                                                                  \
        ck_assert_msg(status == IKRA_ERROR_MEMORY && !countdown, #function ": %s", ikra_error_report(error));          \
        ikra_error_free(error);                                                                                        \
        reported++;                                                                                                    \
        OK(function, __VA_ARGS__);                                                                                     \
    } while (0)

static int use_everything(Objects *o) {
    int reported = 0;
    SURVIVE(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .threads = 1), &o->context);
    SURVIVE(ikra_builder_parse, "spec", SPEC, &o->builder);
    SURVIVE(ikra_builder_include, o->builder, o->included);
    SURVIVE(ikra_builder_constant, o->builder, "least", "zero + 1");
    SURVIVE(ikra_builder_procedure, o->builder, "check", "a: []", NULL);
    SURVIVE(ikra_builder_assert, o->builder, "a > least", NULL, NULL);
    SURVIVE(ikra_builder_end, o->builder);
    SURVIVE(ikra_builder_call, o->builder, NULL, "check(y)", NULL);
    SURVIVE(ikra_program_compile, o->context, o->builder, NULL, &o->program);
    SURVIVE(ikra_program_describe, o->program, IKRA_DESCRIBE_PLAN, &o->text);
    SURVIVE(ikra_run_new, o->program, &o->run);
    SURVIVE(ikra_run_bind_copy, o->run, "k", IKRA_U8, 0, NULL, &(uint8_t){5});
    SURVIVE(ikra_array_borrow, NULL, IKRA_I64, 0, NULL, &o->y, NULL, NULL, &o->output);
    SURVIVE(ikra_run_bind_output, o->run, "y", o->output);
    SURVIVE(ikra_run_execute, o->run);
    SURVIVE(ikra_run_result, o->run, "p", &o->p);
    SURVIVE(ikra_array_save, o->p, o->npy, NULL);
    SURVIVE(ikra_array_load, o->npy, &o->loaded);
    SURVIVE(ikra_run_result, o->run, "all", &o->all);
    SURVIVE(ikra_array_save, o->all, o->png, NULL);
    SURVIVE(ikra_array_to_dlpack, o->all, &o->tensor);
    SURVIVE(ikra_array_from_dlpack, o->context, o->tensor, &o->tensor_again);
    SURVIVE(ikra_run_bind, o->run, "p", o->loaded);
    return reported;
}

static void free_objects(Objects *o) {
    ikra_array *arrays[] = {o->output, o->p, o->loaded, o->all, o->tensor_again};
    for (int i = 0; i < COUNT_OF(arrays); i++) ikra_array_free(arrays[i]);
    ikra_text_free(o->text);
    ikra_run_free(o->run);
    ikra_program_free(o->program);
    ikra_builder_free(o->builder);
    ikra_context_free(o->context);
}

START_TEST(each_failed_allocation_is_survived) {
    const char *included = scratch_file("zero.yaml", "{include: std/linalg, constants: {zero: 0}}");
    char folder[64];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(included, '/') - included), included);
    setenv("IKRA_CACHE_DIR", folder, 1);
    int reported = 0;
    for (long failing = 1, left = 0; !left; failing++) {
        Objects objects = {.included = included};
        snprintf(objects.npy, sizeof objects.npy, "%s/p.npy", folder);
        snprintf(objects.png, sizeof objects.png, "%s/all.png", folder);
        countdown = failing;
        reported += use_everything(&objects);
        left = countdown;
        countdown = 0;
        ck_assert_int_eq(objects.y, 20);
        free_objects(&objects);
    }
    ck_assert_int_gt(reported, 80);
}
END_TEST

static int sum_a_view(Objects *o) {
    int reported = 0;
    SURVIVE(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .threads = 1), &o->context);
    SURVIVE(ikra_array_copy, IKRA_I64, 1, (int64_t[]){3}, (int64_t[]){1, 20, 300}, &o->loaded);
    SURVIVE(ikra_array_to_device, o->loaded, o->context, &o->all);
    SURVIVE(ikra_array_borrow_strided, o->context, IKRA_I64, 1, (int64_t[]){2}, (int64_t[]){16},
            ikra_array_data(o->all), NULL, NULL, &o->p);
    SURVIVE(ikra_builder_parse, "spec", "{inputs: {x: }, steps: [{reduce: x, into: y}], outputs: [y]}", &o->builder);
    SURVIVE(ikra_builder_input_like, o->builder, "x", o->p);
    SURVIVE(ikra_program_compile, o->context, o->builder, NULL, &o->program);
    SURVIVE(ikra_run_new, o->program, &o->run);
    SURVIVE(ikra_run_bind, o->run, "x", o->p);
    SURVIVE(ikra_run_execute, o->run);
    SURVIVE(ikra_run_read, o->run, "y", &o->y, sizeof o->y);
    return reported;
}

START_TEST(so_is_each_with_a_strided_input) {
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    for (long failing = 1, left = 0; !left; failing++) {
        Objects objects = {0};
        countdown = failing;
        sum_a_view(&objects);
        left = countdown;
        countdown = 0;
        ck_assert_int_eq(objects.y, 301);
        free_objects(&objects);
    }
}
END_TEST

Suite *allocations_suite(void) {
    return SUITE("allocations", 1, each_failed_allocation_is_survived, so_is_each_with_a_strided_input);
}

#else

Suite *allocations_suite(void) {
    return NULL;
}

#endif
