// Random simulations against a plain loop, bit for bit: in trips of a forced depth, as the cost model has them,
// unfused, and in the forms that a GPU takes only for large grids. See simulation.h. IKRA_TEST_FIRST_SEED picks others.
#include "properties/simulation.h"

#include "compile/context.h"
#include "exec/run.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Simulation *simulation;
    char *spec;
    int ways;
    ikra_run *runs[2];
    ikra_program_options options[2];
} Subject;

static ikra_run *run_of(const char *spec, const ikra_program_options *options) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "simulation.yaml", spec, &builder);
    return run_with_options(test_context(), builder, options);
}

static void bind_grid(ikra_run *run, const char *name, Scalar type, Grid grid) {
    bind_values(run, name, type, grid.extent, grid.cells);
}

static void bind_setting(ikra_run *run, Scalar type, const Setting *setting) {
    for (int field = 0; field < FIELDS; field++) bind_grid(run, field_name(field), type, setting->fields[field]);
    bind_grid(run, "c", type, setting->coefficient);
    bind_grid(run, "profile", type, setting->profile);
    bind_grid(run, "wavelet", type, setting->wavelet);
    bind_grid(run, "sources", I32, setting->sources);
    bind_grid(run, "receivers", I64, setting->receivers);
    OK(ikra_run_set_int, run, "passes", setting->passes);
    OK(ikra_run_set_int, run, "bad", setting->first_bad_pass);
    OK(ikra_run_set_float, run, "enough", setting->enough);
}

static void print_list(FILE *out, const int64_t *numbers, int count) {
    for (int i = 0; i < count; i++) fprintf(out, "%s%lld", i ? ", " : "[", (long long)numbers[i]);
    fprintf(out, "]");
}

static void expect_fault(ikra_run *run, int rank, const Outcome *outcome, const char *context) {
    char subscript[32];
    char position[128];
    snprintf(subscript, sizeof subscript, "subscript %d is", BAD_SUBSCRIPT + outcome->passes);
    FILE *out = fmemopen(position, sizeof position, "w");
    print_list(out, outcome->faulty_cell, rank);
    fprintf(out, ", in pass %d", outcome->passes);
    fclose(out);

    ikra_error *error = NULL;
    ikra_status status = ikra_run_execute(run, &error);
    const char *message = ikra_error_message(error);
    ck_assert_msg(status == IKRA_ERROR_FAULT && strstr(message, subscript) && strstr(message, position),
                  "%s\nno '%s' at %s in: %s", context, subscript, position, message);
    ikra_error_free(error);
}

static void expect_grid(ikra_run *run, const char *name, const Grid *grid, const char *context) {
    expect_result(run, name, grid->cells, extent_count(&grid->extent), context);
}

static void expect_outputs(ikra_run *run, const Simulation *simulation, const Outcome *outcome, const char *context) {
    ikra_error *error = NULL;
    ikra_status status = ikra_run_execute(run, &error);
    ck_assert_msg(status == IKRA_OK, "%s\n%s", context, ikra_error_message(error));
    if (simulation->is_loop) expect_result(run, "r", &(double){outcome->passes}, 1, context);
    expect_result(run, "t", &outcome->clock, 1, context);
    for (int field = 0; field < FIELDS; field++)
        if (simulation->is_output[field]) expect_grid(run, field_name(field), &outcome->fields[field], context);
    for (int step = 0; step < simulation->count; step++) {
        char name[16];
        snprintf(name, sizeof name, "seen%d", step);
        if (is_observation(&simulation->steps[step])) expect_grid(run, name, &outcome->seen[step], context);
    }
}

static void describe(char *text, size_t room, const Subject *subject, int way, const Setting *setting) {
    FILE *out = fmemopen(text, room, "w");
    const Extent *extent = &setting->coefficient.extent;
    fprintf(out, "%ssizes ", subject->spec);
    print_list(out, extent->sizes, extent->rank);
    fprintf(out, ", passes=%d bad=%d enough=%.17g", setting->passes, setting->first_bad_pass, setting->enough);
    fprintf(out, ", %d passes a trip", (int)subject->options[way].passes_per_trip);
    fprintf(out, subject->options[way].no_fuse ? ", unfused" : "");
    fclose(out);
}

static void compare(const Subject *subject, const Setting *setting, const Outcome *outcome) {
    static char context[LONGEST_FAILURE];
    const Simulation *simulation = subject->simulation;
    for (int way = 0; way < subject->ways; way++) {
        describe(context, sizeof context, subject, way, setting);
        bind_setting(subject->runs[way], simulation->type, setting);
        if (outcome->faulted)
            expect_fault(subject->runs[way], simulation->rank, outcome, context);
        else
            expect_outputs(subject->runs[way], simulation, outcome, context);
    }
}

// A run to the end shows which thresholds end the loop early. Faults then begin at any pass, or just too late to count.
static void compare_on_new_inputs(const Subject *subject) {
    const Simulation *simulation = subject->simulation;
    Setting setting = draw_setting(simulation);
    Outcome outcome;
    simulate(simulation, &setting, &outcome);
    if (simulation->until >= 0 && setting.passes && random_below(4)) {
        setting.enough = outcome.seen[simulation->until].cells[random_below(setting.passes)];
        outcome_free(&outcome);
        simulate(simulation, &setting, &outcome);
    }
    setting.first_bad_pass = outcome.passes;
    compare(subject, &setting, &outcome);
    if (simulation->can_fault && outcome.passes) {
        setting.first_bad_pass = random_below(outcome.passes);
        outcome_free(&outcome);
        simulate(simulation, &setting, &outcome);
        compare(subject, &setting, &outcome);
    }
    outcome_free(&outcome);
    setting_free(&setting);
}

