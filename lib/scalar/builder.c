// The builder, which is also the optimiser. An instruction is looked up among those that are visible, so that equal
// values are made once (value numbering; Click, 1995). A new one gets its range, and is simplified. If all its operands
// are uniform it goes to the entry region, whatever region is open, and so out of every loop and branch.
#include "scalar/rules.h"

#include "support/basics.h"

Builder *ir_begin(Arena *arena) {
    Builder *b = NEW(arena, Builder);
    *b = (Builder){.arena = arena, .function = NEW(arena, Function), .table_size = 32, .size_limit = MAX_ELEMENTS};
    b->table = NEW_ARRAY(arena, Inst *, b->table_size);
    b->region = &b->function->body;
    return b;
}

void ir_result(Builder *b, Inst *value) {
    PUSH(b->arena, b->function->results, value);
}

Place ir_written_at(Builder *b, Place place) {
    Place outer = b->place;
    if (place.source && !place.source->is_built_in) b->place = (Place){place.source, place.offset, NULL};
    return outer;
}

bool ir_visible(const Builder *b, const Inst *value, const Region *region) {
    if (value->home == &b->function->entry || value->home == region) return true;
    for (const Inst *owner = region->owner; owner; owner = owner->home->owner)
        if (owner->home == value->home) return value->id < owner->id;
    return false;
}

// --- Sharing equal values

static unsigned hash_of(const Model *model) {
    uint64_t hash =
        model->value.u + ((uint64_t)model->op << 40) + ((uint64_t)model->type << 32) + (unsigned)model->index;
    for (int i = 0; i < model->arg_count; i++) hash = hash * 1000003 + (unsigned)model->args[i]->id;
    hash ^= hash >> 32; // round floats differ only in their high bits
    return (unsigned)(hash * 0x9e3779b97f4a7c15 >> 32);
}

static Inst **bucket(const Builder *b, unsigned hash) {
    return &b->table[hash & ((unsigned)b->table_size - 1)]; // a power of two
}

static bool alike(const Inst *a, const Model *b) {
    if (a->op != b->op || a->type != b->type || a->index != b->index || a->value.u != b->value.u ||
        a->site != b->site || a->on_device != b->on_device || a->pinned != b->pinned || a->arg_count != b->arg_count)
        return false;
    for (int i = 0; i < b->arg_count; i++)
        if (a->args[i] != b->args[i]) return false;
    return true;
}

static Inst *find_alike(const Builder *b, const Model *model, unsigned hash) {
    for (Inst *inst = *bucket(b, hash); inst; inst = inst->next_alike)
        if (alike(inst, model) && ir_visible(b, inst, b->region)) return inst;
    return NULL;
}

static void enter(Builder *b, Inst *inst) {
    Inst **head = bucket(b, inst->hash);
    inst->next_alike = *head;
    *head = inst;
}

static void remember(Builder *b, Inst *inst) {
    enter(b, inst);
    if (++b->table_count < b->table_size) return;
    Inst **old = b->table;
    int old_size = b->table_size;
    b->table = NEW_ARRAY(b->arena, Inst *, 4 * old_size);
    b->table_size *= 4;
    for (int i = 0; i < old_size; i++) {
        for (Inst *moved = old[i], *next; moved; moved = next) {
            next = moved->next_alike;
            enter(b, moved);
        }
    }
}

// --- Making instructions

static Inst *allocate(Builder *b, const Inst *model, Region *home) {
    if (b->function->inst_count == MAX_INSTRUCTIONS)
        fail_at(b->arena, b->function->place, "a step is over the limit of %d operations, its functions written out",
                MAX_INSTRUCTIONS);
    Inst *inst = CLONE(b->arena, Inst, model, 1);
    inst->args = CLONE(b->arena, Inst *, model->args, model->arg_count);
    inst->id = b->function->inst_count++;
    inst->home = home;
    inst->place = b->place;
    inst->body.owner = inst;
    return inst;
}

static Inst *append(Builder *b, const Inst *model, Region *region) {
    Inst *inst = allocate(b, model, region);
    *(region->last ? &region->last->next : &region->first) = inst;
    region->last = inst;
    return inst;
}

static bool is_uniform(const Model *model) {
    for (int i = 0; i < model->arg_count; i++)
        if (!model->args[i]->uniform) return false;
    return op_is(model->op, OP_UNIFORM) && !model->on_device;
}

