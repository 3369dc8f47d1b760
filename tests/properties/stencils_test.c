// Random weighted sums of neighbours, with a random border on each axis, against a plain loop: once, and pass after
// pass.
#include "properties/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHAPES = 4, TERMS = 4, RADIUS = 3, RANK = 3, HIGH_RANK = 5 };
enum { RESULT, KEEP, PAD, CLAMP, WRAP, REFLECT, MIRROR, BORDER_COUNT };

typedef struct {
    int rank, borders[HIGH_RANK], offsets[TERMS][HIGH_RANK];
    bool skips_first; // term, whose offset still counts
    char block[512], border[128];
} Sum;

// The value under `result` and `pad` tells the axes apart.
static int border_value(int axis) {
    return 70 + axis;
}

static Sum sum_along(int rank, const int *radii, const char *array) {
    static const char *const names[] = {"result", "keep", "pad", "clamp", "wrap", "reflect", "mirror"};
    Sum sum = {.rank = rank};
    char *block = sum.block, *border = sum.border;
    for (int axis = 0; axis < sum.rank; axis++) {
        int kind = sum.borders[axis] = random_below(BORDER_COUNT);
        border += sprintf(border, axis ? ", " : "[");
        if (kind == RESULT || kind == PAD)
            border += sprintf(border, "{%s: %d}", names[kind], border_value(axis));
        else
            border += sprintf(border, "%s", names[kind]);
    }
    sprintf(border, "]");
    for (int term = 0; term < TERMS; term++) {
        block += sprintf(block, "%s%d * %s", term ? " + " : "", term + 1, array);
        for (int axis = 0; axis < sum.rank; axis++) {
            sum.offsets[term][axis] = random_below(2) * (random_below(2 * radii[axis] + 1) - radii[axis]);
            block += sprintf(block, "[%d]", sum.offsets[term][axis]);
        }
    }
    return sum;
}

static Sum random_sum(int rank, int radius, const char *array) {
    return sum_along(rank, (int[HIGH_RANK]){radius, radius, radius}, array);
}

static int64_t brought_inside(int kind, int64_t index, int64_t size) {
    if (kind == CLAMP || size == 1) return clamp(index, 0, size - 1);
    while (index < 0 || index >= size) {
        if (kind == WRAP)
            index += index < 0 ? size : -size;
        else
            index = index < 0 ? -index - (kind == REFLECT) : 2 * size - 2 + (kind == REFLECT) - index;
    }
    return index;
}

static bool is_outside(int64_t index, int64_t size) {
    return index < 0 || index >= size;
}

static double neighbour(const Sum *sum, const Extent *extent, const double *u, const int64_t *at, const int *offset) {
    int64_t position = 0;
    for (int axis = 0; axis < sum->rank; axis++) {
        int64_t index = at[axis] + offset[axis], size = extent->sizes[axis];
        if (sum->borders[axis] == PAD && is_outside(index, size)) return border_value(axis);
        position = position * size + brought_inside(sum->borders[axis], index, size);
    }
    return u[position];
}

// `more` is added, and the total taken modulo `modulus`, unless that is 0.
static double expected_at(const Sum *sum, const Extent *extent, const double *u, int64_t position, double more,
                          double modulus) {
    int64_t at[HIGH_RANK] = {0}, rest = position;
    for (int axis = sum->rank - 1; axis >= 0; rest /= extent->sizes[axis--]) at[axis] = rest % extent->sizes[axis];
    for (int axis = 0; axis < sum->rank; axis++)
        for (int term = 0; sum->borders[axis] <= KEEP && term < TERMS; term++)
            if (is_outside(at[axis] + sum->offsets[term][axis], extent->sizes[axis]))
                return sum->borders[axis] == KEEP ? u[position] : border_value(axis);
    double total = more;
    for (int term = sum->skips_first; term < TERMS; term++)
        total += (term + 1) * neighbour(sum, extent, u, at, sum->offsets[term]);
    return modulus != 0 ? fmod(total, modulus) : total;
}

