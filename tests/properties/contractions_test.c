// Random contractions against a plain loop: axes of each role in any order, operands that are transposed, strided,
// convolved, padded or the same array, each kind of fold, masks, and maps on either side. Sizes lie around the edges of
// tiles. All values are small whole numbers, so no order of summing changes a result.
#include "properties/random.h"

#include "support/text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_AXES = 6, LARGEST = 3, NO_AXIS = -1 };

// Each spec runs on a domain of each class: perhaps too small to be a contraction, of small tiles, and of large ones.
typedef struct {
    int64_t least, most;
} Positions;

static const Positions DOMAINS[] = {{1, 100000}, {70000, 700000}, {2000000, 5000000}};

typedef enum { ROW, COLUMN, FOLDED, BATCH, ROLE_COUNT } Role;
typedef enum { PRODUCTS, DISTANCES, MIN_PLUS, MAX_MIN, NEAREST, WEIGHTED, KIND_COUNT } Kind;
typedef enum { NO_MASK, LOWER_RESULTS, EARLIER_TERMS, POSITIVE_TERMS, MASK_COUNT } Mask;

static const struct {
    const char *block, *op;
} KINDS[] = {{"x * y", "sum"},           {"(x - y) ** 2", "sum"},
             {"x + y", "min, init: 99"}, {"min(x, y)", "max, init: 0"},
             {"abs(x - y)", "argmin"},   {"x * y * ((row + term) % 3)", "sum"}};

// step * axis + shift, and in a convolution another axis too. A shift below 0 pads the array with zeros.
typedef struct {
    int axis, step, shift;
    int window;
} Subscript;

typedef struct {
    const char *name;
    int rank;
    Subscript subscripts[MOST_AXES];
} Operand;

typedef struct {
    int rank;
    Role roles[MOST_AXES];
    int first[ROLE_COUNT]; // the first axis of each role
    Operand operands[2];
    Scalar type;
    Kind kind;
    Mask mask;
    bool has_producer, has_consumer, accumulates_singles;
    int block, grid; // hints, or 0
} Contraction;

// --- Choosing

static void choose_roles(Contraction *c) {
    c->rank = 3 + (random_below(2) ? 0 : 1 + random_below(MOST_AXES - 3));
    for (int i = 0; i < c->rank; i++) {
        int other = random_below(i + 1);
        c->roles[i] = c->roles[other];
        c->roles[other] = (Role)(i < BATCH ? i : random_below(ROLE_COUNT));
    }
    for (int axis = c->rank - 1; axis >= 0; axis--) c->first[c->roles[axis]] = axis;
}

static Operand choose_operand(const Contraction *c, const char *name, Role foreign, bool convolves) {
    Operand operand = {name, 0, {{0}}};
    for (int axis = 0; axis < c->rank; axis++) {
        if (c->roles[axis] == foreign || (convolves && axis == c->first[FOLDED])) continue;
        Subscript subscript = {axis, random_below(6) ? 1 : 2, random_below(6) ? 0 : 1, NO_AXIS};
        if (convolves && axis == c->first[ROW])
            subscript = (Subscript){axis, 1 + random_below(2), -random_below(3), c->first[FOLDED]};
        int other = random_below(operand.rank + 1);
        operand.subscripts[operand.rank++] = operand.subscripts[other];
        operand.subscripts[other] = subscript;
    }
    return operand;
}

static bool is_square(const Contraction *c) {
    return same_text(c->operands[0].name, c->operands[1].name);
}

static Contraction random_contraction(void) {
    static const Scalar TYPES[] = {F32, F64, F16, F32, BF16, F64, I32, U8, F16, I64};
    Contraction c = {.type = TYPES[random_below(COUNT_OF(TYPES))], .has_producer = !random_below(4)};
    choose_roles(&c);
    c.kind = random_below(2) ? PRODUCTS : (Kind)random_below(KIND_COUNT);
    c.mask = random_below(3) || c.kind == NEAREST ? NO_MASK : (Mask)random_below(MASK_COUNT);
    c.has_consumer = !random_below(3);
    c.accumulates_singles = random_below(2);
    c.block = random_below(2) ? 0 : 32 << random_below(4);
    c.grid = random_below(5) ? 0 : 1 + random_below(3);
    c.operands[0] = choose_operand(&c, "a", COLUMN, !random_below(4));
    c.operands[1] = choose_operand(&c, "b", ROW, false);
    if (c.rank == 3 && c.operands[0].rank == 2 && !random_below(4)) {
        c.operands[1] = c.operands[0];
        for (Subscript *s = c.operands[1].subscripts; s < c.operands[1].subscripts + 2; s++)
            if (s->axis == c.first[ROW]) s->axis = c.first[COLUMN];
    }
    return c;
}