// Constants go on the right, and otherwise the older value on the left.
static bool out_of_order(const Inst *left, const Inst *right) {
    return ir_is_const(left) != ir_is_const(right) ? ir_is_const(left) : left->id > right->id;
}

static bool computes_on_halves(const Model *model) {
    bool moves = model->op == IR_SELECT || model->op == IR_CAST || model->op == IR_BITCAST;
    return op_is(model->op, OP_PURE) && model->arg_count && scalar_is_half(model->args[0]->type) && !moves;
}

static Inst *make_in_singles(Builder *b, Model model) {
    Inst *args[MAX_OPERANDS];
    Scalar type = model.type;
    for (int i = 0; i < model.arg_count; i++)
        args[i] = scalar_is_half(model.args[i]->type) ? ir_cast(b, F32, model.args[i]) : model.args[i];
    model.args = args;
    model.type = scalar_is_half(type) ? F32 : type;
    return ir_cast(b, type, ir_make(b, model));
}

static Inst *make_new(Builder *b, const Model *model, bool uniform, unsigned hash) {
    Inst inst = {.op = model->op,
                 .type = model->type,
                 .index = model->index,
                 .arg_count = model->arg_count,
                 .uniform = uniform,
                 .pinned = model->pinned,
                 .is_scratch = model->op == IR_SCRATCH || model->op == IR_WRITE,
                 .on_device = model->on_device,
                 .args = model->args,
                 .value = model->value,
                 .site = model->site,
                 .hash = hash};
    range_infer(b, &inst);
    Inst *simpler = simplify(b, &inst);
    if (simpler) return simpler;

    bool in_entry =
        uniform || inst.op == IR_ARGUMENT || inst.op == IR_COUNTER || inst.op == IR_INDEX || inst.op == IR_POSITION;
    Inst *made = append(b, &inst, in_entry ? &b->function->entry : b->region);
    if (op_is(inst.op, OP_SHARED)) remember(b, made);
    return made;
}

Inst *ir_make(Builder *b, Model model) {
    if (computes_on_halves(&model)) return make_in_singles(b, model);
    Inst *swapped[2];
    if (model.arg_count == 2 && op_is(model.op, OP_COMMUTES) && out_of_order(model.args[0], model.args[1])) {
        swapped[0] = model.args[1];
        swapped[1] = model.args[0];
        model.args = swapped;
    }
    bool uniform = is_uniform(&model);
    model.on_device = op_is(model.op, OP_INEXACT) && !uniform;
    unsigned hash = hash_of(&model);
    Inst *known = op_is(model.op, OP_SHARED) ? find_alike(b, &model, hash) : NULL;
    return known ? known : make_new(b, &model, uniform, hash);
}

Inst *ir_const(Builder *b, Scalar type, Number value) {
    return ir_make(b, (Model){.op = IR_CONST, .type = type, .value = number_fit(type, value)});
}

Inst *ir_int(Builder *b, Scalar type, int64_t value) {
    return ir_const(b, type, number_cast(type, I64, (Number){.i = value}));
}

Inst *ir_float(Builder *b, Scalar type, double value) {
    return ir_const(b, type, (Number){.f = value});
}

Inst *ir_bool(Builder *b, bool value) {
    return ir_int(b, BOOL, value);
}

Inst *ir_input(Builder *b, Op op, Scalar type, int index) {
    return ir_make(b, (Model){.op = op, .type = type, .index = index});
}

Inst *ir_position(Builder *b) {
    return ir_input(b, IR_POSITION, I64, 0);
}

Inst *ir_index(Builder *b, int axis, Inst *size) {
    return ir_make(b, (Model){.op = IR_INDEX, .type = I64, .index = axis, .arg_count = 1, .args = &size});
}

Inst *ir_unary(Builder *b, Op op, Inst *a) {
    return ir_make(b, (Model){.op = op, .type = a->type, .arg_count = 1, .args = &a});
}

Inst *ir_binary(Builder *b, Op op, Inst *left, Inst *right) {
    Scalar type = op_compares(op) ? BOOL : left->type;
    return ir_make(b, (Model){.op = op, .type = type, .arg_count = 2, .args = (Inst *[]){left, right}});
}

Inst *ir_ternary(Builder *b, Op op, Inst *first, Inst *second, Inst *third) {
    return ir_make(b, (Model){.op = op, .type = third->type, .arg_count = 3, .args = (Inst *[]){first, second, third}});
}

