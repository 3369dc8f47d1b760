// Folds that take a course of their own, against plain loops: segments, scans in reverse and in sequence, the first few
// of a sort, and reduces that are turned or go both ways.
#include "properties/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FIELDS = 4 };

// All on u32, which wraps alike in C. The first two associate, and none commutes.
static const char FUNCTIONS[] =
    "def compose(f, g)\n [f[0] * g[0], f[1] * g[0] + g[1]]\nend\n"
    "def matrices(f, g)\n"
    " [f[0] * g[0] + f[1] * g[2], f[0] * g[1] + f[1] * g[3], f[2] * g[0] + f[3] * g[2], f[2] * g[1] + f[3] * g[3]]\n"
    "end\n"
    "def stir(state, x)\n [state[1] ^ (state[0] >> 3), state[0] * 31 + x]\nend\n";

typedef struct {
    uint32_t f[MOST_FIELDS];
} Tuple;

typedef struct {
    const char *op, *block, *init;
    int fields;
    Tuple first;
    Tuple (*step)(Tuple state, uint32_t x);
} Model;

static Tuple add_step(Tuple s, uint32_t x) {
    return (Tuple){{s.f[0] + x}};
}

static Tuple compose_step(Tuple s, uint32_t x) {
    return (Tuple){{s.f[0] * (2 * x + 1), s.f[1] * (2 * x + 1) + x}};
}

static Tuple matrix_step(Tuple s, uint32_t x) {
    return (Tuple){{s.f[0] * x + s.f[1], s.f[0], s.f[2] * x + s.f[3], s.f[2]}};
}

static Tuple stir_step(Tuple s, uint32_t x) {
    return (Tuple){{s.f[1] ^ (s.f[0] >> 3), s.f[0] * 31 + x}};
}

enum { ADD, COMPOSE, MATRICES, STIR };

static const Model MODELS[] = {
    [ADD] = {"sum", "[x]", "5", 1, {{5}}, add_step},
    [COMPOSE] = {"compose", "[2 * x + 1, x]", "[3, 4]", 2, {{3, 4}}, compose_step},
    [MATRICES] = {"matrices", "[x, u32(1), u32(1), u32(0)]", "[1, 2, 3, 5]", 4, {{1, 2, 3, 5}}, matrix_step},
    [STIR] = {"stir", "x", "[7, 9]", 2, {{7, 9}}, stir_step},
};

static const char *const RESULTS[MOST_FIELDS] = {"a", "b", "c", "d"};
static const char *const RESULT_LISTS[MOST_FIELDS + 1] = {"", "[a]", "a, b", "", "a, b, c, d"};
static const char *const TYPES[MOST_FIELDS + 1] = {"", "[u32]", "[u32, u32]", "", "[u32, u32, u32, u32]"};

static ikra_builder *builder_with_x(const char *type, int rank) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_functions, builder, FUNCTIONS);
    OK(ikra_builder_input, builder, "x", type, shape_text(rank));
    return builder;
}

static ikra_run *run_of_model(ikra_builder *builder, const Model *model) {
    for (int i = 0; i < model->fields; i++) OK(ikra_builder_output, builder, RESULTS[i]);
    return run_of_builder(test_context(), builder);
}

static void expect_tuples(ikra_run *run, const Model *model, const Tuple *tuples, int64_t count, Extent extent) {
    double *field = calloc((size_t)count + 1, sizeof *field);
    for (int i = 0; i < model->fields; i++) {
        for (int64_t k = 0; k < count; k++) field[k] = tuples[k].f[i];
        expect_result(run, RESULTS[i], field, count, extent_text(&extent).text);
    }
    free(field);
}

// --- Segments

// Pieces that are mostly empty, short, or long, with now and then one that takes half of what is left.
static int64_t draw_starts(int64_t length, double *starts, int64_t most) {
    int usual = (int[]){1, 2, 6, 40, 3000}[random_below(5)];
    int64_t at = random_below(3) ? 0 : random_below((int)length + 1);
    int64_t count = 0;
    for (int at_end = random_below(3); count < most && (at < length || at_end--);) {
        starts[count++] = (double)at;
        at += random_below(usual == 1 ? 2000 : 100) ? random_below(usual + 1) * random_below(2) : (length - at) / 2;
        at = MIN(at, length);
    }
    if (count < most && (!count || random_below(3))) starts[count++] = (double)length;
    return count;
}

typedef struct {
    Extent extent;
    int64_t columns, pieces;
    double *x, *starts;
} Pieces;

