// reduce, scan and scatter against plain loops. The values are small whole numbers, so every result is exact.
#include "properties/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHAPES = 5, MODULUS = 1021, INIT = 1 };

typedef enum {
    SUM,
    PRODUCT,
    LEAST,
    MOST,
    BIT_AND,
    BIT_OR,
    BIT_XOR,
    ADD_MOD,
    COMPOSE,
    MEAN,
    ARGMIN,
    ARGMAX,
    OPERATOR_COUNT
} Operator;

static const char *const NAMES[] = {"sum",     "product", "min",     "max",  "bit_and", "bit_or",
                                    "bit_xor", "add_mod", "compose", "mean", "argmin",  "argmax"};

// compose packs the map v -> m v + c as 1021 m + c, and does not commute.
static const char FUNCTIONS[] =
    "def add_mod(a, b) (a + b) % 1021 end\n"
    "def compose(f, g) (f / 1021) * (g / 1021) % 1021 * 1021 + (f % 1021 * (g / 1021) + g) % 1021 end";

typedef struct {
    Operator op;
    Scalar type;
    int rank;
    bool has_init, masked;
    Extent extent;
    int64_t count;
    double *x, *mask;
    char description[200];
} Trial;

typedef struct {
    double value;
    int64_t count, best;
} Accumulator;

static double apply(Operator op, double a, double b) {
    if (isnan(a) || isnan(b)) return NAN;
    int64_t i = (int64_t)a, j = (int64_t)b, scale = i / MODULUS * (j / MODULUS) % MODULUS,
            shift = (i % MODULUS * (j / MODULUS) + j) % MODULUS;
    switch (op) {
    case PRODUCT: return a * b;
    case LEAST: return fmin(a, b);
    case MOST: return fmax(a, b);
    case BIT_AND: return (double)(i & j);
    case BIT_OR: return (double)(i | j);
    case BIT_XOR: return (double)(i ^ j);
    case ADD_MOD: return (double)((i + j) % MODULUS);
    case COMPOSE: return (double)(scale * MODULUS + shift);
    default: return a + b;
    }
}

static Accumulator start(const Trial *t) {
    return (Accumulator){INIT, t->has_init, 0};
}

static void accumulate(const Trial *t, Accumulator *a, double value, int64_t ordinal) {
    bool better = !isnan(a->value) && (isnan(value) || (t->op == ARGMIN ? value < a->value : value > a->value));
    if (!a->count || (t->op >= ARGMIN && better))
        *a = (Accumulator){value, a->count, ordinal};
    else if (t->op < ARGMIN)
        a->value = apply(t->op, a->value, value);
    a->count++;
}

static double finish(const Trial *t, Accumulator a) {
    double mean = a.count ? a.value / (double)a.count : NAN;
    if (t->op == MEAN) return number_fit(scalar_is_float(t->type) ? t->type : F32, (Number){.f = mean}).f;
    if (!a.count)
        return t->op == PRODUCT            ? 1
               : t->op != BIT_AND          ? 0
               : scalar_is_signed(t->type) ? -1
                                           : (double)scalar_max(t->type);
    if (t->op >= ARGMIN) return (double)a.best;
    return scalar_is_half(t->type) ? number_fit(t->type, (Number){.f = a.value}).f : a.value;
}

static bool lacks_identity(Operator op) {
    return op == LEAST || op == MOST || op == ADD_MOD || op == COMPOSE || op >= ARGMIN;
}

static Trial choose_trial(int seed, Operator op, bool needs_init) {
    seed_with(seed);
    Trial t = {.op = op,
               .type = (Scalar)random_below(op >= BIT_AND && op <= BIT_XOR ? F32 : REAL_SCALAR_COUNT),
               .rank = 1 + random_below(3),
               .masked = random_below(2)};
    if (op == ADD_MOD || op == COMPOSE) t.type = random_below(2) ? U32 : I64;
    t.has_init = op < MEAN && (random_below(2) || (needs_init && lacks_identity(op)));
    return t;
}

static ikra_builder *declare(const Trial *t) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_functions, builder, FUNCTIONS);
    OK(ikra_builder_input, builder, "x", scalar_name(t->type), shape_text(t->rank));
    OK(ikra_builder_input, builder, "mask", "bool", shape_text(t->rank));
    OK(ikra_builder_output, builder, "y");
    return builder;
}

static ikra_fold_options fold_options(const Trial *t) {
    return (ikra_fold_options){.size = sizeof(ikra_fold_options),
                               .op = NAMES[t->op],
                               .init = t->has_init ? "1" : NULL,
                               .commutative = t->op == ADD_MOD};
}

