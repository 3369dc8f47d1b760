// Makes a trip of one pass out of neighbouring stencils, and the maps and the folds among them, where that pays.
//
// Fusion either stores a map that is read at other positions, or computes it again for each read. A chain does
// neither: it keeps the map's values on the chip, and computes again only the halos of its tiles. A chain is as long as
// its steps and the chip allow, and is taken if the model below gives it less time than the kernels that it replaces.
#include "plan/trips/maker.h"

#include <math.h>

enum {
    // A loop with a chain cannot be one cooperative kernel. That is no loss once some step of it has so many cells:
    LONG_STEP = 3000000,
    LONG_TESTED_STEP = 12000000,
    MOST_LINKS = 32,
    WIDEST_HALO = 8,
    MOST_QUEUED_WORDS = 64, // of a cell
    // In operations, on a chip that is short of neither:
    BYTE_COST = 10,
    TAP_COST = 2,
    TILE_SIDE = 48, // about, across the stream
};

static const double SLOWED_BY_FOLD = 1.5; // an ordinary kernel with a fold behind a stencil
static const double WORTHWHILE = 0.85;    // of the time, since a chain takes longer to compile

// --- Which nodes

static bool can_be_link(const Planner *p, int n, int first) {
    const Node *node = &p->graph->nodes.items[n];
    const NodeInfo *info = &p->info[n];
    if (!info->live) return true;
    bool is_plain = !info->stores_itself && !info->in_lockstep && !node->always_runs && !node->stored;
    if ((node->kind != NODE_MAP && node->kind != NODE_REDUCE) || !is_plain || node_is_on_host(node) || info->chain)
        return false;
    for (int field = node->first_field; field < node->first_field + node->field_count; field++)
        if (p->graph->fields.items[field].kept || scalar_is_complex(p->graph->fields.items[field].type)) return false;
    EACH (symbol, info->symbols)
        EACH (awaited, p->graph->symbols.items[*symbol].awaits) {
            const Symbol *source = &p->graph->symbols.items[*awaited];
            if (source->kind == SYMBOL_FETCHED && p->graph->fields.items[source->field].node >= first) return false;
        }
    return true;
}

// Takes in the maps over the same grid that lead up to a stencil.
static int first_link(const Planner *p, int stencil, const Shape *grid) {
    int first = stencil;
    for (int n = stencil - 1; n >= 0 && stencil - n < MOST_LINKS / 2 && can_be_link(p, n, 0); n--) {
        const Node *node = &p->graph->nodes.items[n];
        if (!p->info[n].live) continue;
        if (node->kind != NODE_MAP || node_margins(node) || !shape_equal(&node->domain, grid)) break;
        first = n;
    }
    return first;
}

static bool is_read_after(const Planner *p, int field, int end) {
    for (int n = end; n < p->graph->nodes.count; n++)
        EACH (read, p->info[n].reads)
            if (read->field == field) return true;
    return false;
}

// --- What it needs of the chip

typedef struct {
    int queued_words, shared_bytes;
} Needs;

// Roughly what a stream takes for each cell, which no other form needs less of.
static Needs needs_of(const TripMaker *t) {
    const Trip *trip = t->trip;
    int axis = leading_tile_axis(grid_of(t)->rank);
    int delays[MAX_VALUES] = {0};
    int depths[MAX_VALUES] = {0};
    bool has_rows[MAX_VALUES] = {0};
    EACH (stage, trip->stages) {
        int delay = 0;
        EACH (tap, stage->taps) delay = MAX(delay, delays[tap->value] + tap->steps[axis]);
        for (int i = 0; i < stage->value_count; i++) delays[stage->first_value + i] = delay;
        EACH (tap, stage->taps) {
            depths[tap->value] = MAX(depths[tap->value], delay - tap->steps[axis] - delays[tap->value]);
            has_rows[tap->value] |= axis == 0 && tap->steps[1];
        }
    }
    Needs needs = {0};
    for (int value = 0; value < trip->values.count; value++) {
        int bytes = scalar_bytes(held_type(trip->values.items[value]));
        needs.queued_words += depths[value] * bytes / 4;
        needs.shared_bytes += has_rows[value] * (depths[value] + 1) * bytes;
    }
    return needs;
}

static bool fits_on_chip(const TripMaker *t) {
    int leading = leading_tile_axis(grid_of(t)->rank);
    for (int axis = MIN(leading + 1, TILE_AXES - 1); axis < TILE_AXES; axis++)
        EACH (stage, t->trip->stages)
            if (MAX(stage->stale.back[axis], stage->stale.ahead[axis]) > WIDEST_HALO) return false;
    Needs needs = needs_of(t);
    return needs.queued_words <= MOST_QUEUED_WORDS && needs.shared_bytes <= t->p->options.chained_bytes;
}

