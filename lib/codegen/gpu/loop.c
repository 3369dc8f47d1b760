// A whole loop as one cooperative kernel: the plan's actions as code, with the members' schedules inlined. All blocks
// are resident at once (persistent threads; Gupta et al., 2012), so a barrier across the grid can stand for each
// launch, and the host is not asked whether to go on. Every thread follows the same actions:
//
//     allocate, release, join    move the bit of a slot between variables, in registers; see schedule/gpu/loop.h
//     launch                     calls the member, and then waits at a barrier, unless no block could tell
//     fetch                      reads a register
//     enter, middle, leave       become a branch or a loop
//
// The barrier is a counter in device memory (Xiao and Feng, 2010). Unlike theirs it also carries word of whether
// the run has stopped, so that all blocks leave at the same one.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "scalar/passes.h"
#include "schedule/gpu/loop.h"
#include "schedule/gpu/members.h"

#include <stddef.h>

enum {
    STOP_SHIFT = 48, // arrivals count in the bits below, and blocks that want to stop in those above
    POLL_PERIOD = 64,
};

#define MEMBER_WORD(e, member, part) argument(e, (member)->word + WORD_OF(MemberArguments, part))
#define VARIABLE_WORD(e, variable, part) argument(e, (variable)->word + WORD_OF(VariableArguments, part))

typedef struct {
    Emitter *e;
    const Cooperation *loop;
    const Graph *graph;
    Var *slots, *values; // by variable: the bit of its slot, and the value of a single one
    Var *symbols;
    Var barriers; // passed so far
    Val addresses, stops;
    LLVMBasicBlockRef stop;
    int next_member;
    bool zeroing; // and not yet past a barrier
} Runner;

static Val address_in(Emitter *e, Val word) {
    return LLVMBuildIntToPtr(e->builder, word, e->pointer, "");
}

static const Variable *variable(const Runner *r, int field) {
    return &r->loop->variables.items[variable_of(r->loop, field)];
}

static Var slot_of(const Runner *r, int field) {
    return r->slots[variable_of(r->loop, field)];
}

static Var value_of(const Runner *r, int field) {
    return r->values[variable_of(r->loop, field)];
}

static Var symbol_of(const Runner *r, int symbol) {
    int i = 0;
    while (r->loop->symbols.items[i] != symbol) i++;
    return r->symbols[i];
}

static Val address_of(const Runner *r, int field) {
    Emitter *e = r->e;
    if (!variable(r, field)->moves) return address_in(e, VARIABLE_WORD(e, variable(r, field), address));
    Val slot = sub(e, int64(e, 63), leading_zeros(e, get(e, slot_of(r, field))));
    return address_in(e, load(e, e->i64, element_at(e, e->i64, r->addresses, slot)));
}

static Val is_leader(Emitter *e) {
    return is_int(e, bit_or(e, simt_block(e), simt_thread(e)), 0);
}

static Val is_due(Emitter *e, Val count) {
    return is_int(e, bit_and(e, count, int64(e, POLL_PERIOD - 1)), POLL_PERIOD - 1);
}

// --- The barrier

// Barriers take turns with two counters, so no block can add to one that another has yet to read, and all blocks get
// the same answer on whether to stop. With `may_fault` each looks at the run's state; otherwise one does, at times.
static void grid_barrier(Runner *r, bool may_fault) {
    Emitter *e = r->e;
    Val passed = get(e, r->barriers);
    Val one = int64(e, 1);
    simt_barrier(e);
    Branch first = begin_if(e, is_int(e, simt_thread(e), 0), "arrive");
    Var arrival = var_new(e, one, "arrival");
    Branch polls = begin_if(e, may_fault ? NULL : bit_and(e, is_int(e, simt_block(e), 0), is_due(e, passed)), "poll");
    set(e, arrival, choose(e, run_is_stopped(e), int64(e, (INT64_C(1) << STOP_SHIFT) + 1), one));
    end_if(e, polls);
    Val counter = scratch_at(e, mul_int(e, bit_and(e, passed, one), SCRATCH_HEADER));
    Val all = mul(e, add(e, shift_right(e, passed, one), one), resize(e, simt_grid(e), e->i64));
    simt_release_add(e, counter, get(e, arrival));
    Loop wait = begin_loop(e, "wait");
    Val seen = simt_acquire(e, counter);
    leave_unless(e, wait, less(e, bit_and(e, seen, int64(e, (INT64_C(1) << STOP_SHIFT) - 1)), all));
    end_rolled_loop(e, wait);
    store(e, resize(e, shift_right(e, seen, int64(e, STOP_SHIFT)), e->i32), r->stops);
    end_if(e, first);
    simt_barrier(e);
    set(e, r->barriers, add(e, passed, one));
    LLVMBasicBlockRef next = new_block(e, "go_on");
    LLVMBuildCondBr(e->builder, is_int(e, load(e, e->i32, r->stops), 0), next, r->stop);
    go_on_at(e, next);
    r->zeroing = false;
}

