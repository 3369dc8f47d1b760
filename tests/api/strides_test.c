// Borrowed memory with strides, against plain loops.
#include "common/testing.h"

#include <dlpack/dlpack.h>

enum { LENGTH = 20000 };

// Views of the ramp 0, 1, 2 and so on, in elements.
static const struct {
    int rank;
    int64_t first, shape[4], strides[4];
} VIEWS[] = {
    {1, 5, {100}, {3}},
    {1, 999, {1000}, {-1}},
    {2, 0, {70, 131}, {1, 70}},    // a transpose, of more than one band
    {2, 7, {9, 11}, {40, 1}},      // rows with gaps
    {2, 3, {5, 4}, {0, 2}},        // a broadcast
    {2, 0, {1, 6}, {12345678, 1}}, // dense, whatever an axis of one says
    {4, 9000, {3, 2, 5, 4}, {-700, 1, 30, -2}},
};

static int64_t fill_expected(int view, double *expected) {
    int64_t count = 1;
    for (int axis = 0; axis < VIEWS[view].rank; axis++) count *= VIEWS[view].shape[axis];
    for (int64_t i = 0; i < count; i++) {
        int64_t position = VIEWS[view].first;
        int64_t rest = i;
        for (int axis = VIEWS[view].rank - 1; axis >= 0; axis--) {
            position += rest % VIEWS[view].shape[axis] * VIEWS[view].strides[axis];
            rest /= VIEWS[view].shape[axis];
        }
        expected[i] = (double)position;
    }
    return count;
}

static ikra_array *ramp(bool on_device) {
    static int32_t values[LENGTH];
    for (int i = 0; i < LENGTH; i++) values[i] = i;
    ikra_array *on_host = NULL;
    ikra_array *moved = NULL;
    OK(ikra_array_copy, IKRA_I32, 1, (int64_t[]){LENGTH}, values, &on_host);
    if (!on_device) return on_host;
    OK(ikra_array_to_device, on_host, test_context(), &moved);
    ikra_array_free(on_host);
    return moved;
}

static ikra_array *view_of(ikra_array *memory, int view) {
    int64_t strides[4];
    for (int axis = 0; axis < 4; axis++) strides[axis] = VIEWS[view].strides[axis] * (int64_t)sizeof(int32_t);
    ikra_array *array = NULL;
    OK(ikra_array_borrow_strided, ikra_array_on_device(memory) ? test_context() : NULL, IKRA_I32, VIEWS[view].rank,
       VIEWS[view].shape, strides, (const int32_t *)ikra_array_data(memory) + VIEWS[view].first, NULL, NULL, &array);
    return array;
}

static ikra_run *run_like(const char *spec, ikra_array *model) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "like", spec, &builder);
    OK(ikra_builder_input_like, builder, "x", model);
    return run_of_builder(test_context(), builder);
}

START_TEST(a_view_is_bound_and_read_in_row_major_order) {
    static double expected[LENGTH];
    static int32_t read[LENGTH];
    ikra_array *memory = ramp(_i);
    for (int view = 0; view < COUNT_OF(VIEWS); view++) {
        int64_t count = fill_expected(view, expected);
        ikra_array *array = view_of(memory, view);
        ikra_run *run = run_like("{inputs: {x: }, steps: [{map: x, into: y}], outputs: [x, y]}", array);
        OK(ikra_run_bind, run, "x", array);
        for (int execution = 0; execution < 2; execution++) OK(ikra_run_execute, run);
        expect_result(run, "x", expected, count, "an input that is an output");
        expect_result(run, "y", expected, count, "a map");
        OK(ikra_array_read, array, read, (size_t)count * sizeof *read);
        for (int64_t i = 0; i < count; i++) ck_assert_int_eq(read[i], (int32_t)expected[i]);
        ikra_run_free(run);
        ikra_array_free(array);
    }
    ikra_array_free(memory);
}
END_TEST

