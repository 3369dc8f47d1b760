// The caller's memory as inputs and outputs, borrowed or as DLPack tensors.
#include "common/testing.h"

#include "api/dlpack.h"

#include <dlpack/dlpack.h>
#include <stdio.h>

enum { COUNT = 6 * 3331, GUARD = 64, PATTERN = 0xa5 };

// Memory of the test's device, every byte of which is PATTERN.
static ikra_array *patterned_memory(int64_t bytes) {
    ikra_run *run =
        run_of_spec(test_context(), "params: {n: 1}\nsteps: [{map: u8(0xa5), shape: n, into: y}]\noutputs: [y]");
    ikra_array *memory = NULL;
    OK(ikra_run_set_int, run, "n", bytes);
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "y", &memory);
    ikra_run_free(run);
    return memory;
}

static ikra_array *borrow_at(ikra_array *memory, int offset, ikra_type type, int rank, const int64_t *shape) {
    ikra_array *array = NULL;
    OK(ikra_array_borrow, ikra_array_on_device(memory) ? test_context() : NULL, type, rank, shape,
       (const char *)ikra_array_data(memory) + offset, NULL, NULL, &array);
    return array;
}

static ikra_run *run_on_ramp(const char *steps) {
    char spec[1024];
    snprintf(spec, sizeof spec, "inputs: {x: {type: i32, shape: [n]}}\nsteps: [%s]\noutputs: [y]", steps);
    ikra_run *run = run_of_spec(test_context(), spec);
    bind_ramp(run, "x", I32, COUNT);
    return run;
}

static const struct {
    const char *steps;
    bool copies; // even into aligned memory of the device
} WRITERS[] = {
    {"{map: u8(x), into: y}", false},
    {"{map: x * 0.5, type: f16, into: y}", false},
    {"{reshape: x, shape: [-1, 6], into: t}, {reduce: t, axis: 1, op: max, into: y}", false},
    {"{reshape: x, shape: [6, -1], into: t}, {reduce: t, axis: 0, op: max, into: y}", false},
    {"{reduce: x, into: y}", false},
    {"{scan: x, op: bit_xor, into: y}", false},
    {"{reshape: x, shape: [-1, 6], into: t}, {scan: t, axis: 0, op: max, into: y}", false},
    {"{select: i16(x), where: x % 3 > 0, into: y}", false},
    {"{scatter: x, at: x % 77, bins: 77, into: y}", false},
    {"{scatter: u8(x), at: x % 77, bins: 77, op: bit_xor, into: y}", true},
    {"{sort: x * 7919 % 1000, into: y}", false},
    {"{sort: x % 1000, into: t}, {map: t + 1, into: y}", false},
    {"{stencil: 'x[1] - 2 * x[-1]', over: x, border: wrap, into: y}", false},
    {"{repeat: 5, steps: [{stencil: 'x[1] ^ x[-1]', over: x, border: wrap, into: x}]}, {map: x + 1, into: y}", false},
    {"{repeat: 5, steps: [{stencil: 'x[1] ^ x[-1]', over: x, border: wrap, into: x}]}, {reshape: x, shape: n, into: y}",
     true},
    {"{map: x + 1, keep: true, into: y}", true},
    {"{reshape: x, shape: [2, -1], into: y}", true},
    {"{map: -1, into: 'x[8:400]'}, {reshape: x, shape: n, into: y}", false},
    {"{map: x * 3, into: y}, {map: 'y[:100] + 1', into: 'y[100:200]'}", true},
};

// What the run gives by itself is the reference; the other suites hold that against plain loops.
static void expect_written(ikra_run *run, const Array *expected, int offset, bool on_host, bool copies) {
    Extent room = expected->extent;
    OK(ikra_run_set_int, run, "n", COUNT);
    OK(ikra_run_output_shape, run, "y", room.sizes);
    if (room.rank && room.sizes[0] < 0) room.sizes[0] = COUNT;
    int64_t bytes = extent_count(&room) * scalar_bytes(expected->scalar), total = GUARD + offset + bytes + GUARD;
    ikra_array *made = patterned_memory(total), *memory = NULL, *written = NULL, *result = NULL;
    if (on_host)
        OK(ikra_array_to_host, made, &memory);
    else
        memory = array_retain(made);
    ikra_array *output = borrow_at(memory, GUARD + offset, (ikra_type)expected->scalar, room.rank, room.sizes);
    OK(ikra_run_bind_output, run, "y", output);
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "y", &result);
    if (!on_host && !copies && offset % scalar_bytes(expected->scalar) == 0)
        ck_assert_ptr_eq(ikra_array_data(result), ikra_array_data(output));
    OK(ikra_array_to_host, memory, &written);
    const uint8_t *all = ikra_array_data(written);
    ck_assert_mem_eq(all + GUARD + offset, expected->storage->data, array_bytes(expected));
    for (int i = 0; i < GUARD; i++) ck_assert(all[offset + i] == PATTERN && all[total - 1 - i] == PATTERN);
    OK(ikra_run_bind_output, run, "y", NULL);
    ikra_array *arrays[] = {output, result, written, memory, made};
    for (int i = 0; i < COUNT_OF(arrays); i++) ikra_array_free(arrays[i]);
}

