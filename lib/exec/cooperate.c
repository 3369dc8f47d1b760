// Launches a cooperative kernel: gives it memory for its arrays, and afterwards learns where they ended up.
//
// A loop's passes move their arrays among slots: buffers that the host gives, which the kernel deals out afresh as
// arrays die. So it reports which slot each join came to lie in, and the host makes that the join's storage. A stretch
// runs once, so each of its lasting arrays is simply allocated beforehand.
#include "exec/executor.h"

#include "exec/slots.h"

typedef struct {
    Run *run;
    const Cooperative *chosen;
    const Specialized *code;
    const Cooperation *loop;
    const Plan *plan;
    const Section *section; // NULL for a stretch
    Loaded loaded;
    uint64_t *words;
    int slot_count;
    Storage *slots[MAX_SLOTS]; // borrowed from the run's fields and from what it has parked
    int first_result;          // among the parked
} Launcher;

static size_t bytes_of(const Launcher *l, int field) {
    return field_bytes(l->plan, field, l->run->bindings.symbols);
}

static VariableArguments *arguments_of(const Launcher *l, const Variable *variable) {
    return (VariableArguments *)(l->words + variable->word);
}

static bool has_slots(const Variable *variable) {
    return variable->moves && !variable->resident;
}

static bool is_first_bound_inside(const Launcher *l, int field) {
    if (!l->section) return false;
    const Join *join = section_join(l->section, field);
    return l->plan->graph.fields.items[field].is_history || (join && join->sources[0] == UNBOUND_FIELD);
}

// A name that an earlier loop left unbound is a fault where it is used, which only the host can tell.
static bool all_bound(const Launcher *l) {
    EACH (variable, l->loop->variables) {
        bool is_read = variable->from_host && !is_first_bound_inside(l, variable->field);
        if (is_read && !l->run->fields[variable->field]) return false;
    }
    return true;
}

// --- Launching

static Launcher launcher_for(Run *run, const Cooperative *chosen) {
    const Specialized *code = chosen->choice.wanted.version->specialized;
    Script script = chosen->lineup.script;
    const Section *section = is_stretch(script) ? NULL : &script.plan->graph.sections.items[script.section];
    return (Launcher){run, chosen, code, code->loop, script.plan, .section = section};
}

// False if the kernel cannot run after all.
static bool begin_launch(Launcher *l) {
    Run *run = l->run;
    if (run->cannot_cooperate || !all_bound(l)) return false;
    const Cooperative *chosen = l->chosen;
    must(run,
         program_kernel(run->program, chosen->choice.wanted, chosen->dynamic_shared, &l->loaded, run->arena.error));
    l->words = clear_arguments(run, l->loop->word_count);
    return l->loaded.resident > 0;
}

// False if the assumptions of one do not hold.
static bool write_members(const Launcher *l, int grid) {
    Run *run = l->run;
    for (int i = 0; i < l->loop->lineup.members.count; i++) {
        const Member *member = &l->loop->lineup.members.items[i];
        Geometry geometry = lay_out(&run->program->context->target, member->code, member->variant,
                                    &l->chosen->choices.items[i].work, (Sizes){.grid = grid}, 0);
        MemberArguments *arguments = (MemberArguments *)(l->words + l->loop->seats[i].word);
        arguments->launches = geometry.launches;
        arguments->zeroed_bytes = geometry.zero_scratch ? (int64_t)geometry.scratch_bytes : 0;
        uint64_t *common = l->words + member_common_word(l->loop, i);
        uint64_t *uniforms = write_geometry(run, member->code, member->variant, &geometry, common);
        must(run, bindings_evaluate(&run->bindings, member->code->prologue, run->arena.error));
        if (!assumptions_hold(l->chosen->choices.items[i].wanted.version, &run->bindings)) return false;
        write_uniforms(run, member->code, uniforms);
    }
    return true;
}

