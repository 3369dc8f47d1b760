// Random programs of nested loops and branches around every verb, against an interpreter in plain C. Each runs fused,
// with loops from the host, and unfused.
#include "properties/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { ARRAYS = 3, SCALARS = 2, MOST_STEPS = 40, DEEPEST = 3, PRIME = 1009, MOST_FRAMES = 8, SHAPES = 2 };

typedef enum {
    MIX, // these five are pointwise
    RENAME,
    COUNT,
    REPEAT,
    BRANCH,
    WHILE,
    STENCIL,
    REVERSE,
    SUM,
    PEEK,
    SCAN,
    SCATTER,
    SORT,
    KIND_COUNT
} Kind;

typedef struct Step {
    Kind kind;
    int to, from, other, scalar, constant;
    bool by_scalar, stops, collects;
    const struct Step *body, *otherwise, *next;
} Step;

typedef struct {
    Step steps[MOST_STEPS];
    int count, kinds;
    bool collects;
} Program;

static const Step *random_steps(Program *program, int depth) {
    const Step *first = NULL;
    for (int left = 1 + random_below(3); left && program->count < MOST_STEPS; left--) {
        Step *step = &program->steps[program->count++];
        Kind kind;
        do kind = depth ? (Kind)random_below(program->kinds) : (Kind)(REPEAT + random_below(3));
        while (depth == DEEPEST && kind >= REPEAT && kind <= WHILE);
        *step = (Step){kind,
                       random_below(ARRAYS),
                       random_below(ARRAYS),
                       random_below(ARRAYS),
                       random_below(SCALARS),
                       random_below(5),
                       random_below(2),
                       !random_below(3),
                       .next = first};
        step->collects =
            !depth && kind != BRANCH && !program->collects && program->kinds == KIND_COUNT && random_below(2);
        program->collects |= step->collects;
        if (kind >= REPEAT && kind <= WHILE) step->body = random_steps(program, depth + 1);
        if (kind == BRANCH && random_below(2)) step->otherwise = random_steps(program, depth + 1);
        first = step;
    }
    return first;
}

// --- As a pipeline

typedef struct {
    char text[128];
} Words;