START_TEST(every_verb_writes_into_the_callers_memory_at_any_alignment) {
    for (int i = 0; i < COUNT_OF(WRITERS); i++) {
        ikra_run *run = run_on_ramp(WRITERS[i].steps);
        ikra_array *result = NULL, *expected = NULL;
        OK(ikra_run_execute, run);
        OK(ikra_run_result, run, "y", &result);
        OK(ikra_array_to_host, result, &expected);
        int offsets[] = {0, scalar_bytes(expected->scalar), 3};
        for (int k = 0; k < COUNT_OF(offsets); k++) expect_written(run, expected, offsets[k], false, WRITERS[i].copies);
        expect_written(run, expected, 0, true, true);
        ikra_array_free(result);
        ikra_array_free(expected);
        ikra_run_free(run);
    }
}
END_TEST

START_TEST(an_input_may_start_at_any_byte) {
    ikra_array *memory = patterned_memory(4 * COUNT + 1), *x = borrow_at(memory, 1, IKRA_I32, 1, (int64_t[]){COUNT});
    ikra_run *run = run_on_ramp("{reduce: x, into: y}");
    OK(ikra_run_bind, run, "x", x);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 0), (double)(int32_t)0xa5a5a5a5 * COUNT);
    ikra_run_free(run);
    ikra_array_free(x);
    ikra_array_free(memory);
}
END_TEST

START_TEST(memory_that_does_not_suit_is_refused) {
    ikra_array *memory = patterned_memory(1000), *array = NULL;
    ikra_array *x = borrow_at(memory, 0, IKRA_I32, 1, (int64_t[]){10}),
               *across = borrow_at(memory, 36, IKRA_I32, 1, (int64_t[]){10}),
               *beside = borrow_at(memory, 40, IKRA_I32, 1, (int64_t[]){10}),
               *small = borrow_at(memory, 400, IKRA_I32, 1, (int64_t[]){9});
    ikra_run *run = run_on_ramp("{map: x + 1, into: y}"),
             *selection = run_on_ramp("{select: x, where: x < 10, into: y}");
    OK(ikra_run_bind, run, "x", x);
    REFUSED(IKRA_ERROR_USAGE, "is i32 of rank 1, but the array for it is u8", ikra_run_bind_output, run, "y", memory);
    REFUSED(IKRA_ERROR_USAGE, "no output 'x'", ikra_run_bind_output, run, "x", x);
    OK(ikra_array_copy, IKRA_I32, 1, (int64_t[]){10}, (int32_t[10]){0}, &array);
    REFUSED(IKRA_ERROR_USAGE, "borrow", ikra_run_bind_output, run, "y", array);
    ikra_array_free(array);
    OK(ikra_run_bind_output, run, "y", across);
    REFUSED(IKRA_ERROR_USAGE, "overlaps that of the input 'x'", ikra_run_execute, run);
    OK(ikra_run_bind_output, run, "y", small);
    REFUSED(IKRA_ERROR_INVALID, "size 10 on axis 0", ikra_run_execute, run);
    OK(ikra_run_bind_output, selection, "y", small);
    REFUSED(IKRA_ERROR_INVALID, "size 10 on axis 0", ikra_run_execute, selection);
    OK(ikra_run_bind_output, run, "y", beside);
    OK(ikra_run_execute, run);
    if (ikra_context_is_gpu(test_context())) {
        REFUSED(IKRA_ERROR_USAGE, "host memory", ikra_array_borrow, test_context(), IKRA_I32, 0, NULL, &(int32_t){0},
                NULL, NULL, &array);
        REFUSED(IKRA_ERROR_USAGE, "end of the data", ikra_array_borrow, test_context(), IKRA_U8, 1,
                (int64_t[]){INT64_C(1) << 45}, ikra_array_data(memory), NULL, NULL, &array);
        OK(ikra_array_borrow, NULL, IKRA_I32, 1, (int64_t[]){10}, ikra_array_data(memory), NULL, NULL, &array);
        REFUSED(IKRA_ERROR_USAGE, "without a context", ikra_run_bind, run, "x", array);
        ikra_array_free(array);
    }
    ikra_run_free(run);
    ikra_run_free(selection);
    ikra_array *arrays[] = {x, across, beside, small, memory};
    for (int i = 0; i < COUNT_OF(arrays); i++) ikra_array_free(arrays[i]);
}
END_TEST

// --- DLPack, by its own header

static void count_deletion(DLManagedTensor *tensor) {
    ++*(int *)tensor->manager_ctx;
}

