// Changes to a spec that are known to give a better plan. Each is offered only where the sizes make it matter, and
// tests/tool/test_verdicts.py follows each one.
#include "report/verdicts.h"

#include "plan/inheritance.h"
#include "plan/strides.h"
#include "report/facts.h"
#include "schedule/runs.h"

enum {
    LARGE_ARRAY = 1 << 20,      // bytes
    LARGE_PASS = 32 << 20,      // bytes that a loop's pass moves; less stays in a cache
    SHORTEST_CROSSED_ROW = 64,  // bytes; shorter rows share a line of the cache
    FEWEST_CROSSED_ROWS = 32,   // or else neighbours are not only along that axis
    COPIED_FOR_EACH_UPDATED = 4 // bytes; with fewer, the update itself takes about as long
};

static const double MOST_OF_IT = 0.5;

static const Target *target_of(const Situation *s) {
    return &s->program->context->target;
}

// No user can change what is built in.
static void offer(const Situation *s, Advice new, AdviceVec *advice) {
    if (!new.remedy || !new.place.source || new.place.source->is_built_in) return;
    EACH (old, *advice)
        if (old->place.source == new.place.source && old->place.offset == new.place.offset &&
            same_text(old->remedy, new.remedy))
            return;
    PUSH(s->arena, *advice, new);
}

static Place last_step(const Kernel *kernel) {
    return kernel->places.items[kernel->places.count - 1];
}

// --- Kernels

static void advise_on_copies(const Situation *s, const Effort *effort, AdviceVec *advice) {
    const Kernel *kernel = effort->code->kernel;
    if (!kernel->updates) return;
    EACH (field, kernel->writes) {
        if (s->plan->graph.fields.items[*field].updates == NO_FIELD) continue;
        double bytes = (double)field_bytes(s->plan, *field, s->symbols);
        if (bytes < LARGE_ARRAY || bytes < COPIED_FOR_EACH_UPDATED * effort->bytes) continue;
        Advice found = plan_how_not_to_copy(s->arena, s->plan, *field);
        if (!found.remedy) continue;
        found.problem = arena_format(s->arena, "the update at %s copies all %s of '%s', as %s",
                                     place_text(s->arena, last_step(kernel)), format_bytes(bytes).text,
                                     array_of_field(s->plan, *field), found.problem);
        offer(s, found, advice);
    }
}

static void advise_on_strides(const Situation *s, const Kernel *kernel, AdviceVec *advice) {
    Direction direction = direction_of_tiles(kernel);
    int first = direction.moving == 2 ? kernel->axes.end : kernel->axes.first;
    int end = direction.moving == 2 ? kernel->domain.rank : kernel->axes.end;
    if (shape_count(&kernel->domain, first, end, s->symbols) < FEWEST_CROSSED_ROWS) return;
    InstVec loads = loads_across_rows(s->arena, kernel, direction.moving);
    EACH (load, loads) {
        const Field *field = &s->plan->graph.fields.items[(*load)->index];
        int rank = field->shape.rank;
        double row = (double)shape_count(&field->shape, rank - 1, rank, s->symbols) * scalar_bytes(field->type);
        if (field->role) continue; // which a step keeps for itself
        if (row < SHORTEST_CROSSED_ROW || field_bytes(s->plan, (*load)->index, s->symbols) < LARGE_ARRAY) continue;
        const char *name = array_of_field(s->plan, (*load)->index);
        offer(s,
              (Advice){(*load)->place,
                       arena_format(s->arena,
                                    "'%s' is read across its rows, so neighbours' elements lie %s or more apart", name,
                                    format_bytes(row).text),
                       arena_format(s->arena,
                                    "keep '%s' with its axes in the order in which it is read, so that the last index "
                                    "is its last subscript",
                                    name)},
              advice);
    }
}

static bool has_hints(const Kernel *kernel) {
    return kernel->hints.block || kernel->hints.grid;
}

static bool is_kept_apart_by_hints(const Plan *plan, const Kernel *kernel) {
    const Kernel *next = kernel + 1 < plan->kernels.items + plan->kernels.count ? kernel + 1 : NULL;
    return kernel->reason == HINTS_DIFFER || (next && next->reason == HINTS_DIFFER);
}

static void advise_on_hints(const Situation *s, const Verdict *verdict, AdviceVec *advice) {
    const Kernel *kernel = verdict->effort.code->kernel;
    if (!has_hints(kernel)) return;
    bool starves =
        verdict->limit == LIMIT_PARALLELISM && kernel->hints.grid && target_is_gpu(target_of(s)) &&
        !code_is_sequential(&kernel->code) &&
        verdict->effort.positions > (double)verdict->effort.units * (double)tile_size(verdict->effort.variant);
    if (starves)
        offer(s, (Advice){kernel->hints.place, "its grid leaves most of the GPU idle", REMOVE_HINTS}, advice);
    else if (is_kept_apart_by_hints(s->plan, kernel))
        offer(s, (Advice){kernel->hints.place, "steps whose launch hints differ cannot fuse", REMOVE_HINTS}, advice);
}

