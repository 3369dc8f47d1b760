// A whole loop, or a stretch of small steps, as one cooperative kernel: the plan's actions as code, with the members'
// schedules inlined. All blocks are resident at once (persistent threads; Gupta et al., 2012), so a barrier can stand
// for each launch, and the host is not asked whether to go on. Every thread follows the same actions:
//
//     allocate, release, join    move slots (slots.c) or buffers on the chip (homes.c) between variables, in registers
//     launch                     calls the member, after a barrier if schedule/gpu/barriers.c has put one there
//     fetch                      reads a register
//     enter, middle, leave       become a branch or a loop
//
// A thread that faults goes on with zeros, as in any kernel. Every so many passes all ask whether the run has stopped.
#include "codegen/gpu/runner.h"
#include "codegen/gpu/schedules.h"

#include "scalar/passes.h"
#include "schedule/gpu/barriers.h"
#include "schedule/gpu/members.h"

#include <stddef.h>

static Var symbol_of(const Runner *r, int symbol) {
    int i = 0;
    while (r->loop->symbols.items[i] != symbol) i++;
    return r->symbols[i];
}

static void load_single(Runner *r, int field, Val address) {
    set(r->e, value_of(r, field), load(r->e, value_of(r, field).type, address));
}

// One joined field may be another's source, so all are read before any is set.
static void join_singles(Runner *r, Action action) {
    const Section *section = &r->plan->graph.sections.items[action.subject];
    const Join *joins = section->joins.items;
    Val *moved = NEW_ARRAY(r->e->arena, Val, section->joins.count);
    for (int i = 0; i < section->joins.count; i++) moved[i] = get(r->e, value_of(r, joins[i].sources[action.side]));
    for (int i = 0; i < section->joins.count; i++) set(r->e, value_of(r, joins[i].field), moved[i]);
}

// --- Polls

static void write_report(Emitter *e, size_t offset, Val value) {
    LLVMSetVolatile(store(e, value, element_at(e, e->i8, ADDRESS(e, report), int64(e, (int64_t)offset))), true);
}

static void report_passes(Runner *r) {
    const Section *section = &r->plan->graph.sections.items[r->loop->lineup.script.section];
    write_report(r->e, offsetof(RunReport, passes), get(r->e, symbol_of(r, section->counter)));
}

static void poll_run(Runner *r) {
    leave_if_stopped(r);
    Branch leader = begin_if(r->e, is_first_of_grid(r->e), "progress");
    report_passes(r);
    end_if(r->e, leader);
}

static void poll_at_times(Runner *r) {
    Emitter *e = r->e;
    Val passes = add(e, get(e, r->passes), int32(e, 1));
    set(e, r->passes, passes);
    Val is_due = is_int(e, bit_and(e, passes, int32(e, POLL_PERIOD - 1)), POLL_PERIOD - 1);
    Branch due = begin_if(e, unlikely(e, is_due), "due");
    poll_run(r);
    end_if(e, due);
}

// --- Members

static void call_member(Runner *r, int number, Val scratch, Val launch) {
    Emitter *e = r->e;
    const Member *member = &r->loop->lineup.members.items[number];
    const Specialized *code = member->code;
    int count = argument_count(code, member->variant);
    int first_buffer = first_buffer_argument(member->variant);
    int first_word = member_common_word(r->loop, number);
    Val *arguments = NEW_ARRAY(e->arena, Val, count);
    for (int i = 0; i < first_buffer; i++) arguments[i] = word_at(r, i < ADDRESS_WORDS ? i : first_word + i);
    arguments[WORD_OF(CommonArguments, scratch)] = scratch;
    arguments[WORD_OF(CommonArguments, launch)] = launch;
    arguments[WORD_OF(CommonArguments, passes_begun)] = r->passes_begun;
    Val *next = arguments + first_buffer;
    route_buffers(r, member, next);
    EACH (buffer, code->buffers) {
        if (!*next)
            *next = buffer->in_registers ? value_of(r, buffer->field).address : device_address(r, buffer->field);
        next++;
    }
    for (int i = 0; i < code->uniform_count; i++) *next++ = word_at(r, first_word + first_buffer + i);
    EACH (symbol, code->counters) *next++ = get(e, symbol_of(r, *symbol));
    Val schedule = e->members[number];
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(schedule), schedule, arguments, (unsigned)count, "");
}

// Folds take turns with two places for the blocks' totals, as a fast block may write its next while a slow one still
// reads. Returns the first of `count` turns.
static Val take_turns(Runner *r, int count) {
    Emitter *e = r->e;
    Val folds = get(e, r->folds);
    set(e, r->folds, add(e, folds, int32(e, count)));
    return resize(e, bit_and(e, folds, int32(e, 1)), e->i64);
}

