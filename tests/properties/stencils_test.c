// Random weighted sums of neighbours, with a random border on each axis, against a plain loop.
#include "properties/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { SHAPES = 4, TERMS = 4, RADIUS = 3, RANK = 3 };
enum { RESULT, KEEP, PAD, CLAMP, WRAP, REFLECT, MIRROR, BORDER_COUNT };

typedef struct {
    int rank, borders[RANK], offsets[TERMS][RANK];
    char block[256], border[128];
} Sum;

// The value under `result` and `pad` tells the axes apart.
static int border_value(int axis) {
    return 70 + axis;
}

static Sum random_sum(void) {
    static const char *const names[] = {"result", "keep", "pad", "clamp", "wrap", "reflect", "mirror"};
    Sum sum = {.rank = 1 + random_below(RANK)};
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
        block += sprintf(block, "%s%d * u", term ? " + " : "", term + 1);
        for (int axis = 0; axis < sum.rank; axis++)
            block += sprintf(block, "[%d]",
                             sum.offsets[term][axis] = random_below(2) * (random_below(2 * RADIUS + 1) - RADIUS));
    }
    return sum;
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

static double expected_at(const Sum *sum, const Extent *extent, const double *u, int64_t position) {
    int64_t at[RANK] = {0}, rest = position;
    for (int axis = sum->rank - 1; axis >= 0; rest /= extent->sizes[axis--]) at[axis] = rest % extent->sizes[axis];
    for (int axis = 0; axis < sum->rank; axis++)
        for (int term = 0; sum->borders[axis] <= KEEP && term < TERMS; term++)
            if (is_outside(at[axis] + sum->offsets[term][axis], extent->sizes[axis]))
                return sum->borders[axis] == KEEP ? u[position] : border_value(axis);
    double total = 0;
    for (int term = 0; term < TERMS; term++) total += (term + 1) * neighbour(sum, extent, u, at, sum->offsets[term]);
    return total;
}

START_TEST(a_stencil_matches_a_loop) {
    seed_with(6000 + _i);
    Sum sum = random_sum();
    Scalar type = (Scalar)(I8 + _i % (SCALAR_COUNT - I8));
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
        for (int64_t i = 0; i < count; i++) expected[i] = expected_at(&sum, &extent, u, i);
        bind_values(run, "u", type, extent, u);
        OK(ikra_run_execute, run);
        expect_result(run, "y", expected, count, sum.border);
        free(u);
        free(expected);
    }
    ikra_run_free(run);
}
END_TEST

Suite *stencils_suite(void) {
    return SUITE("stencils", property_rounds(40), a_stencil_matches_a_loop);
}