START_TEST(each_execution_sees_what_a_field_of_packed_structs_holds) {
    struct __attribute__((packed)) {
        char tag;
        int16_t count;
    } structs[] = {{'a', 1}, {'b', 20}, {'c', 300}};
    ikra_array *counts = NULL;
    OK(ikra_array_borrow_strided, NULL, IKRA_I16, 1, (int64_t[]){3}, (int64_t[]){sizeof *structs}, (char *)structs + 1,
       NULL, NULL, &counts);
    ck_assert_ptr_null(ikra_array_data(counts));
    const char *specs[] = {"{inputs: {x: }, steps: [{reduce: x, into: y}], outputs: [y]}",
                           "{inputs: {x: {type: f64}}, steps: [{reduce: x, into: y}], outputs: [y]}"};
    ikra_run *run = run_like(specs[_i], counts);
    OK(ikra_run_bind, run, "x", counts);
    for (int last = 300; last < 302; last++) {
        structs[2].count = (int16_t)last;
        OK(ikra_run_execute, run);
        ck_assert(result_at(run, "y", 0) == 21 + last);
    }
    struct DLManagedTensor *tensor = NULL;
    REFUSED(IKRA_ERROR_USAGE, "whole elements", ikra_array_to_dlpack, counts, &tensor);
    ikra_run_free(run);
    ikra_array_free(counts);
}
END_TEST

START_TEST(a_tensor_keeps_its_strides_both_ways) {
    static double expected[LENGTH];
    ikra_array *memory = ramp(_i);
    ikra_array *array = view_of(memory, 6);
    ikra_array *again = NULL;
    DLManagedTensor *tensor = NULL;
    OK(ikra_array_to_dlpack, array, &tensor);
    ck_assert_mem_eq(tensor->dl_tensor.strides, VIEWS[6].strides, sizeof VIEWS[6].strides);
    tensor->dl_tensor.strides[0] &= INT64_MAX / 2; // as CuPy has a negative one
    OK(ikra_array_from_dlpack, test_context(), tensor, &again);
    ikra_run *run = run_like("{inputs: {x: }, outputs: [x]}", again);
    OK(ikra_run_bind, run, "x", again);
    OK(ikra_run_execute, run);
    expect_result(run, "x", expected, fill_expected(6, expected), "a tensor");
    ikra_run_free(run);
    ikra_array_free(again);
    ikra_array_free(array);
    ikra_array_free(memory);
}
END_TEST

START_TEST(strides_that_do_not_suit_are_refused) {
    ikra_array *memory = ramp(_i);
    ikra_context *context = ikra_array_on_device(memory) ? test_context() : NULL;
    const int32_t *data = ikra_array_data(memory);
    ikra_array *array = NULL;
    REFUSED(IKRA_ERROR_USAGE, "beyond any memory", ikra_array_borrow_strided, context, IKRA_I32, 1, (int64_t[]){5},
            (int64_t[]){INT64_MAX / 2}, data, NULL, NULL, &array);
    if (context)
        REFUSED(IKRA_ERROR_USAGE, "multiples", ikra_array_borrow_strided, context, IKRA_I32, 1, (int64_t[]){5},
                (int64_t[]){6}, data, NULL, NULL, &array);
    ikra_array *backwards = view_of(memory, 1);
    ikra_run *run = run_like("{inputs: {x: }, steps: [{map: x + 1, into: y}], outputs: [y]}", backwards);
    REFUSED(IKRA_ERROR_USAGE, "contiguous", ikra_run_bind_output, run, "y", backwards);
    OK(ikra_array_borrow, context, IKRA_I32, 1, (int64_t[]){1000}, data + 999, NULL, NULL, &array);
    OK(ikra_run_bind, run, "x", backwards);
    OK(ikra_run_bind_output, run, "y", array);
    REFUSED(IKRA_ERROR_USAGE, "overlaps", ikra_run_execute, run);
    ikra_run_free(run);
    ikra_array_free(array);
    ikra_array_free(backwards);
    ikra_array_free(memory);
}
END_TEST

Suite *strides_suite(void) {
    return SUITE("strides", 2, a_view_is_bound_and_read_in_row_major_order,
                 each_execution_sees_what_a_field_of_packed_structs_holds, a_tensor_keeps_its_strides_both_ways,
                 strides_that_do_not_suit_are_refused);
}
