// A load or a store touches one element for each combination of the indices that its subscripts depend on, and all of
// an axis whose subscript a loop sets. Those that differ only by a shift touch much the same, and count once.
#include "plan/touches.h"

#include "scalar/access.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

#include <math.h>

enum { MOST_VISITS = 64, MOST_PARTS = 32 };

typedef struct {
    Arena *arena;
    const Graph *graph;
    const Kernel *kernel;
    Touches *touches;
    bool in_body;
    VEC(uint64_t) seen; // the fingerprints of the parts so far

    // Of the access in hand:
    InstVec indices;
    Shape counts;
    bool is_whole, is_everywhere;
    int visits;
} Surveyor;

static void multiply(Surveyor *s, const Inst *size) {
    if (size->op == IR_OFFSET) {
        multiply(s, size->args[0]);
        multiply(s, size->args[1]);
    } else if (s->counts.rank < MAX_RANK && (ir_is_const(size) || size->op == IR_SIZE)) {
        s->counts.dims[s->counts.rank++] = ir_is_const(size) ? dim_constant(size->value.i) : dim_symbol(size->index);
    } else {
        s->is_whole = true;
    }
}

// The size of the axis, if the value is an index of the domain.
static const Inst *extent_of_index(const Inst *value) {
    if (value->op == IR_INDEX) return value->args[0];
    const Inst *inner = value->op == IR_BOUNDED || value->op == IR_MOD ? value : NULL;
    while (inner && (inner->op == IR_BOUNDED || inner->op == IR_MOD || inner->op == IR_DIV)) inner = inner->args[0];
    bool is_divided_out = inner && inner->op == IR_INDEX && inner->args[0]->op == IR_OFFSET;
    return is_divided_out ? value->args[value->arg_count - 1] : NULL;
}

// False if it depends on anything but indices.
static bool find_indices(Surveyor *s, Inst *value) {
    if (is_invariant(value)) return true;
    s->is_everywhere |= value->op == IR_POSITION;
    if (value->op == IR_POSITION) return s->in_body;
    if (extent_of_index(value)) {
        EACH (index, s->indices)
            if (*index == value) return true;
        PUSH(s->arena, s->indices, value);
        multiply(s, extent_of_index(value));
        return true;
    }
    bool is_function = op_is(value->op, OP_PURE) || value->op == IR_LOAD || value->op == IR_CHECK;
    if (!is_function || ++s->visits > MOST_VISITS) return false;
    for (int i = 0; i < (value->op == IR_CHECK ? 2 : value->arg_count); i++)
        if (!find_indices(s, value->args[i])) return false;
    return true;
}

static uint64_t mix(uint64_t fingerprint, uint64_t word) {
    return (fingerprint ^ word) * UINT64_C(0x100000001b3);
}

// Equal for a[i + 1] and a[i], but not for a[2 * i + 1] and a[2 * i], nor for a[k + 1] and a[k].
static uint64_t add_to_fingerprint(uint64_t fingerprint, Inst *subscript) {
    if (subscript->op == IR_CHECK) subscript = subscript->args[1];
    Sum sum = wrapping_sum_of(ir_subscript_itself(subscript));
    int64_t period = 0;
    for (int i = 0; i < sum.count; i++)
        if (!is_invariant(sum.addends[i].atom)) period = MAX(sum.addends[i].factor, -sum.addends[i].factor);
    for (int i = 0; !period && i < sum.count; i++) fingerprint = mix(fingerprint, (uint64_t)sum.addends[i].atom->id);
    Wide phase = period ? (sum.constant % period + period) % period : sum.constant;
    return mix(mix(fingerprint, (uint64_t)period), (uint64_t)phase);
}

static Touch *touch_of(Surveyor *s, int field, bool is_write) {
    EACH (touch, *s->touches)
        if (touch->field == field && touch->is_write == is_write) return touch;
    PUSH(s->arena, *s->touches, (Touch){field, .is_write = is_write});
    return &s->touches->items[s->touches->count - 1];
}

static void add_part(Surveyor *s, Touch *touch, uint64_t fingerprint) {
    Shape counts = s->is_everywhere ? s->kernel->domain : s->counts;
    for (int axis = 0; axis < counts.rank; axis++)
        fingerprint = mix(mix(fingerprint, (uint64_t)counts.dims[axis].symbol), (uint64_t)counts.dims[axis].constant);
    EACH (seen, s->seen)
        if (*seen == fingerprint) return;
    PUSH(s->arena, s->seen, fingerprint);
    PUSH(s->arena, touch->parts, counts);
    touch->is_whole = touch->parts.count > MOST_PARTS;
}

static void note_access(void *surveyor, Inst *inst) {
    Surveyor *s = surveyor;
    if (inst->op != IR_LOAD && inst->op != IR_STORE) return;
    Touch *touch = touch_of(s, inst->index, inst->op == IR_STORE);
    if (touch->is_whole) return;
    Access access = access_of(NULL, NULL, inst->args[0]);
    uint64_t fingerprint = mix(mix(UINT64_MAX, (uint64_t)(touch - s->touches->items)), (uint64_t)access.rank);
    s->indices.count = s->counts.rank = s->visits = 0;
    s->is_whole = s->is_everywhere = false;
    for (int axis = 0; axis < access.rank; axis++) {
        fingerprint = add_to_fingerprint(fingerprint, access.subscripts[axis]);
        if (find_indices(s, access.subscripts[axis])) continue;
        const Shape *shape = &s->graph->fields.items[inst->index].shape;
        s->is_whole |= s->is_everywhere || shape->rank != access.rank || s->counts.rank == MAX_RANK;
        if (!s->is_whole) s->counts.dims[s->counts.rank++] = shape->dims[axis];
    }
    if (s->is_whole)
        touch->is_whole = true;
    else
        add_part(s, touch, fingerprint);
}

// A scatter onto an array reads and writes a cell for each value.
static void note_sink(Surveyor *s, int field) {
    bool updates = s->graph->fields.items[field].updates != NO_FIELD && !s->kernel->code.trip;
    touch_of(s, field, true)->is_whole = !updates;
    for (int is_write = 0; updates && is_write < 2; is_write++) {
        Touch *touch = touch_of(s, field, is_write);
        PUSH(s->arena, touch->parts, s->kernel->domain);
    }
}

const Touches *find_touches(Arena *arena, const Graph *graph, const Kernel *kernel) {
    const Code *code = &kernel->code;
    Surveyor s = {arena, graph, kernel, NEW(arena, Touches), .in_body = true};
    ir_walk(code->body, note_access, &s);
    Code helpers = *code;
    helpers.body = helpers.interior = NULL;
    s.in_body = false;
    code_walk(&helpers, note_access, &s);
    EACH (source, code->sources)
        if (*source >= 0) touch_of(&s, *source, false)->is_whole = true;
    if (code->starts >= 0) touch_of(&s, code->starts, false)->is_whole = true;
    EACH (sink, code->sinks)
        if (*sink >= 0) note_sink(&s, *sink);
    return s.touches;
}

// A history's own first size is the count of passes so far.
double touched_elements(const Graph *graph, const Touch *touch, const Number *symbols) {
    const Field *field = &graph->fields.items[touch->field];
    double whole = (double)shape_count(&field->shape, field->is_history && touch->is_write, field->shape.rank, symbols);
    double touched = 0;
    EACH (part, touch->parts) {
        double count = 1;
        for (int axis = 0; axis < part->rank; axis++) count *= (double)dim_value(part->dims[axis], symbols);
        touched += count;
    }
    return touch->is_whole ? whole : fmin(touched, whole);
}
