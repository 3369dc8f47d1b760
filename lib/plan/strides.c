#include "plan/strides.h"

#include "scalar/access.h"
#include "scalar/passes.h"

typedef struct {
    Arena *arena;
    int moving;
    bool *may_move;           // by id: whether a value may differ between neighbours
    IntVec crossed, followed; // fields that are read across their rows, and along them
    InstVec loads;            // the first across each
} Search;

static void classify(Search *s, Inst *load) {
    Access access = access_of(NULL, NULL, load->args[0]);
    if (s->may_move[access.subscripts[access.rank - 1]->id]) {
        ints_add(s->arena, &s->followed, load->index);
        return;
    }
    for (int axis = 0; axis < access.rank - 1 && !ints_contain(s->crossed, load->index); axis++) {
        Subscript subscript = subscript_of(access.subscripts[axis]);
        if (!subscript.is_known || !subscript.steps[s->moving]) continue;
        PUSH(s->arena, s->crossed, load->index);
        PUSH(s->arena, s->loads, load);
    }
}

// A phi may be a loop's counter, which then walks along the row, so that its next elements are found in the cache.
static void visit(void *search, Inst *inst) {
    Search *s = search;
    bool may_move = inst->op == IR_POSITION || (inst->op == IR_INDEX && inst->index == s->moving);
    for (int i = 0; i < inst->arg_count; i++) may_move |= s->may_move[inst->args[i]->id];
    if (inst->op == IR_CHECK) may_move = s->may_move[inst->args[1]->id];
    s->may_move[inst->id] = may_move;
    EACH (phi, inst->phis) s->may_move[(*phi)->id] = true;
    if (inst->op == IR_LOAD) classify(s, inst);
}

// Contractions, trips and transforms go through shared memory or panels, in whichever order suits an array.
InstVec loads_across_rows(Arena *arena, const Kernel *kernel, int moving) {
    Pattern pattern = kernel->pattern;
    if (pattern == PATTERN_CONTRACTION || pattern == PATTERN_TRIP || pattern == PATTERN_FFT) return (InstVec){0};
    const Function *body = kernel->code.interior ? kernel->code.interior : kernel->code.body;
    Search search = {arena, moving, .may_move = NEW_ARRAY(arena, bool, body->inst_count)};
    ir_walk(body, visit, &search);
    InstVec loads = {0};
    EACH (load, search.loads)
        if (!ints_contain(search.followed, (*load)->index)) PUSH(arena, loads, *load);
    return loads;
}
