// Which phase each node goes to. It is fusion again, more coarsely: a map is repeated by whoever reads it unless that
// would repeat real work, and every other node joins the earliest phase that its reads allow.
//
// Two nodes can share a phase if a slab of the later one needs only the same slab of the earlier one, give or take a
// halo. A read at any position, or of a fold across rows, needs the whole field, and so starts a later phase:
//
//     d = stencil x[1, 0] - x     phase 0, with a halo of one row
//     top = reduce max d          phase 0, as a partial fold of each slab
//     y = map d / top             phase 1
#include "plan/split/splitter.h"

enum { REPEATED_COST_LIMIT = 256, REPEATED_DEPTH_LIMIT = 64, SHIFTED_COST_LIMIT = 16 };

// What is known of a node, with the maps that it repeats.
typedef struct {
    int cost, depth;
    bool reads_parts;      // its own rows of a field that is split
    bool reads_whole_here; // a field as large as its domain that every rank has anyway
    int readers, last_reader;
    bool read_elsewhere, read_otherwise_cut, read_in_bands;
    int stamps[2];
} Facts;

typedef struct {
    Splitter *s;
    Planner *p;
    Facts *facts;   // by node
    bool *is_whole; // by field
    int first_open, epoch;

    int root, earliest; // in hand
} Placer;

static const Node *node_at(const Placer *k, int n) {
    return &k->p->graph->nodes.items[n];
}

static int node_of(const Placer *k, int field) {
    return k->p->graph->fields.items[field].node;
}

static bool is_computed(const Placer *k, int n) {
    return k->p->info[n].live && node_computes(node_at(k, n));
}

// Whether a slab of the reader gets what it needs from the same slab of the field's producer.
static bool slabs_match(const Placer *k, const Node *reader, const RowRead *access) {
    const Node *source = producer(k->p, access->field);
    if (!access->local || obstacle_to_splitting(k->p, source) || !yields_rows(source)) return false;
    Shape row = row_of_field(k->p, access->field);
    return dim_equal(rows_of(source), rows_of(reader)) && rows_alike(&row, &access->row);
}

static bool is_in_moving_band(const Placer *k, int n, const RowRead *access) {
    return access->band != NO_BAND && k->s->placements[n].bands.items[access->band].moves;
}

static void count_readers(Placer *k, int n) {
    EACH (access, k->s->placements[n].accesses) {
        Facts *source = &k->facts[node_of(k, access->field)];
        source->readers += source->last_reader != n + 1;
        source->last_reader = n + 1;
        source->read_elsewhere |= !access->local;
        source->read_in_bands |= is_in_moving_band(k, n, access);
        // An update of a few rows overwrites them, so nothing else that reads them may be computed with it.
        bool is_stored = node_collects(k->p->graph, node_at(k, n)) || k->s->placements[n].updated;
        if (is_stored) k->p->wanted[access->field] = true;
        if (access->local && is_computed(k, node_of(k, access->field)))
            source->read_otherwise_cut |= !slabs_match(k, node_at(k, n), access);
    }
}

// --- Which nodes are split, and which are repeated

static void weigh(Placer *k, int n) {
    Facts *own = &k->facts[n];
    own->cost = k->p->info[n].cost;
    EACH (access, k->s->placements[n].accesses) {
        int m = node_of(k, access->field);
        const Facts *source = &k->facts[m];
        if (k->s->placements[m].repeated) {
            own->cost = MIN(own->cost + source->cost, REPEATED_COST_LIMIT + 1);
            own->depth = MAX(own->depth, source->depth + 1);
            own->reads_parts |= access->local && source->reads_parts;
            own->reads_whole_here |= access->here && source->reads_whole_here;
        } else {
            own->reads_parts |= (access->local || is_in_moving_band(k, n, access)) && !k->is_whole[access->field];
            own->reads_whole_here |= access->here && k->is_whole[access->field];
        }
    }
}