// --- Memory

// Shares out `count` steps among all threads of the grid.
static Loop begin_across_grid(Emitter *e, Val count, const char *name) {
    Val block = int64(e, e->variant.block);
    Val first = mul_add(e, resize(e, simt_block(e), e->i64), block, resize(e, simt_thread(e), e->i64));
    return begin_for(e, first, count, mul(e, resize(e, simt_grid(e), e->i64), block), name);
}

// Memory from the pool can be written in whole words.
static void zero(Runner *r, Val address, Val bytes) {
    Emitter *e = r->e;
    Loop word = begin_across_grid(e, quotient(e, add_int(e, bytes, 7), int64(e, 8)), "zero");
    store(e, int64(e, 0), element_at(e, e->i64, address, word.index));
    end_rolled_loop(e, word);
    r->zeroing = true;
}

static void release(Runner *r, int field) {
    if (variable_of(r->loop, field) >= 0) set(r->e, slot_of(r, field), int64(r->e, 0));
}

// Of those that a variable may be given.
static Val free_slots(const Runner *r, const Variable *own) {
    Emitter *e = r->e;
    Val free = VARIABLE_WORD(e, own, slots);
    EACH (other, r->loop->variables)
        if (other->moves && other != own) free = bit_and(e, free, bit_not(e, get(e, slot_of(r, other->field))));
    return free;
}

static Val lowest_bit(Emitter *e, Val bits) {
    return bit_and(e, bits, LLVMBuildNeg(e->builder, bits, ""));
}

static void copy_field(Runner *r, int field, Val source) {
    Emitter *e = r->e;
    Scalar type = r->graph->fields.items[field].type;
    LLVMTypeRef element = memory_type(e, type);
    Val target = address_of(r, field);
    Val count = quotient(e, VARIABLE_WORD(e, variable(r, field), bytes), int64(e, scalar_bytes(type)));
    Loop step = begin_across_grid(e, count, "copy");
    store(e, load(e, element, element_at(e, element, source, step.index)), element_at(e, element, target, step.index));
    end_rolled_loop(e, step);
}

// An update keeps the old field's slot if that is free once the old field has let go.
static void inherit(Runner *r, int field, bool takes_over) {
    Emitter *e = r->e;
    int old = r->graph->fields.items[field].updates;
    Val source = address_of(r, old);
    Val old_slot = get(e, slot_of(r, old));
    if (takes_over) release(r, old);
    Val free = free_slots(r, variable(r, field));
    Val copies = is_int(e, bit_and(e, free, old_slot), 0);
    set(e, slot_of(r, field), choose(e, copies, lowest_bit(e, free), old_slot));
    bool was_zeroing = r->zeroing;
    Branch shared = begin_if(e, copies, "shared");
    copy_field(r, field, source);
    grid_barrier(r, false);
    end_if(e, shared);
    r->zeroing = was_zeroing;
}

static void allocate(Runner *r, Action action) {
    Emitter *e = r->e;
    const Field *field = &r->graph->fields.items[action.subject];
    const Variable *own = variable(r, action.subject);
    if (!own->moves) return;
    if (field->updates != NO_FIELD) {
        inherit(r, own->field, action.takes_over);
        return;
    }
    set(e, slot_of(r, own->field), lowest_bit(e, free_slots(r, own)));
    if (field->zeroed) zero(r, address_of(r, own->field), VARIABLE_WORD(e, own, bytes));
}

