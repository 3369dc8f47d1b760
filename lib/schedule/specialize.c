// Each function of a kernel is copied several times, and each copy may add to the prologue:
//
// 1. Subscripts that are in range at the ends of the domain lose their checks, and runs are marked for vectors.
// 2. Uniform checks become assumptions, and sizes are taken to be small, which narrows ranges and divisions.
// 3. What division is left multiplies instead.
// 4. Uniform values become params, and buffers, params and sites get their numbers.
//
// The general version takes only the last two steps, beyond working out its indices.
#include "schedule/specialize.h"

#include "plan/contraction.h"
#include "scalar/bounds.h"
#include "scalar/choices.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"
#include "schedule/division.h"
#include "schedule/optimism.h"
#include "schedule/runs.h"

enum { TYPICAL_LIMIT = INT32_MAX };

typedef struct {
    Arena *arena, *scratch;
    const Plan *plan;
    Specialized *result;
    bool divide_positions;
    Builder *host;
    Inst *assumptions;
    Inst *alignments[RUN_GROUPS];
    InstVec uniforms;       // in the prologue
    InstVec mirrors;        // by id in the function being built: the same value in the prologue
    const bool *subscripts; // by id in the function being copied: the remainders that are subscripts
} Specializer;

static Inst *on_host(Specializer *s, const Inst *inst) {
    while (!s->mirrors.items || s->mirrors.count <= inst->id) PUSH(s->arena, s->mirrors, NULL);
    if (s->mirrors.items[inst->id]) return s->mirrors.items[inst->id];
    Inst *args[MAX_OPERANDS];
    for (int i = 0; i < inst->arg_count; i++) args[i] = on_host(s, inst->args[i]);
    return s->mirrors.items[inst->id] = ir_remake(s->host, inst, args);
}

static void assume(Specializer *s, Inst *holds) {
    s->assumptions = ir_binary(s->host, IR_AND, s->assumptions, holds);
}

static void assume_typical(Specializer *s, Inst *value) {
    Builder *b = s->host;
    assume(s, ir_binary(b, IR_LE, ir_int(b, value->type, 0), value));
    assume(s, ir_binary(b, IR_LE, value, ir_int(b, value->type, TYPICAL_LIMIT)));
}

// --- Assumptions and cheap division

// The divisor of an index is taken for a size, and so is one whose remainder is a subscript. An index is then divided
// in 32 bits, and either remainder is known to lie below the divisor.
static Inst *divide(Specializer *s, Builder *b, Op op, Inst *dividend, Inst *divisor, bool gives_subscript) {
    Inst *plain = ir_binary(b, op, dividend, divisor);
    bool is_left = divides_by_uniform(plain) && plain->op == op && plain->args[0] == dividend;
    bool of_index = ir_within(dividend, 0, TYPICAL_LIMIT);
    if (s->result->general || !is_left || !(of_index || gives_subscript)) return plain;
    assume_typical(s, on_host(s, divisor));
    Inst *zero = ir_int(b, I64, 0);
    Inst *limit = ir_int(b, I64, TYPICAL_LIMIT);
    Inst *size = ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, ir_cast(b, I64, divisor), limit), zero);
    Inst *result = ir_binary(b, op, ir_cast(b, I64, dividend), size);
    if (of_index) result = divide_by_multiplying(b, result);
    return ir_cast(b, dividend->type, op == IR_MOD ? ir_ternary(b, IR_BOUNDED, result, zero, size) : result);
}

// Any other division needs no assumption. It is left to the last, since it is cheaper for each range that narrows.
static Inst *multiply_instead(UNUSED void *context, Builder *b, const Inst *old, Inst **args) {
    return divide_by_multiplying(b, ir_remake(b, old, args));
}

static void note_division(void *found, Inst *inst) {
    *(bool *)found |= divides_by_uniform(inst);
}