static Extent random_domain(const Contraction *c, Positions positions) {
    static const int LONG[] = {1,  3,   15,  16,  17,  31,  32,  33,   63,   64,  65,
                               96, 127, 128, 129, 131, 256, 259, 1030, 4500, 9000};
    Extent domain = {.rank = c->rank};
    do {
        for (int axis = 0; axis < c->rank; axis++) {
            bool is_long = c->roles[axis] != BATCH && axis == c->first[c->roles[axis]];
            domain.sizes[axis] = is_long ? LONG[random_below(COUNT_OF(LONG))] : 1 + random_below(5);
        }
        if (is_square(c)) domain.sizes[c->first[COLUMN]] = domain.sizes[c->first[ROW]];
    } while (extent_count(&domain) < positions.least || extent_count(&domain) > positions.most);
    return domain;
}

// --- The spec

static void spell_subscript(Text *text, Subscript s) {
    if (s.step != 1) text_add(text, "%d * ", s.step);
    text_add(text, "i%d", s.axis);
    if (s.shift) text_add(text, " + %d", s.shift);
    if (s.window != NO_AXIS) text_add(text, " + i%d", s.window);
}

static void spell_read(Text *text, const Operand *operand) {
    for (int i = 0; i < operand->rank; i++) {
        if (operand->subscripts[i].shift >= 0) continue;
        spell_subscript(text, operand->subscripts[i]);
        text_add(text, " < 0 ? 0 : ");
    }
    for (int i = 0; i < operand->rank; i++) {
        text_add(text, "%s%s", i ? "" : operand->name, i ? ", " : "[");
        spell_subscript(text, operand->subscripts[i]);
    }
    text_add(text, "]");
}

static void spell_axes(Text *text, const Contraction *c, const char *key, const char *prefix, bool only_folded) {
    text_add(text, ", %s: [", key);
    for (int axis = 0; axis < c->rank; axis++)
        if (!only_folded || c->roles[axis] == FOLDED) text_add(text, "%s%d, ", prefix, axis);
    text_add(text, "]");
}

static void spell_reduce(Text *text, const Contraction *c) {
    text_add(text, "  - {reduce: 'row = i%d; term = i%d; x = ", c->first[ROW], c->first[FOLDED]);
    spell_read(text, &c->operands[0]);
    text_add(text, "; y = ");
    spell_read(text, &c->operands[1]);
    text_add(text, "; %s', op: %s", KINDS[c->kind].block, KINDS[c->kind].op);
    spell_axes(text, c, "shape", "n", false);
    spell_axes(text, c, "index", "i", false);
    spell_axes(text, c, "axis", "", true);
    if (c->mask == LOWER_RESULTS || c->mask == EARLIER_TERMS)
        text_add(text, ", where: i%d <= i%d", c->first[c->mask == LOWER_RESULTS ? COLUMN : FOLDED], c->first[ROW]);
    if (c->mask == POSITIVE_TERMS) {
        text_add(text, ", where: '(");
        spell_read(text, &c->operands[1]);
        text_add(text, ") > 0'");
    }
    text_add(text, ", launch: {");
    if (c->block) text_add(text, "block: %d, ", c->block);
    if (c->grid) text_add(text, "grid: %d", c->grid);
    text_add(text, "}, into: c}\n");
}

static const char *spec_of(Arena *arena, const Contraction *c) {
    Text text = {.arena = arena};
    text_add(&text, "%sparams: {", c->accumulates_singles ? "accumulate: f32\n" : "");
    for (int axis = 0; axis < c->rank; axis++) text_add(&text, "n%d: 1, ", axis);
    text_add(&text, "}\ninputs:\n");
    for (const Operand *operand = c->operands; operand < c->operands + 2 - is_square(c); operand++) {
        text_add(&text, "  %s: {type: %s, shape: [", operand->name, scalar_name(c->type));
        for (int i = 0; i < operand->rank; i++) text_add(&text, "%s%d, ", operand->name, i);
        text_add(&text, "]}\n");
    }
    text_add(&text, "steps:\n");
    if (c->has_producer) text_add(&text, "  - {map: 3 - abs(a), type: %s, into: a}\n", scalar_name(c->type));
    spell_reduce(&text, c);
    text_add(&text, "%soutputs: [c]\n", c->has_consumer ? "  - {map: 'max(2 * c, 3)', into: c}\n" : "");
    return text_string(&text);
}

// --- The model

typedef struct {
    Extent extent;
    double *values;
} Data;

static int64_t subscript_at(Subscript s, const int64_t *indices) {
    return s.step * indices[s.axis] + s.shift + (s.window == NO_AXIS ? 0 : indices[s.window]);
}

static Data bind_operand(ikra_run *run, const Contraction *c, const Operand *operand, const Extent *domain) {
    int64_t last[MOST_AXES];
    for (int axis = 0; axis < c->rank; axis++) last[axis] = domain->sizes[axis] - 1;
    Data data = {{.rank = operand->rank}, NULL};
    for (int i = 0; i < operand->rank; i++)
        data.extent.sizes[i] = MAX(subscript_at(operand->subscripts[i], last), 0) + 1;
    data.values = random_values(c->type, extent_count(&data.extent), LARGEST);
    bind_values(run, operand->name, c->type, data.extent, data.values);
    return data;
}

