// What a host program may do around its calls: set a floating-point mode, and change its memory and its params.
#include "common/testing.h"

#include "api/dlpack.h"

#include <fenv.h>
#include <math.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

// --- Floating-point modes

enum { FLUSHING, TRAPPING, ROUNDING_UP, MODES };

static void set_mode(int mode) {
#ifdef __SSE__
    enum { FLUSH_RESULTS_AND_OPERANDS = 0x8040 };
    if (mode == FLUSHING) _mm_setcsr(_mm_getcsr() | FLUSH_RESULTS_AND_OPERANDS);
#endif
    if (mode == TRAPPING) feenableexcept(FE_ALL_EXCEPT);
    if (mode == ROUNDING_UP) fesetround(FE_UPWARD);
}

static long state_of_floats(void) {
    long state = (long)fegetround() << 48 | (long)fegetexcept() << 32 | (long)fetestexcept(FE_ALL_EXCEPT) << 16;
#ifdef __SSE__
    state |= _mm_getcsr() & ~_MM_EXCEPT_MASK;
#endif
    return state;
}

// Floats are parsed, folded, converted, set, computed by the host and by the workers, and printed.
static const char FLOATS[] = "params: {scale: {type: f32, value: 1}}\n"
                             "inputs: {x: {type: f32, shape: [n]}, tiny: {type: f32, data: [1e-40]}}\n"
                             "steps:\n"
                             "- {map: 1 / x, into: inverse}\n"
                             "- {map: 'x * tiny[0]', into: small}\n"
                             "- {map: '[f32(0.7), f32(1e-39) / 2, scale / 7, 0 / (scale - scale)]', into: constants}\n"
                             "outputs: [inverse, small, constants]";

enum { FLOAT_COUNT = 100000 };

typedef struct {
    double x[FLOAT_COUNT];
    float inverse[FLOAT_COUNT], small[FLOAT_COUNT];
    char *constants;
} Floats;

// Check itself uses floats, so nothing is asserted here.
static bool compute_floats(Floats *f, const char *file) {
    ikra_context *context = NULL;
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    ikra_array *constants = NULL;
    bool failed =
        ikra_context_new(OPTIONS(ikra_context_options, .device = test_device(), .threads = 3, .no_cache = true),
                         &context, NULL) ||
        ikra_builder_parse("floats", FLOATS, &builder, NULL) ||
        ikra_builder_output_file(builder, "inverse", file, NULL) ||
        ikra_builder_output_options(builder, "small", OPTIONS(ikra_save_options, .low = NAN), NULL) !=
            IKRA_ERROR_USAGE ||
        ikra_program_compile(context, builder, NULL, &program, NULL) || ikra_run_new(program, &run, NULL) ||
        ikra_run_set_float(run, "scale", 0.7, NULL) ||
        ikra_run_bind_copy(run, "x", IKRA_F64, 1, (int64_t[]){FLOAT_COUNT}, f->x, NULL) ||
        ikra_run_execute(run, NULL) || ikra_run_read(run, "inverse", f->inverse, sizeof f->inverse, NULL) ||
        ikra_run_read(run, "small", f->small, sizeof f->small, NULL) ||
        ikra_run_result(run, "constants", &constants, NULL) ||
        ikra_array_describe(constants, false, &f->constants, NULL) || ikra_run_save(run, NULL);
    ikra_array_free(constants);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(context);
    return !failed;
}

START_TEST(the_callers_floating_point_mode_changes_nothing_and_is_kept) {
    static Floats f;
    for (int i = 0; i < FLOAT_COUNT; i++) f.x[i] = i * 0.7;
    const char *file = scratch_file("inverse.npy", "");
    for (int mode = 0; mode < MODES; mode++) {
        fesetenv(FE_DFL_ENV);
        set_mode(mode);
        long before = state_of_floats();
        bool ok = compute_floats(&f, file);
        long after = state_of_floats();
        fesetenv(FE_DFL_ENV);
        ck_assert(ok && after == before);
        int wrong = 0;
        for (int i = 0; i < FLOAT_COUNT; i++)
            wrong += f.inverse[i] != 1 / (float)f.x[i] || f.small[i] != (float)f.x[i] * 1e-40F;
        ck_assert_int_eq(wrong, 0);
        ck_assert_msg(strstr(f.constants, "[0.7, 5e-40, 0.1, nan]"), "%s", f.constants);
        ikra_text_free(f.constants);
    }
}
END_TEST