static void draw_data(Trial *t, ikra_run *run, int long_axis, const char *detail) {
    t->extent = random_extent(t->rank, long_axis);
    t->count = extent_count(&t->extent);
    t->x = random_values(t->type, t->count, 100);
    t->mask = random_values(U8, t->count, random_below(2) ? 2 : 5000);
    for (int64_t i = 0; i < t->count; i++) {
        t->mask[i] = t->mask[i] != 0;
        if (t->op == PRODUCT) t->x[i] = t->x[i] < 0 ? -1 : 1;
        if (t->op == ADD_MOD || t->op == COMPOSE)
            t->x[i] = t->op == ADD_MOD ? random_below(MODULUS) : MODULUS + random_below(MODULUS * (MODULUS - 1));
    }
    if (t->count && scalar_is_float(t->type) && !random_below(4)) t->x[random_below((int)t->count)] = NAN;
    bind_values(run, "x", t->type, t->extent, t->x);
    bind_values(run, "mask", BOOL, t->extent, t->mask);
    snprintf(t->description, sizeof t->description, "%s of %s %.80s, %s%s%s", NAMES[t->op], scalar_name(t->type),
             extent_text(&t->extent).text, detail, t->has_init ? ", init" : "", t->masked ? ", mask" : "");
}

// An empty fold without an identity has to be a fault.
static void expect_folds(Trial *t, ikra_run *run, Accumulator *folds, int64_t count) {
    double *expected = calloc((size_t)count + 1, sizeof *expected);
    bool faults = false;
    for (int64_t i = 0; i < count; i++) {
        faults |= !folds[i].count && lacks_identity(t->op);
        expected[i] = finish(t, folds[i]);
    }
    if (faults) {
        REFUSED(IKRA_ERROR_FAULT, "empty", ikra_run_execute, run);
    } else {
        OK(ikra_run_execute, run);
        expect_result(run, "y", expected, count, t->description);
    }
    free(expected);
    free(folds);
    free(t->x);
    free(t->mask);
}

static Accumulator *new_folds(const Trial *t, int64_t count) {
    Accumulator *folds = calloc((size_t)count + 1, sizeof *folds);
    for (int64_t i = 0; i < count; i++) folds[i] = start(t);
    return folds;
}

static bool has_axis(unsigned axes, int axis) {
    return axis < MAX_RANK && axes >> axis & 1;
}

// Splits a position into its place among the axes in `axes`, a bit for each, and among the others.
static void split(const Extent *extent, unsigned axes, int64_t position, int64_t *along, int64_t *across) {
    int64_t scales[2] = {1, 1}, places[2] = {0, 0};

    for (int axis = extent->rank - 1; axis >= 0; position /= extent->sizes[axis--]) {
        bool folded = has_axis(axes, axis);
        places[folded] += position % extent->sizes[axis] * scales[folded];
        scales[folded] *= extent->sizes[axis];
    }
    *along = places[1];
    *across = places[0];
}

static int64_t count_across(const Extent *extent, unsigned axes) {
    int64_t count = 1;
    for (int axis = 0; axis < extent->rank; axis++) count *= has_axis(axes, axis) ? 1 : extent->sizes[axis];
    return count;
}

START_TEST(reduce_matches_a_loop) {
    static const char *const axis_lists[] = {"", "0", "1", "0, 1", "2", "2, 0", "1, -1", "0, 1, 2"};
    Trial t = choose_trial(_i, (Operator)(_i % OPERATOR_COUNT), false);
    unsigned axes = 1 + (unsigned)random_below((1 << t.rank) - 1);
    ikra_fold_options fold = fold_options(&t);
    fold.axis = axis_lists[axes];
    fold.where = t.masked ? "mask" : NULL;
    ikra_step_options hints = random_hints();
    ikra_builder *builder = declare(&t);
    OK(ikra_builder_reduce, builder, "y", "x", &fold, &hints);
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES; shape++) {
        draw_data(&t, run, random_below(t.rank), fold.axis);
        int64_t count = count_across(&t.extent, axes), along, across;
        Accumulator *folds = new_folds(&t, count);
        for (int64_t i = 0; i < t.count; i++) {
            split(&t.extent, axes, i, &along, &across);
            if (!t.masked || t.mask[i] != 0) accumulate(&t, &folds[across], t.x[i], along);
        }
        expect_folds(&t, run, folds, count);
    }
    ikra_run_free(run);
}
END_TEST

START_TEST(scan_matches_a_loop) {
    bool exclusive = _i / MEAN % 2;
    Trial t = choose_trial(1000 + _i, (Operator)(_i % MEAN), exclusive);
    int axis = random_below(t.rank);
    ikra_fold_options fold = fold_options(&t);
    fold.axis = (const char *[]){"0", "1", "2"}[axis];
    fold.restart = t.masked ? "!mask" : NULL;
    fold.exclusive = exclusive;
    ikra_step_options hints = random_hints();
    ikra_builder *builder = declare(&t);
    OK(ikra_builder_scan, builder, "y", "x", &fold, &hints);
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES; shape++) {
        draw_data(&t, run, random_below(t.rank), fold.axis);
        Accumulator *running = new_folds(&t, count_across(&t.extent, 1U << axis)), *folds = new_folds(&t, t.count);
        for (int64_t i = 0, along, across; i < t.count; i++) {
            split(&t.extent, 1U << axis, i, &along, &across);
            if (t.masked && t.mask[i] == 0) running[across] = start(&t);
            if (exclusive) folds[i] = running[across];
            accumulate(&t, &running[across], t.x[i], along);
            if (!exclusive) folds[i] = running[across];
        }
        free(running);
        expect_folds(&t, run, folds, t.count);
    }
    ikra_run_free(run);
}
END_TEST