static void compare_stencil(Sum sum, Scalar type) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "u", scalar_name(type), shape_text(sum.rank));
    OK(ikra_builder_stencil, builder, "y", sum.block, "u", sum.border, NULL, NULL);
    OK(ikra_builder_output, builder, "y");
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES; shape++) {
        Extent extent = random_extent(sum.rank, random_below(sum.rank));
        int64_t count = extent_count(&extent);
        double *u = random_values(type, count, 100), *expected = calloc((size_t)count + 1, sizeof *expected);
        for (int64_t i = 0; i < count; i++) expected[i] = expected_at(&sum, &extent, u, i, 0, 0);
        bind_values(run, "u", type, extent, u);
        OK(ikra_run_execute, run);
        expect_result(run, "y", expected, count, sum.border);
        free(u);
        free(expected);
    }
    ikra_run_free(run);
}

// Spells the sum as a `for` over tuples of offsets, whose first pass may be guarded.
static void respell_as_for(Sum *sum) {
    static const char *const guards[] = {"", "next if k == 0", "k == 0 ? next : 0", "if k < 1 then next end"};
    int guard = random_below(COUNT_OF(guards));
    char *block = sum->block;
    sum->skips_first = guard > 0;
    block += sprintf(block, "total = 0\nfor k in 0...%d\n%s\ntotal += (k + 1) * u", TERMS, guards[guard]);
    for (int axis = 0; axis < sum->rank; axis++) {
        for (int term = 0; term < TERMS; term++)
            block += sprintf(block, "%s%d", term ? ", " : "[[", sum->offsets[term][axis]);
        block += sprintf(block, "][k]]");
    }
    sprintf(block, "\nend\ntotal");
}

START_TEST(a_stencil_matches_a_loop) {
    seed_with(6000 + _i);
    Sum sum = random_sum(1 + random_below(RANK), RADIUS, "u");
    if (_i % 3 == 2) respell_as_for(&sum);
    compare_stencil(sum, (Scalar)(I8 + _i % (REAL_SCALAR_COUNT - I8)));
}
END_TEST

// --- Loops

enum { MODULUS = 101, MOST_CELLS = 60000 };

// u from itself, the counter, its last index and a fixed array; and then, if coupled, v from itself and the new u.
typedef struct {
    Sum of_u, of_v;
    Scalar type;
    bool coupled, checked;
} Loop;

static ikra_run *run_of_loop(const Loop *loop, const ikra_program_options *options) {
    static const char *const indices[] = {"k", "j, k", "i, j, k"}, *const subscripts[] = {"[k]", "[j, k]", "[i, j, k]"};
    int rank = loop->of_u.rank;
    const ikra_step_options *step =
        OPTIONS(ikra_step_options, .index = indices[rank - 1], .type = scalar_name(loop->type));
    char block[1024];
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_param, builder, "passes", "i64", "1", false);
    for (const char *name = "u\0v\0c\0"; *name; name += 2)
        OK(ikra_builder_input, builder, name, scalar_name(loop->type), shape_text(rank));
    OK(ikra_builder_input, builder, "table", "i64", "101");
    OK(ikra_builder_repeat, builder, "passes", OPTIONS(ikra_loop_options, .counter = "r"));
    // The table's subscript is in range only if every value that it comes from is right.
    sprintf(block,
            loop->checked ? "table[i64((i64(%s) + i64(c%s) + r + k) %% 101) + (u > 100 ? 999 : 0)]"
                          : "(i64(%s) + i64(c%.0s) + r + k) %% 101",
            loop->of_u.block, subscripts[rank - 1]);
    OK(ikra_builder_stencil, builder, "u", block, "u", loop->of_u.border, NULL, step);
    sprintf(block, "(%s + u) %% 101", loop->of_v.block);
    if (loop->coupled) OK(ikra_builder_stencil, builder, "v", block, "v", loop->of_v.border, NULL, step);
    OK(ikra_builder_end, builder);
    OK(ikra_builder_output, builder, "u");
    OK(ikra_builder_output, builder, "v");
    ikra_run *run = run_with_options(test_context(), builder, options);
    bind_ramp(run, "table", I64, MODULUS);
    return run;
}

