// Two accesses to the same memory, of which one is a store, need a barrier between them, unless one thread makes both.
// That is so if both are at the position, in members that give each position to the same thread:
//
//     y = x + 1           stores y at the position
//     s = sum(y * y)      loads y at the position: no barrier, though the fold has one of its own
//     z = y[1] / s        loads y elsewhere, after the fold's barrier: none again
//     x = z[1]            a barrier first
//
// So a walk through the actions carries, for each variable, who has loaded and who has stored it since the last
// barrier, and puts in a barrier just before an access that would clash. Where paths meet, what they carry is merged,
// and the walk is made again until the start of no loop learns anything new.
//
// What is carried belongs to the memory, so on the chip it goes along with each swap of buffers. In device memory a
// new array may get the slot of any that has been released, and takes on what is carried for all of those.
//
// A fault counts as a store to the run's report, so that the one reported is of the first step and pass to have any.
#include "schedule/gpu/barriers.h"

#include "scalar/passes.h"

// Who has made an access. A number above 0 stands for one way to give each element to a thread.
enum { NOBODY = 0, ANYBODY = -1, OWN_THREAD_ON_CHIP = 1 };

typedef struct {
    int loaded, stored;
} Accesses;

// Since the last barrier.
typedef struct {
    Accesses *of; // by variable, and then of the released slots
    bool may_have_faulted;
    bool has_far_stores; // to the shared memory of other blocks
} Pending;

typedef struct {
    Arena *arena;
    Cooperation *loop;
    const Lineup *lineup;
    const Plan *plan;
    Pending *at_middle; // by section: at the start of a pass, or of the second arm
    Pending now;
    bool has_learnt;
} Walk;

// --- What is pending

static int released(const Walk *w) {
    return w->loop->variables.count;
}

static Accesses *accesses_of(const Walk *w, int field) {
    return &w->now.of[variable_of(w->loop, field)];
}

static int either(int a, int b) {
    return a == NOBODY || a == b ? b : b == NOBODY ? a : ANYBODY;
}

// Returns whether that has changed anything.
static bool add_accesses(Accesses *to, Accesses more) {
    Accesses old = *to;
    *to = (Accesses){either(old.loaded, more.loaded), either(old.stored, more.stored)};
    return to->loaded != old.loaded || to->stored != old.stored;
}

static bool merge(const Walk *w, Pending *to, const Pending *from) {
    bool changes = (from->may_have_faulted && !to->may_have_faulted) || (from->has_far_stores && !to->has_far_stores);
    to->may_have_faulted |= from->may_have_faulted;
    to->has_far_stores |= from->has_far_stores;
    for (int i = 0; i <= released(w); i++) changes |= add_accesses(&to->of[i], from->of[i]);
    return changes;
}

static void clear(const Walk *w, Pending *pending) {
    memset(pending->of, 0, (size_t)(released(w) + 1) * sizeof *pending->of);
    pending->may_have_faulted = pending->has_far_stores = false;
}

static bool differ(int earlier, int later) {
    return earlier != NOBODY && later != NOBODY && (earlier != later || later == ANYBODY);
}

static bool clash(Accesses earlier, Accesses later) {
    return differ(earlier.stored, later.loaded) || differ(earlier.stored, later.stored) ||
           differ(earlier.loaded, later.stored);
}

static Barrier barrier_if(Walk *w, bool is_needed) {
    if (!is_needed) return BARRIER_NONE;
    Barrier barrier = w->lineup->crew.on_chip && !w->now.has_far_stores ? BARRIER_LIGHT : BARRIER_FULL;
    clear(w, &w->now);
    return barrier;
}

// --- Memory

// A copy goes by positions, as a map does. Returns whether any move clashes.
static bool make_moves(Walk *w, const Step *step) {
    bool clashes = false;
    EACH (move, step->moves) {
        Accesses *to = accesses_of(w, move->to);
        Accesses *from = accesses_of(w, move->from);
        if (move->kind == MOVE_SWAP) {
            Accesses held = *to;
            *to = *from;
            *from = held;
            continue;
        }
        Accesses load = {.loaded = move->kind == MOVE_COPY ? OWN_THREAD_ON_CHIP : NOBODY};
        Accesses store = {.stored = OWN_THREAD_ON_CHIP};
        clashes |= clash(*from, load) || clash(*to, store);
        add_accesses(from, load);
        add_accesses(to, store);
    }
    return clashes;
}

static void move_on_chip(Walk *w, Step *step) {
    step->before = barrier_if(w, make_moves(w, step));
    if (step->before) make_moves(w, step);
}

static void release(Walk *w, int field) {
    if (variable_of(w->loop, field) < 0 || !w->loop->variables.items[variable_of(w->loop, field)].moves) return;
    add_accesses(&w->now.of[released(w)], *accesses_of(w, field));
    *accesses_of(w, field) = (Accesses){0};
}