// --- Memory that changes

#define DOUBLED(type)                                                                                                  \
    "inputs: {x: {type: " type ", shape: [n]}}\n"                                                                      \
    "steps: [{map: 2 * x, keep: true, into: twice}, {reduce: twice + x, into: y}]\noutputs: [y]"

static void expect_sum(ikra_run *run, double expected) {
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 0), expected);
}

static void expect_changes_to_be_seen(ikra_run *run, void *first) {
    for (int32_t value = 1; value < 4; value++) {
        memcpy(first, &value, sizeof value);
        expect_sum(run, 3 * value);
    }
    ikra_run_free(run);
}

// As it is, converted, and from an address that has to be copied.
START_TEST(each_execution_sees_what_borrowed_memory_holds) {
    static const struct {
        const char *spec;
        int offset;
    } ways[] = {{DOUBLED("i32"), 0}, {DOUBLED("f64"), 0}, {DOUBLED("i32"), 1}};
    for (int i = 0; i < COUNT_OF(ways); i++) {
        int32_t memory[4] = {0};
        char *first = (char *)memory + ways[i].offset;
        ikra_array *x = NULL;
        OK(ikra_array_borrow, NULL, IKRA_I32, 1, (int64_t[]){3}, first, NULL, NULL, &x);
        ikra_run *run = run_of_spec(test_context(), ways[i].spec);
        OK(ikra_run_bind, run, "x", x);
        ikra_array_free(x);
        expect_changes_to_be_seen(run, first);
    }
}
END_TEST

START_TEST(that_goes_for_default_data_and_for_a_run_that_streams) {
    static int32_t memory[50000];
    ikra_array *x = NULL;
    OK(ikra_array_borrow, NULL, IKRA_I32, 1, (int64_t[]){COUNT_OF(memory)}, memory, NULL, NULL, &x);
    for (size_t limit = 0; limit <= 1 << 17; limit += 1 << 17) {
        ikra_context *context = NULL;
        ikra_builder *builder = NULL;
        OK(ikra_context_new,
           OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true, .memory_limit = limit), &context);
        OK(ikra_builder_parse, "spec", DOUBLED("i64"), &builder);
        OK(ikra_builder_data, builder, "x", x);
        expect_changes_to_be_seen(run_of_builder(context, builder), memory);
        ikra_context_free(context);
    }
    ikra_array_free(x);
}
END_TEST

START_TEST(that_goes_for_an_array_that_was_given_out_as_a_tensor) {
    ikra_array *x = NULL;
    struct DLManagedTensor *tensor = NULL;
    OK(ikra_array_copy, IKRA_I32, 1, (int64_t[]){3}, (int32_t[3]){0}, &x);
    ikra_run *run = run_of_spec(test_context(), DOUBLED("i32"));
    OK(ikra_run_bind, run, "x", x);
    expect_sum(run, 0);
    OK(ikra_array_to_dlpack, x, &tensor);
    PlainTensor *plain = (PlainTensor *)tensor;
    expect_changes_to_be_seen(run, plain->tensor.data);
    plain->deleter(plain);
    ikra_array_free(x);
}
END_TEST

START_TEST(a_field_of_our_own_beside_a_borrowed_one_is_uploaded_once_and_kept) {
    int32_t borrowed[100] = {0};
    ikra_array *fields[2] = {0}, *x = NULL, *before = NULL, *after = NULL;
    OK(ikra_array_borrow, NULL, IKRA_I32, 1, (int64_t[]){100}, borrowed, NULL, NULL, &fields[0]);
    OK(ikra_array_copy, IKRA_I32, 1, (int64_t[]){100}, (int32_t[100]){5}, &fields[1]);
    OK(ikra_array_zip, fields, 2, &x);
    ikra_run *run =
        run_of_spec(test_context(), "inputs: {x: {type: [i32, i32], shape: [n]}}\n"
                                    "steps: [{scan: 'x[i][1]', index: i, shape: n, keep: true, into: own},\n"
                                    "        {reduce: 'x[i][0] + own[i]', index: i, shape: n, into: y}]\noutputs: [y]");
    OK(ikra_run_bind, run, "x", x);
    expect_sum(run, 500);
    OK(ikra_run_result, run, "own", &before);
    size_t uploaded = simulator() ? simulator()->uploaded_bytes : 0;
    borrowed[99] = 7;
    expect_sum(run, 507);
    OK(ikra_run_result, run, "own", &after);
    ck_assert_ptr_eq(ikra_array_data(before), ikra_array_data(after));
    if (simulator()) ck_assert_uint_eq(simulator()->uploaded_bytes - uploaded, sizeof borrowed);
    ikra_run_free(run);
    ikra_array *arrays[] = {fields[0], fields[1], x, before, after};
    for (int i = 0; i < COUNT_OF(arrays); i++) ikra_array_free(arrays[i]);
}
END_TEST