static double element_at(const Contraction *c, int side, const Data *data, const int64_t *indices) {
    const Operand *operand = &c->operands[side];
    int64_t offset = 0;
    for (int i = 0; i < operand->rank; i++) {
        int64_t subscript = subscript_at(operand->subscripts[i], indices);
        if (subscript < 0) return 0;
        offset = offset * data->extent.sizes[i] + subscript;
    }
    bool is_produced = c->has_producer && (side == 0 || is_square(c));
    return is_produced ? LARGEST - fabs(data->values[offset]) : data->values[offset];
}

static bool is_masked(const Contraction *c, const int64_t *indices, double y) {
    if (c->mask == POSITIVE_TERMS) return y <= 0;
    return c->mask != NO_MASK && indices[c->first[c->mask == LOWER_RESULTS ? COLUMN : FOLDED]] > indices[c->first[ROW]];
}

static double fold_term(const Contraction *c, double total, double x, double y, const int64_t *indices) {
    switch (c->kind) {
    case PRODUCTS: return total + x * y;
    case DISTANCES: return total + (x - y) * (x - y);
    case MIN_PLUS: return fmin(total, x + y);
    case MAX_MIN: return fmax(total, fmin(x, y));
    case NEAREST: return fmin(total, fabs(x - y));
    default: return total + x * y * (double)((indices[c->first[ROW]] + indices[c->first[FOLDED]]) % 3);
    }
}

// Positions are in row-major order, so each result meets its terms in order too.
static double *expected_results(const Contraction *c, const Extent *domain, const Data *data, int64_t count) {
    double *totals = calloc((size_t)count, sizeof *totals);
    double *best = calloc((size_t)count, sizeof *best);
    for (int64_t i = 0; i < count; i++) totals[i] = c->kind == MIN_PLUS || c->kind == NEAREST ? 99 : 0;
    int64_t indices[MOST_AXES] = {0};
    for (int64_t left = extent_count(domain); left; left--) {
        int64_t ordinals[2] = {0}; // of the result, and of the term
        for (int axis = 0; axis < c->rank; axis++) {
            int64_t *ordinal = &ordinals[c->roles[axis] == FOLDED];
            *ordinal = *ordinal * domain->sizes[axis] + indices[axis];
        }
        double x = element_at(c, 0, &data[0], indices);
        double y = element_at(c, 1, &data[1], indices);
        double before = totals[ordinals[0]];
        if (!is_masked(c, indices, y)) totals[ordinals[0]] = fold_term(c, before, x, y, indices);
        if (totals[ordinals[0]] != before) best[ordinals[0]] = (double)ordinals[1];
        for (int axis = c->rank - 1; axis >= 0 && ++indices[axis] == domain->sizes[axis]; axis--) indices[axis] = 0;
    }
    for (int64_t i = 0; i < count; i++) {
        if (c->kind == NEAREST) totals[i] = best[i];
        if (c->has_consumer) totals[i] = fmax(2 * totals[i], 3);
    }
    free(best);
    return totals;
}

static void compare_contraction(ikra_run *run, const Contraction *c, const char *spec, Extent domain) {
    int64_t count = 1;
    for (int axis = 0; axis < c->rank; axis++) {
        char name[] = {'n', (char)('0' + axis), 0};
        OK(ikra_run_set_int, run, name, domain.sizes[axis]);
        if (c->roles[axis] != FOLDED) count *= domain.sizes[axis];
    }
    bool has_two = !is_square(c);
    Data left = bind_operand(run, c, &c->operands[0], &domain);
    Data data[] = {left, has_two ? bind_operand(run, c, &c->operands[1], &domain) : left};
    double *expected = expected_results(c, &domain, data, count);
    OK(ikra_run_execute, run);
    expect_result(run, "c", expected, count, spec);
    free(expected);
    free(data[0].values);
    if (has_two) free(data[1].values);
}

static void try_contraction(void *arena) {
    Contraction c = random_contraction();
    const char *spec = spec_of(arena, &c);
    ikra_run *run = run_of_spec(test_context(), spec);
    for (int i = 0; i < COUNT_OF(DOMAINS); i++) compare_contraction(run, &c, spec, random_domain(&c, DOMAINS[i]));
    ikra_run_free(run);
}

START_TEST(a_contraction_matches_a_loop) {
    Arena arena = {0};
    Error error;
    seed_with(8400 + _i);
    ck_assert(arena_try(&arena, &error, try_contraction, &arena));
    arena_free(&arena);
}
END_TEST

Suite *contractions_suite(void) {
    return SUITE("contractions", property_rounds(40), a_contraction_matches_a_loop);
}