static Inst *index_from_position(Specializer *s, Builder *b, int part, Inst *size) {
    const Kernel *kernel = s->result->kernel;
    Shape along = shape_slice(&kernel->domain, kernel->axes.first, kernel->axes.end);
    Shape inner = shape_slice(&kernel->domain, kernel->axes.end, kernel->domain.rank);
    Inst *index = ir_position(b);
    if (part < 2) index = divide(s, b, IR_DIV, index, ir_element_count(b, &inner), false);
    if (part < 1) index = divide(s, b, IR_DIV, index, ir_element_count(b, &along), false);
    if (part == 2 || (part == 1 && kernel->axes.first > 0)) index = divide(s, b, IR_MOD, index, size, false);
    return ir_ternary(b, IR_BOUNDED, index, ir_int(b, I64, 0), size);
}

// A uniform value, or NULL. Weak numbers are all meant to fit, where any other choice may be one that is never made.
static Inst *what_passes_check(Builder *b, Inst *condition, const Inst *value) {
    if (condition->uniform) return ir_is_const(condition) ? NULL : condition;
    return value->op == IR_CAST ? ir_holds_for_all_choices(b, condition) : NULL;
}

static Inst *apply_assumptions(void *context, Builder *b, const Inst *old, Inst **args) {
    Specializer *s = context;
    if (old->op == IR_COUNTER && !s->result->member) return ir_dim(b, dim_symbol(old->index));
    if (old->op == IR_INDEX && s->divide_positions) return index_from_position(s, b, old->index, args[0]);
    if ((old->op == IR_DIV || old->op == IR_MOD) && !scalar_is_float(old->type))
        return divide(s, b, old->op, args[0], args[1], s->subscripts[old->id]);
    if (s->result->general) return NULL;
    Inst *passes = old->op == IR_CHECK ? what_passes_check(b, args[0], args[1]) : NULL;
    if (passes) {
        assume(s, on_host(s, passes));
        return args[1];
    }
    if (old->op == IR_USUAL) {
        assume(s, on_host(s, args[0]));
        return ir_bool(b, true);
    }
    Inst *copy = ir_remake(b, old, args);
    if (copy->uniform) on_host(s, copy); // in order, which keeps the recursion shallow
    if (copy->uniform && (copy->op == IR_SIZE || copy->op == IR_OFFSET)) assume_typical(s, on_host(s, copy));
    return copy;
}

// --- Numbering arguments

static Inst *hoist(void *context, Builder *b, const Inst *old, UNUSED Inst **args) {
    Specializer *s = context;
    if (!old->uniform || ir_is_const(old)) return NULL;
    on_host(s, old);
    Inst *param = ir_input(b, IR_PARAM, old->type, old->id);
    param->range = old->range;
    return param;
}

bool is_single_map(const Kernel *kernel) {
    return kernel->pattern == PATTERN_MAP && shape_is_single(&kernel->domain);
}

bool is_sweep(const Kernel *kernel) {
    Shape outer = shape_slice(&kernel->domain, 0, kernel->axes.first); // as a batch of one has
    bool folds_all =
        kernel->pattern == PATTERN_REDUCE && shape_is_single(&outer) && kernel->axes.end == kernel->domain.rank;
    return (kernel->pattern == PATTERN_MAP || folds_all) && !shape_is_single(&kernel->domain);
}

static bool is_count_of_select(const Graph *graph, int field) {
    const Node *node = graph_producer(graph, field);
    bool is_last = field == node->first_field + node->field_count - 1;
    return node_selects(node) && is_last && !graph->fields.items[field].shape.rank; // in a slab it has none
}

static int buffer_number(Specializer *s, int field) {
    if (field < 0) return -1;
    const Kernel *kernel = s->result->kernel;
    bool written = ints_contain(kernel->writes, field) || field == kernel->reused;
    if (field == kernel->reused) field = kernel->reuser;
    for (int i = 0; i < s->result->buffers.count; i++)
        if (s->result->buffers.items[i].field == field) return i;
    bool in_registers = s->result->member && field_is_single(&s->plan->graph, field) &&
                        (!written || is_single_map(kernel) || is_sweep(kernel));
    PUSH(s->arena, s->result->buffers,
         (Buffer){field, s->plan->graph.fields.items[field].type, written,
                  .rationed = written && plan_rations(s->plan, field), .in_registers = in_registers,
                  .takes_count = written && is_count_of_select(&s->plan->graph, field)});
    return s->result->buffers.count - 1;
}

