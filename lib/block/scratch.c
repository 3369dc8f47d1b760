#include "block/lowering.h"

#include "scalar/offsets.h"
#include "scalar/passes.h"
#include "scalar/scratch.h"
#include "support/basics.h"

enum { MOST_CELLS = 1 << 30 }; // with all rows

// --- Types

static const Value *element_of(const Value *scratch) {
    return scratch->items[0];
}

bool same_length(const Length *a, const Length *b) {
    return a == b || (a && b && dim_equal(a->dim, b->dim) && a->is_known == b->is_known);
}

int64_t count_numbers(const Value *value) {
    int64_t inside = 0;
    for (int i = 0; value->kind == VALUE_TUPLE && i < value->count; i++) inside += count_numbers(value->items[i]);
    if (value->kind != VALUE_SCRATCH) return MAX(MAX(value->leaves, inside), 1);
    if (value->length->dim.symbol != NO_SYMBOL || !value->length->is_known) return MAX_LEAVES + 1;
    return MIN(value->length->dim.constant * count_numbers(element_of(value)), MAX_LEAVES + 1);
}

bool scratch_is_short(const Value *scratch) {
    return count_numbers(scratch) <= MAX_LEAVES;
}

const Value *scratch_type(Lowering *l, const Length *length, const Value *element) {
    if (element->kind == VALUE_MIXED || (element->kind != VALUE_SCRATCH && holds_scratch(element))) return NULL;
    l->effort->has_scratch = true;
    Value type = {.kind = VALUE_SCRATCH,
                  .count = 1,
                  .leaves = element->leaves,
                  .items = CLONE(l->arena, const Value *, &element, 1),
                  .length = length};
    return CLONE(l->arena, Value, &type, 1);
}

// Of the IR's arrays, for a value of this type.
static Inst *count_cells(Lowering *l, const Value *type) {
    if (type->kind != VALUE_SCRATCH) return ir_int(l->b, I64, 1);
    return ir_binary(l->b, IR_MUL, ir_dim(l->b, type->length->dim), count_cells(l, element_of(type)));
}

static bool same_but_for_weakness(const Value *a, const Value *b) {
    if (a->kind != b->kind || a->count != b->count || a->type != b->type || a->record != b->record) return false;
    for (int i = 0; i < a->count; i++)
        if (!same_but_for_weakness(a->items[i], b->items[i])) return false;
    return same_length(a->length, b->length);
}

// --- Reading

static InstVec arrays_of(Lowering *l, const Value *scratch) {
    InstVec arrays = {0};
    value_flatten(l, element_of(scratch), &arrays);
    return arrays;
}

static const Value *with_arrays(Lowering *l, const Value *type, InstVec arrays, Inst *origin) {
    Inst *const *next = arrays.items;
    Value *value = CLONE(l->arena, Value, rebuild(l, type, &next), 1);
    if (type->kind == VALUE_SCRATCH) value->inst = origin;
    return value;
}

static Inst *first_cell(Lowering *l, const Value *type, Inst *origin, Inst *subscript) {
    Inst *cell = ir_binary(l->b, IR_MUL, subscript, count_cells(l, element_of(type)));
    return origin ? ir_binary(l->b, IR_ADD, origin, cell) : cell;
}

const Value *scratch_element(Lowering *l, const Value *scratch, Inst *subscript) {
    const Value *element = element_of(scratch);
    Inst *cell = first_cell(l, scratch, scratch->inst, subscript);
    InstVec leaves = arrays_of(l, scratch);
    if (element->kind == VALUE_SCRATCH) return with_arrays(l, element, leaves, cell);
    EACH (leaf, leaves) *leaf = ir_scratch_read(l->b, *leaf, cell);
    return with_arrays(l, element, leaves, NULL);
}

static bool is_only_filled(Lowering *l, const Value *scratch) {
    InstVec arrays = arrays_of(l, scratch);
    EACH (array, arrays)
        if (!*array || (*array)->op != IR_SCRATCH || !ir_visible(l->b, *array, l->b->region)) return false;
    return arrays.count > 0;
}