// Tiny, thin, or large enough for several tiles.
static Extent random_grid(int rank) {
    static const int sizes[RANK][8] = {
        {1, 3, 31, 64, 1000, 2049, 5000, 9001}, {1, 3, 8, 33, 64, 131, 300, 520}, {1, 3, 8, 17, 36, 41, 64, 70}};
    Extent extent = {.rank = rank};
    do
        for (int axis = 0; axis < rank; axis++)
            extent.sizes[axis] = sizes[rank - 1][random_below(4) ? 3 + random_below(5) : random_below(8)];
    while (extent_count(&extent) > MOST_CELLS);
    return extent;
}

static double *random_cells(ikra_run *run, const char *name, Scalar type, Extent extent) {
    double *cells = random_values(U8, extent_count(&extent), MODULUS - 1);
    bind_values(run, name, type, extent, cells);
    return cells;
}

static void compare_passes(ikra_run *run, const Loop *loop, Extent extent, int passes) {
    int64_t count = extent_count(&extent);
    double *u = random_cells(run, "u", loop->type, extent), *v = random_cells(run, "v", loop->type, extent);
    double *c = random_cells(run, "c", loop->type, extent), *next = calloc((size_t)count, sizeof *next);
    for (int r = 0; r < passes; r++) {
        for (int64_t i = 0; i < count; i++)
            next[i] = expected_at(&loop->of_u, &extent, u, i, c[i] + r + (double)(i % extent.sizes[extent.rank - 1]),
                                  MODULUS);
        memcpy(u, next, (size_t)count * sizeof *u);
        for (int64_t i = 0; loop->coupled && i < count; i++)
            next[i] = expected_at(&loop->of_v, &extent, v, i, u[i], MODULUS);
        if (loop->coupled) memcpy(v, next, (size_t)count * sizeof *v);
    }
    OK(ikra_run_set_int, run, "passes", passes);
    OK(ikra_run_execute, run);
    expect_result(run, "u", u, count, loop->of_u.border);
    expect_result(run, "v", v, count, loop->of_v.border);
    free(u);
    free(v);
    free(c);
    free(next);
}

START_TEST(a_loop_of_stencils_matches_a_loop) {
    seed_with(6500 + _i);
    int rank = 1 + _i % RANK, radius = 1 + random_below(rank == RANK ? 2 : RADIUS);
    Loop loop = {random_sum(rank, radius, "u"), random_sum(rank, 1, "v"),
                 (Scalar)(I8 + random_below(REAL_SCALAR_COUNT - I8)), random_below(2), !random_below(3)};
    const ikra_program_options ways[] = {{sizeof *ways, .passes_per_trip = 2 + random_below(rank == RANK ? 1 : 4)},
                                         {sizeof *ways, .passes_per_trip = _i / RANK % 2, .no_fuse = _i % 5 == 0}};
    for (int way = 0; way < COUNT_OF(ways); way++) {
        ikra_run *run = run_of_loop(&loop, &ways[way]);
        for (int shape = 0; shape < 2; shape++) compare_passes(run, &loop, random_grid(rank), random_below(10));
        ikra_run_free(run);
    }
}
END_TEST

