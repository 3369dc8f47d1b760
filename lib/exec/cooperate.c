// Runs a loop as one cooperative kernel: gives it slots for its arrays, and afterwards learns where they ended up.
#include "exec/executor.h"

typedef struct {
    Run *run;
    const Cooperation *loop;
    const Plan *plan;
    const Section *section;
    uint64_t *words;
    int slot_count;
    Storage *slots[MAX_SLOTS]; // borrowed from the run's fields and from what it has parked
    int first_result;          // among the parked
} Team;

static size_t bytes_of(const Team *t, int field) {
    return field_bytes(t->plan, field, t->run->bindings.symbols);
}

static VariableArguments *arguments_of(const Team *t, const Variable *variable) {
    return (VariableArguments *)(t->words + variable->word);
}

static const Join *own_join(const Team *t, int field) {
    EACH (join, t->section->joins)
        if (join->field == field) return join;
    return NULL;
}

// A name that an earlier loop left unbound is a fault where it is used, which only the host can tell.
static bool all_bound(const Team *t) {
    EACH (variable, t->loop->variables) {
        const Join *join = own_join(t, variable->field);
        bool unread =
            (join && join->sources[0] == UNBOUND_FIELD) || t->plan->graph.fields.items[variable->field].is_history;
        if (variable->from_host && !unread && !t->run->fields[variable->field]) return false;
    }
    return true;
}

// --- Slots

static uint64_t add_slot(Team *t, Storage *storage) {
    t->words[t->loop->slot_word + t->slot_count] = (uintptr_t)storage->data;
    t->slots[t->slot_count] = storage;
    return UINT64_C(1) << t->slot_count++;
}

static void set_live(const Team *t, uint64_t *live, int field, size_t bytes, bool is_live) {
    int number = 0; // among those that move
    EACH (variable, t->loop->variables) {
        if (variable->field == field && variable->moves && bytes_of(t, field) == bytes)
            *live = is_live ? *live | UINT64_C(1) << number : *live & ~(UINT64_C(1) << number);
        number += variable->moves;
    }
}

typedef struct {
    size_t bytes;
    uint64_t live; // a bit for each variable that moves
    int most;
} Census;

static void count_action(const Team *t, Census *c, Action action) {
    const Kernel *kernel = action.kind == ACTION_LAUNCH ? &t->plan->kernels.items[action.subject] : NULL;
    if (action.kind == ACTION_ALLOCATE && action.takes_over)
        set_live(t, &c->live, t->plan->graph.fields.items[action.subject].updates, c->bytes, false);
    if (action.kind == ACTION_ALLOCATE || action.kind == ACTION_RELEASE)
        set_live(t, &c->live, action.subject, c->bytes, action.kind == ACTION_ALLOCATE);
    if (action.kind == ACTION_ALLOCATE) c->most = MAX(c->most, __builtin_popcountll(c->live));
    if (kernel && kernel->reused >= 0) {
        set_live(t, &c->live, kernel->reused, c->bytes, false);
        set_live(t, &c->live, kernel->reuser, c->bytes, true);
    }
    if (action.kind != ACTION_JOIN) return;
    EACH (source, t->plan->sections[action.subject].spent[action.side]) set_live(t, &c->live, *source, c->bytes, false);
    EACH (join, t->plan->graph.sections.items[action.subject].joins) set_live(t, &c->live, join->field, c->bytes, true);
}

static void count_actions(const Team *t, Census *c, int first, int end) {
    for (int i = first; i < end; i++) {
        Action action = t->plan->actions.items[i];
        count_action(t, c, action);
        if (action.kind != ACTION_ENTER || t->plan->graph.sections.items[action.subject].loops) continue;
        const SectionPlan *branch = &t->plan->sections[action.subject];
        uint64_t before = c->live;
        count_actions(t, c, branch->enter + 1, branch->middle);
        uint64_t after_first_arm = c->live;
        c->live = before;
        count_actions(t, c, branch->middle, branch->leave);
        c->live |= after_first_arm;
        i = branch->leave;
    }
}

// The most arrays of one size that a pass has at once. Names that share memory count apart, which leaves a slot for
// the copy that an update of one of them makes.
static int slots_needed(const Team *t, size_t bytes) {
    const SectionPlan *range = &t->plan->sections[t->loop->section];
    Census census = {.bytes = bytes};
    EACH (join, t->section->joins) set_live(t, &census.live, join->field, bytes, true);
    count_actions(t, &census, range->middle, range->leave);
    return census.most;
}

// What the loop starts from is overwritten too, if nothing else has it.
static uint64_t slots_for(Team *t, int field) {
    Run *run = t->run;
    size_t bytes = bytes_of(t, field);
    uint64_t slots = 0;
    EACH (variable, t->loop->variables) {
        if (!variable->moves || bytes_of(t, variable->field) != bytes) continue;
        const Storage *storage = run->fields[variable->field];
        bool donates = variable->from_host && own_join(t, variable->field) && storage && storage->references == 1;
        if (donates || !variable->from_host) slots |= arguments_of(t, variable)->slots;
    }
    for (int needed = slots_needed(t, bytes); __builtin_popcountll(slots) < needed;) {
        Storage **slot = park(run);
        *slot = allocate_like(run, field, bytes);
        slots |= add_slot(t, *slot);
    }
    return slots;
}