// --- Making one

typedef struct {
    int reached; // the node that was being staged
} Attempt;

static void make_chain(TripMaker *t, void *attempt) {
    Planner *p = t->p;
    Attempt *a = attempt;
    IntVec scalars = {0};
    begin_pass(t);
    for (int n = a->reached = t->first; n < t->end; a->reached = ++n) {
        const Node *node = node_at(t, n);
        if (!p->info[n].live) continue;
        bool is_scalar = t->roles[n] == ROLE_EARLY || t->roles[n] == ROLE_LATE;
        if (is_scalar && node->kind == NODE_MAP && node->domain.rank) refuse(t, "a step over an array reads a fold");
        if (node->kind == NODE_REDUCE || t->roles[n] == ROLE_STAGE) stage_node(t, n);
        for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
            if (!p->live[field] || (!p->wanted[field] && !is_read_after(p, field, t->end))) continue;
            if (is_scalar)
                PUSH(t->scratch, scalars, field);
            else
                add_sink(t, field, field);
        }
        if (!fits_on_chip(t)) refuse(t, "a cell would need too many registers");
    }
    a->reached = t->end - 1;
    finish_trip(t, scalars);
}

// Nodes at its end that read nothing of it are better left out.
static int without_loose_ends(const Planner *p, int first, int end) {
    for (; end > first + 1; end--) {
        EACH (read, p->info[end - 1].reads)
            if (p->graph->fields.items[read->field].node >= first) return end;
    }
    return end;
}

// An attempt would fail there, after it has staged all that comes before.
static bool is_stencil_elsewhere(const Planner *p, int n, const Shape *grid) {
    const Node *node = &p->graph->nodes.items[n];
    return p->info[n].live && node_margins(node) && !shape_equal(&node->domain, grid);
}

// Each attempt that fails is made again without the node that it failed at.
static Chain *longest_chain(Planner *p, int first, int stencil, const Shape *grid) {
    int end = first;
    int limit = MIN(p->graph->nodes.count, first + MOST_LINKS);
    while (end < limit && can_be_link(p, end, first) && !is_stencil_elsewhere(p, end, grid)) end++;
    while ((end = without_loose_ends(p, first, end)) > stencil) {
        Chain chain = {trip_kernel(*grid), .first = first, .end = end};
        TripMaker t = {.p = p, .kernel = &chain.kernel, .first = first, .end = end, .section = NO_SECTION};
        Attempt attempt = {first};
        if (!try_trip(&t, make_chain, &attempt)) {
            chain.nodes = t.nodes;
            return CLONE(p->arena, Chain, &chain, 1);
        }
        end = attempt.reached;
        if (end <= stencil) break;
    }
    return NULL;
}

// --- Whether it pays

static int bytes_of(const Planner *p, int field) {
    const Field *info = &p->graph->fields.items[field];
    return info->shape.rank ? scalar_bytes(info->type) : 0;
}

static bool is_link(const Chain *chain, int n) {
    return n >= chain->first && n < chain->end;
}

// Adds the stored fields that a node reads, through what it inlines, and gives its operations.
static double add_reads(Planner *p, int n, IntVec *fields) {
    EACH (read, p->info[n].reads) {
        int source = p->graph->fields.items[read->field].node;
        if (!p->info[source].inlined)
            ints_add(p->arena, fields, read->field);
        else if (p->info[source].stamp != p->stamp)
            add_reads(p, source, fields);
        p->info[source].stamp = p->stamp;
    }
    return p->info[n].tree_cost;
}

// For a cell, of the kernels that fusion has made of the links.
static double time_apart(Planner *p, const Chain *chain) {
    double time = 0;
    double slowed = chain->kernel.code.fold ? SLOWED_BY_FOLD : 1;
    EACH (group, p->groups) {
        IntVec fields = {0};
        double operations = 0;
        p->stamp++;
        EACH (root, group->roots) {
            const Node *node = &p->graph->nodes.items[*root];
            if (!is_link(chain, *root) || !node->domain.rank) continue;
            operations += add_reads(p, *root, &fields);
            for (int i = 0; i < node->field_count; i++)
                if (p->live[node->first_field + i]) ints_add(p->arena, &fields, node->first_field + i);
        }
        double bytes = 0;
        EACH (field, fields) bytes += bytes_of(p, *field);
        time += fmax(bytes * BYTE_COST * slowed, operations);
    }
    return fmax(time, (double)bytes_of_tapped_rows(chain->kernel.code.trip) * BYTE_COST / CACHE_SPEEDUP);
}