// The kernel's residents are in the order of the chosen ones, whose offsets are for the sizes in hand.
static void write_homes(const Launcher *l) {
    const Lineup *lineup = &l->chosen->lineup;
    EACH (variable, l->loop->variables) {
        if (!variable->resident) continue;
        const Resident *resident = &lineup->residents.items[variable->resident - l->loop->lineup.residents.items];
        arguments_of(l, variable)->offset = (uint64_t)resident->offset;
    }
    GroupArguments *groups = (GroupArguments *)(l->words + l->loop->group_word);
    for (int i = 0; i < l->loop->group_count; i++) {
        int64_t count = l->chosen->counts.items[i];
        int64_t share = block_share(count, lineup->crew);
        groups[i] = (GroupArguments){count, share, divide_up(INT64_C(1) << 32, share)};
    }
}

static void close_gaps(const Launcher *l) {
    for (int word = 0; word < l->loop->word_count; word++)
        if (l->loop->arguments[word] >= 0) l->words[l->loop->arguments[word]] = l->words[word];
    l->run->arguments.count = argument_count(l->code, l->chosen->choice.wanted.variant);
}

// Once the variables have their arguments. False if the device refuses. That is remembered of a cluster, so that the
// next choice is of another crew.
static bool end_launch(const Launcher *l, Workload work) {
    Run *run = l->run;
    const Cooperative *chosen = l->chosen;
    const Target *target = &run->program->context->target;
    Variant variant = chosen->choice.wanted.variant;
    Sizes sizes = {.grid = cooperative_grid(target, chosen, l->loaded.resident)};
    Geometry geometry = lay_out(target, l->code, variant, &work, sizes, l->loaded.resident);
    geometry.dynamic_shared = chosen->dynamic_shared;
    write_geometry(run, l->code, variant, &geometry, l->words);
    if (!write_members(l, geometry.grid)) {
        retire_parked(run);
        return false;
    }
    write_homes(l);
    for (int i = 0; i < l->loop->symbols.count; i++)
        l->words[l->loop->symbol_word + i] = run->bindings.symbols[l->loop->symbols.items[i]].u;
    close_gaps(l);
    submit(run, &chosen->choice, &l->loaded, &geometry);
    if (!run->cannot_cooperate) return true;
    retire_parked(run);
    if (crew_is_cluster(chosen->lineup.crew)) {
        run->device->refuses_clusters = true;
        run->cannot_cooperate = false;
        forget_stretches(&run->stretches);
    }
    return false;
}

// --- Loops

static uint64_t add_slot(Launcher *l, Storage *storage) {
    l->words[l->loop->slot_word + l->slot_count] = (uintptr_t)storage->data;
    l->slots[l->slot_count] = storage;
    return UINT64_C(1) << l->slot_count++;
}

// What the loop starts from is overwritten too, if nothing else has it.
static uint64_t slots_for(Launcher *l, int field) {
    Run *run = l->run;
    size_t bytes = bytes_of(l, field);
    uint64_t slots = 0;
    EACH (variable, l->loop->variables) {
        if (!variable->moves || bytes_of(l, variable->field) != bytes) continue;
        const Storage *storage = run->fields[variable->field];
        bool donates = variable->lasts && storage && storage->references == 1;
        if (donates || !variable->from_host) slots |= arguments_of(l, variable)->slots;
    }
    for (int needed = slots_needed(l->loop, run->bindings.symbols, bytes); __builtin_popcountll(slots) < needed;) {
        Storage **slot = park(run);
        *slot = allocate_like(run, field, bytes);
        slots |= add_slot(l, *slot);
    }
    return slots;
}

static void write_variables_of_loop(Launcher *l) {
    Run *run = l->run;
    l->first_result = run->parked.count;
    EACH (variable, l->loop->variables) {
        VariableArguments *arguments = arguments_of(l, variable);
        Storage *storage = variable->from_host ? run->fields[variable->field] : NULL;
        if (storage && has_slots(variable)) arguments->slots = add_slot(l, storage);
        if (variable->lasts && !has_slots(variable)) {
            Storage **result = park(run);
            *result = allocate_like(run, variable->field, bytes_of(l, variable->field));
            arguments->result = (uintptr_t)(*result)->data;
        }
        if (storage || variable->single) arguments->address = storage ? (uintptr_t)storage->data : arguments->result;
    }
    EACH (variable, l->loop->variables) {
        if (!has_slots(variable) || variable->from_host) continue;
        arguments_of(l, variable)->slots = slots_for(l, variable->field);
        arguments_of(l, variable)->bytes = bytes_of(l, variable->field);
    }
}

