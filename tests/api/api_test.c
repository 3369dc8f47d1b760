#include "common/testing.h"

START_TEST(the_builder_says_every_verb) {
    ikra_builder *b = NULL;
    OK(ikra_builder_new, &b);
    OK(ikra_builder_float, b, IKRA_F64);
    OK(ikra_builder_param, b, "width", NULL, "2", true);
    OK(ikra_builder_set, b, "width", "3");
    OK(ikra_builder_map, b, "a, b", "[i, 0.1 * i]",
       OPTIONS(ikra_step_options, .shape = "2 * max(width, 1)", .index = "i"));
    OK(ikra_builder_zip, b, "pairs", "a, b", NULL);
    OK(ikra_builder_reshape, b, "table", "pairs", "-1, width", NULL);
    OK(ikra_builder_reduce, b, "sums, tops", "table", OPTIONS(ikra_fold_options, .op = "sum, max", .axis = "0"), NULL);
    OK(ikra_builder_scan, b, "running", "sums", OPTIONS(ikra_fold_options, .exclusive = true), NULL);
    OK(ikra_builder_sort, b, "sorted", "running", NULL, true, NULL);
    OK(ikra_builder_select, b, "some", "sorted", "sorted > 0", NULL);
    OK(ikra_builder_scatter, b, "y", "some", "some % 2", "2", NULL, OPTIONS(ikra_step_options, .type = "u8"));
    OK(ikra_builder_assert, b, "y < 100", NULL, NULL);
    OK(ikra_builder_output, b, "y");
    OK(ikra_builder_output, b, "tops");
    OK(ikra_builder_map, b, "rows", "[y, 2 * y]", OPTIONS(ikra_step_options, .stack = true));
    OK(ikra_builder_output, b, "rows");
    ikra_run *run = run_of_builder(test_context(), b);
    OK(ikra_run_execute, run);
    expect_result(run, "y", (double[]){8, 3}, 2, "verbs");
    expect_result(run, "rows", (double[]){8, 16, 3, 6}, 4, "verbs");
    expect_result(run, "tops", (double[]){0.1 * 3, 0.1 * 4, 0.1 * 5}, 3, "verbs");
    ikra_run_free(run);
}
END_TEST

START_TEST(an_error_in_built_text_has_its_place) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_error *error = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_param, builder, "speed", NULL, "1", false);
    OK(ikra_builder_map, builder, "y", "t = 1\nt + sped", NULL);
    ck_assert_int_eq(ikra_program_compile(test_context(), builder, NULL, &program, &error), IKRA_ERROR_INVALID);
    ck_assert_str_eq(ikra_error_report(error),
                     "<map of step 1>:2:5: error: unknown name 'sped'; did you mean 'speed'?\nt + sped\n    ^");
    ck_assert(ikra_error_line(error) == 2 && ikra_error_column(error) == 5 && !program);
    ikra_error_free(error);
    ikra_builder_free(builder);
}
END_TEST

START_TEST(independent_errors_share_a_report) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_error *error = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_map, builder, "a", "1 + one", NULL);
    OK(ikra_builder_map, builder, "b", "a + 1", NULL);
    OK(ikra_builder_map, builder, "c", "True", NULL);
    OK(ikra_builder_output, builder, "b");
    ck_assert_int_eq(ikra_program_compile(test_context(), builder, NULL, &program, &error), IKRA_ERROR_INVALID);
    ck_assert_str_eq(ikra_error_report(error), "<map of step 1>:1:5: error: unknown name 'one'\n1 + one\n    ^\n"
                                               "<map of step 3>:1:1: error: unknown name 'True'; write true\nTrue\n^");
    ck_assert_str_eq(ikra_error_message(error), "unknown name 'one'");
    ck_assert(ikra_error_line(error) == 1 && ikra_error_column(error) == 5 && !program);
    ikra_error_free(error);
    ikra_builder_free(builder);
}
END_TEST

START_TEST(a_program_has_its_warnings) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_map, builder, "y", "(i ^ 2) + 0.5 * (i / 3)",
       OPTIONS(ikra_step_options, .shape = "4", .index = "i"));
    OK(ikra_builder_output, builder, "y");
    OK(ikra_program_compile, test_context(), builder, NULL, &program);
    ck_assert_ptr_nonnull(strstr(ikra_program_warning(program, 0), ":1:4: warning: '^' is exclusive or"));
    ck_assert_ptr_nonnull(strstr(ikra_program_warning(program, 1), ":1:20: warning: this integer division"));
    ck_assert_ptr_null(ikra_program_warning(program, 2));
    ikra_program_free(program);
    ikra_builder_free(builder);
}
END_TEST

