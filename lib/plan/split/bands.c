// Finds the rows that a slab reads of a field, where they are neither its own nor just any. Such a band is the
// extremes of the first subscript, over the slab's rows:
//
//     a[i + 1, j] - a[i, j]     rows origin ... origin + rows + 1
//     a[2 * i, j]               rows 2 origin ... 2 (origin + rows) - 1
//     a[t, j]                   row t, for every slab
//
// Reads whose rows differ by a small constant share a band, which so has a halo.
#include "plan/split/splitter.h"

#include "graph/facts.h"
#include "scalar/access.h"
#include "scalar/extremes.h"

enum {
    WIDEST_GAP = 64,    // between the rows of two reads that share a band
    SMALL_FIELD = 4096, // elements, which are not worth cutting up
    WIDEST_RIM = 32,    // rows that an update may leave out, and still be made as a map of all
};

typedef struct {
    Band band;
    Sum row; // of the first read
    Inst *low, *high;
} Hull;

typedef struct {
    Splitter *s;
    const Node *node;
    Placement *placement;
    Builder *b;
    ExtremeSearch search;
    VEC(Hull) hulls;
    Inst *stored_at; // the offset of its last store
} Finder;

static Inst *integer(const Finder *f, int64_t value) {
    return ir_int(f->b, I64, value);
}

static Inst *elements_of(const Finder *f, int field) {
    Shape shape = graph_canonical_shape(f->s->p->graph, &f->s->p->graph->fields.items[field].shape);
    return ir_element_count(f->b, &shape);
}

// A slab that goes round the end of the array has rows from anywhere.
static void search_slab(Finder *f) {
    Builder *b = f->b;
    Inst *origin = ir_dim(b, slab_size(f->s, SLAB_ORIGIN));
    Inst *end = ir_binary(b, IR_ADD, origin, ir_dim(b, slab_size(f->s, SLAB_ROWS)));
    Inst *rows = ir_dim(b, rows_of(f->node));
    f->search.index = ir_domain_index(b, &f->node->domain, node_leading_axis(f->node));
    f->search.first = ir_select(b, ir_binary(b, IR_LE, end, rows), origin, integer(f, 0));
    f->search.last = ir_binary(b, IR_SUB, ir_binary(b, IR_MIN, end, rows), integer(f, 1));
}

// False if a size is no symbol or constant.
static bool find_row_shape(const Access *access, Shape *row) {
    for (int axis = 1; axis < access->rank; axis++) {
        const Inst *size = access->sizes[axis];
        if (!ir_is_const(size) && size->op != IR_SIZE) return false;
        row->dims[row->rank++] = ir_is_const(size) ? dim_constant(size->value.i) : dim_symbol(size->index);
    }
    return true;
}

static bool lies_near(const Hull *hull, const Hull *other) {
    Sum gap = hull->row;
    if (hull->band.field != other->band.field || !shape_equal(&hull->band.row, &other->band.row)) return false;
    return sum_add(&gap, &other->row, -1) && !gap.count && MAX(gap.constant, -gap.constant) <= WIDEST_GAP;
}

static int add_hull(Finder *f, Hull hull) {
    EACH (known, f->hulls) {
        if (!lies_near(known, &hull)) continue;
        known->low = ir_binary(f->b, IR_MIN, known->low, hull.low);
        known->high = ir_binary(f->b, IR_MAX, known->high, hull.high);
        return (int)(known - f->hulls.items);
    }
    PUSH(f->b->arena, f->hulls, hull);
    return f->hulls.count - 1;
}

// Where the arithmetic overflows, it has all rows.
static bool find_hull(Finder *f, Inst *row, Hull *hull) {
    Builder *b = f->b;
    f->search.holds = ir_bool(b, true);
    f->search.has_met_index = false;
    Extremes extremes = extremes_of(&f->search, row);
    if (!extremes.low) return false;
    hull->low = ir_select(b, f->search.holds, extremes.low, integer(f, 0));
    hull->high = ir_select(b, f->search.holds, extremes.high, integer(f, MAX_ELEMENTS));
    hull->row = wrapping_sum_of(ir_subscript_itself(row));
    hull->band.moves = f->search.has_met_index;
    return true;
}

