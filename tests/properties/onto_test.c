// Scatters onto an array against a plain loop: each operator and type, with few values, some and many for the cells, so
// that each of the planner's ways is taken.
#include "properties/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { SUM, PRODUCT, MIN, MAX, BIT_AND, BIT_OR, BIT_XOR, SET, FUNCTION, OPERATOR_COUNT } Operator;

static const char *const NAMES[] = {"sum", "product", "min", "max", "bit_and", "bit_or", "bit_xor", "set", "wrapped"};

enum { COLUMNS = 7, PASSES = 2, MOST_SHARERS = 4, LARGEST = 3 };

typedef struct {
    Operator op;
    Scalar type;
    bool filters;   // by a `where`
    bool reads_old; // each value is another cell's
    bool loops;
} Scatter;

static double folded(Operator op, double cell, double value) {
    switch (op) {
    case SUM: return cell + value;
    case PRODUCT: return cell * value;
    case MIN: return fmin(cell, value);
    case MAX: return fmax(cell, value);
    case BIT_AND: return (int)cell & (int)value;
    case BIT_OR: return (int)cell | (int)value;
    case BIT_XOR: return (int)cell ^ (int)value;
    case SET: return value;
    default: return fmod(cell + value, LARGEST + 1);
    }
}

static Scatter random_scatter(int round) {
    Scatter s = {(Operator)(round % OPERATOR_COUNT), .filters = random_below(2), .loops = !random_below(3)};
    bool is_bitwise = s.op >= BIT_AND && s.op <= BIT_XOR;
    do s.type = (Scalar)(I8 + random_below(REAL_SCALAR_COUNT - I8));
    while (is_bitwise && scalar_is_float(s.type));
    s.reads_old = s.op != PRODUCT && random_below(2);
    return s;
}

// A value depends on its cell alone if it is set, so that it does not matter which stays.
static ikra_run *run_of_scatter(const Scatter *s) {
    const char *type = scalar_name(s->type);
    const char *value = s->reads_old   ? "a[(cell + 1) % (rows * 7) / 7, (cell + 1) % 7]"
                        : s->op == SET ? "cell % 3"
                                       : "v";
    char step[256];
    char spec[1024];
    snprintf(step, sizeof step, "{scatter: '%s', at: '[cell / 7, cell %% 7]', onto: a, op: %s, %s into: a}", value,
             NAMES[s->op], s->filters ? "where: v > 0," : "");
    snprintf(spec, sizeof spec,
             "inputs: {a: {type: %s, shape: [rows, 7]}, cell: {type: i32, shape: [n]}, v: {type: %s, shape: [n]}}\n"
             "functions: 'def wrapped(x, y) %s((x + y) %% %d) end'\n"
             "steps: [{repeat: %d, steps: [%s]}]\noutputs: [a]",
             type, type, type, LARGEST + 1, s->loops ? PASSES : 1, step);
    return run_of_spec(test_context(), spec);
}

// Few enough share a cell that every type holds every result.
static double *random_cells(int64_t count, int64_t cell_count) {
    double *cells = calloc((size_t)count + 1, sizeof *cells);
    int *sharers = calloc((size_t)cell_count, sizeof *sharers);
    for (int64_t i = 0; i < count; i++) {
        int64_t cell = i && random_below(2) ? (int64_t)cells[random_below((int)i)] : random_below((int)cell_count);
        while (sharers[cell] == MOST_SHARERS) cell = (cell + 1) % cell_count;
        sharers[cell]++;
        cells[i] = (double)cell;
    }
    free(sharers);
    return cells;
}

static void compare_scatter(ikra_run *run, const Scatter *s, int64_t rows, int64_t count) {
    int64_t cell_count = rows * COLUMNS;
    double *a = random_values(U8, cell_count, LARGEST);
    double *v = random_values(U8, count, s->op == PRODUCT ? 1 : LARGEST);
    double *cells = random_cells(count, cell_count);
    double *old = calloc((size_t)cell_count, sizeof *old);
    for (int64_t i = 0; s->op == PRODUCT && i < count; i += MOST_SHARERS) v[i] = s->loops ? 1 : 2;
    bind_values(run, "a", s->type, (Extent){2, {rows, COLUMNS}}, a);
    bind_values(run, "cell", I32, (Extent){1, {count}}, cells);
    bind_values(run, "v", s->type, (Extent){1, {count}}, v);
    for (int pass = 0; pass < (s->loops ? PASSES : 1); pass++) {
        memcpy(old, a, (size_t)cell_count * sizeof *a);
        for (int64_t i = 0; i < count; i++) {
            int64_t cell = (int64_t)cells[i];
            double value = s->reads_old ? old[(cell + 1) % cell_count] : s->op == SET ? (double)(cell % 3) : v[i];
            if (!s->filters || v[i] > 0) a[cell] = folded(s->op, a[cell], value);
        }
    }
    for (int again = 0; again < 2; again++) { // the first run must have left the caller's array as it was
        OK(ikra_run_execute, run);
        expect_result(run, "a", a, cell_count, NAMES[s->op]);
    }
    free(a);
    free(v);
    free(cells);
    free(old);
}

START_TEST(a_scatter_onto_an_array_matches_a_loop) {
    seed_with(8300 + _i);
    Scatter s = random_scatter(_i);
    ikra_run *run = run_of_scatter(&s);
    compare_scatter(run, &s, 10 + random_below(3000), random_below(33));
    compare_scatter(run, &s, 3000 + random_below(3000), 257 + random_below(1500));
    compare_scatter(run, &s, 100 + random_below(400), 1000 + random_below(1500));
    ikra_run_free(run);
}
END_TEST

Suite *onto_suite(void) {
    return SUITE("onto", property_rounds(27), a_scatter_onto_an_array_matches_a_loop);
}
