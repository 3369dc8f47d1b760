// select and sort against plain loops and qsort.
#include "properties/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHAPES = 4 };

START_TEST(select_matches_a_loop) {
    seed_with(4000 + _i);
    Scalar type = (Scalar)(_i % REAL_SCALAR_COUNT);
    int rank = 1 + random_below(3);
    ikra_step_options hints = random_hints();
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "x", scalar_name(type), shape_text(rank));
    OK(ikra_builder_input, builder, "chance", "u8", shape_text(rank));
    OK(ikra_builder_param, builder, "limit", NULL, "0", false);
    OK(ikra_builder_select, builder, "y", "x", "chance < limit", &hints);
    OK(ikra_builder_output, builder, "y");
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES; shape++) {
        Extent extent = random_extent(rank, random_below(rank));
        int64_t count = extent_count(&extent), chosen = 0;
        int limit = (int[]){0, 1, 100, 100, 199, 200}[random_below(6)];
        double *x = random_values(type, count, 100), *chance = random_values(U8, count, 199);
        bind_values(run, "x", type, extent, x);
        bind_values(run, "chance", U8, extent, chance);
        OK(ikra_run_set_int, run, "limit", limit);
        OK(ikra_run_execute, run);
        for (int64_t i = 0; i < count; i++)
            if (chance[i] < limit) x[chosen++] = x[i];
        expect_result(run, "y", x, chosen, extent_text(&extent).text);
        free(x);
        free(chance);
    }
    ikra_run_free(run);
}
END_TEST

typedef struct {
    double key;
    int64_t position;
    int direction;
} Keyed;

static int compare_keyed(const void *left, const void *right) {
    const Keyed *a = left, *b = right;
    int order =
        isnan(a->key) || isnan(b->key) ? !!isnan(a->key) - !!isnan(b->key) : (a->key > b->key) - (a->key < b->key);
    return order ? order * a->direction : a->position < b->position ? -1 : 1;
}

// Keys reach every byte of their type, and many are equal.
static double random_key(Scalar type) {
    static const double special[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1e-40};
    if (scalar_is_float(type) && !random_below(10))
        return number_fit(type, (Number){.f = special[random_below(COUNT_OF(special))]}).f;
    double spread = ldexp((double)(int32_t)random_bits(), random_below(scalar_bits(type)) - 31);
    return number_cast(F64, type, number_cast(type, F64, (Number){.f = type == BOOL ? random_below(2) : spread})).f;
}

static void expect_sorted(ikra_run *run, Scalar type, Extent extent, bool descending, bool with_values) {
    int64_t count = extent_count(&extent), length = extent.sizes[extent.rank - 1];
    double *keys = calloc((size_t)count + 1, sizeof *keys);
    Keyed *order = calloc((size_t)count + 1, sizeof *order);
    for (int64_t i = 0; i < count; i++) order[i] = (Keyed){keys[i] = random_key(type), i, descending ? -1 : 1};
    bind_values(run, "key", type, extent, keys);
    bind_values(run, "position", I32, extent, NULL);
    OK(ikra_run_execute, run);
    for (int64_t start = 0; start < count; start += length)
        qsort(order + start, (size_t)length, sizeof *order, compare_keyed);
    for (int64_t i = 0; i < count; i++) keys[i] = order[i].key;
    expect_result(run, "sorted", keys, count, extent_text(&extent).text);
    for (int64_t i = 0; i < count; i++) keys[i] = (double)order[i].position;
    if (with_values) expect_result(run, "order", keys, count, extent_text(&extent).text);
    free(keys);
    free(order);
}

START_TEST(sort_matches_qsort) {
    seed_with(5000 + _i);
    Scalar type = (Scalar)(_i % REAL_SCALAR_COUNT);
    int rank = 1 + random_below(2);
    bool descending = random_below(2), with_values = _i / REAL_SCALAR_COUNT % 2 == 0;
    ikra_step_options hints = random_hints();
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "key", scalar_name(type), shape_text(rank));
    OK(ikra_builder_input, builder, "position", "i32", shape_text(rank));
    OK(ikra_builder_sort, builder, with_values ? "order, sorted" : "sorted", with_values ? "[position, key]" : "key",
       with_values ? "key" : NULL, descending, &hints);
    OK(ikra_builder_output, builder, "sorted");
    if (with_values) OK(ikra_builder_output, builder, "order");
    ikra_run *run = run_of_builder(test_context(), builder);
    for (int shape = 0; shape < SHAPES - 1; shape++)
        expect_sorted(run, type, random_extent(rank, rank - 1), descending, with_values);
    ikra_run_free(run);
}
END_TEST

Suite *orders_suite(void) {
    return SUITE("orders", property_rounds(2 * REAL_SCALAR_COUNT), select_matches_a_loop, sort_matches_qsort);
}
