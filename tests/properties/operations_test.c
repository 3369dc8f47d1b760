// Operators and math functions against C, as kernels compute them and as the host does for params.
#include "properties/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAIRS = 600, INTEGER_RESULTS = 12 };

#define INTEGER_BLOCK(a, b)                                                                                            \
    "[" a " + " b ", " a " - " b ", " a " * " b ", (" b " == 0 ? 0 : " a " / " b "), (" b " == 0 ? 0 : " a " % " b     \
    "), (" b " == 0 ? 0 : " a ".remainder(" b ")), " a " << " b ", " a " >> " b ", " a ".abs, -" a ", " a " <=> " b    \
    ", " a " % 1000 / 7 - " b " / 64]"

static Wide floor_divide(Wide a, Wide b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static Wide expected_integer(int which, Wide a, Wide b, int width) {
    bool inside = b >= 0 && b < width;
    switch (which) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return (uint64_t)a * (uint64_t)b;
    case 3: return b ? floor_divide(a, b) : 0;
    case 4: return b ? a - b * floor_divide(a, b) : 0;
    case 5: return b ? a % b : 0;
    case 6: return inside ? (uint64_t)a << (int)b : 0;
    case 7: return inside ? floor_divide(a, (Wide)1 << (int)b) : -(a < 0);
    case 8: return a < 0 ? -a : a;
    case 9: return -a;
    case 10: return (a > b) - (a < b);
    default: return (a - 1000 * floor_divide(a, 1000)) / 7 - floor_divide(b, 64);
    }
}

static Number awkward_integer(Scalar type) {
    Wide edges[] = {0, 1, -1, 2, 31, 32, 63, 64, scalar_min(type), scalar_max(type)};
    return number_fit(type, (Number){.u = random_below(2) ? (uint64_t)edges[random_below(COUNT_OF(edges))]
                                                          : random_bits() >> random_below(64)});
}

static void expect_integers(ikra_run *run, const char *name, Scalar type, const Array *a, const Array *b, int first,
                            int count) {
    ikra_array *result = NULL, *got = NULL;
    OK(ikra_run_result, run, name, &result);
    OK(ikra_array_to_host, result, &got);
    for (int i = 0; i < count * INTEGER_RESULTS; i++) {
        const Array *field = got->fields[i % INTEGER_RESULTS];
        Wide x = number_wide(type, array_get(a, first + i / INTEGER_RESULTS)),
             y = number_wide(type, array_get(b, first + i / INTEGER_RESULTS));
        Number expected = number_fit(
            field->scalar,
            (Number){.u = (uint64_t)expected_integer(i % INTEGER_RESULTS, x, y, MAX(32, scalar_bits(type)))});
        if (array_get(field, i / INTEGER_RESULTS).u != expected.u)
            ck_abort_msg("%s of %s: result %d is wrong for %lld and %lld", name, scalar_name(type), i % INTEGER_RESULTS,
                         (long long)x, (long long)y);
    }
    ikra_array_free(result);
    ikra_array_free(got);
}

START_TEST(integers_wrap_and_round_down) {
    seed_with(_i);
    Scalar type = (Scalar)(I8 + _i);
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    for (int i = 0; i < 2; i++) {
        OK(ikra_builder_input, builder, i ? "b" : "a", scalar_name(type), "n");
        OK(ikra_builder_param, builder, i ? "q" : "p", scalar_name(type), NULL, false);
        OK(ikra_builder_map, builder, i ? "of_params" : "of_arrays",
           i ? INTEGER_BLOCK("p", "q") : INTEGER_BLOCK("a", "b"), NULL);
        OK(ikra_builder_output, builder, i ? "of_params" : "of_arrays");
    }
    ikra_run *run = run_of_builder(test_context(), builder);
    Error error;
    Array *operands[2];
    for (int i = 0; i < 2; i++) {
        operands[i] = array_new(type, &(Extent){1, {PAIRS}}, &error);
        for (int k = 0; k < PAIRS; k++) array_set(operands[i], k, awkward_integer(type));
        OK(ikra_run_bind, run, i ? "b" : "a", operands[i]);
    }
    for (int k = 0; k < PAIRS / 10; k++) {
        for (int i = 0; i < 2; i++) {
            if (type == U64)
                OK(ikra_run_set_uint, run, i ? "q" : "p", array_get(operands[i], k).u);
            else
                OK(ikra_run_set_int, run, i ? "q" : "p", array_get(operands[i], k).i);
        }
        OK(ikra_run_execute, run);
        expect_integers(run, "of_params", type, operands[0], operands[1], k, 1);
    }
    expect_integers(run, "of_arrays", type, operands[0], operands[1], 0, PAIRS);
    ikra_array_free(operands[0]);
    ikra_array_free(operands[1]);
    ikra_run_free(run);
}
END_TEST