static void run_fold_in_sweep(Runner *r, int number, Val scratch) {
    Emitter *e = r->e;
    int own_word = member_common_word(r->loop, number) + COMMON_WORDS;
    Val table_words = word_at(r, own_word + WORD_OF(SweepArguments, table_words));
    Val table = element_at(e, e->i64, scratch, mul(e, take_turns(r, 1), table_words));
    call_member(r, number, table, int64(e, 0));
    crew_barrier(r, BARRIER_FULL);
    call_member(r, number, table, int64(e, 1));
}

// Any other schedule runs as if it had been launched, in as many blocks as it has work for.
static void run_launches(Runner *r, int number, Val scratch) {
    Emitter *e = r->e;
    const Member *member = &r->loop->lineup.members.items[number];
    if (variant_zeroes_scratch(member->variant)) {
        Val bytes = MEMBER_WORD(r, number, zeroed_bytes);
        Branch zeroes = begin_if(e, bit_not(e, is_int(e, bytes, 0)), "zeroes");
        zero_device_memory(r, scratch, bytes);
        crew_barrier(r, BARRIER_FULL);
        end_if(e, zeroes);
    }
    Loop launch = begin_count(e, int64(e, 0), MEMBER_WORD(r, number, launches), "launch");
    Val block = resize(e, simt_block(e), e->i64);
    Branch has_work = begin_if(e, less(e, block, MEMBER_WORD(r, number, common.units)), "has_work");
    call_member(r, number, scratch, launch.index);
    end_if(e, has_work);
    crew_barrier(r, BARRIER_FULL);
    end_rolled_loop(e, launch);
    Branch idle = begin_if(e, is_int(e, MEMBER_WORD(r, number, launches), 0), "idle");
    crew_barrier(r, BARRIER_FULL); // which the steps that follow count on
    end_if(e, idle);
    EACH (buffer, member->code->buffers)
        if (buffer->written && variable(r, buffer->field)->single)
            load_single(r, buffer->field, device_address(r, buffer->field));
}

// A long loop in a block leaves when the run stops, and not in all threads at once. Their registers then disagree.
static bool may_part_ways(const Member *member) {
    const Code *code = &member->code->code;
    if (member->variant.form == FORM_GPU_SINGLE) return ir_count(code->body, IR_STOPPED);
    bool finishes_alike = code->fold && is_sweep(member->code->kernel);
    return finishes_alike && (ir_count(code->finish, IR_STOPPED) || ir_count(code->fold->combine, IR_STOPPED));
}

static void run_member(Runner *r, int number) {
    Emitter *e = r->e;
    const Member *member = &r->loop->lineup.members.items[number];
    Val scratch = address_in(e, MEMBER_WORD(r, number, common.scratch));
    bool folds_all = member->code->code.fold && is_sweep(member->code->kernel);
    if (runs_as_launched(member))
        run_launches(r, number, scratch);
    else if (folds_all && member->variant.form == FORM_GPU_SWEEP)
        run_fold_in_sweep(r, number, scratch);
    else
        call_member(r, number, scratch, take_turns(r, folds_all + member->code->code.collectives.count));
    if (may_part_ways(member)) poll_run(r);
}

// --- Control

static void perform(Runner *r, int first, int end);

static Val is_set(Runner *r, int symbol) {
    return symbol == NO_SYMBOL ? LLVMConstNull(r->e->i1)
                               : bit_not(r->e, is_int(r->e, get(r->e, symbol_of(r, symbol)), 0));
}

// Returns whether its condition ended it. The loops of a stretch are too short to need cancelling.
static Val run_passes(Runner *r, int number, Val first, Val end) {
    Emitter *e = r->e;
    const Section *section = &r->plan->graph.sections.items[number];
    const SectionPlan *range = &r->plan->sections[number];
    Var counter = symbol_of(r, section->counter);
    Var stopped = var_new(e, LLVMConstNull(e->i1), "stopped");
    set(e, counter, first);
    Loop pass = begin_loop(e, "pass");
    leave_unless(e, pass, bit_and(e, less(e, get(e, counter), end), bit_not(e, get(e, stopped))));
    Val passes = add_int(e, get(e, counter), 1);
    Val outer_passes = r->passes_begun;
    r->passes_begun = passes;
    perform(r, range->middle + 1, range->leave);
    r->passes_begun = outer_passes;
    set(e, counter, passes);
    set(e, stopped, is_set(r, section->stop));
    if (!is_stretch(r->loop->lineup.script)) poll_at_times(r);
    end_rolled_loop(e, pass);
    return get(e, stopped);
}

