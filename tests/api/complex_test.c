// Complex numbers through the C API, against C's own.
#include "common/testing.h"

#include <complex.h>
#include <dlpack/dlpack.h>
#include <stddef.h>

enum { COUNT = 1001 };

static const char SQUARES[] = "params: {shift: {type: c128, value: [0, 1]}}\n"
                              "inputs: {z: {type: c128, shape: [n]}}\n"
                              "steps: [{map: z * z + shift, into: y}]\n"
                              "outputs: [y]";

static double complex *fill_ramp(double complex *numbers) {
    for (int i = 0; i < COUNT; i++) numbers[i] = (double)i + (3.0 - i) * I;
    return numbers;
}

static ikra_array *borrow(ikra_context *context, const void *data) {
    ikra_array *array = NULL;
    OK(ikra_array_borrow, context, IKRA_C128, 1, (int64_t[]){COUNT}, data, NULL, NULL, &array);
    return array;
}

static void expect_squares(ikra_run *run, double complex shift) {
    static double complex z[COUNT];
    static double complex y[COUNT];
    OK(ikra_run_execute, run);
    OK(ikra_run_read, run, "y", y, sizeof y);
    fill_ramp(z);
    for (int i = 0; i < COUNT; i++) ck_assert(y[i] == z[i] * z[i] + shift);
}

START_TEST(a_complex_param_is_set_and_unset) {
    static double complex z[COUNT];
    ikra_program *program = program_of_spec(test_context(), SQUARES);
    ck_assert(ikra_program_param(program, 0)->type == IKRA_C128 && ikra_program_input(program, 0)->type == IKRA_C128);
    ck_assert_str_eq(ikra_program_param(program, 1)->name, "n");
    ck_assert_str_eq(ikra_program_output(program, 0)->type_text, "c128");
    ikra_run *run = NULL;
    OK(ikra_run_new, program, &run);
    ikra_program_free(program);
    OK(ikra_run_bind_copy, run, "z", IKRA_C128, 1, (int64_t[]){COUNT}, fill_ramp(z));
    expect_squares(run, I);
    OK(ikra_run_set_complex, run, "shift", 2, -5);
    expect_squares(run, 2 - 5 * I);
    OK(ikra_run_set_float, run, "shift", 7);
    expect_squares(run, 7);
    OK(ikra_run_unset, run, "shift");
    expect_squares(run, I);
    REFUSED(IKRA_ERROR_INVALID, "complex number does not fit 'n'", ikra_run_set_complex, run, "n", 1, 0);
    ikra_run_free(run);
}
END_TEST

// With room for one more number, so that it can start at any of its parts.
static ikra_array *ramp_on_device(int offset) {
    static double parts[2 * COUNT + 2];
    static double complex z[COUNT];
    memcpy(parts + offset, fill_ramp(z), sizeof z);
    ikra_array *on_host = NULL;
    ikra_array *moved = NULL;
    OK(ikra_array_copy, IKRA_F64, 1, (int64_t[]){2 * COUNT + 2}, parts, &on_host);
    OK(ikra_array_to_device, on_host, test_context(), &moved);
    ikra_array_free(on_host);
    return moved;
}

START_TEST(kernels_read_and_write_the_callers_memory_itself) {
    for (int offset = 0; offset < 2; offset++) {
        ikra_array *in = ramp_on_device(offset);
        ikra_array *out = ramp_on_device(offset);
        ikra_array *z = borrow(test_context(), (const double *)ikra_array_data(in) + offset);
        ikra_array *y = borrow(test_context(), (const double *)ikra_array_data(out) + offset);
        ikra_run *run = run_of_spec(test_context(), SQUARES);
        OK(ikra_run_bind, run, "z", z);
        OK(ikra_run_bind_output, run, "y", y);
        expect_squares(run, I);
        ikra_array *result = NULL;
        OK(ikra_run_result, run, "y", &result);
        bool is_aligned = !offset || !ikra_context_is_gpu(test_context());
        ck_assert((ikra_array_data(result) == ikra_array_data(y)) == is_aligned);
        ikra_run_free(run);
        ikra_array *arrays[] = {result, y, z, out, in};
        for (int i = 0; i < COUNT_OF(arrays); i++) ikra_array_free(arrays[i]);
    }
}
END_TEST