static double time_together(const Planner *p, const Chain *chain) {
    const Code *code = &chain->kernel.code;
    double bytes = 0;
    double operations = 0;
    EACH (field, code->sources) bytes += bytes_of(p, *field);
    EACH (field, code->sinks) bytes += bytes_of(p, *field);
    EACH (stage, code->trip->stages) operations += ir_cost(stage->bodies[ZONE_INTERIOR]) + TAP_COST * stage->taps.count;
    for (int axis = leading_tile_axis(chain->kernel.domain.rank) + 1; axis < TILE_AXES; axis++)
        operations *= TILE_SIDE / (TILE_SIDE - 2.0 * code->trip->reach[axis]);
    return fmax(bytes * BYTE_COST, operations);
}

// Its border rules need each axis to be longer than their margin.
static bool suits_sizes(Planner *p, const Chain *chain) {
    const Kernel *kernel = &chain->kernel;
    const Trip *trip = kernel->code.trip;
    int ends[] = {0, kernel->axes.first, kernel->axes.end, kernel->domain.rank};
    for (int axis = leading_tile_axis(kernel->domain.rank); axis < TILE_AXES; axis++)
        if (!premise(p, &kernel->domain, ends[axis], ends[axis + 1], trip->margin[axis] + 1, MAX_ELEMENTS))
            return false;
    return true;
}

static bool pays(Planner *p, const Chain *chain) {
    const Trip *trip = chain->kernel.code.trip;
    if (!trip->reach[0] && !trip->reach[1] && !trip->reach[2]) return false;
    if (!trip->sources.count) return false;
    return p->options.chains_always || time_together(p, chain) < WORTHWHILE * time_apart(p, chain);
}

// --- Finding them

static void want_load(void *planner, Inst *inst) {
    Planner *p = planner;
    if (inst->op == IR_LOAD) p->wanted[inst->index] = true;
}

static void adopt(Planner *p, const Chain *chain) {
    code_walk(&chain->kernel.code, want_load, p);
    EACH (source, chain->kernel.code.sources) p->wanted[*source] = true;
    for (int n = chain->first; n < chain->end; n++) {
        p->info[n].chain = chain;
        p->info[n].inlined = false; // or the next chain would compute it again, from links that are never stored
    }
}

static bool has_long_step(Planner *p, int section) {
    bool is_tested = p->graph->sections.items[section].stop != NO_SYMBOL;
    for (int n = p->enters[section]; n < p->leaves[section]; n++) {
        const Shape *domain = &p->graph->nodes.items[n].domain;
        if (!p->info[n].live || !node_computes(&p->graph->nodes.items[n]) || !domain->rank) continue;
        if (premise(p, domain, 0, domain->rank, is_tested ? LONG_TESTED_STEP : LONG_STEP, MAX_ELEMENTS)) return true;
    }
    return false;
}

typedef enum { CHAINS_UNDECIDED, CHAINS_WELCOME, CHAINS_UNWELCOME } Welcome;

// A loop that can run in trips has no need of chains.
static bool section_takes_chains(Planner *p, int section, Welcome *known) {
    if (section == NO_SECTION) return true;
    if (!p->graph->sections.items[section].loops)
        return section_takes_chains(p, p->plan->sections[section].parent, known);
    if (known[section] == CHAINS_UNDECIDED) {
        bool is_long = p->options.chains_always || has_long_step(p, section);
        bool is_welcome = is_long && make_trip_of_loop(p, section, &(Kernel){0}, &(IntVec){0});
        known[section] = is_welcome ? CHAINS_WELCOME : CHAINS_UNWELCOME;
    }
    return known[section] == CHAINS_WELCOME;
}

bool find_chains(Planner *p) {
    Welcome *known = NEW_ARRAY(p->arena, Welcome, p->graph->sections.count);
    bool found = false;
    for (int n = 0; n < p->graph->nodes.count; n++) {
        if (!p->info[n].live || !can_be_link(p, n, n)) continue;
        Shape grid = choose_grid(p, n, n + 1);
        if (!grid.rank) continue;
        if (!p->options.chains_always && !premise(p, &grid, 0, grid.rank, LEAST_CHAINED_CELLS, MAX_ELEMENTS)) continue;
        if (!section_takes_chains(p, p->info[n].section, known)) continue;
        Chain *chain = longest_chain(p, first_link(p, n, &grid), n, &grid);
        if (!chain || !pays(p, chain) || !suits_sizes(p, chain)) continue;
        adopt(p, chain);
        found = true;
    }
    return found;
}