static int uniform_number(Specializer *s, Inst *uniform) {
    for (int i = 0; i < s->uniforms.count; i++)
        if (s->uniforms.items[i] == uniform) return i;
    PUSH(s->arena, s->uniforms, uniform);
    return s->uniforms.count - 1;
}

static bool is_late(const Graph *graph, Dim size) {
    return size.symbol != NO_SYMBOL && graph->symbols.items[size.symbol].awaits.count;
}

static bool names_late_size(const Graph *graph, const Site *site) {
    for (int axis = 0; site->domain && axis < site->domain->rank; axis++)
        if (is_late(graph, site->domain->dims[axis])) return true;
    return is_late(graph, site->limit);
}

static void number(void *context, Inst *inst) {
    Specializer *s = context;
    s->result->indexed |= inst->op == IR_INDEX;
    if (inst->op == IR_LOAD || inst->op == IR_STORE) inst->index = buffer_number(s, inst->index);
    if ((inst->op == IR_LOAD || inst->op == IR_STORE) && inst->value.u != STRIDE_UNKNOWN) {
        s->result->has_strides = true;
        s->result->buffers.items[inst->index].has_runs |= inst->value.u == STRIDE_ONE;
    }
    if (ir_moves_tile(inst)) s->result->buffers.items[inst->index].tiled = true;
    if (ir_moves_tile(inst) && inst->op == IR_LOAD) s->result->buffers.items[inst->index].tile_loaded = true;
    if (inst->op == IR_CHECK) {
        inst->index = s->result->sites.count;
        PUSH(s->arena, s->result->sites, inst->site);
        s->result->sites_name_late_sizes |= names_late_size(&s->plan->graph, inst->site);
    }
    if (inst->op == IR_COUNTER) inst->index = ints_add(s->arena, &s->result->counters, inst->index);
    if (inst->op == IR_PARAM) inst->index = uniform_number(s, s->mirrors.items[inst->index]);
}

static Function *rewrite(Specializer *s, Arena *arena, const Function *function, Rewrite rule) {
    Builder *b = ir_begin(arena);
    if (!s->result->general) b->size_limit = TYPICAL_LIMIT;
    s->mirrors = (InstVec){0};
    return ir_copy(b, function, rule, s);
}

static const Function *specialize_function(Specializer *s, const Function *function) {
    int64_t limit = s->result->general ? MAX_ELEMENTS : TYPICAL_LIMIT;
    Arena *scratch = arena_scratch(s->arena);
    // The second round finds the checks and divisions that the first one made uniform or narrow.
    for (int round = 0, rounds = 2 + (ir_count(function, IR_COUNTER) > 0); round < rounds; round++) {
        s->subscripts = find_wrapped_subscripts(scratch, function);
        function = ir_optimize(scratch, rewrite(s, scratch, function, apply_assumptions), limit);
    }
    bool divides = false;
    ir_walk(function, note_division, &divides);
    if (divides) function = ir_optimize(scratch, rewrite(s, scratch, function, multiply_instead), limit);
    Function *hoisted = rewrite(s, s->arena, function, hoist);
    arena_free(scratch);
    ir_drop_unused_params(s->arena, hoisted);
    ir_walk(hoisted, number, s);
    ir_verify(s->arena, hoisted);
    return hoisted;
}

static Inst *settle_counter(void *context, Builder *b, const Inst *old, UNUSED Inst **args) {
    const Specializer *s = context;
    return old->op == IR_COUNTER && !s->result->member ? ir_dim(b, dim_symbol(old->index)) : NULL;
}

static void note_scattered(void *found, Inst *inst) {
    *(bool *)found |= (inst->op == IR_LOAD || inst->op == IR_STORE) && !ir_moves_tile(inst) && !inst->args[0]->uniform;
}

// This and the marking of runs need subscripts that are still made of the kernel's indices.
static Builder *without_assumed_checks(Specializer *s, const Function *function) {
    Builder *b = ir_begin(s->scratch);
    Inst *holds;
    ir_copy(b, function, settle_counter, s);
    const bool *passes = ir_assume_subscripts(b, &holds);
    Inst *is_empty = ir_binary(b, IR_EQ, ir_element_count(b, &s->result->kernel->domain), ir_int(b, I64, 0));
    s->mirrors = (InstVec){0};
    assume(s, on_host(s, ir_binary(b, IR_OR, holds, is_empty)));
    Builder *copy = ir_begin(s->scratch);
    ir_copy_without_tests(copy, b->function, passes);
    return copy;
}

