// Whole programs through the builder.
#include "common/testing.h"

#include "compile/identity.h"

static ikra_builder *builder_with_ramp(void) {
    ikra_builder *b = NULL;
    OK(ikra_builder_new, &b);
    OK(ikra_builder_map, b, "x", "i", OPTIONS(ikra_step_options, .shape = "6", .index = "i"));
    return b;
}

START_TEST(the_builder_says_procedures_constants_and_includes) {
    ikra_builder *b = builder_with_ramp();
    OK(ikra_builder_constant, b, "weights", "[1, twice]");
    OK(ikra_builder_include, b, scratch_file("two.yaml", "constants: {twice: 2}"));
    OK(ikra_builder_include, b, "std/linalg");
    OK(ikra_builder_procedure, b, "grow", "u: [n], by, times: []", "u, n");
    OK(ikra_builder_if, b, "times > 0");
    OK(ikra_builder_call, b, "u, unused", "grow(u, by, times - 1)", NULL);
    OK(ikra_builder_map, b, "u", "weights[1] * u + by", NULL);
    OK(ikra_builder_end, b);
    OK(ikra_builder_end, b);
    OK(ikra_builder_call, b, "y, count", "grow(x[1::2], 1, 2)", NULL);
    OK(ikra_builder_reshape, b, "m", "x", "2, 3", NULL);
    OK(ikra_builder_call, b, "product", "matmul(m, y)", NULL);
    OK(ikra_builder_output, b, "product");
    OK(ikra_builder_output, b, "count");
    ikra_run *run = run_of_builder(test_context(), b);
    OK(ikra_run_execute, run);
    expect_result(run, "product", (double[]){15 + 2 * 23, 3 * 7 + 4 * 15 + 5 * 23}, 2, "procedures");
    expect_result(run, "count", (double[]){3}, 1, "procedures");
    REFUSED(IKRA_ERROR_USAGE, "'twice' is a constant", ikra_run_set_int, run, "twice", 3);
    ikra_run_free(run);
}
END_TEST

START_TEST(the_builder_says_parts_and_concat) {
    ikra_builder *b = builder_with_ramp();
    OK(ikra_builder_reshape, b, "m", "x", "3, 2", NULL);
    OK(ikra_builder_map, b, "m[0, :], m[2, :]", "[m[2, :], m[0, :]]", NULL);
    OK(ikra_builder_map, b, "m[1, 0]", "9", NULL);
    OK(ikra_builder_concat, b, "wide", "m, x[:3, nil]", "1", NULL);
    OK(ikra_builder_output, b, "wide");
    ikra_run *run = run_of_builder(test_context(), b);
    OK(ikra_run_execute, run);
    expect_result(run, "wide", (double[]){4, 5, 0, 9, 3, 1, 0, 1, 2}, 9, "parts");
    ikra_run_free(run);
}
END_TEST

START_TEST(a_procedure_stands_inside_nothing_and_has_to_be_closed) {
    ikra_builder *b = builder_with_ramp();
    ikra_program *program = NULL;
    OK(ikra_builder_repeat, b, "2", NULL);
    REFUSED(IKRA_ERROR_USAGE, "ikra_builder_end", ikra_builder_procedure, b, "p", NULL, NULL);
    OK(ikra_builder_end, b);
    REFUSED(IKRA_ERROR_INVALID, "<takes of p>", ikra_builder_procedure, b, "p", "a: [n", NULL);
    OK(ikra_builder_procedure, b, "p", "a", NULL);
    REFUSED(IKRA_ERROR_USAGE, "ikra_builder_end", ikra_builder_procedure, b, "q", NULL, NULL);
    REFUSED(IKRA_ERROR_USAGE, "still open", ikra_program_compile, test_context(), b, NULL, &program);
    OK(ikra_builder_assert, b, "a < 5", NULL, NULL);
    OK(ikra_builder_end, b);
    REFUSED(IKRA_ERROR_USAGE, "needs an open", ikra_builder_end, b);
    OK(ikra_builder_call, b, NULL, "p(x)", NULL);
    ikra_run *run = run_of_builder(test_context(), b);
    REFUSED(IKRA_ERROR_FAULT, "<call of step 4>:1:1: note: in 'p', called here", ikra_run_execute, run);
    ikra_run_free(run);
}
END_TEST