static Pieces bind_pieces(ikra_run *run, Scalar type, Scalar starts_type, int rank) {
    Pieces p = {.extent = {rank, {(int64_t[]){0, 1, 300, 5000, 70000, 70000}[random_below(6)], 1}}};
    if (rank > 1) p.extent.sizes[1] = (int[]){1, 3, 8, 32, 70}[random_below(5)];
    p.columns = p.extent.sizes[1];
    p.extent.sizes[0] /= 1 + p.columns / 4;
    int64_t most = 3 * p.extent.sizes[0] + 4;
    p.starts = calloc((size_t)most, sizeof *p.starts);
    p.pieces = draw_starts(p.extent.sizes[0], p.starts, most) - 1;
    p.x = random_values(type, extent_count(&p.extent), 50);
    bind_values(run, "x", type, p.extent, p.x);
    bind_values(run, "starts", starts_type, (Extent){1, {p.pieces + 1}}, p.starts);
    return p;
}

static void free_pieces(Pieces p) {
    free(p.x);
    free(p.starts);
}

START_TEST(segments_match_a_loop) {
    seed_with(6000 + _i);
    const Model *model = &MODELS[_i % STIR];
    int rank = 1 + _i / STIR % 2;
    bool filters = random_below(2);
    Scalar starts_type = (Scalar[]){I32, U32, I64, U64}[random_below(4)];
    ikra_step_options hints = random_hints();
    hints.type = TYPES[model->fields];
    ikra_builder *builder = builder_with_x("u32", rank);
    OK(ikra_builder_input, builder, "starts", scalar_name(starts_type), "entries");
    OK(ikra_builder_reduce, builder, RESULT_LISTS[model->fields], model->block,
       OPTIONS(ikra_fold_options, .op = model->op, .init = model->init, .segments = "starts",
               .where = filters ? "x % 4 != 1" : NULL),
       &hints);
    ikra_run *run = run_of_model(builder, model);
    for (int shape = 0; shape < 4; shape++) {
        Pieces p = bind_pieces(run, U32, starts_type, rank);
        OK(ikra_run_execute, run);
        Tuple *totals = calloc((size_t)(p.pieces * p.columns) + 1, sizeof *totals);
        for (int64_t k = 0; k < p.pieces * p.columns; k++) {
            totals[k] = model->first;
            for (int64_t row = (int64_t)p.starts[k / p.columns]; row < (int64_t)p.starts[k / p.columns + 1]; row++) {
                uint32_t x = (uint32_t)p.x[row * p.columns + k % p.columns];
                if (!filters || x % 4 != 1) totals[k] = model->step(totals[k], x);
            }
        }
        expect_tuples(run, model, totals, p.pieces * p.columns, p.extent);
        free(totals);
        free_pieces(p);
    }
    ikra_run_free(run);
}
END_TEST

// Two folds of the same pieces, which share a kernel.
START_TEST(means_and_maxima_of_segments_match_a_loop) {
    seed_with(6500 + _i);
    int rank = 1 + _i % 2;
    ikra_builder *builder = builder_with_x("f64", rank);
    OK(ikra_builder_input, builder, "starts", "i32", "entries");
    OK(ikra_builder_reduce, builder, "mean", "x", OPTIONS(ikra_fold_options, .op = "mean", .segments = "starts"), NULL);
    OK(ikra_builder_reduce, builder, "top", "x",
       OPTIONS(ikra_fold_options, .op = "max", .init = "-99", .segments = "starts"), NULL);
    OK(ikra_builder_output, builder, "mean");
    OK(ikra_builder_output, builder, "top");
    ikra_run *run = run_of_builder(test_context(), builder);
    Pieces p = bind_pieces(run, F64, I32, rank);
    OK(ikra_run_execute, run);
    int64_t count = p.pieces * p.columns;
    double *means = calloc((size_t)count + 1, sizeof *means);
    double *tops = calloc((size_t)count + 1, sizeof *tops);
    for (int64_t k = 0; k < count; k++) {
        const double *ends = p.starts + k / p.columns;
        tops[k] = -99;
        for (int64_t row = (int64_t)ends[0]; row < (int64_t)ends[1]; row++) {
            means[k] += p.x[row * p.columns + k % p.columns];
            tops[k] = fmax(tops[k], p.x[row * p.columns + k % p.columns]);
        }
        means[k] /= ends[1] - ends[0];
    }
    expect_result(run, "mean", means, count, extent_text(&p.extent).text);
    expect_result(run, "top", tops, count, extent_text(&p.extent).text);
    free(means);
    free(tops);
    free_pieces(p);
    ikra_run_free(run);
}
END_TEST

