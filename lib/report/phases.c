// What `explain` says of a run that would stream, or that ranks would share: its phases, and what each moves.
#include "report/facts.h"

#include "exec/footprint.h"
#include "exec/split/split.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Text *text;
    Program *program;
    SplitCode *code;
    const Plan *plan;
    Bindings *slab;
    int ranks;
    double room; // 0 unless it streams
    bool as_json;
    int shown;
    bool *is_spread; // by field: ranks hold parts of it, as things stand
} Describer;

typedef struct {
    const Kernel *kernel;
    Needs needs;
    int64_t passes, slab_rows;
    const char *obstacle;
    double halo_bytes, folded_bytes; // that a rank sends to one neighbour, and to each other rank
} PhaseFacts;

static PhaseFacts find_facts(const Describer *d, const Kernel *kernel, bool is_round) {
    Arena *arena = d->text->arena;
    const Phase *phase = kernel->phase;
    const Number *symbols = d->slab->symbols;
    PhaseFacts facts = {.kernel = kernel};
    if (!phase->main) return facts;
    d->slab->symbols[d->code->split->first_slab_symbol + SLAB_PASSES].i = 1;
    facts.needs = phase_needs(arena, d->program, d->code, phase, d->slab);
    if (d->room > 0) {
        facts.slab_rows = rows_that_fit(&facts.needs, d->room);
        facts.obstacle = obstacle_to_streaming(arena, d->code->split, phase, &facts.needs, symbols, d->room);
    }
    if (is_round)
        facts.passes =
            passes_per_round(&facts.needs, facts.slab_rows, d->ranks, target_is_gpu(&d->program->context->target));
    EACH (port, phase->main->inputs)
        if (port->kind == PORT_ROWS && d->is_spread[port->subject])
            facts.halo_bytes += (double)(facts.needs.reach * MAX(facts.passes, 1)) *
                                (double)shape_count(&port->row, 0, port->row.rank, symbols) *
                                scalar_bytes(d->plan->graph.fields.items[port->subject].type);
    EACH (own, phase->accumulators)
        facts.folded_bytes += (double)shape_count(&own->shape, 0, own->shape.rank, symbols) * scalar_bytes(own->type);
    return facts;
}

static void write_gathers(const Describer *d, const Kernel *kernel) {
    Text *text = d->text;
    IntVec fields = kernel->phase->kind == PHASE_HISTORY ? kernel->reads : kernel->phase->wholes;
    const char *separator = "";
    EACH (field, fields) {
        const char *name = field_name(text->arena, d->plan, *field);
        double bytes = (double)field_bytes(d->plan, *field, d->slab->symbols);
        if (!d->is_spread[*field]) continue;
        if (d->as_json) {
            text_add(text, "%s{\"bytes\": %.0f", separator, bytes);
            json_text(text, "name", name);
            text_add(text, "}");
            separator = ", ";
        } else {
            text_add(text, "  gathers    %s to every rank%s: each holds all %s, and takes in %s\n", name,
                     kernel->phase->kind == PHASE_SPLIT ? ", as it is read at any position" : "",
                     format_bytes(bytes).text, format_bytes(bytes * (d->ranks - 1) / d->ranks).text);
        }
    }
}

static void write_bands(const Describer *d, const Phase *phase) {
    if (!phase->main) return;
    EACH (port, phase->main->inputs) {
        if (port->kind != PORT_BAND && port->kind != PORT_FIXED_BAND) continue;
        text_add(d->text, "  reads      %s of %s\n",
                 port->kind == PORT_BAND ? "the rows that each slab needs" : "a few rows",
                 field_name(d->text->arena, d->plan, port->subject));
    }
}

static void write_phase(const Describer *d, const PhaseFacts *facts) {
    Text *text = d->text;
    const Kernel *kernel = facts->kernel;
    const Phase *phase = kernel->phase;
    if (phase->kind == PHASE_SPLIT)
        text_add(text, "\n%s: split over %" PRId64 " rows\n", kernel->name, facts->needs.rows);
    else
        text_add(text, "\n%s: whole%s, as %s\n", kernel->name, d->ranks > 1 ? " on every rank" : "", phase->reason);
    text_add(text, "  steps      %s\n", names_joined(text->arena, kernel->steps));
    if (phase->updated) text_add(text, "  updates    only the rows of the part\n");
    write_bands(d, phase);
    if (facts->passes) text_add(text, "  rounds     of up to %" PRId64 " passes\n", facts->passes);
    if (facts->needs.reach)
        text_add(text, "  halo       %" PRId64 " rows deep", facts->needs.reach * MAX(facts->passes, 1));
    if (facts->halo_bytes > 0) text_add(text, ", which is %s to each neighbour", format_bytes(facts->halo_bytes).text);
    if (facts->needs.reach) text_add(text, "\n");
    write_gathers(d, kernel);
    if (d->ranks > 1 && facts->folded_bytes > 0)
        text_add(text, "  combines   %s from each rank, in their order\n", format_bytes(facts->folded_bytes).text);
    if (facts->obstacle)
        text_add(text, "  refused    it cannot be streamed, since %s, and needs %s\n", facts->obstacle,
                 format_bytes(least_room(&facts->needs)).text);
    else if (facts->slab_rows)
        text_add(text, "  chunks     of up to %" PRId64 " rows\n", facts->slab_rows);
}

