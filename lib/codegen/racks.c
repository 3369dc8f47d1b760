#include "codegen/racks.h"

#include "codegen/gpu/simt.h"
#include "codegen/vectors.h"
#include "schedule/scratch_homes.h"

// One thread's part of a rack.
typedef struct {
    Emitter *e;
    Scalar type;
    Val first_cell;
    Val cells;     // of a slot
    Val slot_size; // in cells
} Shelf;

static const SlotPlan *slots_of(const Item *item) {
    const SlotPlan *plans = item->e->kernel->slot_plans;
    return plans[0].function == item->function ? &plans[0] : &plans[1];
}

static Val rack_argument(const Emitter *e, int word) {
    return argument(e, argument_count(e->kernel, e->variant) - WORDS_IN(RackArguments) + word);
}

static int interleaving(const Emitter *e) {
    return scratch_interleaving(e->target, e->variant);
}

static Val cells_of(Emitter *e, const Rack *rack) {
    return ir_is_const(rack->cells) ? int64(e, rack->cells->value.i) : uniform_word(e, rack->cells->index);
}

static Val slot_bytes(Emitter *e, const Rack *rack) {
    Val bytes = mul_int(e, maximum(e, cells_of(e, rack), int64(e, 1)), scalar_bytes(rack->type));
    return bit_and(e, add_int(e, bytes, RACK_ALIGNMENT - 1), int64(e, -RACK_ALIGNMENT));
}

static Val racks_of_group(Emitter *e) {
    Val first = rack_argument(e, WORD_OF(RackArguments, first_byte));
    if (e->variant.has_scratch_on_chip) return element_at(e, e->i8, simt_dynamic_shared(e), first);
    Val group = target_is_gpu(e->target) ? resize(e, simt_block(e), e->i64) : e->worker;
    Val offset = mul_add(e, group, rack_argument(e, WORD_OF(RackArguments, bytes_a_group)), first);
    return element_at(e, e->i8, ADDRESS(e, scratch), offset);
}

static Shelf shelf_of(const Item *item, const Inst *array) {
    Emitter *e = item->e;
    const Rack *rack = &e->kernel->racks.items[slots_of(item)->racks[array->id]];
    Val before = int64(e, 0);
    for (const Rack *earlier = e->kernel->racks.items; earlier < rack; earlier++)
        before = mul_add(e, slot_bytes(e, earlier), int64(e, earlier->slots), before);
    Val first = element_at(e, e->i8, racks_of_group(e), mul_int(e, before, interleaving(e)));
    Val lane = target_is_gpu(e->target) ? simt_thread(e) : item->lane;
    if (lane) first = element_at(e, memory_type(e, rack->type), first, lane);
    return (Shelf){e, rack->type, first, cells_of(e, rack),
                   quotient(e, slot_bytes(e, rack), int64(e, scalar_bytes(rack->type)))};
}

static Val cell_at(const Shelf *shelf, Val slot, Val subscript) {
    Emitter *e = shelf->e;
    LLVMTypeRef cell = LLVMArrayType2(memory_type(e, shelf->type), (uint64_t)interleaving(e));
    Val array = element_at(e, cell, shelf->first_cell, mul(e, resize(e, slot, e->i64), shelf->slot_size));
    return element_at(e, cell, array, subscript);
}

static Val read_cell(const Shelf *shelf, Val slot, Val subscript) {
    Val value;
    read_vector(shelf->e, shelf->type, cell_at(shelf, slot, subscript), 1, &value);
    return value;
}

static void write_cell(const Shelf *shelf, Val slot, Val subscript, Val value) {
    write_vector(shelf->e, shelf->type, cell_at(shelf, slot, subscript), 1, &value);
}

// --- Slots

static bool share_a_rack(const Item *item, const Inst *a, const Inst *b) {
    return slots_of(item)->racks[a->id] == slots_of(item)->racks[b->id];
}

static Val with_slot(Emitter *e, Val taken, Val slot) {
    return bit_or(e, taken, shift_left(e, int64(e, 1), resize(e, slot, e->i64)));
}

// A bit for each slot that a new array like `like` cannot have. LLVM mostly finds that this is a constant.
static Val busy_slots(const Item *item, const Inst *claimer, const Inst *like) {
    Val taken = int64(item->e, 0);
    EACH (array, slots_of(item)->claims[claimer->id].busy)
        if (share_a_rack(item, *array, like)) taken = with_slot(item->e, taken, item->values[(*array)->id]);
    return taken;
}

static Val first_free_slot(Emitter *e, Val taken) {
    Val operands[] = {bit_not(e, taken), LLVMConstAllOnes(e->i1)};
    return resize(e, call_intrinsic(e, "llvm.cttz", e->i64, 1, operands, 2), e->i32);
}

// Each cell becomes `fill`, or if that is NULL, what slot `source` holds.
static void fill_slot(const Shelf *shelf, Val slot, Val fill, Val source) {
    Loop cell = begin_count(shelf->e, int64(shelf->e, 0), shelf->cells, fill ? "fill" : "copy");
    write_cell(shelf, slot, cell.index, fill ? fill : read_cell(shelf, source, cell.index));
    end_loop(shelf->e, cell);
}

void copy_shared_arrays(Item *item, const Inst *taker, Val *operands) {
    const bool *copies = item->e->kernel->racks.count && slots_of(item)->function == item->function
                             ? slots_of(item)->claims[taker->id].copies
                             : NULL;
    for (int i = 0; copies && i < taker->arg_count; i++) {
        if (!copies[i]) continue;
        Val taken = busy_slots(item, taker, taker->args[i]);
        for (int earlier = 0; earlier < i; earlier++)
            if (copies[earlier] && share_a_rack(item, taker->args[earlier], taker->args[i]))
                taken = with_slot(item->e, taken, operands[earlier]);
        Shelf shelf = shelf_of(item, taker->args[i]);
        Val slot = first_free_slot(item->e, taken);
        if (!item->is_chunk) fill_slot(&shelf, slot, NULL, operands[i]);
        operands[i] = slot;
    }
}

Val emit_scratch_operation(Item *item, const Inst *inst, Val *operands) {
    Shelf shelf = shelf_of(item, inst->op == IR_SCRATCH ? inst : inst->args[0]);
    if (inst->op == IR_READ) return read_cell(&shelf, operands[0], operands[1]);
    if (inst->op == IR_WRITE) {
        copy_shared_arrays(item, inst, operands);
        if (!item->is_chunk) write_cell(&shelf, operands[0], operands[1], operands[2]);
        return operands[0];
    }
    Val slot = first_free_slot(item->e, busy_slots(item, inst, inst));
    if (!item->is_chunk) fill_slot(&shelf, slot, operands[1], NULL);
    return slot;
}