START_TEST(steps_do_not_nest_without_end) {
    enum { DEPTH = 5000 };
    ikra_builder *b = builder_with_ramp();
    ikra_program *program = NULL;
    OK(ikra_builder_procedure, b, "p", NULL, NULL);
    for (int i = 0; i < DEPTH; i++) OK(ikra_builder_if, b, "true");
    for (int i = 0; i <= DEPTH; i++) OK(ikra_builder_end, b);
    REFUSED(IKRA_ERROR_INVALID, "limit of 256", ikra_program_compile, test_context(), b, NULL, &program);
    ikra_builder_free(b);
}
END_TEST

START_TEST(an_include_that_fails_leaves_nothing) {
    ikra_builder *b = builder_with_ramp();
    ikra_program *program = NULL;
    const char *path = scratch_file("half.yaml", "include: [std/linalg, gone.yaml]");
    REFUSED(IKRA_ERROR_INVALID, "gone.yaml", ikra_builder_include, b, path);
    OK(ikra_builder_call, b, "y", "transpose(x[:, nil])", NULL);
    OK(ikra_builder_output, b, "y");
    REFUSED(IKRA_ERROR_INVALID, "unknown procedure", ikra_program_compile, test_context(), b, NULL, &program);
    OK(ikra_builder_include, b, "std/linalg");
    ikra_run_free(run_of_builder(test_context(), b));
}
END_TEST

// What ranks compare, to be sure that they run one program.
static uint64_t identity_with(const char *included) {
    ikra_builder *b = builder_with_ramp();
    ikra_program *program = NULL;
    OK(ikra_builder_include, b, scratch_file("included.yaml", included));
    OK(ikra_builder_output, b, "x");
    OK(ikra_program_compile, test_context(), b, NULL, &program);
    Arena arena = {0};
    uint64_t identity = program_identity(&arena, program);
    arena_free(&arena);
    ikra_program_free(program);
    ikra_builder_free(b);
    return identity;
}

START_TEST(a_program_is_known_by_what_it_includes_wherever_that_lies) {
    static const char *const texts[] = {"constants: {k: 1}", "constants: {k: 2}", "functions: def k() 1 end",
                                        "procedures: {p: {steps: [{assert: true}]}}",
                                        "procedures: {p: {steps: [{assert: false}]}}"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        for (int j = 0; j <= i; j++) ck_assert((identity_with(texts[i]) == identity_with(texts[j])) == (i == j));
}
END_TEST

START_TEST(a_constant_cannot_be_set) {
    ikra_builder *b = builder_with_ramp();
    OK(ikra_builder_constant, b, "n", "3");
    OK(ikra_builder_input, b, "u", "f32", "n");
    REFUSED(IKRA_ERROR_USAGE, "'n' is a constant", ikra_builder_set, b, "n", "4");
    ikra_builder_free(b);
}
END_TEST

START_TEST(an_untyped_param_is_not_rounded_on_its_way_out) {
    ikra_run *run = run_of_spec(test_context(), "params: {start: 0.5, late: 1700000001.5, unseen: 0.5}\n"
                                                "steps: [{map: unseen, into: y}]\noutputs: [start, late, y]");
    OK(ikra_run_set_float, run, "start", 0.1);
    REFUSED(IKRA_ERROR_INVALID, "would be rounded", ikra_run_set_float, run, "start", 1700000001.5);
    REFUSED(IKRA_ERROR_INVALID, "would be rounded", ikra_run_set_int, run, "start", 16777217);
    OK(ikra_run_set_float, run, "late", 1700000002.5);
    OK(ikra_run_set_float, run, "unseen", 1700000001.5);
    OK(ikra_run_execute, run);
    expect_result(run, "start", (double[]){0.1F}, 1, "the last value that was taken");
    expect_result(run, "late", (double[]){1700000002.5}, 1, "an f64");
    ikra_run_free(run);

    run = run_of_spec(test_context(), "float: f32\nparams: {start: 0.5}\noutputs: [start]");
    OK(ikra_run_set_float, run, "start", 1700000001.5);
    ikra_run_free(run);
}
END_TEST

Suite *procedures_suite(void) {
    return SUITE("procedures", 1, the_builder_says_procedures_constants_and_includes, the_builder_says_parts_and_concat,
                 a_procedure_stands_inside_nothing_and_has_to_be_closed, steps_do_not_nest_without_end,
                 an_include_that_fails_leaves_nothing, a_program_is_known_by_what_it_includes_wherever_that_lies,
                 a_constant_cannot_be_set, an_untyped_param_is_not_rounded_on_its_way_out);
}