START_TEST(complex_tensors_come_and_go) {
    float complex data[] = {1 + 2 * I, 3 - 4 * I};
    DLManagedTensor given = {.dl_tensor = {data, {kDLCPU, 0}, 1, {kDLComplex, 64, 1}, (int64_t[]){2}, NULL, 0}};
    ikra_array *z = NULL;
    OK(ikra_array_from_dlpack, NULL, &given, &z);
    ck_assert(ikra_array_type(z) == IKRA_C64 && ikra_array_data(z) == data);

    ikra_run *run = run_of_spec(test_context(), SQUARES);
    OK(ikra_run_bind, run, "z", z);
    OK(ikra_run_execute, run);
    ikra_array *y = NULL;
    DLManagedTensor *taken = NULL;
    OK(ikra_run_result, run, "y", &y);
    OK(ikra_array_to_dlpack, y, &taken);
    const DLTensor *tensor = &taken->dl_tensor;
    ck_assert(tensor->dtype.code == kDLComplex && tensor->dtype.bits == 128 && tensor->dtype.lanes == 1);
    ck_assert(tensor->data == ikra_array_data(y) && tensor->shape[0] == 2 && tensor->strides[0] == 1);
    double complex squares[2];
    OK(ikra_array_read, y, squares, sizeof squares);
    ck_assert(squares[0] == -3 + 5 * I && squares[1] == -7 - 23 * I);
    taken->deleter(taken);
    ikra_array_free(y);
    ikra_array_free(z);
    ikra_run_free(run);
}
END_TEST

typedef struct {
    int16_t number;
    double complex amplitude;
} Mode;

START_TEST(the_builder_takes_structs_with_complex_members) {
    const ikra_layout fields[] = {{.name = "number", .type = IKRA_I16, .offset = offsetof(Mode, number)},
                                  {.name = "amplitude", .type = IKRA_C128, .offset = offsetof(Mode, amplitude)}};
    const ikra_layout layout = {.name = "Mode", .type = IKRA_RECORD, .parts = fields, .count = 2};
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_record, builder, "Mode", "number: i16, amplitude: c128");
    OK(ikra_builder_param, builder, "turn", "c64", "[0, 1]", false);
    OK(ikra_builder_input, builder, "m", "Mode", "n");
    OK(ikra_builder_map, builder, "turned", "m.amplitude * turn ** m.number", OPTIONS(ikra_step_options, .keep = true));
    OK(ikra_builder_map, builder, "m", "Mode.new(m.number, turned)", NULL);
    OK(ikra_builder_output, builder, "m");
    ikra_run *run = run_of_builder(test_context(), builder);

    Mode modes[] = {{1, 2 + I}, {2, 5 - 3 * I}};
    ikra_array *array = NULL;
    OK(ikra_array_from_structs, &layout, sizeof(Mode), 1, (int64_t[]){2}, modes, &array);
    OK(ikra_run_bind, run, "m", array);
    ikra_array_free(array);
    OK(ikra_run_execute, run);
    OK(ikra_run_set_complex, run, "turn", 0, -1); // which outdates what is kept, though the real part stays
    OK(ikra_run_execute, run);
    OK(ikra_run_feed_back, run);
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "m", &array);
    OK(ikra_array_to_structs, array, &layout, sizeof(Mode), 2, modes);
    ck_assert(modes[0].amplitude == -2 - I && modes[1].amplitude == 5 - 3 * I && modes[1].number == 2);
    double complex kept[2];
    OK(ikra_run_read, run, "turned", kept, sizeof kept);
    ck_assert(kept[0] == modes[0].amplitude);
    ikra_array_free(array);
    ikra_run_free(run);
}
END_TEST

Suite *complex_suite(void) {
    return SUITE("complex", 1, a_complex_param_is_set_and_unset, kernels_read_and_write_the_callers_memory_itself,
                 complex_tensors_come_and_go, the_builder_takes_structs_with_complex_members);
}