static void json_phase(const Describer *d, const PhaseFacts *facts) {
    Text *text = d->text;
    const Kernel *kernel = facts->kernel;
    text_add(text, "%s\n  {\"name\": \"%s\", \"rows\": %" PRId64, d->shown ? "," : "", kernel->name, facts->needs.rows);
    json_names(text, "steps", kernel->steps);
    json_text(text, "whole", kernel->phase->kind == PHASE_SPLIT ? NULL : kernel->phase->reason);
    json_text(text, "refused", facts->obstacle);
    text_add(text, ", \"passes_per_round\": %" PRId64 ", \"chunk_rows\": %" PRId64 ", \"halo_rows\": %" PRId64,
             facts->passes, facts->slab_rows, facts->needs.reach * MAX(facts->passes, 1));
    text_add(text, ", \"halo_bytes\": %.0f, \"folded_bytes\": %.0f, \"gathers\": [", facts->halo_bytes,
             facts->folded_bytes);
    write_gathers(d, kernel);
    text_add(text, "]}");
}

static void describe(Describer *d, const Kernel *kernel, bool is_round) {
    if (kernel->on_host) return;
    PhaseFacts facts = find_facts(d, kernel, is_round);
    (d->as_json ? json_phase : write_phase)(d, &facts);
    d->shown++;
    if (kernel->phase->kind == PHASE_SPLIT)
        EACH (port, kernel->phase->main->outputs)
            if (port_is_field(port)) d->is_spread[port->subject] = d->ranks > 1;
}

static void describe_all(Describer *d) {
    const Graph *graph = &d->plan->graph;
    for (int field = 0; field < graph->fields.count; field++) {
        NodeKind kind = graph_producer(graph, field)->kind;
        d->is_spread[field] =
            d->ranks > 1 && (kind == NODE_INPUT || kind == NODE_JOIN) && !field_is_single(graph, field);
    }
    EACH (action, d->plan->actions) {
        if (action->kind == ACTION_LAUNCH) describe(d, &d->plan->kernels.items[action->subject], false);
        if (action->kind != ACTION_ENTER || d->plan->sections[action->subject].trip < 0) continue;
        describe(d, &d->plan->kernels.items[d->plan->sections[action->subject].trip], true);
        action = &d->plan->actions.items[d->plan->sections[action->subject].leave];
    }
}

static bool takes_no_memory(const void *context, int field) {
    const Program *program = context;
    return !target_is_gpu(&program->context->target) && field < input_field_count(program->graph);
}

void explain_phases(Text *text, Program *program, const Forecast *forecast, bool as_json) {
    Arena *arena = text->arena;
    const Context *context = program->context;
    const Number *symbols = forecast->bindings.symbols;
    Describer d = {text, program, .ranks = ranks_count(&context->ranks), .as_json = as_json};
    double capacity = context->device         ? pool_capacity(context->device)
                      : context->memory_limit ? (double)context->memory_limit
                                              : INFINITY;
    if (footprint_least(forecast->code->plan, symbols, takes_no_memory, program) > capacity * d.ranks)
        d.room = capacity;
    if (d.room == 0 && d.ranks == 1) return;
    d.code = program_split(program, symbols, arena->error);
    if (!d.code) arena_unwind(arena);
    d.plan = d.code->split->plan;
    d.is_spread = NEW_ARRAY(arena, bool, d.plan->graph.fields.count);
    d.slab = NEW(arena, Bindings);
    slab_bindings_init(arena, d.slab, d.code->split);
    slab_bindings_take(d.slab, d.code->split, symbols, true);
    d.slab->assumed = true;
    if (as_json) {
        text_add(text, ", \"ranks\": %d, \"streamed\": %s, \"phases\": [", d.ranks, d.room > 0 ? "true" : "false");
    } else {
        text_add(text, "\nThose are the kernels for whole arrays. This run goes in phases, with kernels like them:");
        if (d.ranks > 1) text_add(text, " %d ranks share it%s", d.ranks, d.room > 0 ? ", and" : "");
        if (d.room > 0) text_add(text, " it streams through %s", format_bytes(d.room).text);
        text_add(text, ".\n");
    }
    describe_all(&d);
    if (as_json) text_add(text, "\n]");
}