Inst *ir_select(Builder *b, Inst *condition, Inst *yes, Inst *no) {
    return ir_ternary(b, IR_SELECT, condition, yes, no);
}

Inst *ir_cast(Builder *b, Scalar type, Inst *value) {
    return ir_make(b, (Model){.op = IR_CAST, .type = type, .arg_count = 1, .args = &value});
}

Inst *ir_bitcast(Builder *b, Scalar type, Inst *value) {
    if (scalar_is_float(type) == scalar_is_float(value->type)) return ir_cast(b, type, value);
    return ir_make(b, (Model){.op = IR_BITCAST, .type = type, .arg_count = 1, .args = &value});
}

Inst *ir_load(Builder *b, Scalar type, int field, Inst *offset) {
    return ir_make(b, (Model){.op = IR_LOAD, .type = type, .index = field, .arg_count = 1, .args = &offset});
}

void ir_store(Builder *b, int field, Inst *offset, Inst *value) {
    ir_make(
        b, (Model){
               .op = IR_STORE, .type = value->type, .index = field, .arg_count = 2, .args = (Inst *[]){offset, value}});
}

Inst *ir_check(Builder *b, Inst *holds, Inst *value, Inst *culprit, Site site) {
    if (ir_is_int(holds, true)) return value;
    site.culprit = culprit->type;
    site.place = arena_place(b->arena, site.place);
    Inst *args[] = {holds, value, culprit, ir_position(b)};
    return ir_make(b, (Model){.op = IR_CHECK,
                              .type = value->type,
                              .arg_count = COUNT_OF(args),
                              .args = args,
                              .site = CLONE(b->arena, Site, &site, 1)});
}

// --- Control

static Inst *open_construct(Builder *b, Op op, Inst **args, int count) {
    Inst *construct = append(b, &(Inst){.op = op, .arg_count = count, .args = args}, b->region);
    b->region = &construct->body;
    return construct;
}

static void add_phi(Builder *b, Inst *owner, const Inst *like) {
    Inst model = {.op = IR_PHI,
                  .type = like->type,
                  .index = owner->phis.count,
                  .is_scratch = like->is_scratch,
                  .target = owner,
                  .range = range_of_type(like->type)};
    PUSH(b->arena, owner->phis, allocate(b, &model, b->region));
}

Inst *ir_open_scope(Builder *b) {
    return open_construct(b, IR_SCOPE, NULL, 0);
}

Inst *ir_open_if(Builder *b, Inst *condition) {
    return open_construct(b, IR_IF, &condition, 1);
}

Inst *ir_open_loop(Builder *b, InstVec firsts) {
    Inst *loop = open_construct(b, IR_LOOP, firsts.items, firsts.count);
    EACH (first, firsts) add_phi(b, loop, *first);
    return loop;
}

void ir_jump(Builder *b, Inst *target, Inst *const *values, int count) {
    Inst model = {.op = IR_JUMP, .target = target, .arg_count = count, .args = (Inst **)values};
    PUSH(b->arena, target->jumps, append(b, &model, b->region));
}

// A loop's phis get their ranges only now, too late for its body. The next copy of the loop starts from them.
void ir_close(Builder *b, Inst *construct) {
    b->region = construct->home;
    if (!construct->jumps.count) return;
    const Inst *first = construct->op == IR_LOOP ? construct : construct->jumps.items[0];
    for (int i = 0; i < first->arg_count; i++) {
        if (construct->op == IR_SCOPE) add_phi(b, construct, first->args[i]);
        Range range = first->args[i]->range;
        EACH (jump, construct->jumps) range = range_union(range, (*jump)->args[i]->range);
        construct->phis.items[i]->range = range;
    }
}

Conditional ir_open_when(Builder *b, Inst *condition) {
    Inst *scope = ir_open_scope(b);
    return (Conditional){scope, ir_open_if(b, condition)};
}

void ir_close_when(Builder *b, Conditional when) {
    ir_jump(b, when.scope, NULL, 0);
    ir_close(b, when.test);
    ir_jump(b, when.scope, NULL, 0);
    ir_close(b, when.scope);
}

Inst *ir_collective(Builder *b, int index, Inst *const *operands, int count) {
    Inst model = {.op = IR_COLLECTIVE, .index = index, .arg_count = count, .args = (Inst **)operands};
    Inst *collective = append(b, &model, b->region);
    for (int i = 0; i < count; i++) add_phi(b, collective, operands[i]);
    return collective;
}