// The run is good again afterwards, so no count of arrivals is left over.
START_TEST(wrong_starts_are_found_anywhere) {
    enum { LENGTH = 60000, PIECES = 3000 };
    seed_with(6800 + _i);
    ikra_run *run =
        run_of_spec(test_context(), "inputs: {x: {type: i32, shape: [n]}, starts: {type: i64, shape: [m]}}\n"
                                    "steps: [{reduce: x, segments: starts, into: y}]\noutputs: [y]");
    bind_ramp(run, "x", I32, LENGTH);
    static double starts[PIECES + 1];
    for (int r = 0; r <= PIECES; r++) starts[r] = r < PIECES ? 10 * r : LENGTH;
    for (int wrongs = 1 + _i % 3 * 400; wrongs--;) {
        int r = 2 + random_below(PIECES - 3);
        starts[r] = (double[]){-1, 1e15, LENGTH + 1, 0, LENGTH}[random_below(5)];
    }
    bind_values(run, "starts", I64, (Extent){1, {PIECES + 1}}, starts);
    REFUSED(IKRA_ERROR_FAULT, "'segments' may not", ikra_run_execute, run);
    bind_values(run, "starts", I64, (Extent){1, {3}}, (double[]){0, 1, LENGTH});
    OK(ikra_run_execute, run);
    expect_result(run, "y", (double[]){0, LENGTH * (LENGTH - 1.0) / 2}, 2, "after a fault");
    ikra_run_free(run);
}
END_TEST

// --- Scans

typedef struct {
    const Model *model;
    int axis;
    bool reverse, sequential, exclusive, restarts;
} Scan;

// Outer, along and inner sizes, for each way in which a scan can be shared out.
static Extent extent_of_scan(int rank, int axis) {
    static const int sizes[][3] = {{1, 70001, 1}, {3, 23456, 1}, {8200, 13, 1}, {8200, 3, 4}, {70, 300, 3},
                                   {4, 3, 9000},  {3, 700, 40},  {130, 65, 1},  {1, 1, 1},    {2, 0, 3}};
    const int *drawn = sizes[random_below(COUNT_OF(sizes))];
    Extent extent = {rank, {1, 1, 1}};
    extent.sizes[axis] = drawn[1];
    if (axis > 0) extent.sizes[0] = drawn[0];
    if (axis < rank - 1) extent.sizes[rank - 1] = drawn[2];
    return extent;
}

static void expect_scan(ikra_run *run, const Scan *scan, Extent extent) {
    int64_t count = extent_count(&extent);
    int64_t along = extent.sizes[scan->axis];
    int64_t inner = scan->axis < extent.rank - 1 ? extent.sizes[extent.rank - 1] : 1;
    double *x = random_values(U32, count, 300);
    bind_values(run, "x", U32, extent, x);
    OK(ikra_run_execute, run);
    Tuple *results = calloc((size_t)count + 1, sizeof *results);
    double total = 0;
    for (int64_t line = 0; line * along < count; line++) {
        Tuple state = scan->model->first;
        for (int64_t step = 0; step < along; step++) {
            int64_t at = (line / inner * along + (scan->reverse ? along - 1 - step : step)) * inner + line % inner;
            Tuple before = scan->restarts && x[at] == 7 ? scan->model->first : state;
            state = scan->model->step(before, (uint32_t)x[at]);
            results[at] = scan->exclusive ? before : state;
            total += results[at].f[0];
        }
    }
    expect_tuples(run, scan->model, results, count, extent);
    expect_result(run, "total", &total, 1, extent_text(&extent).text);
    free(results);
    free(x);
}

START_TEST(scans_match_a_loop) {
    seed_with(7000 + _i);
    int rank = 1 + _i % 3;
    Scan scan = {&MODELS[_i % COUNT_OF(MODELS)], .axis = random_below(2) ? rank - 1 : random_below(rank)};
    scan.reverse = random_below(2);
    scan.sequential = scan.model == &MODELS[STIR] || !random_below(4);
    scan.exclusive = random_below(2);
    scan.restarts = !random_below(3);
    ikra_step_options hints = random_hints();
    hints.type = TYPES[scan.model->fields];
    ikra_builder *builder = builder_with_x("u32", rank);
    OK(ikra_builder_scan, builder, RESULT_LISTS[scan.model->fields], scan.model->block,
       OPTIONS(ikra_fold_options, .op = scan.model->op, .init = scan.model->init,
               .axis = (const char *[]){"0", "1", "2"}[scan.axis], .restart = scan.restarts ? "x == 7" : NULL,
               .exclusive = scan.exclusive, .reverse = scan.reverse, .sequential = scan.sequential),
       &hints);
    OK(ikra_builder_reduce, builder, "total", "a", NULL, NULL);
    OK(ikra_builder_output, builder, "total");
    ikra_run *run = run_of_model(builder, scan.model);
    for (int shape = 0; shape < 3; shape++) expect_scan(run, &scan, extent_of_scan(rank, scan.axis));
    ikra_run_free(run);
}
END_TEST