START_TEST(a_tensor_is_borrowed_until_nothing_needs_it) {
    int32_t data[] = {-1, 1, 2, 3};
    int deleted = 0;
    int64_t strides[] = {1};
    DLManagedTensor tensor = {
        {data, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, (int64_t[]){3}, strides, sizeof *data}, &deleted, count_deletion};
    ikra_array *array = NULL;
    tensor.dl_tensor.device = (DLDevice){kDLCUDA, 77};
    REFUSED(IKRA_ERROR_USAGE, "cuda:77", ikra_array_from_dlpack, test_context(), &tensor, &array);
    tensor.dl_tensor.device = (DLDevice){kDLCPU, 0};
    OK(ikra_array_from_dlpack, NULL, &tensor, &array);
    ikra_run *run = run_on_ramp("{reduce: x, into: y}");
    OK(ikra_run_bind, run, "x", array);
    ikra_array_free(array);
    OK(ikra_run_execute, run);
    ck_assert(result_at(run, "y", 0) == 6 && deleted == 0);
    ikra_run_free(run);
    ck_assert_int_eq(deleted, 1);
}
END_TEST

START_TEST(a_result_goes_out_as_a_tensor_and_comes_back) {
    ikra_run *run = run_on_ramp("{map: bf16(i + j), shape: [2, 3], index: [i, j], into: y}");
    ikra_array *result = NULL, *again = NULL;
    DLManagedTensor *tensor = NULL;
    struct DLManagedTensorVersioned *versioned = NULL;
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "y", &result);
    OK(ikra_array_to_dlpack, result, &tensor);
    const DLTensor *t = &tensor->dl_tensor;
    ck_assert(t->data == ikra_array_data(result) && t->ndim == 2 && t->shape[1] == 3 && t->strides[0] == 3);
    ck_assert(t->dtype.code == kDLBfloat && t->dtype.bits == 16 && t->dtype.lanes == 1);
    ck_assert(t->device.device_type == (ikra_context_is_gpu(test_context()) ? kDLCUDA : kDLCPU));
    ikra_array_free(result);
    OK(ikra_array_from_dlpack, test_context(), tensor, &result);
    OK(ikra_array_to_dlpack_versioned, result, &versioned);
    ikra_array_free(result);
    ((VersionedTensor *)versioned)->flags |= DL_READ_ONLY;
    OK(ikra_array_from_dlpack_versioned, test_context(), versioned, &again);
    REFUSED(IKRA_ERROR_USAGE, "may be written", ikra_run_bind_output, run, "y", again);
    ikra_run_free(run);
    uint16_t bits[6] = {0};
    OK(ikra_array_read, again, bits, sizeof bits);
    ck_assert(bits[1] == 0x3f80 && bits[5] == 0x4040); // 1 and 3
    ikra_array_free(again);
}
END_TEST

static const char *const UPDATES[] = {
    "{map: 'x[:100] + 1', into: 'x[:100]'}, {map: x, into: y}",
    "{repeat: 100, counter: k, steps: [{map: 'x[k] + 1', into: 'x[k]'}]}, {map: x, into: y}",
    "{map: x, keep: true, into: y}, {map: 'y[:100] + 1', into: 'y[:100]'}",
    "{map: x, keep: true, into: y}, {repeat: 50, counter: k, steps: [{map: 'y[k:100:50] + 1', into: 'y[k:100:50]'}]}",
    "{scatter: 1, at: k, shape: 100, index: k, onto: x, into: y}",
};

// Whatever an execution changed of its input or of a kept result would show in the next.
START_TEST(an_update_leaves_the_callers_input_and_kept_results_alone) {
    static double expected[COUNT];
    for (int i = 0; i < COUNT; i++) expected[i] = i + (i < 100);
    ikra_run *source = run_on_ramp("{map: x, into: y}");
    ikra_array *ramp = NULL;
    OK(ikra_run_execute, source);
    OK(ikra_run_result, source, "y", &ramp);
    ikra_run_free(source);
    ikra_array *borrowed = borrow_at(ramp, 0, IKRA_I32, 1, (int64_t[]){COUNT});
    for (int i = 0; i < COUNT_OF(UPDATES); i++) {
        ikra_run *run = run_on_ramp(UPDATES[i]);
        for (int execution = 0; execution < 4; execution++) {
            if (execution == 2) OK(ikra_run_bind, run, "x", borrowed);
            OK(ikra_run_execute, run);
            expect_result(run, "y", expected, COUNT, UPDATES[i]);
        }
        ikra_run_free(run);
    }
    ikra_array_free(borrowed);
    ikra_array_free(ramp);
}
END_TEST

Suite *buffers_suite(void) {
    return SUITE("buffers", 1, an_update_leaves_the_callers_input_and_kept_results_alone,
                 every_verb_writes_into_the_callers_memory_at_any_alignment, an_input_may_start_at_any_byte,
                 memory_that_does_not_suit_is_refused, a_tensor_is_borrowed_until_nothing_needs_it,
                 a_result_goes_out_as_a_tensor_and_comes_back);
}