// The number of its band, or NO_BAND. A read whose check fails goes to the band's first element.
static int band_of_read(Finder *f, int field, Inst *offset) {
    Access access = access_of(f->b, NULL, offset);
    Hull hull = {.band.field = field};
    Inst *row = access.subscripts[0];
    while (offset_is_guarded(row)) row = row->args[1];
    if (ir_within(elements_of(f, field), 0, SMALL_FIELD)) return NO_BAND;
    if (!find_row_shape(&access, &hull.band.row) || !find_hull(f, row, &hull)) return NO_BAND;
    return hull.band.moves || is_invariant(row) ? add_hull(f, hull) : NO_BAND;
}

// The copy is there for the host to compute parts of, so it has no effects. Nor does it take a subscript to be in
// range, which holds only where a position comes to it: the host computes it even if none does.
static Inst *note_access(void *finder, Builder *b, const Inst *old, Inst **args) {
    Finder *f = finder;
    Shape row;
    if (old->op == IR_COUNTER) return ir_dim(b, dim_symbol(old->index));
    if (old->op == IR_BOUNDED && args[0]->uniform) return args[0];
    if (old->pinned) return args[1];
    if (old->op == IR_STORE) f->stored_at = args[0];
    if (old->op == IR_STORE) return args[1];
    if (old->op != IR_LOAD || !f->placement) return NULL;
    bool is_local = f->search.index && offset_is_local(f->node, old->args[0], &row);
    if (!is_local) f->placement->band_of[old->id] = band_of_read(f, old->index, args[0]);
    return NULL;
}

static const Function *yielding(const Finder *f, Inst *value) {
    f->b->function->results.count = 0;
    ir_result(f->b, value);
    return ir_optimize(f->s->p->arena, f->b->function, MAX_ELEMENTS);
}

static Inst *clamped(Builder *b, Inst *value, Inst *low, Inst *high) {
    return ir_binary(b, IR_MIN, ir_binary(b, IR_MAX, value, low), high);
}

static Band finish_band(const Finder *f, const Hull *hull) {
    Builder *b = f->b;
    Band band = hull->band;
    Inst *rows = ir_binary(b, IR_DIV, elements_of(f, band.field), ir_element_count(b, &band.row));
    Inst *first = clamped(b, hull->low, integer(f, 0), rows);
    Inst *end = clamped(b, ir_binary(b, IR_ADD, hull->high, integer(f, 1)), first, rows);
    band.first = yielding(f, first);
    band.count = yielding(f, ir_binary(b, IR_SUB, end, first));
    return band;
}

static Finder begin_finding(Splitter *s, const Node *node, Placement *placement) {
    Builder *b = ir_begin(arena_scratch(s->p->arena));
    return (Finder){s, node, placement, b, .search.b = b};
}

void find_bands(Splitter *s, int n, bool by_rows) {
    const Node *node = &s->p->graph->nodes.items[n];
    Placement *placement = &s->placements[n];
    placement->band_of = NEW_ARRAY(s->p->arena, int, node->body->inst_count);
    for (int id = 0; id < node->body->inst_count; id++) placement->band_of[id] = NO_BAND;
    Finder f = begin_finding(s, node, placement);
    if (by_rows) search_slab(&f);
    ir_inline(f.b, node->body, NULL, note_access, &f);
    EACH (hull, f.hulls) PUSH(s->p->arena, placement->bands, finish_band(&f, hull));
    arena_free(f.b->arena);
}

const Band *find_updated_rows(Splitter *s, const Node *update) {
    Planner *p = s->p;
    Finder f = begin_finding(s, update, NULL);
    Hull hull = {.band = {update->first_field, row_of_field(p, update->first_field)}};
    Shape shape = graph_canonical_shape(p->graph, &p->graph->fields.items[update->first_field].shape);
    ir_inline(f.b, update->body, NULL, note_access, &f);
    // Constant subscripts fold into one, so an offset's first need not be the row.
    Inst *indices[MAX_RANK] = {0};
    if (f.stored_at && has_rows(&shape)) indices_at(f.b, &shape, f.stored_at, indices);
    Inst *row = indices[0] ? ir_subscript_itself(indices[0]) : NULL;
    bool is_thin = row && find_hull(&f, row, &hull);
    if (is_thin && !is_invariant(row)) {
        Prover prover = graph_prover(p->graph, f.b);
        is_thin =
            !proves_at_most(&prover, ir_dim(f.b, shape.dims[0]), -WIDEST_RIM, ir_dim(f.b, update->domain.dims[0]));
    }
    Band band = is_thin ? finish_band(&f, &hull) : hull.band;
    arena_free(f.b->arena);
    return is_thin ? CLONE(p->arena, Band, &band, 1) : NULL;
}