// All pairs of smaller arrays, as in a matrix product, might not fit anywhere.
static bool expands(const Placer *k, int n) {
    EACH (access, k->s->placements[n].accesses)
        if (access->here) return false;
    return node_at(k, n)->domain.rank > 1;
}

static bool can_repeat(const Placer *k, int n) {
    const Node *node = node_at(k, n);
    const Facts *facts = &k->facts[n];
    if (node->kind != NODE_MAP || node->map.margins || node->map.on_host || node->always_runs ||
        k->p->info[n].stores_itself)
        return false;
    if (k->p->graph->traps_nans && ir_count(node->body, IR_CHECK)) return false;
    for (int i = 0; i < node->field_count; i++)
        if (k->p->wanted[node->first_field + i]) return false;
    if (facts->read_otherwise_cut || (facts->read_elsewhere && facts->reads_parts)) return false;
    if (k->s->placements[n].updated || (facts->read_in_bands && facts->cost > SHIFTED_COST_LIMIT)) return false;
    return facts->depth < REPEATED_DEPTH_LIMIT &&
           (facts->readers <= 1 || facts->cost <= REPEATED_COST_LIMIT || expands(k, n));
}

static void classify(Placer *k, int n) {
    const Node *node = node_at(k, n);
    Placement *placement = &k->s->placements[n];
    weigh(k, n);
    placement->reason = obstacle_to_splitting(k->p, node);
    if (!placement->reason && k->facts[n].reads_whole_here && !k->facts[n].reads_parts)
        placement->reason = "what it reads is whole already";
    placement->whole = placement->reason != NULL;
    placement->repeated = can_repeat(k, n);
    for (int i = 0; i < node->field_count; i++)
        k->is_whole[node->first_field + i] =
            (placement->whole && !node_collects(k->p->graph, node)) || (!yields_rows(node) && !node_selects(node));
}

// This only guides the nodes that read them, since a phase can take a field however it is held.
static void classify_given_fields(Placer *k, const Node *node) {
    for (int field = node->first_field; field < node->first_field + node->field_count; field++)
        k->is_whole[field] = !has_rows(&k->p->graph->fields.items[field].shape);
    if (node->kind != NODE_JOIN) return;
    EACH (join, k->p->graph->sections.items[node->join.section].joins)
        if (producer(k->p, join->field) == node)
            k->is_whole[join->field] |= k->is_whole[join->sources[join->sources[0] == UNBOUND_FIELD]];
}

// --- Which phase

static void follow(Placer *k, int field, bool may_share) {
    int n = node_of(k, field);
    if (is_computed(k, n)) k->earliest = MAX(k->earliest, k->s->placements[n].phase + !may_share);
}

static void follow_reads(Placer *k, int n, bool in_slab) {
    const Graph *graph = k->p->graph;
    if (k->facts[n].stamps[in_slab] == k->root + 1) return;
    k->facts[n].stamps[in_slab] = k->root + 1;
    EACH (symbol, k->p->info[n].symbols)
        EACH (awaited, graph->symbols.items[*symbol].awaits)
            if (graph->symbols.items[*awaited].kind == SYMBOL_FETCHED)
                follow(k, graph->symbols.items[*awaited].field, false);
    bool root_is_whole = k->s->placements[k->root].whole;
    EACH (access, k->s->placements[n].accesses) {
        int m = node_of(k, access->field);
        const Placement *source = &k->s->placements[m];
        if (source->repeated)
            follow_reads(k, m, in_slab && access->local);
        else if (is_computed(k, m))
            follow(k, access->field, source->whole ? root_is_whole : in_slab && slabs_match(k, node_at(k, n), access));
    }
}

static PhaseKind kind_for(const Placer *k, int n) {
    if (node_at(k, n)->kind == NODE_EFFECT) return PHASE_EFFECT;
    if (node_is_on_host(node_at(k, n))) return PHASE_HOST;
    if (node_collects(k->p->graph, node_at(k, n))) return PHASE_HISTORY;
    return k->s->placements[n].whole ? PHASE_WHOLE : PHASE_SPLIT;
}