START_TEST(a_read_only_array_is_given_only_as_a_tensor_that_says_so) {
    static const int32_t data[2] = {1, 2};
    VersionedTensor given = {DL_MAJOR_VERSION, .flags = DL_READ_ONLY,
                             .tensor = {(void *)data, DL_CPU, 0, 1, DL_INT, 32, 1, .shape = (int64_t[]){2}}};
    ikra_array *array = NULL;
    struct DLManagedTensor *plain = NULL;
    struct DLManagedTensorVersioned *versioned = NULL;
    OK(ikra_array_from_dlpack_versioned, NULL, (struct DLManagedTensorVersioned *)&given, &array);
    REFUSED(IKRA_ERROR_USAGE, "read-only", ikra_array_to_dlpack, array, &plain);
    OK(ikra_array_to_dlpack_versioned, array, &versioned);
    ck_assert(((VersionedTensor *)versioned)->flags & DL_READ_ONLY);
    ((VersionedTensor *)versioned)->deleter((VersionedTensor *)versioned);
    ikra_array_free(array);
}
END_TEST

START_TEST(memory_that_was_given_out_as_tensors_does_not_pile_up) {
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true), &context);
    ikra_run *run = run_of_spec(context, "steps: [{scatter: 1, at: 0, bins: 500000, into: y}]\noutputs: [y]");
    for (int i = 0; i < 20; i++) {
        ikra_array *y = NULL;
        struct DLManagedTensor *tensor = NULL;
        OK(ikra_run_execute, run);
        OK(ikra_run_result, run, "y", &y);
        OK(ikra_array_to_dlpack, y, &tensor);
        ikra_array_free(y);
        ((PlainTensor *)tensor)->deleter((PlainTensor *)tensor);
    }
    ck_assert_uint_lt(ikra_context_peak_bytes(context), 32 << 20);
    ikra_run_free(run);
    ikra_context_free(context);
}
END_TEST

START_TEST(small_tensors_take_few_allocations_and_never_share_memory) {
    enum { TENSORS = 200 };
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true), &context);
    ikra_run *run = run_of_spec(context, "{params: {k: 0}, steps: [{map: k, shape: 100, into: y}], outputs: [y]}");
    ikra_array *kept[TENSORS] = {0};
    long allocations = simulator() ? simulator()->allocations : 0;
    for (int i = 0; i < TENSORS; i++) {
        struct DLManagedTensor *tensor = NULL;
        OK(ikra_run_set_int, run, "k", i);
        OK(ikra_run_execute, run);
        OK(ikra_run_result, run, "y", &kept[i]);
        OK(ikra_array_to_dlpack, kept[i], &tensor);
        ((PlainTensor *)tensor)->deleter((PlainTensor *)tensor);
        if (i % 7 == 6) continue;
        ikra_array_free(kept[i]);
        kept[i] = NULL;
    }
    if (simulator()) ck_assert_int_lt(simulator()->allocations - allocations, TENSORS / 10);
    ikra_run_free(run);
    ikra_context_release_memory(context);
    for (int i = 6; i < TENSORS; i += 7) {
        int64_t values[100];
        OK(ikra_array_read, kept[i], values, sizeof values);
        ck_assert(values[0] == i && values[99] == i);
        ikra_array_free(kept[i]);
    }
    ikra_context_free(context);
}
END_TEST

static void count_release(void *count) {
    ++*(int *)count;
}