static void count_release(void *count) {
    ++*(int *)count;
}

START_TEST(borrowed_memory_is_held_while_anything_needs_it) {
    static const int16_t firsts[] = {1, 2};
    static const float seconds[] = {0.5F, 4};
    int released = 0;
    ikra_array *fields[2] = {0}, *pairs = NULL, *result = NULL;
    ikra_run *run = run_of_spec(
        test_context(),
        "inputs: {p: {type: [i32, f32], shape: [n]}}\nsteps: [{map: 'a, b = p; a * b', into: y}]\noutputs: [y]");
    OK(ikra_array_copy, IKRA_I16, 1, (int64_t[]){2}, firsts, &fields[0]);
    OK(ikra_array_borrow, NULL, IKRA_F32, 1, (int64_t[]){2}, seconds, count_release, &released, &fields[1]);
    OK(ikra_array_zip, fields, 2, &pairs);
    ck_assert(ikra_array_type(pairs) == IKRA_TUPLE && ikra_array_data(ikra_array_field(pairs, 1)) == seconds);
    OK(ikra_run_bind, run, "p", pairs);
    ikra_array_free(fields[0]);
    ikra_array_free(fields[1]);
    ikra_array_free(pairs);
    OK(ikra_run_start, run, NULL);
    REFUSED(IKRA_ERROR_USAGE, "waited for", ikra_run_start, run, NULL);
    OK(ikra_run_wait, run);
    OK(ikra_run_result, run, "y", &result);
    ck_assert_int_eq(released, 0);
    ikra_run_free(run);
    ck_assert_int_eq(released, 1);

    float y[2] = {0};
    ck_assert(ikra_array_on_device(result) == ikra_context_is_gpu(test_context()));
    REFUSED(IKRA_ERROR_USAGE, "8 bytes", ikra_array_read, result, y, 4);
    OK(ikra_array_read, result, y, sizeof y);
    ck_assert(y[0] == 0.5F && y[1] == 8);
    ikra_array_free(result);
}
END_TEST

START_TEST(a_result_can_be_the_next_input) {
    ikra_run *run = run_of_spec(test_context(),
                                "inputs: {x: {type: i32, shape: [n]}}\nsteps: [{map: 2 * x, into: y}]\noutputs: [y]");
    bind_ramp(run, "x", I32, 3);
    for (int pass = 0; pass < 4; pass++) {
        ikra_array *y = NULL;
        OK(ikra_run_execute, run);
        ck_assert_double_eq(result_at(run, "y", 1), 2 << pass);
        OK(ikra_run_result, run, "y", &y);
        OK(ikra_run_bind, run, "x", y);
        ikra_array_free(y);
    }
    ikra_run_free(run);
}
END_TEST

START_TEST(wrong_arguments_are_errors) {
    ikra_context *context = NULL;
    ikra_array *array = NULL;
    ikra_run *run = run_of_spec(
        test_context(), "params: {k: {type: u8, value: 1}}\ninputs: {x: {type: u8, shape: [n]}}\noutputs: [x, k]");
    REFUSED(IKRA_ERROR_USAGE, "unknown device", ikra_context_new, OPTIONS(ikra_context_options, .device = "gpu"),
            &context);
    REFUSED(IKRA_ERROR_USAGE, "size", ikra_context_new, &(ikra_context_options){0}, &context);
    REFUSED(IKRA_ERROR_USAGE, "NULL", ikra_run_execute, NULL);
    REFUSED(IKRA_ERROR_USAGE, "shape", ikra_array_copy, IKRA_U8, 1, (int64_t[]){-1}, "", &array);
    REFUSED(IKRA_ERROR_USAGE, "did you mean 'k'", ikra_run_set_int, run, "kk", 1);
    REFUSED(IKRA_ERROR_INVALID, "256 does not fit", ikra_run_set_int, run, "k", 256);
    REFUSED(IKRA_ERROR_INVALID, "'x' has no data", ikra_run_execute, run);
    OK(ikra_array_copy, IKRA_F32, 1, (int64_t[]){1}, (float[]){1.5F}, &array);
    REFUSED(IKRA_ERROR_INVALID, "1.5 (element 0) does not fit u8", ikra_run_bind, run, "x", array);
    ck_assert_int_eq(ikra_run_bind(run, "z", array, NULL), IKRA_ERROR_USAGE);
    ikra_array_free(array);
    ikra_run_free(run);
}
END_TEST

