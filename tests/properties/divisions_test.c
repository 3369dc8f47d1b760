// Quotients and remainders by a param, which kernels get by multiplying, against C.
#include "properties/random.h"

#include <math.h>

enum { DIVIDENDS = 300, DIVISORS = 60 };

static ikra_run *run_of_divisions(Scalar of_array, Scalar of_param, const char *block) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "a", scalar_name(of_array), "n");
    OK(ikra_builder_param, builder, "d", scalar_name(of_param), NULL, false);
    OK(ikra_builder_map, builder, "y", block, NULL);
    OK(ikra_builder_output, builder, "y");
    return run_of_builder(test_context(), builder);
}

static ikra_array *results_for(ikra_run *run, Array *dividends) {
    ikra_array *result = NULL;
    ikra_array *on_host = NULL;
    OK(ikra_run_bind, run, "a", dividends);
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "y", &result);
    OK(ikra_array_to_host, result, &on_host);
    ikra_array_free(result);
    return on_host;
}

// An extreme, something next to a power of two, or anything, of either sign.
static Number awkward_integer(Scalar type) {
    uint64_t extreme = (uint64_t)(random_below(2) ? scalar_min(type) : scalar_max(type));
    uint64_t near_power = (UINT64_C(1) << random_below(scalar_bits(type))) + (uint64_t)random_below(3) - 1;
    uint64_t bits = (uint64_t[]){extreme, near_power, random_bits() >> random_below(64)}[random_below(3)];
    return number_fit(type, (Number){.u = random_below(3) ? bits : -bits});
}

static Number integer_dividend(Scalar type, Number divisor) {
    uint64_t near_multiple = divisor.u * (random_bits() >> random_below(64)) + (uint64_t)random_below(3) - 1;
    return random_below(2) ? awkward_integer(type) : number_fit(type, (Number){.u = near_multiple});
}

static void expect_integers(const ikra_array *got, int position, Wide a, Wide d) {
    Wide floored = a / d - (a % d != 0 && (a < 0) != (d < 0));
    Wide expected[] = {floored, a - floored * d, a % d};
    for (int i = 0; i < COUNT_OF(expected); i++) {
        const Array *field = got->fields[i];
        if (array_get(field, position).u != number_fit(field->scalar, (Number){.u = (uint64_t)expected[i]}).u)
            ck_abort_msg("result %d is wrong for %lld and %lld", i, (long long)a, (long long)d);
    }
}

START_TEST(integers_divide_as_in_c) {
    static const Scalar PAIRS[][2] = {{I64, I64}, {U64, U64}, {I32, I32}, {U32, U32}, {I16, I64}, {U8, I32},
                                      {I32, I64}, {U16, U64}, {I64, U32}, {U16, U32}, {I64, I8},  {U64, U8}};
    seed_with(8100 + _i);
    Scalar of_array = PAIRS[_i % COUNT_OF(PAIRS)][0];
    Scalar of_param = PAIRS[_i % COUNT_OF(PAIRS)][1];
    ikra_run *run = run_of_divisions(of_array, of_param, "[a / d, a % d, a.remainder(d)]");
    for (int round = 0; round < DIVISORS; round++) {
        Number divisor = awkward_integer(of_param);
        if (!divisor.u) continue;
        if (of_param == U64)
            OK(ikra_run_set_uint, run, "d", divisor.u);
        else
            OK(ikra_run_set_int, run, "d", divisor.i);
        Array *dividends = array_new(of_array, &(Extent){1, {DIVIDENDS}}, &(Error){0});
        for (int i = 0; i < DIVIDENDS; i++) array_set(dividends, i, integer_dividend(of_array, divisor));
        ikra_array *got = results_for(run, dividends);
        for (int i = 0; i < DIVIDENDS; i++)
            expect_integers(got, i, number_wide(of_array, array_get(dividends, i)), number_wide(of_param, divisor));
        ikra_array_free(got);
        ikra_array_free(dividends);
    }
    ikra_run_free(run);
}
END_TEST

static double rounded(Scalar type, double value) {
    return type == F32 ? (float)value : value;
}

static double awkward_float(Scalar type) {
    static const double SPECIAL[] = {0, 1, 0.1, 512, 1e-44, 1e-320, 3e38, INFINITY, NAN};
    int reach = random_below(4) ? 20 : type == F32 || random_below(2) ? 150 : 1075;
    double ordinary = ldexp((double)(random_bits() >> 11), random_below(2 * reach) - reach - 53);
    double size = random_below(5) ? ordinary : SPECIAL[random_below(COUNT_OF(SPECIAL))];
    return rounded(type, random_below(3) ? size : -size);
}

// Most lie next to a multiple of the divisor, where the quotient is hardest to tell.
static double float_dividend(Scalar type, double divisor) {
    if (!random_below(4)) return awkward_float(type);
    double multiple = rounded(type, divisor * (double)(random_bits() >> (8 + random_below(56))));
    double towards = (double[]){-INFINITY, multiple, INFINITY}[random_below(3)];
    double near = type == F32 ? nextafterf((float)multiple, (float)towards) : nextafter(multiple, towards);
    return random_below(2) ? near : -near;
}

static void expect_floats(const ikra_array *got, int position, double a, double d) {
    double truncated = fmod(a, d);
    double moved = (truncated < 0) != (d < 0) ? rounded(got->fields[0]->scalar, truncated + d) : truncated;
    double expected[] = {truncated == 0 ? copysign(0, d) : moved, truncated, rounded(got->fields[0]->scalar, a / d)};
    for (int i = 0; i < COUNT_OF(expected); i++) {
        double value = array_get(got->fields[i], position).f;
        bool same =
            isnan(value) ? isnan(expected[i]) : value == expected[i] && !signbit(value) == !signbit(expected[i]);
        if (!same) ck_abort_msg("result %d for %a and %a is %a, not %a", i, a, d, value, expected[i]);
    }
}

START_TEST(floats_divide_as_in_c) {
    seed_with(8200 + _i);
    Scalar type = _i % 2 ? F64 : F32;
    ikra_run *run = run_of_divisions(type, type, "[a % d, a.remainder(d), a / d]");
    for (int round = 0; round < DIVISORS; round++) {
        double divisor = awkward_float(type);
        OK(ikra_run_set_float, run, "d", divisor);
        Array *dividends = array_new(type, &(Extent){1, {DIVIDENDS}}, &(Error){0});
        for (int i = 0; i < DIVIDENDS; i++) array_set(dividends, i, (Number){.f = float_dividend(type, divisor)});
        ikra_array *got = results_for(run, dividends);
        for (int i = 0; i < DIVIDENDS; i++) expect_floats(got, i, array_get(dividends, i).f, divisor);
        ikra_array_free(got);
        ikra_array_free(dividends);
    }
    ikra_run_free(run);
}
END_TEST

Suite *divisions_suite(void) {
    return SUITE("divisions", property_rounds(12), integers_divide_as_in_c, floats_divide_as_in_c);
}
