// Splits a stage that reads around its cell in several planes, as a box does, so that a stream need look at each plane
// only once. Whatever can be computed from the earlier planes alone becomes a stage of its own:
//
//     nine taps at -1 + nine at 0 + nine at 1     ──>     a = nine at -1;  b = a + nine at 0;  b + nine at 1
//
// The stream then runs all three on the plane that has just come, for three different cells, and they share its ring.
// No operation changes, nor its operands, so the bits are the same (retiming; Stock et al., 2014).
#include "plan/trips/maker.h"

#include "scalar/neighbours.h"

enum {
    MOST_PARTIALS = 2,      // that one cut may hand on
    FIXED = -MAX_REACH - 1, // the plane of what needs no tap
    NEVER = MAX_REACH + 1,  // of what cannot be moved
};

typedef struct {
    int *planes;        // by id: the latest plane that it needs
    bool *reads_around; // by id: it needs a tap beside the cell's own column
    int first_partial;  // among the values
    int first, last;    // of the planes with such taps
} Timing;

// A partial of the cell itself is there as early as the planes that it came from.
static int plane_of_tap(const Timing *timing, const Inst *neighbour) {
    if (neighbour->index >= timing->first_partial) return FIXED;
    BorderKind border = neighbour_border(neighbour, 0);
    bool turns = border == BORDER_CLAMP || border == BORDER_REFLECT || border == BORDER_MIRROR;
    for (int axis = 0; axis < neighbour->arg_count; axis++)
        if (!ir_is_const(neighbour->args[axis])) return NEVER;
    return turns ? NEVER : (int)neighbour->args[0]->value.i;
}

static bool is_total(const Inst *inst) {
    bool divides = (inst->op == IR_DIV || inst->op == IR_MOD || inst->op == IR_REM) && !scalar_is_float(inst->type);
    bool is_input = inst->op == IR_INDEX || inst->op == IR_INSIDE || inst->op == IR_COUNTER;
    return inst->uniform || is_input || (op_is(inst->op, OP_PURE) && !divides && inst->op != IR_BOUNDED);
}

static void note_timing(void *timing, Inst *inst) {
    Timing *found = timing;
    int plane = inst->op == IR_NEIGHBOUR ? plane_of_tap(found, inst) : is_total(inst) ? FIXED : NEVER;
    bool reads_around = false;
    for (int i = 0; i < inst->arg_count; i++) {
        const Inst *operand = inst->args[i];
        plane = MAX(plane, operand->op == IR_PHI ? NEVER : found->planes[operand->id]);
        reads_around |= found->reads_around[operand->id] || (inst->op == IR_NEIGHBOUR && i && !ir_is_int(operand, 0));
    }
    found->planes[inst->id] = plane;
    found->reads_around[inst->id] = reads_around;
    if (inst->op != IR_NEIGHBOUR || !reads_around) return;
    found->first = MIN(found->first, plane);
    found->last = MAX(found->last, plane);
}

typedef struct {
    TripMaker *t;
    Timing timing;
    InstVec partials; // what the later planes need of the first
    const int *values;
} Split;

static int partial_number(const Split *cut, const Inst *inst) {
    for (int i = 0; i < cut->partials.count; i++)
        if (cut->partials.items[i] == inst) return i;
    return -1;
}

static void note_partials(void *context, Inst *inst) {
    Split *cut = context;
    const Timing *timing = &cut->timing;
    for (int i = 0; timing->planes[inst->id] > timing->first && i < inst->arg_count; i++) {
        Inst *operand = inst->args[i];
        bool is_early = timing->planes[operand->id] <= timing->first && timing->reads_around[operand->id];
        if (is_early && partial_number(cut, operand) < 0) PUSH(cut->t->scratch, cut->partials, operand);
    }
}

static Inst *take_partial(void *context, Builder *b, const Inst *old, UNUSED Inst **args) {
    const Split *cut = context;
    int number = partial_number(cut, old);
    return number < 0 ? NULL : tap_of_cell(cut->t, b, cut->values[number]);
}

static const Function *split_planes(TripMaker *t, int n, const Function *function, int first_partial) {
    function = ir_optimize(t->scratch, function, MAX_ELEMENTS);
    Split cut = {.t = t, .timing = {.first_partial = first_partial, .first = NEVER, .last = FIXED}};
    cut.timing.planes = NEW_ARRAY(t->scratch, int, function->inst_count);
    cut.timing.reads_around = NEW_ARRAY(t->scratch, bool, function->inst_count);
    ir_walk(function, note_timing, &cut.timing);
    if (cut.timing.first >= cut.timing.last || cut.timing.last == NEVER) return function;
    ir_walk(function, note_partials, &cut);
    if (!cut.partials.count || cut.partials.count > MOST_PARTIALS) return function;

    Builder *early = ir_begin(t->scratch);
    EACH (partial, cut.partials) {
        if ((*partial)->op == IR_NEIGHBOUR) return function;
        ir_result(early, ir_import(early, function, *partial, NULL, NULL));
    }
    cut.values = add_stage(t, (Stage){.kind = STAGE_MAP}, n, early->function, NULL);
    return split_planes(t, n, ir_copy(ir_begin(t->scratch), function, take_partial, &cut), first_partial);
}

const Function *retime(TripMaker *t, int n, const Function *function) {
    bool streams_planes = t->p->options.on_gpu && grid_of(t)->rank == TILE_AXES;
    return streams_planes ? split_planes(t, n, function, t->values.count) : function;
}