// What a join moves: the value of a single field, and the slot of any other.
static Var joined_part(const Runner *r, const Join *join, int field) {
    return variable(r, join->field)->single ? value_of(r, field) : slot_of(r, field);
}

// One joined field may be another's source, so all are read before any is set.
static void join(Runner *r, int number, int side) {
    const Section *section = &r->graph->sections.items[number];
    const Join *joins = section->joins.items;
    Val *moved = NEW_ARRAY(r->e->arena, Val, section->joins.count);
    for (int i = 0; i < section->joins.count; i++)
        moved[i] = get(r->e, joined_part(r, &joins[i], joins[i].sources[side]));
    for (int i = 0; i < section->joins.count; i++) set(r->e, joined_part(r, &joins[i], joins[i].field), moved[i]);
    EACH (source, r->loop->plan->sections[number].spent[side]) release(r, *source);
}

static void load_single(Runner *r, int field, Val address) {
    set(r->e, value_of(r, field), load(r->e, value_of(r, field).type, address));
}

// --- Members

static void call_member(Runner *r, int number, Val scratch, Val launch) {
    Emitter *e = r->e;
    const Member *member = &r->loop->members.items[number];
    const Specialized *code = member->code;
    int count = argument_count(code, member->variant);
    int first_buffer = first_buffer_argument(member->variant);
    int first_word = member_common_word(member);
    Val *arguments = NEW_ARRAY(e->arena, Val, count);
    for (int i = 0; i < first_buffer; i++) arguments[i] = argument(e, i < ADDRESS_WORDS ? i : first_word + i);
    arguments[WORD_OF(CommonArguments, scratch)] = scratch;
    arguments[WORD_OF(CommonArguments, launch)] = launch;
    Val *next = arguments + first_buffer;
    EACH (buffer, code->buffers)
        *next++ = buffer->in_registers ? value_of(r, buffer->field).address : address_of(r, buffer->field);
    for (int i = 0; i < code->uniform_count; i++) *next++ = argument(e, first_word + first_buffer + i);
    EACH (symbol, code->counters) *next++ = get(e, symbol_of(r, *symbol));
    Val schedule = e->members[number];
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(schedule), schedule, arguments, (unsigned)count, "");
}

typedef struct {
    const Specialized *code;
    bool found;
} Hazards;

// What one block might still be doing while another has gone on: reading an array, or leaving the common path.
static void find_hazard(void *context, Inst *inst) {
    Hazards *hazards = context;
    hazards->found |= inst->op == IR_CHECK || inst->op == IR_STOPPED ||
                      (inst->op == IR_LOAD && !hazards->code->buffers.items[inst->index].in_registers);
}

static bool has_hazards(const Specialized *code, const Function *function) {
    Hazards hazards = {code, false};
    ir_walk(function, find_hazard, &hazards);
    return hazards.found;
}

static void run_sweep(Runner *r, int number, Val scratch, bool may_fault) {
    Emitter *e = r->e;
    const Member *member = &r->loop->members.items[number];
    const Specialized *code = member->code;
    // The totals take turns too, as a fast block may write its next while a slow one still reads.
    if (code->code.fold) {
        Val side = bit_and(e, get(e, r->barriers), int64(e, 1));
        Val table_words = argument(e, member_common_word(member) + COMMON_WORDS + WORD_OF(SweepArguments, table_words));
        scratch = element_at(e, e->i64, scratch, mul(e, side, table_words));
    }
    call_member(r, number, scratch, int64(e, 0));
    grid_barrier(r, may_fault);
    if (!code->code.fold) return;
    call_member(r, number, scratch, int64(e, 1));
    if (has_hazards(code, code->code.finish) || has_hazards(code, code->code.fold->combine)) grid_barrier(r, may_fault);
}