static const Function *take_runs(Specializer *s, Runs runs, int group) {
    s->mirrors = (InstVec){0};
    s->alignments[group] = on_host(s, runs.alignment);
    return specialize_function(s, runs.function);
}

static const Function *specialize_body(Specializer *s, const Function *body) {
    const Kernel *kernel = s->result->kernel;
    bool is_scattered = ir_count(body, IR_WITHIN);
    ir_walk(body, note_scattered, &is_scattered);
    if (!is_scattered || s->result->general || kernel->code.trip) return specialize_function(s, body);
    Builder *b = without_assumed_checks(s, body);
    if (kernel->code.interior || kernel->pattern == PATTERN_CONTRACTION) return specialize_function(s, b->function);
    Runs runs = mark_runs(b, direction_of_tiles(kernel));
    s->result->has_dense_runs = runs.is_dense;
    return take_runs(s, runs, 0);
}

// The general version has no strides, but its lanes had still better go the way that memory does.
static void specialize_operand(Specializer *s, Specialized *owner, const Function *operand, Side side) {
    const Contraction *contraction = owner->kernel->contraction;
    int group = (int)side + (owner == s->result ? 0 : SIDES);
    Builder *b = s->result->general ? ir_begin(s->scratch) : without_assumed_checks(s, operand);
    if (s->result->general) ir_copy(b, operand, NULL, NULL);
    unsigned parts = 1U << own_index(side) | 1U << DEPTH_INDEX;
    Runs deep = mark_runs(b, (Direction){DEPTH_INDEX, contraction->axes[DEPTH_INDEX], parts});
    Runs across = mark_runs(b, (Direction){(int)own_index(side), contraction->axes[own_index(side)], parts});
    owner->runs_along_depth[side] = deep.is_dense || (deep.has_runs && !across.is_dense);
    Runs runs = owner->runs_along_depth[side] ? deep : across;
    bool is_fetched = side == RIGHT || !contraction->inner;
    bool has_vectors = runs.has_runs && is_fetched && !s->result->general;
    if (!has_vectors) s->alignments[group] = ir_int(s->host, I64, 1);
    owner->code.operands[side] = has_vectors ? take_runs(s, runs, group) : specialize_function(s, b->function);
}

// It comes last, so as to have all the arguments of the outer one.
static void specialize_inner(Specializer *s, const Code *from) {
    Specialized *outer = s->result;
    Kernel *kernel = CLONE(s->arena, Kernel, outer->kernel, 1);
    kernel->contraction = kernel->contraction->inner;
    Specialized *inner = NEW(s->arena, Specialized);
    *inner = (Specialized){.kernel = kernel, .general = outer->general, .code.fold = outer->code.fold};
    for (Side side = LEFT; side < SIDES; side++) specialize_operand(s, inner, from->operands[side], side);
    inner->buffers = outer->buffers;
    inner->sites = outer->sites;
    inner->uniform_count = s->uniforms.count;
    outer->inner = inner;
    outer->code.inner = &inner->code;
}

static const Fold *specialize_fold(Specializer *s, const Fold *fold) {
    Fold *copy = CLONE(s->arena, Fold, fold, 1);
    copy->combine = specialize_function(s, fold->combine);
    return copy;
}

static const Function *specialize_part(void *specializer, const Function *function) {
    return specialize_function(specializer, function);
}

// Its sources and sinks move in vectors, as a tile does.
static void survey_trip(Specialized *result) {
    const Code *code = &result->code;
    EACH (stage, code->trip->stages) {
        result->cost += ir_cost(stage->bodies[ZONE_INTERIOR]);
        result->has_loops |= ir_count(stage->bodies[ZONE_ANY], IR_LOOP) > 0;
    }
    for (int i = 0; i < code->trip->sources.count; i++) result->buffers.items[code->sources.items[i]].tiled = true;
    for (int i = 0; i < code->trip->sinks.count; i++) result->buffers.items[code->sinks.items[i]].tiled = true;
}

