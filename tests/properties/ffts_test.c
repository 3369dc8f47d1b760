// fft against the sums that define it, in long double.
#include "properties/random.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LENGTHS_A_ROUND = 3, EVERY_LENGTH = 300, MOST_AXES = 3 };

typedef long double complex Exact;

typedef struct {
    Extent extent;
    Exact *values;
} Signal;

typedef struct {
    Scalar type;
    int rank;
    int axes[MOST_AXES];
    int axis_count;
    bool inverse, real;
    int length;   // of a real inverse; 0 for the default
    bool is_late; // the sizes are found on the device
} Request;

static Signal new_signal(Extent extent) {
    return (Signal){extent, calloc((size_t)extent_count(&extent) + 1, sizeof(Exact))};
}

// Term k of a line whose second half mirrors its first.
static Exact mirrored_term(const Exact *line, int64_t stride, int64_t given, int64_t length, int64_t k) {
    int64_t term = MIN(k, length - k);
    Exact value = term < given ? line[term * stride] : 0;
    return term == k ? value : conjl(value);
}

// Frees `from`. Of `length` terms, `kept` are made.
static Signal transform_axis(Signal from, int axis, int64_t length, int64_t kept, bool inverse, bool mirrors) {
    Extent extent = from.extent;
    int64_t given = extent.sizes[axis];
    int64_t stride = 1;
    for (int later = axis + 1; later < extent.rank; later++) stride *= extent.sizes[later];
    extent.sizes[axis] = kept;
    Signal to = new_signal(extent);
    Exact *roots = calloc((size_t)length, sizeof *roots);
    for (int64_t k = 0; k < length; k++) roots[k] = cexpl((inverse ? 2 : -2) * M_PIl * I * k / length);
    for (int64_t at = 0; at < extent_count(&extent); at++) {
        const Exact *line = from.values + at / stride / kept * given * stride + at % stride;
        for (int64_t k = 0; k < length; k++) {
            Exact term = mirrors ? mirrored_term(line, stride, given, length, k) : line[k * stride];
            to.values[at] += term * roots[at / stride % kept * k % length];
        }
        if (inverse) to.values[at] /= length;
        if (mirrors) to.values[at] = creall(to.values[at]);
    }
    free(roots);
    free(from.values);
    return to;
}

static Signal transform_plainly(const Request *r, Signal signal) {
    for (int i = 0; i < r->axis_count; i++) {
        bool is_halved = r->real && i == r->axis_count - 1;
        int64_t length = signal.extent.sizes[r->axes[i]];
        if (is_halved && r->inverse) length = r->length ? r->length : 2 * (length - 1);
        int64_t kept = is_halved && !r->inverse ? length / 2 + 1 : length;
        signal = transform_axis(signal, r->axes[i], length, kept, r->inverse, is_halved && r->inverse);
    }
    return signal;
}

static ikra_run *run_of_request(const Request *r, ikra_step_options step) {
    char axes[16] = "";
    char length[16];
    for (int i = 0; i < r->axis_count; i++) sprintf(axes + strlen(axes), i ? ", %d" : "%d", r->axes[i]);
    sprintf(length, "%d", r->length);
    bool takes_reals = r->real && !r->inverse;
    const char *block = takes_reals ? "re" : "complex(re, im)";
    ikra_builder *b = NULL;
    OK(ikra_builder_new, &b);
    OK(ikra_builder_input, b, "re", scalar_name(r->type), shape_text(r->rank));
    OK(ikra_builder_input, b, "im", scalar_name(r->type), shape_text(r->rank));
    if (r->is_late) {
        OK(ikra_builder_input, b, "sizes", "i64", "rank");
        step.shape = (const char *[]){"sizes[0]", "sizes[0], sizes[1]", "sizes[0], sizes[1], sizes[2]"}[r->rank - 1];
    }
    ikra_fft_options fft = {sizeof fft, axes, r->length ? length : NULL, r->inverse, r->real};
    OK(ikra_builder_fft, b, "z", block, &fft, &step);
    OK(ikra_builder_map, b, "real, imag", "[z.real, z.imag]", NULL);
    OK(ikra_builder_output, b, "real");
    OK(ikra_builder_output, b, "imag");
    return run_of_builder(test_context(), b);
}