// Any other schedule runs as if it had been launched, in as many blocks as it has work for.
static void run_launches(Runner *r, int number, Val scratch, bool may_fault) {
    Emitter *e = r->e;
    const Member *member = &r->loop->members.items[number];
    if (variant_zeroes_scratch(member->variant)) zero(r, scratch, MEMBER_WORD(e, member, zeroed_bytes));
    if (r->zeroing) grid_barrier(r, false);
    Loop launch = begin_count(e, int64(e, 0), MEMBER_WORD(e, member, launches), "launch");
    Branch has_work =
        begin_if(e, less(e, resize(e, simt_block(e), e->i64), MEMBER_WORD(e, member, common.units)), "has_work");
    call_member(r, number, scratch, launch.index);
    end_if(e, has_work);
    grid_barrier(r, may_fault);
    end_rolled_loop(e, launch);
    bool fetched = false;
    EACH (buffer, member->code->buffers) {
        if (!buffer->written || !variable(r, buffer->field)->single) continue;
        load_single(r, buffer->field, address_of(r, buffer->field));
        fetched = true;
    }
    if (fetched) grid_barrier(r, false);
}

// Nothing in the loop reads a history.
static bool stores_for_others(const Runner *r, const Specialized *code) {
    EACH (buffer, code->buffers)
        if (buffer->written && !buffer->in_registers && !r->graph->fields.items[buffer->field].is_history) return true;
    return false;
}

static void run_member(Runner *r) {
    Emitter *e = r->e;
    int number = r->next_member++;
    const Member *member = &r->loop->members.items[number];
    const Specialized *code = member->code;
    bool may_fault = code->sites.count || code->kernel->has_long_loops;
    Val scratch = address_in(e, MEMBER_WORD(e, member, common.scratch));
    if (code->kernel->reused >= 0) {
        set(e, slot_of(r, code->kernel->reuser), get(e, slot_of(r, code->kernel->reused)));
        release(r, code->kernel->reused);
    }
    if (member->variant.form == FORM_GPU_SINGLE) {
        call_member(r, number, scratch, int64(e, 0));
        if (stores_for_others(r, code) || has_hazards(code, code->code.body)) grid_barrier(r, may_fault);
    } else if (member->variant.form == FORM_GPU_SWEEP) {
        run_sweep(r, number, scratch, may_fault);
    } else {
        run_launches(r, number, scratch, may_fault);
    }
}

// --- Control

static void perform(Runner *r, int first, int end);

static void write_report(Emitter *e, size_t offset, Val value) {
    LLVMSetVolatile(store(e, value, element_at(e, e->i8, ADDRESS(e, report), int64(e, (int64_t)offset))), true);
}

static Val is_set(Runner *r, int symbol) {
    return symbol == NO_SYMBOL ? LLVMConstNull(r->e->i1)
                               : bit_not(r->e, is_int(r->e, get(r->e, symbol_of(r, symbol)), 0));
}

// Returns whether its condition ended it.
static Val run_passes(Runner *r, int number, Val first, Val end) {
    Emitter *e = r->e;
    const Section *section = &r->graph->sections.items[number];
    const SectionPlan *range = &r->loop->plan->sections[number];
    Var counter = symbol_of(r, section->counter);
    Var stopped = var_new(e, LLVMConstNull(e->i1), "stopped");
    set(e, counter, first);
    Loop pass = begin_loop(e, "pass");
    leave_unless(e, pass, bit_and(e, less(e, get(e, counter), end), bit_not(e, get(e, stopped))));
    Val barriers = get(e, r->barriers);
    Val passes = add_int(e, get(e, counter), 1);
    perform(r, range->middle + 1, range->leave);
    set(e, counter, passes);
    set(e, stopped, is_set(r, section->stop));
    // Only a barrier can cancel a loop.
    Branch unchecked = begin_if(e, bit_and(e, equal(e, barriers, get(e, r->barriers)), is_due(e, passes)), "unchecked");
    grid_barrier(r, true);
    end_if(e, unchecked);
    if (number == r->loop->section) {
        Branch reports = begin_if(e, bit_and(e, is_leader(e), is_due(e, passes)), "progress");
        write_report(e, offsetof(RunReport, passes), passes);
        end_if(e, reports);
    }
    end_rolled_loop(e, pass);
    return get(e, stopped);
}

static void run_section(Runner *r, int number) {
    Emitter *e = r->e;
    const Section *section = &r->graph->sections.items[number];
    const SectionPlan *range = &r->loop->plan->sections[number];
    if (section->loops) {
        perform(r, range->enter + 1, range->middle);
        run_passes(r, number, int64(e, 0), get(e, symbol_of(r, section->control)));
        return;
    }
    Branch taken = begin_if(e, is_set(r, section->control), "taken");
    perform(r, range->enter + 1, range->middle);
    begin_else(e, &taken);
    perform(r, range->middle + 1, range->leave);
    end_if(e, taken);
}