// Returns the most passes that the histories have room for.
static int64_t write_variables(Team *t) {
    Run *run = t->run;
    int64_t room = ENDLESS;
    EACH (history, t->section->histories) {
        int64_t frames = extend_history(run, *history);
        room = MIN(room, frames);
    }
    t->first_result = run->parked.count;
    EACH (variable, t->loop->variables) {
        VariableArguments *arguments = arguments_of(t, variable);
        Storage *storage = variable->from_host ? run->fields[variable->field] : NULL;
        if (storage && variable->moves) arguments->slots = add_slot(t, storage);
        if (variable->single && own_join(t, variable->field)) {
            Storage **result = park(run);
            *result = allocate_like(run, variable->field, bytes_of(t, variable->field));
            arguments->result = arguments->address = (uintptr_t)(*result)->data;
        }
        if (storage) arguments->address = (uintptr_t)storage->data;
    }
    EACH (variable, t->loop->variables) {
        if (!variable->moves || variable->from_host) continue;
        arguments_of(t, variable)->slots = slots_for(t, variable->field);
        arguments_of(t, variable)->bytes = bytes_of(t, variable->field);
    }
    return room;
}

// The joins come first among the variables, so their results were parked in order.
static void take_results(Team *t) {
    Run *run = t->run;
    const uint64_t *slot = run->report->slots;
    int first = run->parked.count;
    int result = t->first_result;
    EACH (join, t->section->joins) {
        Storage *storage = field_is_single(&t->plan->graph, join->field) ? run->parked.items[result++]
                                                                         : t->slots[__builtin_ctzll(*slot++)];
        Storage **moved = park(run);
        *moved = storage_retain(storage);
    }
    take_joins(run, t->section, first);
}

// --- Launching

static void write_members(Team *t, const Strategy *strategy, int grid) {
    Run *run = t->run;
    for (int i = 0; i < t->loop->members.count; i++) {
        const Member *member = &t->loop->members.items[i];
        Geometry geometry = lay_out(&run->program->context->target, member->code, member->variant,
                                    &strategy->choices.items[i].work, (Sizes){.grid = grid}, 0);
        MemberArguments *arguments = (MemberArguments *)(t->words + member->word);
        arguments->launches = geometry.launches;
        arguments->zeroed_bytes = geometry.zero_scratch ? (int64_t)geometry.scratch_bytes : 0;
        uint64_t *common = t->words + member_common_word(member);
        uint64_t *uniforms = write_geometry(run, member->code, member->variant, &geometry, common);
        must(run, bindings_evaluate(&run->bindings, member->code->prologue, run->arena.error));
        write_uniforms(run, member->code, uniforms);
    }
}

bool cooperate(Run *run, int section, const Strategy *strategy, bool *stopped) {
    const Specialized *code = strategy->choice.wanted.version->specialized;
    const Plan *plan = run->code->plan;
    Team t = {run, code->loop, plan, .section = &plan->graph.sections.items[section]};
    Number *symbols = run->bindings.symbols;
    if (run->cannot_cooperate || !all_bound(&t)) return false;
    if (run->may_have_faulted) must(run, run_settle(run, run->arena.error));
    take_largest_sizes(plan, section, symbols);
    Loaded loaded;
    must(run,
         program_kernel(run->program, strategy->choice.wanted, strategy->dynamic_shared, &loaded, run->arena.error));
    if (!loaded.resident) return false;

    const Target *target = &run->program->context->target;
    Variant variant = strategy->choice.wanted.variant;
    t.words = clear_arguments(run, argument_count(code, variant));
    int64_t room = write_variables(&t);
    int64_t first_pass = symbols[t.section->counter].i;
    Workload work = {.first_pass = first_pass, .passes = MIN(symbols[t.section->control].i, room) - first_pass};
    Sizes sizes = {.grid = cooperative_grid(target, strategy, loaded.resident)};
    Geometry geometry = lay_out(target, code, variant, &work, sizes, loaded.resident);
    geometry.dynamic_shared = strategy->dynamic_shared;
    write_geometry(run, code, variant, &geometry, t.words);
    write_members(&t, strategy, geometry.grid);
    for (int i = 0; i < t.loop->symbols.count; i++)
        t.words[t.loop->symbol_word + i] = symbols[t.loop->symbols.items[i]].u;
    run->report->passes = 0;
    run->device_counts = run->depth == 1;
    submit(run, &strategy->choice, &loaded, &geometry);
    if (run->cannot_cooperate) {
        run->device_counts = false;
        retire_parked(run);
        return false;
    }
    must(run, run_settle(run, run->arena.error));
    symbols[t.section->counter].i = run->report->passes;
    *stopped = run->report->stopped;
    take_results(&t);
    return true;
}