START_TEST(scatter_matches_a_loop) {
    static const int bin_counts[] = {1, 2, 7, 255, 256, 5000, 70001};
    Trial t = choose_trial(2000 + _i, _i % MEAN == COMPOSE ? MEAN : (Operator)(_i % MEAN), true);
    ikra_fold_options fold = fold_options(&t);
    fold.where = t.masked ? "mask" : NULL;
    ikra_step_options hints = random_hints();
    ikra_builder *builder = declare(&t);
    OK(ikra_builder_param, builder, "bins", NULL, "1", false);
    OK(ikra_builder_input, builder, "key", "i32", shape_text(t.rank));
    OK(ikra_builder_scatter, builder, "y", "x", "key", "bins", &fold, &hints);
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES - 2; shape++) {
        draw_data(&t, run, random_below(t.rank), "scattered");
        int bins = bin_counts[random_below(COUNT_OF(bin_counts))];
        double *keys = random_values(U32, t.count, random_below(4) ? bins - 1 : 0);
        Accumulator *folds = new_folds(&t, bins);
        for (int64_t i = 0; i < t.count; i++)
            if (!t.masked || t.mask[i] != 0) accumulate(&t, &folds[(int)keys[i]], t.x[i], i);
        OK(ikra_run_set_int, run, "bins", bins);
        bind_values(run, "key", I32, t.extent, keys);
        free(keys);
        expect_folds(&t, run, folds, bins);
    }
    ikra_run_free(run);
}
END_TEST

// Covers rows that stay on the chip, and the other plan for those that cannot.
START_TEST(a_reused_row_matches_a_loop) {
    Trial t = choose_trial(3000 + _i, _i % 2 ? SUM : MOST, true);
    t.rank = 2;
    t.type = (Scalar[]){I16, I32, F32, F64}[_i / 2 % 4];
    ikra_fold_options fold = fold_options(&t);
    fold.axis = "1";
    fold.keepdims = true;
    ikra_builder *builder = declare(&t);
    OK(ikra_builder_reduce, builder, "row", "x", &fold, NULL);
    OK(ikra_builder_map, builder, "y", "row - x", NULL);
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES - 2; shape++) {
        draw_data(&t, run, random_below(4) != 0, "reused");
        int64_t length = t.extent.sizes[1];
        Accumulator *rows = new_folds(&t, t.extent.sizes[0]), *folds = new_folds(&t, t.count);
        for (int64_t i = 0; i < t.count; i++) accumulate(&t, &rows[i / length], t.x[i], 0);
        for (int64_t i = 0; i < t.count; i++) folds[i] = (Accumulator){rows[i / length].value - t.x[i], 1, 0};
        free(rows);
        expect_folds(&t, run, folds, t.count);
    }
    ikra_run_free(run);
}
END_TEST

// Bins of more rows than fit in a block's memory, whose units start and end anywhere in a row.
START_TEST(a_scatter_into_each_rows_own_bins_matches_a_loop) {
    static const char *const OPS[] = {"sum", "max, init: 0", "mean"};
    if (_i >= 2 * COUNT_OF(OPS)) return;
    seed_with(9000 + _i);
    int op = _i % COUNT_OF(OPS);
    int64_t bins = 150 + random_below(100);
    Extent extent = {3, {90 + random_below(20), 1 + random_below(3), 400 + random_below(300)}};
    int64_t count = extent_count(&extent), row_length = count / extent.sizes[0], cells = extent.sizes[0] * bins;
    double *x = calloc((size_t)count, sizeof *x), *expected = calloc(2 * (size_t)cells, sizeof *expected);
    double *counts = expected + cells;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = random_below(1000), cell = i / row_length * bins + value % bins;
        x[i] = (double)value;
        if (value % 7 == 0) continue;
        expected[cell] = op == 1 ? fmax(expected[cell], x[i]) : expected[cell] + x[i];
        counts[cell]++;
    }
    for (int64_t i = 0; op == 2 && i < cells; i++) expected[i] /= counts[i];
    char spec[512];
    snprintf(
        spec, sizeof spec,
        "{float: f64, params: {bins: 1}, inputs: {x: {type: u32, shape: [n, h, w]}}, outputs: [y], steps: [{scatter: x,"
        " at: '[i, x %% bins]', index: [i, r, c], bins: [n, bins], where: x %% 7 > 0, op: %s, into: y}]}",
        OPS[op]);
    ikra_run *run = run_of_spec(test_context(), spec);
    OK(ikra_run_set_int, run, "bins", bins);
    bind_values(run, "x", U32, extent, x);
    OK(ikra_run_execute, run);
    expect_result(run, "y", expected, cells, spec);
    ikra_run_free(run);
    free(expected);
    free(x);
}
END_TEST

Suite *folds_suite(void) {
    return SUITE("folds", property_rounds(48), reduce_matches_a_loop, scan_matches_a_loop, scatter_matches_a_loop,
                 a_scatter_into_each_rows_own_bins_matches_a_loop, a_reused_row_matches_a_loop);
}