START_TEST(a_program_tells_what_it_takes_and_gives) {
    ikra_program *program = program_of_spec(
        test_context(),
        "params: {k: 0.5, fixed: {value: 1, const: true}}\ninputs: {x: {type: [u8, f32], shape: [rows, 3]}}\n"
        "steps: [{map: '(x)[1] * k', into: y}, {select: y, where: y > 0, into: some}]\noutputs: [y, some]");
    const ikra_variable *x = ikra_program_input(program, 0), *y = ikra_program_output(program, 0),
                        *k = ikra_program_param(program, 0);
    ck_assert(same_text(x->type_text, "[u8, f32]") && x->type == IKRA_TUPLE && x->rank == 2 && !x->has_default);
    ck_assert(y->type == IKRA_F32 && y->shape[0] == -1 && y->shape[1] == 3 && same_text(y->size_names[0], "rows") &&
              !y->size_names[1]);
    ck_assert(same_text(k->name, "k") && k->has_default && same_text(ikra_program_param(program, 1)->name, "rows"));
    ck_assert(!ikra_program_input(program, 1) && !ikra_program_param(program, 2) && !ikra_program_output(program, -1));
    ikra_run *run = NULL;
    int64_t shape[2] = {0};
    OK(ikra_run_new, program, &run);
    REFUSED(IKRA_ERROR_INVALID, "'rows' has no value", ikra_run_output_shape, run, "y", shape);
    OK(ikra_run_set_int, run, "rows", 7);
    OK(ikra_run_output_shape, run, "y", shape);
    ck_assert(shape[0] == 7 && shape[1] == 3);
    OK(ikra_run_output_shape, run, "some", shape);
    ck_assert_int_eq(shape[0], -1);
    ikra_run_free(run);
    ikra_program_free(program);
}
END_TEST

START_TEST(ptx_needs_no_gpu) {
    ikra_context *context = NULL;
    char *ptx = NULL;
    OK(ikra_context_new_offline, OPTIONS(ikra_context_options, .arch = "sm_80"), &context);
    ikra_program *program = program_of_spec(context, "steps: [{map: i, shape: 9, index: i, into: y}]\noutputs: [y]");
    OK(ikra_program_describe, program, IKRA_DESCRIBE_PTX, &ptx);
    ck_assert_ptr_nonnull(strstr(ptx, ".target sm_80"));
    ikra_text_free(ptx);
    ikra_program_free(program);
    ikra_context_free(context);
}
END_TEST

START_TEST(outputs_are_fed_back_together) {
    ikra_run *run =
        run_of_spec(test_context(),
                    "inputs: {a: {data: 0}, b: {data: 1}}\nsteps: [{map: [b, a + b], into: [a, b]}]\noutputs: [a, b]");
    REFUSED(IKRA_ERROR_USAGE, "no value", ikra_run_feed_back, run);
    for (int step = 1; step < 10; step++) {
        OK(ikra_run_execute, run);
        OK(ikra_run_feed_back, run);
    }
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "a", 0), 55);
    ikra_run_free(run);
}
END_TEST

START_TEST(the_builder_names_files_and_a_run_saves_them) {
    const char *path = scratch_file("y.png", "");
    ikra_builder *builder = NULL;
    ikra_array *picture = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "x", "f32", "1, 2");
    OK(ikra_builder_sample, builder, "x", "7, 7.001");
    OK(ikra_builder_output, builder, "x");
    OK(ikra_builder_output_file, builder, "x", path);
    REFUSED(IKRA_ERROR_USAGE, "'gray'", ikra_builder_output_options, builder, "x",
            OPTIONS(ikra_save_options, .colormap = "grey"));
    OK(ikra_builder_output_options, builder, "x", OPTIONS(ikra_save_options, .colormap = "gray", .high = 255));
    ikra_run *run = run_of_builder(test_context(), builder);
    OK(ikra_run_prepare_timing, run);
    OK(ikra_run_execute, run);
    OK(ikra_run_save, run);
    OK(ikra_array_load, path, &picture);
    ck_assert(ikra_array_count(picture) == 2 && array_get(picture, 1).i == 7);
    ikra_array_free(picture);
    ikra_run_free(run);
}
END_TEST

Suite *api_suite(void) {
    return SUITE("api", 1, the_builder_says_every_verb, an_error_in_built_text_has_its_place,
                 independent_errors_share_a_report, a_program_has_its_warnings,
                 borrowed_memory_is_held_while_anything_needs_it, a_result_can_be_the_next_input,
                 wrong_arguments_are_errors, a_program_tells_what_it_takes_and_gives, ptx_needs_no_gpu,
                 outputs_are_fed_back_together, the_builder_names_files_and_a_run_saves_them);
}