// --- The first few

typedef struct {
    double key;
    int column;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left;
    const Ranked *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->column - b->column;
}

// Keys that are random, with many ties or few, or that rise or fall along the row.
static double *draw_keys(Scalar type, int64_t count) {
    int kind = random_below(4);
    double *keys = random_values(type, count, !kind ? 3 : scalar_bits(type) > 16 ? 30000 : 120);
    for (int64_t i = 0; kind > 1 && scalar_bits(type) > 16 && i < count; i++)
        keys[i] = (double)((kind == 2 ? i : count - i) >> 1);
    for (int64_t i = 0; scalar_is_float(type) && i < count; i += 1 + random_below(5000)) keys[i] = NAN;
    return keys;
}

static void expect_first(ikra_run *run, Scalar type, bool descending, const int sizes[3]) {
    Extent extent = {2, {sizes[0], sizes[1]}};
    int length = sizes[1];
    int kept = MIN(sizes[2], length);
    double *keys = draw_keys(type, extent_count(&extent));
    bind_values(run, "x", type, extent, keys);
    bind_values(run, "given", I32, (Extent){1, {1}}, (double[]){sizes[2]});
    OK(ikra_run_set_int, run, "k", sizes[2]);
    OK(ikra_run_execute, run);
    Ranked *order = calloc((size_t)length + 1, sizeof *order);
    double *columns = calloc((size_t)sizes[0] * (size_t)kept + 1, sizeof *columns);
    double *best = calloc((size_t)sizes[0] * (size_t)kept + 1, sizeof *best);
    for (int64_t row = 0; row < sizes[0]; row++) {
        const double *own = keys + row * length;
        for (int j = 0; j < length; j++)
            order[j] = (Ranked){(isnan(own[j]) ? INFINITY : own[j]) * (descending ? -1 : 1), j};
        qsort(order, (size_t)length, sizeof *order, compare_ranked);
        for (int j = 0; j < kept; j++) {
            columns[row * kept + j] = order[j].column;
            best[row * kept + j] = own[order[j].column];
        }
    }
    expect_result(run, "columns", columns, (int64_t)sizes[0] * kept, extent_text(&extent).text);
    expect_result(run, "best", best, (int64_t)sizes[0] * kept, extent_text(&extent).text);
    free(order);
    free(columns);
    free(best);
    free(keys);
}

START_TEST(first_few_match_qsort) {
    // Rows, their length, and how many are wanted.
    static const int sizes[][3] = {{1, 300001, 5}, {2, 70000, 256}, {3, 9000, 33},  {3300, 100, 5}, {40, 1000, 100},
                                   {50, 7, 3},     {9, 200, 999},   {2, 9000, 300}, {3, 600, 400},  {1, 5000, 4000},
                                   {4, 3000, 0},   {3, 0, 4},       {0, 50, 4},     {1, 140000, 1}, {5, 4096, 1000}};
    seed_with(8000 + _i);
    Scalar type = (Scalar)(_i % REAL_SCALAR_COUNT);
    bool descending = random_below(2);
    ikra_step_options hints = random_hints();
    hints.index = "i, j";
    hints.first = _i % 6 == 5 ? "given[0]" : "k";
    ikra_builder *builder = builder_with_x(scalar_name(type), 2);
    OK(ikra_builder_input, builder, "given", "i32", "1");
    OK(ikra_builder_param, builder, "k", NULL, "0", false);
    OK(ikra_builder_sort, builder, "best, columns", "[x, j]", "x", descending, &hints);
    OK(ikra_builder_output, builder, "best");
    OK(ikra_builder_output, builder, "columns");
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < 2; shape++)
        expect_first(run, type, descending, sizes[(2 * _i + shape) % COUNT_OF(sizes)]);
    ikra_run_free(run);
}
END_TEST

// --- Reduces of one matrix

static ikra_run *run_with_matrix(Scalar type, const char *steps, Extent extent, double **x) {
    char spec[1024];
    snprintf(spec, sizeof spec, "inputs: {x: {type: %s, shape: [m, n]}}\nsteps:\n%s\noutputs: [rows, columns]",
             scalar_name(type), steps);
    ikra_run *run = run_of_spec(test_context(), spec);
    *x = random_values(type, extent_count(&extent), 99);
    bind_values(run, "x", type, extent, *x);
    OK(ikra_run_execute, run);
    return run;
}