START_TEST(a_run_that_is_reset_holds_nothing_of_the_callers_and_has_its_defaults) {
    ikra_run *run = run_of_spec(test_context(), "params: {k: 2}\ninputs: {x: {type: i32, shape: [n], data: [1, 2]}}\n"
                                                "steps: [{reduce: k * x, into: y}]\noutputs: [y, x]");
    int32_t given[] = {10, 20, 30};
    int64_t sum = 0;
    int released = 0;
    ikra_array *x = NULL, *y = NULL;
    OK(ikra_array_borrow, NULL, IKRA_I32, 1, (int64_t[]){3}, given, count_release, &released, &x);
    OK(ikra_array_borrow, NULL, IKRA_I64, 0, NULL, &sum, count_release, &released, &y);
    OK(ikra_run_bind, run, "x", x);
    OK(ikra_run_bind_output, run, "y", y);
    ikra_array_free(x);
    ikra_array_free(y);
    OK(ikra_run_set_int, run, "k", 3);
    OK(ikra_run_execute, run);
    OK(ikra_run_reset, run);
    ck_assert(sum == 180 && released == 2);
    REFUSED(IKRA_ERROR_USAGE, "no value", ikra_run_result, run, "y", &y);
    OK(ikra_run_execute, run);
    ck_assert(result_at(run, "y", 0) == 6 && sum == 180);
    ikra_run_free(run);
}
END_TEST

// --- Params and types

START_TEST(a_param_or_a_size_can_be_put_back) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "spec",
       "params: {k: 2, needed: {type: i32}}\ninputs: {x: {type: i32, shape: [n]}}\n"
       "steps: [{reduce: k * x + needed, keep: true, into: y}]\noutputs: [y]",
       &builder);
    OK(ikra_builder_set, builder, "k", "9");
    OK(ikra_builder_set, builder, "k", NULL);
    ikra_run *run = run_of_builder(test_context(), builder);
    bind_ramp(run, "x", I32, 3);
    OK(ikra_run_set_int, run, "needed", 0);
    OK(ikra_run_set_int, run, "k", 10);
    OK(ikra_run_set_int, run, "n", 3);
    expect_sum(run, 30);
    OK(ikra_run_unset, run, "k");
    expect_sum(run, 6);
    bind_ramp(run, "x", I32, 4);
    REFUSED(IKRA_ERROR_INVALID, "the size 'n' was set to 3", ikra_run_execute, run);
    OK(ikra_run_unset, run, "n");
    expect_sum(run, 12);
    OK(ikra_run_unset, run, "needed");
    REFUSED(IKRA_ERROR_INVALID, "'needed' has no value", ikra_run_execute, run);
    REFUSED(IKRA_ERROR_USAGE, "did you mean 'needed'", ikra_run_unset, run, "neded");
    ikra_run_free(run);
}
END_TEST

START_TEST(an_inferred_type_rounds_no_bound_array) {
    static const char spec[] = "inputs: {x: {data: [0.5]}}\noutputs: [x]\n";
    ikra_run *run = run_of_spec(test_context(), spec);
    const int64_t one[] = {1};
    REFUSED(IKRA_ERROR_INVALID, "'type'", ikra_run_bind_copy, run, "x", IKRA_F64, 1, one, &(double){1700000001.5});
    REFUSED(IKRA_ERROR_INVALID, "'type'", ikra_run_bind_copy, run, "x", IKRA_F64, 1, one, &(double){0.1});
    OK(ikra_run_bind_copy, run, "x", IKRA_F64, 1, one, &(double){2.5});
    ikra_run_free(run);
    run = run_of_spec(test_context(), "float: f32\ninputs: {x: {data: [0.5]}}\noutputs: [x]");
    OK(ikra_run_bind_copy, run, "x", IKRA_F64, 1, one, &(double){0.1});
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "x", 0), 0.1F);
    ikra_run_free(run);
}
END_TEST

Suite *host_suite(void) {
    return SUITE("host", 1, the_callers_floating_point_mode_changes_nothing_and_is_kept,
                 each_execution_sees_what_borrowed_memory_holds, that_goes_for_default_data_and_for_a_run_that_streams,
                 that_goes_for_an_array_that_was_given_out_as_a_tensor,
                 a_field_of_our_own_beside_a_borrowed_one_is_uploaded_once_and_kept,
                 a_read_only_array_is_given_only_as_a_tensor_that_says_so,
                 memory_that_was_given_out_as_tensors_does_not_pile_up,
                 small_tensors_take_few_allocations_and_never_share_memory,
                 a_run_that_is_reset_holds_nothing_of_the_callers_and_has_its_defaults,
                 a_param_or_a_size_can_be_put_back, an_inferred_type_rounds_no_bound_array);
}
