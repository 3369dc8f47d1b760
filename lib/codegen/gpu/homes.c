#include "codegen/gpu/homes.h"

#include "codegen/gpu/runner.h"

#define GROUP_WORD(r, resident, part)                                                                                  \
    resize((r)->e,                                                                                                     \
           word_at(r, (r)->loop->group_word + (resident)->group * WORDS_IN(GroupArguments) +                           \
                          WORD_OF(GroupArguments, part)),                                                              \
           (r)->e->i32)

// --- Arrays that are dealt

enum { DEALT_OFFSET, DEALT_SHARE, DEALT_RECIPROCAL, DEALT_PARTS };

static LLVMTypeRef dealt_type(const Emitter *e) {
    return LLVMStructTypeInContext(e->context, (LLVMTypeRef[]){e->i32, e->i32, e->i32}, DEALT_PARTS, false);
}

LLVMTypeRef member_buffer_type(const Emitter *e, int buffer) {
    if (e->kernel->buffers.items[buffer].in_registers) return LLVMPointerTypeInContext(e->context, 0);
    Route route = route_of(e->lineup, e->member, buffer);
    return route == ROUTE_DEVICE ? e->pointer : route == ROUTE_ANY_SHARE ? dealt_type(e) : simt_shared_pointer(e);
}

static Val part_of(Emitter *e, Val dealt, unsigned part) {
    return LLVMBuildExtractValue(e->builder, dealt, part, "");
}

Val holder_of_element(Emitter *e, Val dealt, Val offset) {
    Val narrow = resize(e, offset, e->i32);
    Val product = mul(e, resize(e, narrow, e->i64), resize(e, part_of(e, dealt, DEALT_RECIPROCAL), e->i64));
    return resize(e, shift_right(e, product, int64(e, 32)), e->i32);
}

// Which buffer it is comes last, as that alone changes from pass to pass.
Val dealt_element(Emitter *e, LLVMTypeRef type, Val dealt, Val offset) {
    Val holder = holder_of_element(e, dealt, offset);
    Val in_share = sub(e, resize(e, offset, e->i32), mul(e, holder, part_of(e, dealt, DEALT_SHARE)));
    Val there = simt_in_block(e, element_at(e, type, simt_dynamic_shared(e), in_share), holder);
    return element_at(e, e->i8, there, part_of(e, dealt, DEALT_OFFSET));
}

static Val dealt_array(const Runner *r, const Variable *v) {
    Emitter *e = r->e;
    Val parts[] = {[DEALT_OFFSET] = get(e, place_of(r, v->field)),
                   [DEALT_SHARE] = GROUP_WORD(r, v->resident, share),
                   [DEALT_RECIPROCAL] = GROUP_WORD(r, v->resident, reciprocal)};
    Val dealt = LLVMGetPoison(dealt_type(e));
    for (unsigned i = 0; i < DEALT_PARTS; i++) dealt = LLVMBuildInsertValue(e->builder, dealt, parts[i], i, "");
    return dealt;
}

// --- What this block holds

static Scalar type_of(const Runner *r, const Variable *v) {
    return r->plan->graph.fields.items[v->field].type;
}

static Val first_held(const Runner *r, const Resident *resident) {
    if (resident->is_whole || crew_is_one_block(r->crew)) return int32(r->e, 0);
    return mul(r->e, simt_block(r->e), GROUP_WORD(r, resident, share));
}

// Where the array would start if this block held it all, which may lie outside its memory.
static Val start_of(const Runner *r, const Variable *v) {
    Emitter *e = r->e;
    if (!v->resident) return device_address(r, v->field);
    Val bytes_before = mul_int(e, first_held(r, v->resident), scalar_bytes(type_of(r, v)));
    Val offset = sub(e, get(e, place_of(r, v->field)), bytes_before);
    return LLVMBuildGEP2(e->builder, e->i8, simt_dynamic_shared(e), &offset, 1, "");
}

// The elements of a resident that this block holds, each by the thread that a map would give it to. With no source,
// they become zeros.
static void copy_held(const Runner *r, const Variable *v, Val to, Val from) {
    Emitter *e = r->e;
    LLVMTypeRef type = memory_type(e, type_of(r, v));
    Val first = first_held(r, v->resident);
    Val end = GROUP_WORD(r, v->resident, count);
    if (!v->resident->is_whole) end = minimum(e, end, add(e, first, GROUP_WORD(r, v->resident, share)));
    Loop step = begin_for(e, add(e, first, simt_thread(e)), end, int32(e, e->variant.block), "copy");
    Val value = from ? load(e, type, element_at(e, type, from, step.index)) : LLVMConstNull(type);
    store(e, value, element_at(e, type, to, step.index));
    end_rolled_loop(e, step);
}