static bool has_carry(const Node *node) {
    return node->kind == NODE_SCAN && !node_selects(node) && folds_across_rows(node);
}

// The rows of a halo can be kept out of a fold across rows, but out of no other collective.
static bool shuns_halo(const Node *node) {
    return node->kind != NODE_MAP && (node->kind == NODE_SCAN || !folds_across_rows(node));
}

static bool accepts(const Forming *forming, PhaseKind kind, const Node *node) {
    const Phase *phase = forming->phase;
    if (forming->updated) return false;
    if (phase->kind != kind || kind != PHASE_SPLIT) return phase->kind == kind && kind == PHASE_WHOLE;
    if (!dim_equal(phase->rows, rows_of(node)) || (forming->has_carry && has_carry(node))) return false;
    if (!needs_halo(node)) return !(forming->has_halo && shuns_halo(node));
    return !forming->shuns_halo && (!forming->has_halo || phase->wraps == wraps_rows(node));
}

static void place_root(Placer *k, int n) {
    Splitter *s = k->s;
    const Node *node = node_at(k, n);
    Placement *placement = &s->placements[n];
    PhaseKind kind = kind_for(k, n);
    k->root = n;
    // In a phase of several steps, an early slab would meet a later step's NaN first.
    k->earliest = k->p->graph->traps_nans ? s->phases.count : k->first_open;
    follow_reads(k, n, kind == PHASE_SPLIT);
    int number = k->earliest;
    if (kind != PHASE_SPLIT) placement->updated = NULL;
    while (number < s->phases.count && (placement->updated || !accepts(&s->phases.items[number], kind, node))) number++;
    if (number == s->phases.count) {
        Phase phase = {.kind = kind, .rows = rows_of(node), .reach = NO_SYMBOL};
        PUSH(k->p->arena, s->phases, (Forming){CLONE(k->p->arena, Phase, &phase, 1), .epoch = k->epoch});
    }
    Forming *forming = &s->phases.items[placement->phase = number];
    PUSH(k->p->arena, forming->roots, n);
    bool mixes_rows = node->kind == NODE_SORT || node->kind == NODE_FFT;
    if (!forming->phase->last || mixes_rows || !forming->phase->last->domain.rank || kind == PHASE_SPLIT) {
        forming->phase->last = node;
        forming->phase->reason = placement->reason;
    }
    if (kind != PHASE_SPLIT) return;
    forming->updated = placement->updated;
    if (needs_halo(node)) forming->phase->wraps = wraps_rows(node);
    forming->has_halo |= needs_halo(node);
    forming->has_carry |= has_carry(node);
    forming->shuns_halo |= shuns_halo(node);
}

void place_nodes(Splitter *s) {
    Planner *p = s->p;
    int count = p->graph->nodes.count;
    Placer k = {s, p, NEW_ARRAY(p->arena, Facts, count), .is_whole = NEW_ARRAY(p->arena, bool, p->graph->fields.count)};
    for (int n = 0; n < count; n++) {
        if (!is_computed(&k, n)) continue;
        find_accesses(s, n);
        count_readers(&k, n);
    }
    for (int n = 0; n < count; n++) {
        const Node *node = node_at(&k, n);
        if (!p->info[n].live) continue;
        if (is_mark(node)) {
            k.first_open = s->phases.count;
            k.epoch = node->mark.epoch;
        } else if (!is_computed(&k, n)) {
            classify_given_fields(&k, node);
        } else if (node->kind == NODE_EFFECT) {
            k.first_open = s->phases.count;
            place_root(&k, n);
            k.first_open = s->phases.count;
        } else {
            classify(&k, n);
            if (!s->placements[n].repeated) place_root(&k, n);
        }
    }
}