// A weak constant that does not fit a type widens it, where any other weak number would be a fault.
const Value *typical_element(Lowering *l, const Value *scratch) {
    return is_only_filled(l, scratch) ? scratch_element(l, scratch, ir_int(l->b, I64, 0)) : element_of(scratch);
}

// --- Writing

typedef struct {
    Lowering *l;
    InstVec arrays;
    Place place;
} Writer;

static void write_value(Writer *w, const Value *value, const Value *type, Inst *cell);

// Each element becomes `source`, or if that `has_all`, its element.
static void write_in_loop(Writer *w, const Value *source, bool has_all, const Value *type, Inst *origin) {
    Lowering *l = w->l;
    Builder *b = l->b;
    int count = w->arrays.count;
    Inst *scope = ir_open_scope(b);
    PUSH(l->arena, w->arrays, ir_int(b, I64, 0));
    Inst *loop = ir_open_loop(b, w->arrays);
    Inst *subscript = loop->phis.items[count];
    Inst *is_done = ir_open_if(b, ir_binary(b, IR_EQ, subscript, ir_dim(b, type->length->dim)));
    ir_jump(b, scope, loop->phis.items, count);
    ir_close(b, is_done);

    w->arrays = (InstVec){CLONE(l->arena, Inst *, loop->phis.items, count), count, count};
    const Value *element = has_all ? scratch_element(l, source, subscript) : source;
    write_value(w, element, element_of(type), first_cell(l, type, origin, subscript));
    PUSH(l->arena, w->arrays, ir_binary(b, IR_ADD, subscript, ir_int(b, I64, 1)));
    ir_jump(b, loop, w->arrays.items, count + 1);
    ir_close(b, loop);
    ir_close(b, scope);
    w->arrays = (InstVec){CLONE(l->arena, Inst *, scope->phis.items, count), count, count};
}

// The cells hold the items of `already`, if that is not NULL.
static void write_fields(Writer *w, const Value *tuple, const Value *const *already, const Value *type, Inst *origin) {
    for (int i = 0; i < tuple->count; i++) {
        Inst *cell = first_cell(w->l, type, origin, ir_int(w->l->b, I64, i));
        if (!already || already[i] != tuple->items[i]) write_value(w, tuple->items[i], element_of(type), cell);
    }
}

static void write_value(Writer *w, const Value *value, const Value *type, Inst *cell) {
    if (type->kind == VALUE_SCRATCH && value->kind == VALUE_SCRATCH) {
        write_in_loop(w, value, true, type, cell);
    } else if (type->kind == VALUE_SCRATCH) {
        write_fields(w, value, NULL, type, cell);
    } else {
        InstVec leaves = {0};
        conform(w->l, value, type, w->place, &leaves);
        for (int i = 0; i < leaves.count; i++)
            w->arrays.items[i] = ir_scratch_write(w->l->b, w->arrays.items[i], cell, leaves.items[i]);
    }
}

// The innermost element that a value has everywhere, or NULL.
static const Value *sole_element(Lowering *l, const Value *value, const Value *type) {
    if (type->kind != VALUE_SCRATCH || value->kind == VALUE_NEVER) return value;
    if (value->kind == VALUE_SCRATCH)
        return is_only_filled(l, value) ? sole_element(l, typical_element(l, value), element_of(type)) : NULL;
    for (int i = 1; i < value->count; i++)
        if (value->items[i] != value->items[0]) return NULL;
    return sole_element(l, value->items[0], element_of(type));
}

// Zeros, if `fill` is NULL.
static InstVec new_arrays(Lowering *l, const Value *type, const Value *fill, Place place) {
    const Value *innermost = type;
    while (innermost->kind == VALUE_SCRATCH) innermost = element_of(innermost);
    InstVec arrays = {0};
    conform(l, fill ? fill : &NEVER_VALUE, innermost, place, &arrays);
    for (int i = 0; i < arrays.count; i++) arrays.items[i] = ir_scratch(l->b, count_cells(l, type), arrays.items[i], i);
    return arrays;
}