// The joins come first among the variables, so their results were parked in order.
static void take_results(const Launcher *l) {
    Run *run = l->run;
    const uint64_t *slot = run->report->slots;
    int first = run->parked.count;
    int result = l->first_result;
    for (int i = 0; i < l->section->joins.count; i++) {
        bool in_slot = has_slots(&l->loop->variables.items[i]);
        Storage *storage = in_slot ? l->slots[__builtin_ctzll(*slot++)] : run->parked.items[result++];
        Storage **moved = park(run);
        *moved = storage_retain(storage);
    }
    take_joins(run, l->section, first);
}

// The most passes that its histories have room for.
static int64_t extend_histories(const Launcher *l) {
    int64_t room = ENDLESS;
    EACH (history, l->section->histories) {
        int64_t frames = extend_history(l->run, *history);
        room = MIN(room, frames);
    }
    return room;
}

static LoopSetting setting_of(Run *run, int aligned_width) {
    return (LoopSetting){&run->arena, run->program, run->code, &run->bindings, aligned_width, run->trial};
}

bool cooperate(Run *run, int section, Strategy *strategy, bool *stopped) {
    Number *symbols = run->bindings.symbols;
    Launcher l = launcher_for(run, &strategy->cooperative);
    if (!begin_launch(&l)) return false;
    if (run->may_have_faulted) must(run, run_settle(run, run->arena.error));
    take_largest_sizes(l.plan, section, symbols);
    int64_t room = extend_histories(&l);
    write_variables_of_loop(&l);
    int64_t first_pass = symbols[l.section->counter].i;
    Workload work = {.first_pass = first_pass, .passes = MIN(symbols[l.section->control].i, room) - first_pass};
    run->report->passes = 0;
    run->device_counts = run->depth == 1;
    if (!end_launch(&l, work)) {
        run->device_counts = false;
        LoopSetting setting = setting_of(run, strategy->cooperative.aligned_width);
        if (!run->cannot_cooperate) choose_strategy(&setting, section, strategy);
        return false;
    }
    must(run, run_settle(run, run->arena.error));
    symbols[l.section->counter].i = run->report->passes;
    *stopped = run->report->stopped;
    take_results(&l);
    return true;
}

// --- Stretches

static void write_variables_of_stretch(const Launcher *l) {
    Run *run = l->run;
    EACH (variable, l->loop->variables) {
        if (variable->lasts) allocate_field(run, variable->field);
        uint64_t address = variable->lasts || variable->from_host ? (uintptr_t)run->fields[variable->field]->data : 0;
        *arguments_of(l, variable) = (VariableArguments){.address = address, .result = address};
    }
}

// Of the fields that were there before it.
static void release_operands(const Launcher *l) {
    Script script = l->loop->lineup.script;
    for (int i = script.first; i < script.end; i++) {
        Action action = l->plan->actions.items[i];
        int field = action.kind == ACTION_LAUNCH    ? l->plan->kernels.items[action.subject].reused
                    : action.kind == ACTION_RELEASE ? action.subject
                                                    : NO_FIELD;
        if (field == NO_FIELD || !l->run->fields[field]) continue;
        int variable = variable_of(l->loop, field);
        if (variable < 0 || !l->loop->variables.items[variable].lasts) retire(l->run, &l->run->fields[field]);
    }
}

int run_stretch(Run *run, int first, int end) {
    LoopSetting setting = setting_of(run, 1);
    if (first == 0) review_stretches(&setting, &run->stretches);
    const Cooperative *stretch = recall_stretch(&setting, &run->stretches, first, end);
    if (!stretch) return first;
    Launcher l = launcher_for(run, stretch);
    end = stretch->lineup.script.end;
    for (int i = first; i < end; i++)
        if (l.plan->actions.items[i].kind == ACTION_UPLOAD) upload_field(run, l.plan->actions.items[i].subject);
    if (!begin_launch(&l)) return first;
    write_variables_of_stretch(&l);
    if (!end_launch(&l, (Workload){0})) return first;
    run->may_have_faulted |= cooperation_can_fault(l.loop);
    EACH (member, l.loop->lineup.members) run->fault_needs_sizes |= member->code->sites_name_late_sizes;
    retire_parked(run);
    release_operands(&l);
    return end;
}