// So that a CPU cuts even these grids along every axis.
static void compare_with_small_caches(const Subject *subject) {
    Target *target = &test_context()->target;
    Target usual = *target;
    target->core_cache = target->shared_cache = 1 << (11 + random_below(5));
    compare_on_new_inputs(subject);
    *target = usual;
}

static void subject_free(Subject *subject) {
    for (int way = 0; way < subject->ways; way++) ikra_run_free(subject->runs[way]);
    free(subject->spec);
    free(subject->simulation);
}

static void compare_simulation(Simulation *simulation, int forced_passes) {
    Subject subject = {simulation, spell_simulation(simulation), .ways = 2};
    for (int way = 0; way < subject.ways; way++) {
        subject.options[way] = (ikra_program_options){sizeof(ikra_program_options), .math = IKRA_MATH_STRICT};
        subject.options[way].passes_per_trip = way ? 0 : forced_passes;
        subject.options[way].no_fuse = way && !random_below(4);
        subject.runs[way] = run_of(subject.spec, &subject.options[way]);
    }
    compare_on_new_inputs(&subject);
    compare_with_small_caches(&subject);
    subject_free(&subject);
}

// --- Streams

// As a file of sizes would, this gives its trips a block that no whole tile has.
static SizeTable sizes_of_streams(Program *program, int rank) {
    SizeTable sizes = {0};
    EACH (code, program->plans)
        EACH (kernel, (*code)->plan->kernels) {
            SizeEntry entry = {.kernel = kernel->name, .block = {rank == 2 ? 32 : 384}};
            if (kernel->code.trip) size_table_put(&program->arena, &sizes, entry);
        }
    return sizes;
}

static bool has_stream(const Program *program, int first_loaded, bool with_rings) {
    for (int i = first_loaded; i < program->loaded.count; i++) {
        Variant variant = program->loaded.items[i]->variant;
        if (variant.form == FORM_GPU_STREAM && (variant.loads_rings || !with_rings)) return true;
    }
    return false;
}

// Rings are all that is left to a chip without shared memory, and pay if its memory is slow.
static void favour_rings(Target *target) {
    target->chip.block_shared = 0;
    target->peak_bandwidth = 1e6;
}

// Returns whether it did stream.
static bool compare_in_streams(Simulation *simulation, bool with_rings) {
    Context *context = test_context();
    Target usual = context->target;
    Subject subject = {simulation, spell_simulation(simulation), .ways = 1};
    subject.options[0] = (ikra_program_options){sizeof(ikra_program_options), .math = IKRA_MATH_STRICT};
    subject.options[0].passes_per_trip = with_rings ? 0 : 2 + random_below(2);
    subject.options[0].host_loops = true;
    subject.runs[0] = run_of(subject.spec, &subject.options[0]);
    Program *program = subject.runs[0]->program;
    int prepared = program->loaded.count;
    context->sizes = sizes_of_streams(program, simulation->rank);
    if (with_rings) favour_rings(&context->target);
    compare_on_new_inputs(&subject);
    bool streamed = has_stream(program, prepared, with_rings);
    subject_free(&subject);
    context->sizes = (SizeTable){0};
    context->target = usual;
    return streamed;
}

// Some simulations cannot stream, or not on the grid that they get.
static void compare_until_streamed(Simulation *(*draw)(int rank), int rank, bool with_rings) {
    enum { MOST_DRAWS = 60 };
    for (int drawn = 1; !compare_in_streams(draw(rank), with_rings); drawn++) ck_assert_int_lt(drawn, MOST_DRAWS);
}

// --- Tests

static int seed_and_pick_rank(int base, int round) {
    static const int ranks[] = {2, 3, 2, 3, 1, 3, 2, GRID_RANK};
    int number = first_seed() + round;
    seed_with(base + number);
    return ranks[number % COUNT_OF(ranks)];
}

START_TEST(a_simulation_matches_a_loop) {
    int rank = seed_and_pick_rank(1000000, _i);
    Simulation *simulation = draw_loop(rank);
    compare_simulation(simulation, 2 + random_below(rank > 2 ? 3 : 5));
}
END_TEST

START_TEST(a_chain_of_stencils_matches_a_loop) {
    Simulation *simulation = draw_chain(seed_and_pick_rank(2000000, _i));
    compare_simulation(simulation, 2);
}
END_TEST

START_TEST(a_stream_matches_a_loop) {
    int number = first_seed() + _i;
    seed_with(3000000 + number);
    compare_until_streamed(number % 4 < 3 ? draw_loop : draw_chain, 2 + number / 2 % 2, false);
}
END_TEST

START_TEST(a_stream_that_loads_its_rings_matches_a_loop) {
    seed_with(4000000 + first_seed() + _i);
    compare_until_streamed(draw_loop, 3, true);
}
END_TEST

Suite *simulations_suite(void) {
    if (!same_text(test_device(), "cpu"))
        return SUITE("simulations", property_rounds(8), a_simulation_matches_a_loop, a_chain_of_stencils_matches_a_loop,
                     a_stream_matches_a_loop, a_stream_that_loads_its_rings_matches_a_loop);
    return SUITE("simulations", property_rounds(8), a_simulation_matches_a_loop, a_chain_of_stencils_matches_a_loop);
}