// `old` is a field whose slot it may get although that has not been released, or NO_FIELD.
static void take_slot(Walk *w, int field, int old) {
    add_accesses(accesses_of(w, field), w->now.of[released(w)]);
    if (old != NO_FIELD) add_accesses(accesses_of(w, field), *accesses_of(w, old));
}

// An update that turns out to need a copy puts barriers around that.
static void allocate_slot(Walk *w, Step *step, int number) {
    const Field *field = &w->plan->graph.fields.items[number];
    if (!w->loop->variables.items[variable_of(w->loop, number)].moves) return;
    take_slot(w, number, field->updates);
    if (!field->zeroed || field->updates != NO_FIELD) return;
    Accesses zeroing = {.stored = ANYBODY};
    step->before = barrier_if(w, clash(*accesses_of(w, number), zeroing));
    add_accesses(accesses_of(w, number), zeroing);
}

// A slot that a joined field lets go of may be free from then on.
static void join_slots(Walk *w, Action action) {
    const Section *section = &w->plan->graph.sections.items[action.subject];
    Accesses *moved = NEW_ARRAY(w->arena, Accesses, section->joins.count);
    for (int i = 0; i < section->joins.count; i++)
        moved[i] = *accesses_of(w, section->joins.items[i].sources[action.side]);
    EACH (join, section->joins) release(w, join->field);
    for (int i = 0; i < section->joins.count; i++)
        if (!field_is_single(&w->plan->graph, section->joins.items[i].field))
            *accesses_of(w, section->joins.items[i].field) = moved[i];
    EACH (source, w->plan->sections[action.subject].spent[action.side]) release(w, *source);
}

static void move_in_slots(Walk *w, Step *step, Action action) {
    step->before = BARRIER_NONE;
    if (action.kind == ACTION_ALLOCATE) allocate_slot(w, step, action.subject);
    if (action.kind == ACTION_RELEASE) release(w, action.subject);
    if (action.kind == ACTION_JOIN) join_slots(w, action);
    const Kernel *kernel = action.kind == ACTION_LAUNCH ? &w->plan->kernels.items[action.subject] : NULL;
    if (kernel && kernel->reused >= 0) take_slot(w, kernel->reuser, kernel->reused);
}

// --- Members

// Who makes a member's accesses at the position. Threads take turns with the positions, unless a fold keeps its order.
static int threads_at_position(const Walk *w, const Member *member, const Buffer *buffer) {
    enum { MOST_BYTES = 16, WIDTHS = VECTOR_BYTES + 1 };
    const Specialized *code = member->code;
    bool in_order = code->code.fold && !code->code.fold->commutative;
    if (runs_as_launched(member) || !is_sweep(code->kernel) || in_order || member->variant.by_owner) return ANYBODY;
    const Resident *resident = resident_of(w->lineup, buffer->field);
    if (resident) return has_shares(member) && resident->group == member->group ? OWN_THREAD_ON_CHIP : ANYBODY;
    return (member->group * WIDTHS + member->variant.width) * MOST_BYTES + scalar_bytes(buffer->type);
}

static int who_makes(const Walk *w, const Member *member, int buffer, Op op) {
    Use use = buffer_use(member->code, buffer, op);
    if (use == USE_AT_POSITION) return threads_at_position(w, member, &member->code->buffers.items[buffer]);
    return use == USE_NONE ? NOBODY : ANYBODY;
}

// Nothing in the kernel reads a history, and each pass stores a frame of its own.
static Accesses accesses_by(const Walk *w, const Member *member, int number) {
    const Buffer *buffer = &member->code->buffers.items[number];
    if (buffer->in_registers || !w->loop->variables.items[variable_of(w->loop, buffer->field)].moves)
        return (Accesses){0};
    return (Accesses){who_makes(w, member, number, IR_LOAD), who_makes(w, member, number, IR_STORE)};
}

static bool stores_far(const Walk *w, const Member *member) {
    for (int i = 0; i < member->code->buffers.count; i++)
        if (member->code->buffers.items[i].written && route_of(w->lineup, member, i) == ROUTE_ANY_SHARE)
            return !member->variant.by_owner;
    return false;
}

// The dynamic shared memory of a form with tiles is also where a cluster has its totals and its mirrors.
static bool member_clashes(const Walk *w, const Member *member) {
    const Specialized *code = member->code;
    Crew crew = w->lineup->crew;
    if (runs_as_launched(member) && crew.on_chip && crew_is_cluster(crew)) return true;
    bool clashes = code->sites.count && w->now.may_have_faulted;
    for (int i = 0; i < code->buffers.count; i++)
        clashes |= clash(*accesses_of(w, code->buffers.items[i].field), accesses_by(w, member, i));
    return clashes;
}