static bool can_start_from(Lowering *l, const Value *scratch, const Value *type) {
    if (scratch->kind != VALUE_SCRATCH || scratch->inst || !same_but_for_weakness(scratch, type)) return false;
    InstVec arrays = arrays_of(l, scratch);
    EACH (array, arrays)
        if (!ir_visible(l->b, *array, l->b->region)) return false;
    return true;
}

static InstVec arrays_for(Lowering *l, const Value *value, const Value *type, Place place) {
    if (can_start_from(l, value, type)) return arrays_of(l, value);
    const Unpacking *unpacking = value->kind == VALUE_TUPLE ? value->unpacking : NULL;
    if (unpacking && can_start_from(l, unpacking->scratch, type)) {
        Writer w = {l, arrays_of(l, unpacking->scratch), place};
        write_fields(&w, value, unpacking->items, type, NULL);
        return w.arrays;
    }
    const Value *fill = sole_element(l, value, type);
    if (fill) return new_arrays(l, type, fill, place);

    // Most fields of a long tuple tend to be as Array.new left them.
    fill = value->kind == VALUE_TUPLE ? sole_element(l, value->items[value->count / 2], element_of(type)) : NULL;
    Writer w = {l, new_arrays(l, type, fill, place), place};
    const Value **filled = fill ? NEW_ARRAY(l->arena, const Value *, value->count) : NULL;
    for (int i = 0; fill && i < value->count; i++) filled[i] = value->items[value->count / 2];
    if (value->kind == VALUE_TUPLE)
        write_fields(&w, value, filled, type, NULL);
    else
        write_value(&w, value, type, NULL);
    return w.arrays;
}

void conform_to_scratch(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves) {
    InstVec arrays = arrays_for(l, value, type, place);
    EACH (array, arrays) PUSH(l->arena, *leaves, *array);
}

const Value *scratch_with_element(Lowering *l, const Value *scratch, Inst *subscript, const Value *element,
                                  Place place) {
    const Value *joined = join_types(l, (const Value *[]){typical_element(l, scratch), element}, 2);
    const Value *type = scratch_type(l, scratch->length, joined);
    if (!type)
        fail_at(l->arena, place, "the elements of a scratch array need one type, but these are %s, and this is %s",
                value_type_text(l, element_of(scratch)), value_type_text(l, element));
    bool stays = same_but_for_weakness(scratch, type);
    Inst *origin = stays ? scratch->inst : NULL;
    Writer w = {l, stays ? arrays_of(l, scratch) : arrays_for(l, scratch, type, place), place};
    write_value(&w, element, joined, first_cell(l, type, origin, subscript));
    return with_arrays(l, type, w.arrays, origin);
}

const Value *scratch_with_row(Lowering *l, const Value *scratch, Inst *subscript, const Value *row, Place place) {
    bool is_in_place = row->kind == VALUE_SCRATCH && row->inst;
    if (!is_in_place) return scratch_with_element(l, scratch, subscript, row, place);
    const Value *type = scratch_type(l, scratch->length, with_arrays(l, row, arrays_of(l, row), NULL));
    return with_arrays(l, type, arrays_of(l, row), scratch->inst);
}

// --- Long ones

typedef struct {
    Builder *b;
    Inst **copies; // by id
    int depth;
} Importer;

static Inst *import_value(Importer *im, const Inst *value);

// Of `c ? a : b`.
static Inst *import_choice(Importer *im, const Inst *phi) {
    const Inst *scope = phi->target;
    if (scope->op != IR_SCOPE || scope->jumps.count != 2) return NULL;
    const Inst *yes = scope->jumps.items[0];
    const Inst *no = scope->jumps.items[1];
    if (yes->home->owner->op != IR_IF || yes->home->owner->home != &scope->body || no->home != &scope->body)
        return NULL;
    Inst *parts[] = {import_value(im, yes->home->owner->args[0]), import_value(im, yes->args[phi->index]),
                     import_value(im, no->args[phi->index])};
    return parts[0] && parts[1] && parts[2] ? ir_select(im->b, parts[0], parts[1], parts[2]) : NULL;
}