// A name that the loop is the first to bind has no memory yet.
void load_residents(Runner *r) {
    Emitter *e = r->e;
    EACH (v, r->loop->variables) {
        if (!v->resident || !v->from_host) continue;
        Val address = VARIABLE_WORD(r, v, address);
        Branch bound = begin_if(e, bit_not(e, is_int(e, address, 0)), "bound");
        copy_held(r, v, start_of(r, v), address_in(e, address));
        end_if(e, bound);
    }
    crew_barrier(r, BARRIER_LIGHT);
}

void store_residents(Runner *r) {
    EACH (v, r->loop->variables)
        if (v->resident && v->lasts) copy_held(r, v, address_in(r->e, VARIABLE_WORD(r, v, result)), start_of(r, v));
}

void make_moves(Runner *r, const Step *step) {
    Emitter *e = r->e;
    EACH (move, step->moves) {
        const Variable *to = variable(r, move->to);
        if (move->kind == MOVE_SWAP) {
            Val held = get(e, place_of(r, move->to));
            set(e, place_of(r, move->to), get(e, place_of(r, move->from)));
            set(e, place_of(r, move->from), held);
        } else {
            copy_held(r, to, start_of(r, to), move->kind == MOVE_COPY ? start_of(r, variable(r, move->from)) : NULL);
        }
    }
}

// --- Members

static const Variable *mirrored(const Runner *r, const Member *member, int buffer) {
    bool is_mirrored = route_of(&r->loop->lineup, member, buffer) == ROUTE_MIRROR;
    return is_mirrored ? variable(r, member->code->buffers.items[buffer].field) : NULL;
}

// The arrays of a group are filled in one loop, so that their loads are in flight together.
static void fill_mirrors_of_group(const Runner *r, const Member *member, const Resident *first, const Val *buffers) {
    Emitter *e = r->e;
    int count = member->code->buffers.count;
    Val *values = NEW_ARRAY(e->arena, Val, count);
    Loop step = begin_for(e, simt_thread(e), GROUP_WORD(r, first, count), int32(e, e->variant.block), "mirror");
    for (int i = 0; i < count; i++) {
        const Variable *v = mirrored(r, member, i);
        if (!v || v->resident->group != first->group) continue;
        LLVMTypeRef type = memory_type(e, type_of(r, v));
        values[i] = load(e, type, dealt_element(e, type, dealt_array(r, v), step.index));
    }
    for (int i = 0; i < count; i++)
        if (values[i]) store(e, values[i], element_at(e, LLVMTypeOf(values[i]), buffers[i], step.index));
    end_rolled_loop(e, step);
}

// All members have their mirrors in the same memory.
static void fill_mirrors(const Runner *r, const Member *member, Val *buffers) {
    Emitter *e = r->e;
    Val offset = int32(e, TOTALS_BYTES);
    for (int i = 0; i < member->code->buffers.count; i++) {
        const Variable *v = mirrored(r, member, i);
        if (!v) continue;
        buffers[i] = element_at(e, e->i8, simt_dynamic_shared(e), offset);
        Val bytes = mul_int(e, GROUP_WORD(r, v->resident, count), scalar_bytes(type_of(r, v)));
        offset = bit_and(e, add_int(e, add(e, offset, bytes), BUFFER_ALIGNMENT - 1), int32(e, -BUFFER_ALIGNMENT));
    }
    simt_barrier(e);
    IntVec filled = {0};
    for (int i = 0; i < member->code->buffers.count; i++) {
        const Variable *v = mirrored(r, member, i);
        if (!v || ints_contain(filled, v->resident->group)) continue;
        PUSH(e->arena, filled, v->resident->group);
        fill_mirrors_of_group(r, member, v->resident, buffers);
    }
    simt_barrier(e);
}

void route_buffers(Runner *r, const Member *member, Val *buffers) {
    for (int i = 0; i < member->code->buffers.count; i++) {
        const Variable *v = variable(r, member->code->buffers.items[i].field);
        if (!v->resident) continue;
        buffers[i] = route_of(&r->loop->lineup, member, i) == ROUTE_ANY_SHARE ? dealt_array(r, v) : start_of(r, v);
    }
    if (member->mirrors) fill_mirrors(r, member, buffers);
}