PRINTF_LIKE(1, 2) static Words words(const char *format, ...) {
    Words made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

#define TEXT(...) (words(__VA_ARGS__).text)

static void build(ikra_builder *b, const Step *step, int loops);

static void build_loop(ikra_builder *b, const Step *step, int loops) {
    Words counter = words("r%d", loops + 1), until = words("(s%d + r%d) %% 3 == 0", step->scalar, loops + 1);
    Words collect = words("{frames: a%d, marks: s%d}", step->to, step->scalar);
    ikra_loop_options loop = {sizeof loop,
                              counter.text,
                              step->stops && step->kind == REPEAT ? until.text : NULL,
                              step->collects ? collect.text : NULL,
                              NULL,
                              NULL};
    if (step->kind == WHILE)
        OK(ikra_builder_while, b, TEXT("%s < %d && s%d %% 4 != 0", counter.text, step->constant, step->scalar), &loop);
    else
        OK(ikra_builder_repeat, b,
           step->by_scalar ? TEXT("s%d %% 5 - 1", step->scalar) : TEXT("%d + r%d %% 2", step->constant, loops), &loop);
    build(b, step->body, loops + 1);
    OK(ikra_builder_end, b);
    OK(ikra_builder_map, b, TEXT("s%d", step->scalar), TEXT("(s%d + %s) %% %d", step->scalar, counter.text, PRIME),
       NULL);
}

static void build_branch(ikra_builder *b, const Step *step, int loops) {
    OK(ikra_builder_if, b, step->by_scalar ? TEXT("s%d.even?", step->scalar) : TEXT("r%d.even?", loops));
    build(b, step->body, loops);
    if (step->otherwise) OK(ikra_builder_else, b);
    build(b, step->otherwise, loops);
    OK(ikra_builder_end, b);
}

static void build(ikra_builder *b, const Step *step, int loops) {
    const ikra_step_options *indexed = OPTIONS(ikra_step_options, .index = "i"),
                            *shaped = OPTIONS(ikra_step_options, .index = "i", .shape = "n");
    for (; step; step = step->next) {
        Words to = words("a%d", step->to), from = words("a%d", step->from), scalar = words("s%d", step->scalar);
        switch (step->kind) {
        case MIX:
            OK(ikra_builder_map, b, to.text,
               TEXT("(3 * %s + a%d + %s + i + r%d) %% %d", from.text, step->other, scalar.text, loops, PRIME), indexed);
            break;
        case RENAME: OK(ikra_builder_map, b, to.text, from.text, NULL); break;
        case COUNT:
            OK(ikra_builder_map, b, scalar.text, TEXT("(7 * s0 + s1 + r%d + 1) %% %d", loops, PRIME), NULL);
            break;
        case STENCIL:
            OK(ikra_builder_stencil, b, to.text, TEXT("(%s[-1] + 2 * %s[2]) %% %d", from.text, from.text, PRIME),
               from.text, "wrap", NULL, NULL);
            break;
        case REVERSE: OK(ikra_builder_map, b, to.text, TEXT("%s[n - 1 - i]", from.text), shaped); break;
        case SUM: OK(ikra_builder_reduce, b, scalar.text, from.text, NULL, NULL); break;
        case PEEK: OK(ikra_builder_map, b, scalar.text, TEXT("%s[%s %% n]", from.text, scalar.text), NULL); break;
        case SCAN: OK(ikra_builder_scan, b, to.text, TEXT("%s %% 3", from.text), NULL, NULL); break;
        case SCATTER:
            OK(ikra_builder_scatter, b, to.text, TEXT("a%d %% 4", step->other), TEXT("%s %% n", from.text), "n", NULL,
               NULL);
            break;
        case SORT: OK(ikra_builder_sort, b, to.text, TEXT("%s %% 200", from.text), NULL, false, NULL); break;
        case BRANCH: build_branch(b, step, loops); break;
        default: build_loop(b, step, loops);
        }
    }
}

static ikra_run *run_of_program(const Step *steps, bool collects, const ikra_program_options *options) {
    ikra_builder *b = NULL;
    OK(ikra_builder_new, &b);
    OK(ikra_builder_param, b, "r0", "i64", "1", false);
    for (int i = 0; i < ARRAYS; i++) OK(ikra_builder_input, b, TEXT("a%d", i), "i64", "n");
    for (int i = 0; i < SCALARS; i++) OK(ikra_builder_map, b, TEXT("s%d", i), TEXT("%d", 3 + i), NULL);
    build(b, steps, 0);
    for (int i = 0; i < ARRAYS - 1; i++)
        OK(ikra_builder_output, b, TEXT("a%d", i)); // the last lives only if they need it
    OK(ikra_builder_output, b, "s0");
    if (collects) OK(ikra_builder_output, b, "frames");
    if (collects) OK(ikra_builder_output, b, "marks");
    return run_with_options(test_context(), b, options);
}

// --- In plain C

typedef struct {
    int64_t n, *arrays[ARRAYS], scalars[SCALARS];
    double *frames, marks[MOST_FRAMES];
    int64_t frame_count;
} State;

static void interpret(State *s, const Step *step, int64_t r);

static int compare(const void *a, const void *b) {
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

static void interpret_loop(State *s, const Step *step, int64_t outer) {
    int64_t *scalar = &s->scalars[step->scalar], r = 0;
    int64_t most = step->kind == WHILE ? step->constant
                   : step->by_scalar   ? *scalar % 5 - 1
                                       : step->constant + outer % 2;
    while (r < most && (step->kind == REPEAT || *scalar % 4 != 0)) {
        interpret(s, step->body, r++);
        for (int64_t i = 0; step->collects && i < s->n; i++)
            s->frames[s->frame_count * s->n + i] = (double)s->arrays[step->to][i];
        if (step->collects) s->marks[s->frame_count++] = (double)*scalar;
        if (step->kind == REPEAT && step->stops && (*scalar + r) % 3 == 0) break;
    }
    *scalar = (*scalar + r) % PRIME;
}

static void interpret_array(State *s, const Step *step, int64_t r) {
    int64_t n = s->n, *to = calloc((size_t)n, sizeof *to);
    const int64_t *from = s->arrays[step->from], *other = s->arrays[step->other];
    for (int64_t i = 0; i < n; i++) {
        switch (step->kind) {
        case MIX: to[i] = (3 * from[i] + other[i] + s->scalars[step->scalar] + i + r) % PRIME; break;
        case STENCIL: to[i] = (from[(i + n - 1) % n] + 2 * from[(i + 2) % n]) % PRIME; break;
        case REVERSE: to[i] = from[n - 1 - i]; break;
        case SCAN: to[i] = (i ? to[i - 1] : 0) + from[i] % 3; break;
        case SCATTER: to[from[i] % n] += other[i] % 4; break;
        default: to[i] = step->kind == SORT ? from[i] % 200 : from[i];
        }
    }
    if (step->kind == SORT) qsort(to, (size_t)n, sizeof *to, compare);
    free(s->arrays[step->to]);
    s->arrays[step->to] = to;
}

static void interpret(State *s, const Step *step, int64_t r) {
    for (; step; step = step->next) {
        int64_t *scalar = &s->scalars[step->scalar];
        switch (step->kind) {
        case COUNT: *scalar = (7 * s->scalars[0] + s->scalars[1] + r + 1) % PRIME; break;
        case PEEK: *scalar = s->arrays[step->from][*scalar % s->n]; break;
        case SUM:
            *scalar = 0;
            for (int64_t i = 0; i < s->n; i++) *scalar += s->arrays[step->from][i];
            break;
        case BRANCH: interpret(s, (step->by_scalar ? *scalar : r) % 2 ? step->otherwise : step->body, r); break;
        case REPEAT:
        case WHILE: interpret_loop(s, step, r); break;
        default: interpret_array(s, step, r);
        }
    }
}

static void compare_once(ikra_run *run, const Step *steps, bool collects, int64_t n, const char *context) {
    State s = {n, .scalars = {3, 4}, .frames = calloc((size_t)(n * MOST_FRAMES), sizeof(double))};
    double *values = calloc((size_t)n, sizeof *values);
    for (int a = 0; a < ARRAYS; a++) {
        s.arrays[a] = calloc((size_t)n, sizeof(int64_t));
        for (int64_t i = 0; i < n; i++) values[i] = (double)(s.arrays[a][i] = random_below(PRIME));
        bind_values(run, TEXT("a%d", a), I64, (Extent){1, {n}}, values);
    }
    interpret(&s, steps, 1);
    for (int again = 0; again < 2; again++) OK(ikra_run_execute, run); // which shows an input that was overwritten
    for (int a = 0; a < ARRAYS; a++) {
        for (int64_t i = 0; i < n; i++) values[i] = (double)s.arrays[a][i];
        if (a < ARRAYS - 1) expect_result(run, TEXT("a%d", a), values, n, context);
        free(s.arrays[a]);
    }
    expect_result(run, "s0", &(double){(double)s.scalars[0]}, 1, context);
    if (collects) expect_result(run, "frames", s.frames, s.frame_count * n, context);
    if (collects) expect_result(run, "marks", s.marks, s.frame_count, context);
    free(s.frames);
    free(values);
}

START_TEST(sections_match_an_interpreter) {
    static const int64_t sizes[] = {1, 2, 7, 64, 300, 2049, 5000};
    static const int repertoires[] = {WHILE + 1, STENCIL + 1, SCAN, KIND_COUNT, KIND_COUNT};
    const ikra_program_options ways[] = {
        {.size = sizeof *ways}, {sizeof *ways, .host_loops = true}, {sizeof *ways, .no_fuse = true}};
    seed_with(7000 + _i);
    Program program = {.kinds = repertoires[_i % COUNT_OF(repertoires)]};
    const Step *steps = random_steps(&program, 0);
    for (int way = 0; way < COUNT_OF(ways); way++) {
        if (way && way != 1 + _i % 2) continue;
        ikra_run *run = run_of_program(steps, program.collects, &ways[way]);
        for (int shape = 0; shape < SHAPES; shape++)
            compare_once(run, steps, program.collects, sizes[random_below(COUNT_OF(sizes))], TEXT("way %d", way));
        ikra_run_free(run);
    }
}
END_TEST

Suite *sections_suite(void) {
    return SUITE("sections", property_rounds(40), sections_match_an_interpreter);
}