// Floats that are not whole numbers, and whose rounding would show any change in the order of operations.
START_TEST(trips_keep_every_bit) {
    seed_with(6900 + _i);
    Sum sum = random_sum(1 + _i % RANK, 1 + _i % 2, "u");
    Scalar type = _i / 2 % 2 ? F32 : F64;
    Extent extent = random_grid(sum.rank);
    char block[1024];
    sprintf(block, "(%s) / 10.3 + sin(0.1 * r)", sum.block);
    double *expected = NULL, *u = random_values(type, extent_count(&extent), 100);
    for (int fused = 0; fused < 2; fused++) {
        ikra_builder *builder = NULL;
        OK(ikra_builder_new, &builder);
        OK(ikra_builder_input, builder, "u", scalar_name(type), shape_text(sum.rank));
        OK(ikra_builder_repeat, builder, "5", OPTIONS(ikra_loop_options, .counter = "r"));
        OK(ikra_builder_stencil, builder, "u", block, "u", sum.border, NULL, NULL);
        OK(ikra_builder_end, builder);
        OK(ikra_builder_output, builder, "u");
        ikra_run *run = run_with_options(
            test_context(), builder,
            OPTIONS(ikra_program_options, .math = IKRA_MATH_STRICT, .no_fuse = !fused, .passes_per_trip = 2));
        bind_values(run, "u", type, extent, u);
        OK(ikra_run_execute, run);
        if (fused)
            expect_result(run, "u", expected, extent_count(&extent), sum.border);
        else
            expected = result_values(run, "u", &(int64_t){0});
        ikra_run_free(run);
    }
    free(expected);
    free(u);
}
END_TEST

// Batches of grids, and grids of channels: the axes without a reach share one of a tile's three.
START_TEST(trips_of_higher_rank_match_a_loop) {
    enum { PASSES = 6 };
    static const struct {
        const char *shape;
        Extent extent;
        int radii[HIGH_RANK];
    } FORMS[] = {{"a, b, c, d", {.rank = 4, .sizes = {3, 5, 37, 41}}, {0, 0, 1, 2}},
                 {"a, b, c, d, e", {.rank = 5, .sizes = {2, 3, 2, 20, 64}}, {0, 0, 0, 1, 1}},
                 {"a, b, c, d", {.rank = 4, .sizes = {33, 40, 3, 4}}, {1, 1, 0, 0}},
                 {"a, b, c, d, e", {.rank = 5, .sizes = {2, 3, 70, 5, 3}}, {0, 0, 2, 0, 0}}};
    seed_with(7200 + _i);
    Extent extent = FORMS[_i % COUNT_OF(FORMS)].extent;
    Sum sum = sum_along(extent.rank, FORMS[_i % COUNT_OF(FORMS)].radii, "u");
    char block[1024];
    sprintf(block, "(%s + second) %% 101", sum.block);
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "u", "i32", FORMS[_i % COUNT_OF(FORMS)].shape);
    OK(ikra_builder_repeat, builder, "6", NULL);
    OK(ikra_builder_stencil, builder, "u", block, "u", sum.border, NULL,
       OPTIONS(ikra_step_options, .type = "i32", .index = extent.rank == 4 ? "i, second, k, l" : "i, second, k, l, m"));
    OK(ikra_builder_end, builder);
    OK(ikra_builder_output, builder, "u");
    ikra_run *run = run_with_options(test_context(), builder, OPTIONS(ikra_program_options, .passes_per_trip = 2));
    int64_t count = extent_count(&extent), step = count / extent.sizes[0] / extent.sizes[1];
    double *u = random_cells(run, "u", I32, extent), *next = calloc((size_t)count, sizeof *next);
    for (int pass = 0; pass < PASSES; pass++) {
        for (int64_t i = 0; i < count; i++)
            next[i] = expected_at(&sum, &extent, u, i, (double)(i / step % extent.sizes[1]), MODULUS);
        memcpy(u, next, (size_t)count * sizeof *u);
    }
    long before = simulator() ? simulator()->launches : 0;
    OK(ikra_run_execute, run);
    if (simulator()) ck_assert_int_eq(simulator()->launches - before, PASSES / 2);
    expect_result(run, "u", u, count, sum.border);
    free(u);
    free(next);
    ikra_run_free(run);
}
END_TEST

Suite *stencils_suite(void) {
    return SUITE("stencils", property_rounds(40), a_stencil_matches_a_loop);
}

Suite *trips_suite(void) {
    return SUITE("trips", property_rounds(24), a_loop_of_stencils_matches_a_loop, trips_keep_every_bit,
                 trips_of_higher_rank_match_a_loop);
}