// The first greatest of each row, and then the columns' sums, each term of which is weighted by that of its row.
START_TEST(folds_of_a_matrix_match_a_loop) {
    static const char *const spellings[] = {
        "- {reduce: x, op: argmax, axis: 1, keepdims: true, into: rows}\n"
        "- {reduce: x * rows, axis: 0, into: columns}",
        "- {reduce: 'x[i, j]', op: argmax, shape: [n, m], index: [j, i], axis: 0, into: rows}\n"
        "- {reduce: 'x[i, j] * rows[i]', shape: [n, m], index: [j, i], axis: 1, into: columns}",
    };
    static const int sizes[][2] = {{256, 1}, {3001, 3}, {700, 64}, {300, 1000}, {257, 4100}, {5, 9000}, {260, 272}};
    seed_with(9000 + _i);
    const int *drawn = sizes[_i % COUNT_OF(sizes)];
    int m = drawn[0];
    int n = drawn[1];
    double *x = NULL;
    ikra_run *run = run_with_matrix((Scalar[]){F64, U8, I16}[_i % 3], spellings[_i % 2], (Extent){2, {m, n}}, &x);
    double *rows = calloc((size_t)m, sizeof *rows);
    double *columns = calloc((size_t)n, sizeof *columns);
    for (int64_t i = 0; i < m; i++) {
        int best = 0;
        for (int j = 0; j < n; j++) best = x[i * n + j] > x[i * n + best] ? j : best;
        for (int j = 0; j < n; j++) columns[j] += x[i * n + j] * best;
        rows[i] = best;
    }
    expect_result(run, "rows", rows, m, "rows");
    expect_result(run, "columns", columns, n, "columns");
    free(rows);
    free(columns);
    free(x);
    ikra_run_free(run);
}
END_TEST

// The domain has x's axes in a random order, and some of them are folded.
START_TEST(reduces_of_transposes_match_a_loop) {
    enum { RANK = 4 };
    seed_with(9500 + _i);
    Extent extent = {.rank = RANK};
    int order[RANK] = {0, 1, 2, 3}; // the axis of the domain that each of x's is
    for (int axis = 0; axis < RANK; axis++) {
        int other = random_below(axis + 1);
        order[axis] = order[other];
        order[other] = axis;
        extent.sizes[axis] = 1 + random_below(9);
    }
    int64_t sizes[RANK];
    for (int axis = 0; axis < RANK; axis++) sizes[order[axis]] = extent.sizes[axis];
    unsigned folded = 1 + (unsigned)random_below(15);
    char axes[16] = "";
    for (int axis = 0, length = 0; axis < RANK; axis++)
        if (folded >> axis & 1) length += snprintf(axes + length, sizeof axes - (size_t)length, "%d, ", axis);
    char spec[512];
    snprintf(
        spec, sizeof spec,
        "inputs: {x: {type: i32, shape: [a, b, c, d]}}\noutputs: [y]\nsteps:\n"
        "- {reduce: 'x[i%d, i%d, i%d, i%d]', shape: [%d, %d, %d, %d], index: [i0, i1, i2, i3], axis: [%s], into: y}",
        order[0], order[1], order[2], order[3], (int)sizes[0], (int)sizes[1], (int)sizes[2], (int)sizes[3], axes);
    ikra_run *run = run_of_spec(test_context(), spec);
    int64_t count = extent_count(&extent);
    double *x = random_values(I32, count, 999);
    bind_values(run, "x", I32, extent, x);
    OK(ikra_run_execute, run);

    double *sums = calloc((size_t)count + 1, sizeof *sums);
    int64_t results = 0;
    for (int64_t at = 0; at < count; at++) {
        int64_t indices[RANK];
        for (int64_t axis = RANK - 1, rest = at; axis >= 0; rest /= extent.sizes[axis--])
            indices[order[axis]] = rest % extent.sizes[axis];
        int64_t result = 0;
        for (int axis = 0; axis < RANK; axis++)
            if (!(folded >> axis & 1)) result = result * sizes[axis] + indices[axis];
        sums[result] += x[at];
        results = MAX(results, result + 1);
    }
    expect_result(run, "y", sums, results, spec);
    free(sums);
    free(x);
    ikra_run_free(run);
}
END_TEST

Suite *courses_suite(void) {
    return SUITE("courses", property_rounds(REAL_SCALAR_COUNT), segments_match_a_loop,
                 means_and_maxima_of_segments_match_a_loop, wrong_starts_are_found_anywhere, scans_match_a_loop,
                 first_few_match_qsort, folds_of_a_matrix_match_a_loop, reduces_of_transposes_match_a_loop);
}