static Signal bind_signal(ikra_run *run, const Request *r, Extent extent) {
    int64_t count = extent_count(&extent);
    double *re = random_values(r->type, count, 1000);
    double *im = random_values(r->type, count, r->real && !r->inverse ? 0 : 1000);
    Signal signal = new_signal(extent);
    for (int64_t i = 0; i < count; i++) signal.values[i] = re[i] + I * im[i];
    bind_values(run, "re", r->type, extent, re);
    bind_values(run, "im", r->type, extent, im);
    double sizes[MAX_RANK];
    for (int axis = 0; axis < extent.rank; axis++) sizes[axis] = (double)extent.sizes[axis];
    if (r->is_late) bind_values(run, "sizes", I64, (Extent){1, {extent.rank}}, sizes);
    free(re);
    free(im);
    return signal;
}

static void expect_transform(ikra_run *run, const Request *r, Extent extent) {
    Signal expected = transform_plainly(r, bind_signal(run, r, extent));
    OK(ikra_run_execute, run);
    int64_t count = 0;
    double *real = result_values(run, "real", &count);
    double *imag = result_values(run, "imag", &count);
    ck_assert_int_eq(count, extent_count(&expected.extent));
    long double wrong = 0;
    long double whole = 0;
    for (int64_t i = 0; i < count; i++) {
        wrong += powl(cabsl(real[i] + I * imag[i] - expected.values[i]), 2);
        whole += powl(cabsl(expected.values[i]), 2);
    }
    double allowed = 4 * (r->type == F32 ? FLT_EPSILON : DBL_EPSILON);
    ck_assert_msg(sqrtl(wrong) <= allowed * sqrtl(whole),
                  "%s %s from axis %d, inverse %d, real %d, late %d: off by %Lg", scalar_name(r->type),
                  extent_text(&extent).text, r->axes[0], r->inverse, r->real, r->is_late, sqrtl(wrong / whole));
    free(real);
    free(imag);
    free(expected.values);
}

// 100 rounds have them all. One program serves a round's lengths.
START_TEST(every_short_length_is_right) {
    seed_with(9000 + _i);
    Request r = {_i % 2 ? F32 : F64, 2, {_i / 2 % 2}, .axis_count = 1};
    ikra_run *run = run_of_request(&r, (ikra_step_options){.size = sizeof(ikra_step_options)});
    for (int i = 0; i < LENGTHS_A_ROUND; i++) {
        enum { STRIDE = 37 }; // which has no factor in common with their count
        Extent extent = {2, {11, 11}};
        extent.sizes[r.axes[0]] = 1 + (_i * LENGTHS_A_ROUND + i) * STRIDE % EVERY_LENGTH;
        expect_transform(run, &r, extent);
    }
    ikra_run_free(run);
}
END_TEST

static int random_length(bool may_be_long) {
    static const int long_ones[] = {64, 67, 128, 210, 243, 256, 331, 512, 1000, 1024, 1031, 2048, 2050, 2304, 2368};
    return may_be_long && random_below(2) ? long_ones[random_below(COUNT_OF(long_ones))]
                                          : 1 + random_below(may_be_long ? 40 : 6);
}

START_TEST(any_transform_is_right) {
    seed_with(9500 + first_seed() + _i);
    Request r = {random_below(2) ? F32 : F64, .rank = 1 + random_below(MOST_AXES)};
    r.inverse = random_below(2);
    r.real = random_below(2);
    r.is_late = _i % 8 == 7;
    r.axis_count = r.is_late ? 1 : 1 + random_below(r.rank);
    int first = random_below(r.rank);
    int direction = random_below(2) ? 1 : r.rank - 1;
    for (int i = 0; i < r.axis_count; i++) r.axes[i] = (first + i * direction) % r.rank;

    Extent extent = {.rank = r.rank};
    int long_axis = random_below(r.rank);
    for (int axis = 0; axis < r.rank; axis++) extent.sizes[axis] = random_length(axis == long_axis);
    int64_t last = extent.sizes[r.axes[r.axis_count - 1]];
    if (r.real && r.inverse && (last == 1 || random_below(2))) r.length = 1 + random_below(3 * (int)MIN(last, 300));
    ikra_run *run = run_of_request(&r, random_hints());
    expect_transform(run, &r, extent);
    ikra_run_free(run);
}
END_TEST

Suite *ffts_suite(void) {
    return SUITE("ffts", property_rounds(8), every_short_length_is_right, any_transform_is_right);
}