// NULL if it depends on the position, or on a loop.
static Inst *import_value(Importer *im, const Inst *value) {
    if (im->copies[value->id]) return im->copies[value->id];
    bool is_function = op_is(value->op, OP_PURE) || value->op == IR_LOAD || value->op == IR_CHECK;
    if ((!is_function && value->op != IR_COUNTER && value->op != IR_PHI) || im->depth > MAX_NESTED_TERMS) return NULL;
    Inst *args[4] = {0};
    bool has_operands = true;
    im->depth++;
    for (int i = 0; has_operands && i < value->arg_count; i++) {
        args[i] = value->op == IR_CHECK && i == 3 ? ir_position(im->b) : import_value(im, value->args[i]);
        has_operands = args[i] != NULL;
    }
    if (has_operands)
        im->copies[value->id] = value->op == IR_PHI ? import_choice(im, value) : ir_remake(im->b, value, args);
    im->depth--;
    return im->copies[value->id];
}

static Inst *is_valid_count(Builder *b, Inst *count, Inst *cells_an_element) {
    Inst *is_short = ir_binary(b, IR_WITHIN, count, ir_int(b, I64, LONGEST_SCRATCH + 1));
    Inst *cells = ir_binary(b, IR_MUL, count, cells_an_element);
    return ir_binary(b, IR_AND, is_short, ir_binary(b, IR_LE, cells, ir_int(b, I64, MOST_CELLS)));
}

// The host has to know it, to give each thread room. It is a fault only where control gets here.
static Length *check_length(Lowering *l, Inst *count, const Value *element, Place place) {
    Inst *cells_an_element = count_cells(l, element);
    Importer im = {ir_begin(l->arena), .copies = NEW_ARRAY(l->arena, Inst *, l->b->function->inst_count)};
    Inst *alone = import_value(&im, count);
    if (!alone)
        fail_at(l->arena, place,
                "the count of Array.new has to be the same at every position and in every pass of the block's loops; "
                "give it the largest that is needed");
    Inst *is_valid = is_valid_count(im.b, alone, import_value(&im, cells_an_element));
    ir_result(im.b, ir_select(im.b, is_valid, alone, ir_int(im.b, I64, 0)));
    Length *length = NEW(l->arena, Length);
    length->dim = l->environment->slice_size(l->environment->checker, im.b, dim_constant(LONGEST_SCRATCH));

    is_valid = is_valid_count(l->b, count, cells_an_element);
    lower_check(
        l, is_valid, count, count, place,
        "the count of Array.new must be from 0 to 2^20, with at most 2^30 elements in all rows, but is {value}");
    length->size = count->uniform ? count : ir_dim(l->b, length->dim);
    length->is_valid = count->uniform ? ir_unary(l->b, IR_USUAL, is_valid) : ir_bool(l->b, true);
    return length;
}

const Value *new_long_scratch(Lowering *l, const Value *count, const Value *fill, Place place) {
    if (!l->domain)
        fail_at(
            l->arena, place,
            "in a size, a constant, a condition of steps or an 'op', Array.new needs a constant count, and holds at "
            "most %d numbers",
            MAX_LEAVES);
    if (fill->kind == VALUE_TUPLE) fill = pack_for_subscript(l, fill, NULL, place);
    const Value *element = join_types(l, &fill, 1);
    Length *length = check_length(l, value_integer(l, count, place, "the count of Array.new"), element, place);
    length->is_known = value_is_constant(count);
    const Value *type = scratch_type(l, length, element);
    if (!type)
        fail_at(l->arena, place, "a scratch array may hold others of one type, but not %s", value_type_text(l, fill));
    const Value *innermost = sole_element(l, fill, element);
    const Value *filled = with_arrays(l, type, new_arrays(l, type, innermost, place), NULL);
    if (innermost) return filled;
    Writer w = {l, arrays_of(l, filled), place};
    write_in_loop(&w, fill, false, type, NULL);
    return with_arrays(l, type, w.arrays, NULL);
}