// What every thread computes alike faults in all of them, so none gets further without having reported it.
static void add_member(Walk *w, const Member *member) {
    const Specialized *code = member->code;
    bool is_alike = member->variant.form == FORM_GPU_SINGLE && !code->kernel->updates;
    w->now.may_have_faulted |= code->sites.count && !is_alike;
    w->now.has_far_stores |= stores_far(w, member);
    for (int i = 0; i < code->buffers.count; i++)
        add_accesses(accesses_of(w, code->buffers.items[i].field), accesses_by(w, member, i));
}

typedef struct {
    const Specialized *code;
    bool found;
} MemorySearch;

static void note_memory(void *context, Inst *inst) {
    MemorySearch *search = context;
    bool is_access = inst->op == IR_LOAD || inst->op == IR_STORE;
    search->found |= is_access && !search->code->buffers.items[inst->index].in_registers;
}

// A fold of everything has a barrier in its middle, after which it only combines and finishes.
static void pass_barrier_of_fold(Walk *w, const Member *member) {
    const Code *code = &member->code->code;
    if (w->now.has_far_stores) return;
    clear(w, &w->now);
    MemorySearch search = {member->code, false};
    ir_walk(code->finish, note_memory, &search);
    ir_walk(code->fold->combine, note_memory, &search);
    if (search.found) add_member(w, member);
    w->now.may_have_faulted |= ir_count(code->fold->combine, IR_CHECK) > 0;
}

// After its last barrier, all threads load the singles that it has stored.
static void pass_barriers_of_launches(Walk *w, const Member *member) {
    clear(w, &w->now);
    EACH (buffer, member->code->buffers)
        if (buffer->written && field_is_single(&w->plan->graph, buffer->field))
            accesses_of(w, buffer->field)->loaded = ANYBODY;
}

static void run_member(Walk *w, Step *step) {
    const Member *member = &w->lineup->members.items[step->member];
    step->before_member = barrier_if(w, member_clashes(w, member));
    add_member(w, member);
    if (runs_as_launched(member))
        pass_barriers_of_launches(w, member);
    else if (member->code->code.fold && is_sweep(member->code->kernel))
        pass_barrier_of_fold(w, member);
}

// --- Control

static void walk_actions(Walk *w, int first, int end);

static Pending *pending_at_middle(Walk *w, int section) {
    Pending *pending = &w->at_middle[section];
    if (!pending->of) pending->of = NEW_ARRAY(w->arena, Accesses, released(w) + 1);
    return pending;
}

// A loop is left from the start of a pass.
static void walk_loop(Walk *w, int section) {
    Pending *start = pending_at_middle(w, section);
    w->has_learnt |= merge(w, start, &w->now);
    merge(w, &w->now, start);
    walk_actions(w, w->plan->sections[section].middle + 1, w->plan->sections[section].leave);
    w->has_learnt |= merge(w, start, &w->now);
    merge(w, &w->now, start);
}

static void walk_section(Walk *w, int section) {
    const SectionPlan *range = &w->plan->sections[section];
    if (w->plan->graph.sections.items[section].loops) {
        walk_actions(w, range->enter + 1, range->middle);
        walk_loop(w, section);
        return;
    }
    Pending *other = pending_at_middle(w, section);
    clear(w, other);
    merge(w, other, &w->now);
    walk_actions(w, range->enter + 1, range->middle);
    Pending after_first_arm = w->now;
    w->now = *other;
    *other = after_first_arm;
    walk_actions(w, range->middle + 1, range->leave);
    merge(w, &w->now, other);
}

static void walk_actions(Walk *w, int first, int end) {
    for (int i = first; i < end; i++) {
        Action action = w->plan->actions.items[i];
        Step *step = step_of(w->loop, i);
        if (w->lineup->crew.on_chip)
            move_on_chip(w, step);
        else
            move_in_slots(w, step, action);
        if (action.kind == ACTION_LAUNCH) run_member(w, step);
        if (action.kind != ACTION_ENTER) continue;
        walk_section(w, action.subject);
        i = w->plan->sections[action.subject].leave;
    }
}

// No block may end while another uses its shared memory.
void place_barriers(Arena *arena, Cooperation *loop) {
    Script script = loop->lineup.script;
    Arena *scratch = arena_scratch(arena);
    Walk w = {scratch, loop, &loop->lineup, script.plan,
              .at_middle = NEW_ARRAY(scratch, Pending, script.plan->graph.sections.count)};
    w.now.of = NEW_ARRAY(scratch, Accesses, released(&w) + 1);
    do {
        w.has_learnt = false;
        clear(&w, &w.now);
        if (is_stretch(script))
            walk_actions(&w, script.first, script.end);
        else
            walk_loop(&w, script.section);
    } while (w.has_learnt);
    loop->last_barrier = barrier_if(&w, loop->lineup.crew.on_chip);
    arena_free(scratch);
}