static void advise_on_arithmetic(const Situation *s, const Verdict *verdict, AdviceVec *advice) {
    const Specialized *code = verdict->effort.code;
    Roofline roofline = verdict->roofline;
    if (gains_by_adding_in_singles(target_of(s), code))
        offer(s,
              (Advice){
                  code->kernel->contraction->place, "this product is summed in f64, which is several times slower here",
                  "if sums in f32 are exact enough, add 'accumulate: f32' at the top of the spec, or to the reduce"},
              advice);
    if (roofline.slow_doubles.share > MOST_OF_IT)
        offer(s,
              (Advice){roofline.slow_doubles.first, "this is computed in f64, at which this GPU is slow",
                       "if f32 is exact enough, give the arrays and params that it reads 'type: f32'"},
              advice);
    if (roofline.approximable.share > MOST_OF_IT && s->program->options.math != MATH_FAST)
        offer(s,
              (Advice){roofline.approximable.first, "most of the kernel's time goes to divisions and math functions",
                       "if approximations will do, run with '--math fast'"},
              advice);
}

void advise_on_kernel(const Situation *s, const Verdict *verdict, AdviceVec *advice) {
    if (verdict->limit == LIMIT_ARITHMETIC) advise_on_arithmetic(s, verdict, advice);
    if (verdict->effort.code->kernel->has_built_in_steps) return;
    advise_on_copies(s, &verdict->effort, advice);
    advise_on_hints(s, verdict, advice);
    if (verdict->limit != LIMIT_LAUNCHES && verdict->limit != LIMIT_ARITHMETIC)
        advise_on_strides(s, verdict->effort.code->kernel, advice);
}

// --- Loops

typedef struct {
    double bytes;
    bool is_brief;        // all its kernels take less than their launches
    const Kernel *hinted; // any that has launch hints
} Pass;

static Pass survey_pass(const Situation *s, const SectionPlan *loop) {
    Pass pass = {0};
    int launches = 0;
    for (int i = loop->middle; i < loop->leave; i++) {
        if (s->plan->actions.items[i].kind != ACTION_LAUNCH) continue;
        const Kernel *kernel = &s->plan->kernels.items[s->plan->actions.items[i].subject];
        pass.bytes += bytes_moved(s->plan, kernel, s->symbols);
        launches++;
        if (has_hints(kernel)) pass.hinted = kernel;
    }
    pass.is_brief = pass.bytes < (double)launches * LARGE_ARRAY;
    return pass;
}

static Advice advice_on_trips(const Situation *s, int section) {
    const char *obstacle = s->strategies[section].no_trip;
    if (obstacle != STRICT_FOLD) return s->plan->sections[section].for_trips;
    return (Advice){s->plan->graph.sections.items[section].place, obstacle,
                    "if the last bits of that fold may change, run without '--math strict'"};
}

void advise_on_loop(const Situation *s, int section, AdviceVec *advice) {
    const Strategy *strategy = &s->strategies[section];
    const ProgramOptions *options = &s->program->options;
    if (!strategy->no_trip) return;
    Pass pass = survey_pass(s, &s->plan->sections[section]);
    Advice found = advice_on_trips(s, section);
    if (found.remedy && pass.bytes >= LARGE_PASS && options->passes_per_trip != 1) {
        found.problem = arena_format(
            s->arena, "each pass of the loop moves %s, and passes cannot share a trip through memory, as %s",
            format_bytes(pass.bytes).text, found.problem);
        offer(s, found, advice);
    }
    if (pass.is_brief && pass.hinted && strategy->no_cooperation == HAS_HINTS && !options->host_loops)
        offer(s,
              (Advice){pass.hinted->hints.place, "a launch hint has the host launch each small step of each pass",
                       REMOVE_HINTS},
              advice);
}

// --- Output

void write_advice(Text *text, AdviceVec advice) {
    EACH (item, advice)
        text_add(text, "\n%s: advice: %s\n  %s\n", place_text(text->arena, item->place), item->problem, item->remedy);
}

void json_advice(Text *text, AdviceVec advice) {
    text_put(text, ", \"advice\": [");
    EACH (item, advice) {
        text_add(text, "%s{\"problem\": ", item == advice.items ? "" : ", ");
        text_add_quoted(text, item->problem);
        json_text(text, "remedy", item->remedy);
        json_place(text, item->place);
        text_put(text, "}");
    }
    text_put(text, "]");
}
