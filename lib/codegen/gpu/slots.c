// The arrays of a cooperative kernel in device memory, where they take turns in slots; see schedule/gpu/loop.h.
#include "codegen/gpu/runner.h"

void open_slots(Runner *r) {
    Emitter *e = r->e;
    r->addresses = simt_shared(e, 8 * MAX(r->loop->slot_count, 1), "addresses");
    Branch first = begin_if(e, is_int(e, simt_thread(e), 0), "first_thread");
    for (int i = 0; i < r->loop->slot_count; i++)
        store(e, word_at(r, r->loop->slot_word + i), element_at(e, e->i64, r->addresses, int32(e, i)));
    end_if(e, first);
    simt_barrier(e);
}

Val device_address(const Runner *r, int field) {
    Emitter *e = r->e;
    if (!variable(r, field)->moves) return address_in(e, VARIABLE_WORD(r, variable(r, field), address));
    Val bit = get(e, place_of(r, field));
    Val slot = sub(e, int_like(bit, LLVMGetIntTypeWidth(r->place) - 1), leading_zeros(e, bit));
    return address_in(e, load(e, e->i64, element_at(e, e->i64, r->addresses, slot)));
}

// Shares out `count` steps among all threads of the grid.
static Loop begin_across_grid(Emitter *e, Val count, const char *name) {
    Val block = int64(e, e->variant.block);
    Val first = mul_add(e, resize(e, simt_block(e), e->i64), block, resize(e, simt_thread(e), e->i64));
    return begin_for(e, first, count, mul(e, resize(e, simt_grid(e), e->i64), block), name);
}

void zero_device_memory(Runner *r, Val address, Val bytes) {
    Emitter *e = r->e;
    Loop word = begin_across_grid(e, quotient(e, add_int(e, bytes, 7), int64(e, 8)), "zero");
    store(e, int64(e, 0), element_at(e, e->i64, address, word.index));
    end_rolled_loop(e, word);
}

static void release(Runner *r, int field) {
    if (variable_of(r->loop, field) >= 0) set(r->e, place_of(r, field), LLVMConstNull(r->place));
}

// Of those that a variable may be given.
static Val free_slots(const Runner *r, const Variable *own) {
    Emitter *e = r->e;
    Val free = SLOTS_WORD(r, own);
    EACH (other, r->loop->variables)
        if (other->moves && other != own) free = bit_and(e, free, bit_not(e, get(e, place_of(r, other->field))));
    return free;
}

static Val lowest_bit(Emitter *e, Val bits) {
    return bit_and(e, bits, LLVMBuildNeg(e->builder, bits, ""));
}

static void copy_field(Runner *r, int field, Val source) {
    Emitter *e = r->e;
    Scalar type = r->plan->graph.fields.items[field].type;
    LLVMTypeRef element = memory_type(e, type);
    Val target = device_address(r, field);
    Val count = quotient(e, VARIABLE_WORD(r, variable(r, field), bytes), int64(e, scalar_bytes(type)));
    Loop step = begin_across_grid(e, count, "copy");
    store(e, load(e, element, element_at(e, element, source, step.index)), element_at(e, element, target, step.index));
    end_rolled_loop(e, step);
}

// An update keeps the old field's slot if that is free once the old field has let go.
static void inherit(Runner *r, int field, bool takes_over) {
    Emitter *e = r->e;
    int old = r->plan->graph.fields.items[field].updates;
    Val source = device_address(r, old);
    Val old_slot = get(e, place_of(r, old));
    if (takes_over) release(r, old);
    Val free = free_slots(r, variable(r, field));
    Val copies = is_int(e, bit_and(e, free, old_slot), 0);
    set(e, place_of(r, field), choose(e, copies, lowest_bit(e, free), old_slot));
    Branch shared = begin_if(e, copies, "shared");
    crew_barrier(r, BARRIER_FULL);
    copy_field(r, field, source);
    crew_barrier(r, BARRIER_FULL);
    end_if(e, shared);
}

static void allocate(Runner *r, Action action) {
    Emitter *e = r->e;
    const Field *field = &r->plan->graph.fields.items[action.subject];
    const Variable *own = variable(r, action.subject);
    if (!own->moves) return;
    if (field->updates != NO_FIELD) {
        inherit(r, own->field, action.takes_over);
        return;
    }
    set(e, place_of(r, own->field), lowest_bit(e, free_slots(r, own)));
    if (field->zeroed) zero_device_memory(r, device_address(r, own->field), VARIABLE_WORD(r, own, bytes));
}

// One joined field may be another's source, so all are read before any is set.
static void join(Runner *r, int number, int side) {
    const Section *section = &r->plan->graph.sections.items[number];
    const Join *joins = section->joins.items;
    Val *moved = NEW_ARRAY(r->e->arena, Val, section->joins.count);
    for (int i = 0; i < section->joins.count; i++) moved[i] = get(r->e, place_of(r, joins[i].sources[side]));
    for (int i = 0; i < section->joins.count; i++)
        if (!variable(r, joins[i].field)->single) set(r->e, place_of(r, joins[i].field), moved[i]);
    EACH (source, r->plan->sections[number].spent[side]) release(r, *source);
}

void move_slots(Runner *r, Action action) {
    if (action.kind == ACTION_ALLOCATE) allocate(r, action);
    if (action.kind == ACTION_RELEASE) release(r, action.subject);
    if (action.kind == ACTION_JOIN) join(r, action.subject, action.side);
    const Kernel *kernel = action.kind == ACTION_LAUNCH ? &r->plan->kernels.items[action.subject] : NULL;
    if (!kernel || kernel->reused < 0) return;
    set(r->e, place_of(r, kernel->reuser), get(r->e, place_of(r, kernel->reused)));
    release(r, kernel->reused);
}