static void run_section(Runner *r, int number) {
    Emitter *e = r->e;
    const Section *section = &r->plan->graph.sections.items[number];
    const SectionPlan *range = &r->plan->sections[number];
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

// A size that comes of a fault may be anything, and later steps trust it.
static void fetch(Runner *r, int number) {
    const Graph *graph = &r->plan->graph;
    const Symbol *symbol = &graph->symbols.items[number];
    if (symbol->kind != SYMBOL_FETCHED || variable_of(r->loop, symbol->field) < 0) return;
    set(r->e, symbol_of(r, number), get(r->e, value_of(r, symbol->field)));
    bool is_size = !is_stretch(r->loop->lineup.script);
    EACH (section, graph->sections) is_size &= section->control != number && section->stop != number;
    if (is_size && cooperation_can_fault(r->loop)) poll_run(r);
}

static void perform(Runner *r, int first, int end) {
    for (int i = first; i < end; i++) {
        Action action = r->plan->actions.items[i];
        const Step *step = step_of(r->loop, i);
        crew_barrier(r, step->before);
        if (r->crew.on_chip)
            make_moves(r, step);
        else
            move_slots(r, action);
        crew_barrier(r, step->before_member);
        if (subject_is_symbol(action)) fetch(r, action.subject);
        if (action.kind == ACTION_LAUNCH) run_member(r, step->member);
        if (action.kind == ACTION_JOIN) join_singles(r, action);
        if (action.kind != ACTION_ENTER) continue;
        run_section(r, action.subject);
        i = r->plan->sections[action.subject].leave;
    }
}

// --- Entering and leaving

static Val first_place(const Runner *r, const Variable *v) {
    if (v->resident) return resize(r->e, VARIABLE_WORD(r, v, offset), r->e->i32);
    return v->from_host ? SLOTS_WORD(r, v) : LLVMConstNull(r->place);
}

static void enter(Runner *r) {
    Emitter *e = r->e;
    const Cooperation *loop = r->loop;
    for (int i = 0; i < loop->variables.count; i++) {
        const Variable *v = &loop->variables.items[i];
        r->places[i] = var_new(e, first_place(r, v), "place");
        r->values[i] = var_new(e, LLVMConstNull(memory_type(e, r->plan->graph.fields.items[v->field].type)), "single");
        if (v->single && v->from_host) load_single(r, v->field, address_in(e, VARIABLE_WORD(r, v, address)));
    }
    for (int i = 0; i < loop->symbols.count; i++)
        r->symbols[i] = var_new(e, word_at(r, loop->symbol_word + i), "symbol");
    (r->crew.on_chip ? load_residents : open_slots)(r);
}

// `stopped` is NULL for a stretch.
static void leave(Runner *r, Val stopped) {
    Emitter *e = r->e;
    crew_barrier(r, r->loop->last_barrier);
    store_residents(r);
    Branch leader = begin_if(e, is_first_of_grid(e), "leader");
    if (stopped) report_passes(r);
    if (stopped) write_report(e, offsetof(RunReport, stopped), resize(e, stopped, e->i64));
    size_t offset = offsetof(RunReport, slots);
    EACH (v, r->loop->variables) {
        if (!v->lasts || v->resident) continue;
        if (v->single) store(e, get(e, value_of(r, v->field)), address_in(e, VARIABLE_WORD(r, v, result)));
        if (!v->single) write_report(e, offset, resize(e, get(e, place_of(r, v->field)), e->i64));
        if (!v->single) offset += sizeof(uint64_t);
    }
    end_if(e, leader);
}

void gpu_loop(Emitter *e) {
    const Cooperation *loop = e->kernel->loop;
    Script script = loop->lineup.script;
    Runner r = {.e = e,
                .loop = loop,
                .plan = script.plan,
                .crew = loop->lineup.crew,
                .place = loop->slot_count > 32 ? e->i64 : e->i32,
                .places = NEW_ARRAY(e->arena, Var, loop->variables.count),
                .values = NEW_ARRAY(e->arena, Var, loop->variables.count),
                .symbols = NEW_ARRAY(e->arena, Var, loop->symbols.count),
                .arrivals = var_new(e, int32(e, 0), "arrivals"),
                .folds = var_new(e, int32(e, 0), "folds"),
                .passes = var_new(e, int32(e, 0), "passes"),
                .passes_begun = COMMON_WORD(e, passes_begun),
                .stop = new_block(e, "stop")};
    enter(&r);
    Val first = OWN_WORD(e, LoopArguments, first_pass, 0);
    Val end = OWN_WORD(e, LoopArguments, end_pass, 0);
    if (is_stretch(script)) perform(&r, script.first, script.end);
    leave(&r, is_stretch(script) ? NULL : run_passes(&r, script.section, first, end));
    LLVMBuildBr(e->builder, r.stop);
    go_on_at(e, r.stop);
}