static void plan_racks(Arena *arena, Specialized *result) {
    result->slot_plans[0] = plan_slots(arena, result->code.body, &result->racks);
    if (result->code.interior) result->slot_plans[1] = plan_slots(arena, result->code.interior, &result->racks);
    result->has_loops = true; // that fill them
}

static int cost_of_code(const Code *code, const Code *from) {
    enum { COMBINES_A_COLLECTIVE = 4 }; // for each position
    int cost = ir_cost(code->interior ? code->interior : code->body);
    if (code->fold) cost += ir_cost(code->fold->combine);
    if (!code->trip)
        EACH (fold, from->collectives) cost += COMBINES_A_COLLECTIVE * ir_cost((*fold)->combine);
    return cost;
}

// The order is that in which buffers and uniforms get their numbers.
static void specialize_code(Specializer *s, const Code *from) {
    Specialized *result = s->result;
    Code *to = &result->code;
    *to = (Code){.body = specialize_body(s, from->body), .weight = from->weight, .key = from->key};
    if (from->trip) to->trip = trip_change_functions(s->arena, from->trip, specialize_part, s);
    if (from->interior) to->interior = specialize_body(s, from->interior);
    for (Side side = LEFT; side < SIDES && from->operands[side]; side++)
        specialize_operand(s, result, from->operands[side], side);
    if (from->is_needed) to->is_needed = specialize_function(s, from->is_needed);
    if (from->zone) to->zone = specialize_function(s, from->zone);
    result->has_loops = ir_count(to->body, IR_LOOP) > 0;
    if (!from->trip && ir_count(to->body, IR_SCRATCH)) plan_racks(s->arena, result);
    if (from->finish) to->finish = (from->operands[LEFT] ? specialize_body : specialize_function)(s, from->finish);
    if (from->piece) to->piece = specialize_function(s, from->piece);
    if (from->fold) to->fold = specialize_fold(s, from->fold);
    EACH (fold, from->collectives) PUSH(s->arena, to->collectives, specialize_fold(s, *fold));
    EACH (sink, from->sinks) PUSH(s->arena, to->sinks, buffer_number(s, *sink));
    EACH (source, from->sources) PUSH(s->arena, to->sources, buffer_number(s, *source));
    to->starts = buffer_number(s, from->starts);
    result->cost = cost_of_code(to, from);
    if (to->trip) survey_trip(result);
    if (from->inner) specialize_inner(s, from->inner);
}

Specialized *specialize(Arena *arena, const Plan *plan, const Kernel *kernel, Mode mode, bool divide_positions) {
    bool general = mode == MODE_GENERAL;
    Specialized *result = NEW(arena, Specialized);
    *result = (Specialized){.kernel = kernel, .general = general, .member = mode == MODE_MEMBER};
    Specializer s = {
        .arena = arena, .plan = plan, .result = result, .divide_positions = divide_positions, .host = ir_begin(arena)};
    s.scratch = arena_scratch(arena);
    s.assumptions = ir_bool(s.host, true);
    for (int group = 0; group < RUN_GROUPS; group++) s.alignments[group] = ir_int(s.host, I64, 0);
    if (!general)
        EACH (shape, kernel->indexed_shapes) assume_typical(&s, ir_element_count(s.host, shape));

    specialize_code(&s, result->member && kernel->padded ? kernel->padded : &kernel->code);
    result->gains_by_optimism = gains_by_optimism(s.scratch, result);

    ir_result(s.host, s.assumptions);
    EACH (uniform, s.uniforms) ir_result(s.host, *uniform);
    for (int group = 0; group < RUN_GROUPS; group++) ir_result(s.host, s.alignments[group]);
    result->uniform_count = s.uniforms.count;
    result->prologue = ir_copy(ir_begin(arena), s.host->function, NULL, NULL);
    arena_free(s.scratch);
    return result;
}

bool may_add_in_singles(const Specialized *kernel) {
    const Fold *fold = kernel->code.fold;
    bool may = fold->adds_in_singles && (fold->count == 1 || products_of(kernel)->count);
    for (int i = 0; may && i < fold->count; i++) may = fold->adds_in_singles[i];
    return may;
}
