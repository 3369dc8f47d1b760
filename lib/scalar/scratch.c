#include "scalar/scratch.h"

#include "scalar/passes.h"
#include "types/type.h"

Inst *ir_scratch(Builder *b, Inst *cells, Inst *fill, int leaf) {
    Inst *args[] = {cells, fill};
    return ir_make(b, (Model){.op = IR_SCRATCH, .type = fill->type, .index = leaf, .arg_count = 2, .args = args});
}

Inst *ir_scratch_read(Builder *b, Inst *array, Inst *subscript) {
    return ir_binary(b, IR_READ, array, subscript);
}

Inst *ir_scratch_write(Builder *b, Inst *array, Inst *subscript, Inst *value) {
    return ir_ternary(b, IR_WRITE, array, subscript, value);
}

// Arrays that come of one another, as sets that are merged (Tarjan, 1975).
typedef struct {
    int *parents;  // by id
    bool *is_held; // by the id of a root: it has to stay an array
} Families;

static int root_of(const Families *f, int id) {
    while (f->parents[id] != id) id = f->parents[id] = f->parents[f->parents[id]];
    return id;
}

static void relate(const Families *f, const Inst *a, const Inst *b) {
    int kept = root_of(f, a->id);
    int merged = root_of(f, b->id);
    f->parents[merged] = kept;
    f->is_held[kept] |= f->is_held[merged];
}

static void survey_inst(void *families, Inst *inst) {
    const Families *f = families;
    const Inst *target = inst->op == IR_JUMP ? inst->target : inst;
    for (int i = 0; (inst->op == IR_JUMP || inst->op == IR_LOOP) && i < inst->arg_count; i++)
        if (inst->args[i]->is_scratch) relate(f, inst->args[i], target->phis.items[i]);
    if (inst->op == IR_WRITE) relate(f, inst->args[0], inst);
    if (inst->op == IR_SCRATCH)
        f->is_held[root_of(f, inst->id)] |= !ir_is_const(inst->args[0]) || !ir_within(inst->args[0], 1, MAX_LEAVES);
    if (inst->op == IR_READ || inst->op == IR_WRITE)
        f->is_held[root_of(f, inst->args[0]->id)] |= !ir_is_const(inst->args[1]);
}

typedef struct {
    Families families;
    bool *is_fixed;
    bool has_any;
} Verdicts;

static void judge(Verdicts *v, const Inst *value) {
    v->is_fixed[value->id] = value->is_scratch && !v->families.is_held[root_of(&v->families, value->id)];
    v->has_any |= v->is_fixed[value->id];
}

static void judge_inst(void *verdicts, Inst *inst) {
    judge(verdicts, inst);
    EACH (phi, inst->phis) judge(verdicts, *phi);
}

// By id: the arrays that are short, and have only constant subscripts wherever they go. NULL if there is none.
static const bool *find_fixed_scratch(Arena *arena, const Function *function) {
    if (!ir_count(function, IR_SCRATCH)) return NULL;
    int count = function->inst_count;
    Verdicts v = {{NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, bool, count)},
                  .is_fixed = NEW_ARRAY(arena, bool, count)};
    for (int id = 0; id < count; id++) v.families.parents[id] = id;
    ir_walk(function, survey_inst, &v.families);
    ir_walk(function, judge_inst, &v);
    return v.has_any ? v.is_fixed : NULL;
}

// What one array held may be another's subscripts.
const Function *ir_dissolve_scratch(Arena *arena, const Function *function) {
    for (const bool *is_fixed; (is_fixed = find_fixed_scratch(arena, function));)
        function = ir_optimize(arena, ir_copy_dissolving(arena, function, is_fixed), MAX_ELEMENTS);
    return function;
}