static double reciprocal_root(double x) {
    return 1 / sqrt(x);
}

static const struct {
    const char *name;
    double (*one)(double), (*two)(double, double);
} FUNCTIONS[] = {
#define ONE(name) {#name, name, NULL}
    ONE(sqrt),
    ONE(cbrt),
    ONE(exp),
    ONE(exp2),
    ONE(expm1),
    ONE(log),
    ONE(log2),
    ONE(log10),
    ONE(log1p),
    ONE(sin),
    ONE(cos),
    ONE(tan),
    ONE(asin),
    ONE(acos),
    ONE(atan),
    ONE(sinh),
    ONE(cosh),
    ONE(tanh),
    ONE(asinh),
    ONE(acosh),
    ONE(atanh),
    ONE(erf),
    ONE(erfc),
    ONE(lgamma),
    {"gamma", tgamma, NULL},
    {"rsqrt", reciprocal_root, NULL},
    {"pow", NULL, pow},
    {"hypot", NULL, hypot},
    {"atan2", NULL, atan2},
    {"copysign", NULL, copysign},
    {"remainder", NULL, fmod},
};

START_TEST(math_functions_match_the_c_library) {
    static const double x[] = {-2.5, -0.75, 0.125, 0.5, 1.5, 7.25};
    Scalar type = _i % 2 ? F64 : F32;
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "x", scalar_name(type), "n");
    for (int f = _i / 2; f < COUNT_OF(FUNCTIONS); f += 4) {
        char block[32];
        snprintf(block, sizeof block, "Math.%s(x%s)", FUNCTIONS[f].name, FUNCTIONS[f].two ? ", -1.25" : "");
        OK(ikra_builder_map, builder, FUNCTIONS[f].name, block, NULL);
        OK(ikra_builder_output, builder, FUNCTIONS[f].name);
    }
    ikra_run *run = run_of_builder(test_context(), builder);
    bind_values(run, "x", type, (Extent){1, {COUNT_OF(x)}}, x);
    OK(ikra_run_execute, run);
    for (int f = _i / 2; f < COUNT_OF(FUNCTIONS); f += 4) {
        for (int i = 0; i < COUNT_OF(x); i++) {
            double expected = FUNCTIONS[f].two ? FUNCTIONS[f].two(x[i], -1.25) : FUNCTIONS[f].one(x[i]),
                   got = result_at(run, FUNCTIONS[f].name, i);
            bool close = fabs(got - expected) <= (type == F32 ? 2e-6 : 1e-14) * fmax(fabs(expected), 0.25);
            ck_assert_msg(close || (isnan(got) && isnan(expected)), "%s(%g) is %.17g, not %.17g", FUNCTIONS[f].name,
                          x[i], got, expected);
        }
    }
    ikra_run_free(run);
}
END_TEST

// Only a multiply and an add of one block may fuse, and under strict math none.
START_TEST(rounding_follows_the_math_mode) {
    bool one_block = _i % 2, strict = one_block || _i / 2 % 2;
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "x", "f32", "n");
    OK(ikra_builder_map, builder, "square", "x * x", NULL);
    OK(ikra_builder_map, builder, "y", one_block ? "sqrt(x * x - 1) / 3" : "sqrt(square - 1) / 3", NULL);
    OK(ikra_builder_output, builder, "y");
    OK(ikra_program_compile, test_context(), builder,
       OPTIONS(ikra_program_options, .math = strict ? IKRA_MATH_STRICT : IKRA_MATH_STANDARD, .no_fuse = _i / 4),
       &program);
    OK(ikra_run_new, program, &run);
    double x[PAIRS], expected[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        float value = 1 + (float)i / 4099;
        x[i] = value;
        expected[i] = sqrtf(value * value - 1) / 3;
    }
    bind_values(run, "x", F32, (Extent){1, {PAIRS}}, x);
    OK(ikra_run_execute, run);
    expect_result(run, "y", expected, PAIRS, "rounding");
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
}
END_TEST

Suite *operations_suite(void) {
    return SUITE("operations", 8, integers_wrap_and_round_down, math_functions_match_the_c_library,
                 rounding_follows_the_math_mode);
}