static void perform(Runner *r, int first, int end) {
    for (int i = first; i < end; i++) {
        Action action = r->loop->plan->actions.items[i];
        const Symbol *symbol = subject_is_symbol(action) ? &r->graph->symbols.items[action.subject] : NULL;
        if (symbol && symbol->kind == SYMBOL_FETCHED)
            set(r->e, symbol_of(r, action.subject), get(r->e, value_of(r, symbol->field)));
        switch (action.kind) {
        case ACTION_ALLOCATE: allocate(r, action); break;
        case ACTION_LAUNCH: run_member(r); break;
        case ACTION_RELEASE: release(r, action.subject); break;
        case ACTION_JOIN: join(r, action.subject, action.side); break;
        case ACTION_ENTER:
            run_section(r, action.subject);
            i = r->loop->plan->sections[action.subject].leave;
            break;
        default: break;
        }
    }
}

// --- Entering and leaving

static void enter(Runner *r) {
    Emitter *e = r->e;
    const Cooperation *loop = r->loop;
    for (int i = 0; i < loop->variables.count; i++) {
        const Variable *v = &loop->variables.items[i];
        r->slots[i] = var_new(e, v->from_host ? VARIABLE_WORD(e, v, slots) : int64(e, 0), "slot");
        r->values[i] = var_new(e, LLVMConstNull(memory_type(e, r->graph->fields.items[v->field].type)), "single");
        if (v->single && v->from_host) load_single(r, v->field, address_in(e, VARIABLE_WORD(e, v, address)));
    }
    for (int i = 0; i < loop->symbols.count; i++)
        r->symbols[i] = var_new(e, argument(e, loop->symbol_word + i), "symbol");
    Branch first = begin_if(e, is_int(e, simt_thread(e), 0), "first_thread");
    for (int i = 0; i < loop->slot_count; i++)
        store(e, argument(e, loop->slot_word + i), element_at(e, e->i64, r->addresses, int32(e, i)));
    end_if(e, first);
    simt_barrier(e);
}

static void leave(Runner *r, Val stopped) {
    Emitter *e = r->e;
    const Section *section = &r->graph->sections.items[r->loop->section];
    Branch leader = begin_if(e, is_leader(e), "leader");
    write_report(e, offsetof(RunReport, passes), get(e, symbol_of(r, section->counter)));
    write_report(e, offsetof(RunReport, stopped), resize(e, stopped, e->i64));
    size_t offset = offsetof(RunReport, slots);
    EACH (join, section->joins) {
        const Variable *v = variable(r, join->field);
        if (v->single) store(e, get(e, value_of(r, v->field)), address_in(e, VARIABLE_WORD(e, v, result)));
        if (!v->single) write_report(e, offset, get(e, slot_of(r, v->field)));
        if (!v->single) offset += sizeof(uint64_t);
    }
    end_if(e, leader);
}

void gpu_loop(Emitter *e) {
    const Cooperation *loop = e->kernel->loop;
    Runner r = {.e = e,
                .loop = loop,
                .graph = &loop->plan->graph,
                .slots = NEW_ARRAY(e->arena, Var, loop->variables.count),
                .values = NEW_ARRAY(e->arena, Var, loop->variables.count),
                .symbols = NEW_ARRAY(e->arena, Var, loop->symbols.count),
                .barriers = var_new(e, int64(e, 0), "barriers"),
                .addresses = simt_shared(e, 8 * MAX(loop->slot_count, 1), "addresses"),
                .stops = simt_shared(e, 4, "stops"),
                .stop = new_block(e, "stop")};
    enter(&r);
    Val first = OWN_WORD(e, LoopArguments, first_pass, 0);
    Val end = OWN_WORD(e, LoopArguments, end_pass, 0);
    leave(&r, run_passes(&r, loop->section, first, end));
    LLVMBuildBr(e->builder, r.stop);
    go_on_at(e, r.stop);
}
