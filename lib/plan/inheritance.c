// An update may take over the old field's memory if nothing on the path from there needs that field. That is finer than
// a lifetime, which lasts to the end of a branch if either arm has a use. Joins likewise let go at once of the sources
// that are spent, so that what they name has no second owner.
//
// Two names may still share memory, as when a loop starts from an input. So whoever carries out the action looks too,
// and copies unless the memory is the old field's alone.
#include "plan/inheritance.h"

#include "plan/planner.h"

typedef enum {
    NEED_NONE,
    NEED_KERNEL,
    NEED_JOIN,
    NEED_NEXT_PASS,
    NEED_CALLER, // an input, an output or a kept result
} NeedKind;

typedef struct {
    NeedKind kind;
    int action; // at which the search ended
} Need;

static int count_as_source(const Section *section, int side, int field) {
    int count = 0;
    EACH (join, section->joins) count += join->sources[side] == field;
    return count;
}

static bool is_made_before(const Plan *plan, int field, int section) {
    for (int n = plan->graph.fields.items[field].node; n >= 0; n--)
        if (is_mark(&plan->graph.nodes.items[n]) && plan->graph.nodes.items[n].mark.section == section) return false;
    return true;
}

static Need next_need(const Plan *plan, int field, int start) {
    for (int i = start + 1; i < plan->actions.count; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_RELEASE && action.subject == field) return (Need){NEED_NONE, i};
        if (action.kind == ACTION_LAUNCH && ints_contain(plan->kernels.items[action.subject].reads, field))
            return (Need){NEED_KERNEL, i};
        if (!subject_is_section(action)) continue;
        const Section *section = &plan->graph.sections.items[action.subject];
        const SectionPlan *marks = &plan->sections[action.subject];
        if (action.kind == ACTION_JOIN && count_as_source(section, action.side, field)) return (Need){NEED_JOIN, i};
        if (action.kind == ACTION_JOIN && section_join(section, field)) return (Need){NEED_NONE, i};
        if (action.kind == ACTION_MIDDLE && !section->loops && marks->enter < start) i = marks->leave;
        bool ends_own_pass = action.kind == ACTION_LEAVE && section->loops && marks->middle < start;
        if (ends_own_pass && is_made_before(plan, field, action.subject)) return (Need){NEED_NEXT_PASS, i};
    }
    return (Need){NEED_CALLER, plan->actions.count};
}

// An allocation is for the next launch.
static Need need_beyond_update(const Plan *plan, int allocation) {
    const Field *fields = plan->graph.fields.items;
    int old = fields[plan->actions.items[allocation].subject].updates;
    LoadSearch search = {old, false};
    int launch = allocation + 1;
    for (; plan->actions.items[launch].kind == ACTION_ALLOCATE; launch++)
        search.found |= fields[plan->actions.items[launch].subject].updates == old;
    code_walk(&plan->kernels.items[plan->actions.items[launch].subject].code, ir_find_load, &search);
    return search.found ? (Need){NEED_KERNEL, launch} : next_need(plan, old, launch);
}

bool plan_join_spends(const Plan *plan, int at, int source) {
    const Section *section = &plan->graph.sections.items[plan->actions.items[at].subject];
    return section_join(section, source) || next_need(plan, source, at).kind == NEED_NONE;
}

static void find_spent_sources(Planner *p, int at) {
    Action action = p->plan->actions.items[at];
    const Section *section = &p->graph->sections.items[action.subject];
    EACH (join, section->joins) {
        int source = join->sources[action.side];
        if (source != UNBOUND_FIELD && !section_join(section, source) &&
            next_need(p->plan, source, at).kind == NEED_NONE)
            ints_add(p->arena, &p->plan->sections[action.subject].spent[action.side], source);
    }
}

void find_inheritances(Planner *p) {
    Plan *plan = p->plan;
    bool has_updates = false;
    for (int i = 0; i < plan->actions.count; i++) {
        Action *action = &plan->actions.items[i];
        if (action->kind != ACTION_ALLOCATE || p->graph->fields.items[action->subject].updates == NO_FIELD) continue;
        Need need = need_beyond_update(plan, i);
        action->takes_over = need.kind == NEED_NONE;
        if (action->takes_over) plan->actions.items[need.action].takes_over = true;
        has_updates = true;
    }
    for (int i = 0; has_updates && i < plan->actions.count; i++)
        if (plan->actions.items[i].kind == ACTION_JOIN) find_spent_sources(p, i);
}

// --- Why an update copies

typedef struct {
    Need need;
    int field; // that is needed
    bool only_in_first_pass;
} Cause;

static int join_action(const Plan *plan, int section, int side) {
    int i = side ? plan->sections[section].leave : plan->sections[section].middle;
    while (plan->actions.items[i].kind != ACTION_JOIN) i--;
    return i;
}

static Cause why_shared(Arena *arena, const Plan *plan, int field, IntVec *seen);

static Cause why_source_is_shared(Arena *arena, const Plan *plan, int field, int side, IntVec *seen) {
    int number = graph_producer(&plan->graph, field)->join.section;
    const Section *section = &plan->graph.sections.items[number];
    int source = section_join(section, field)->sources[side];
    if (source == UNBOUND_FIELD) return (Cause){0};
    Need need = {section_join(section, source) ? NEED_NONE : NEED_JOIN, 0};
    if (count_as_source(section, side, source) > 1)
        need.kind = NEED_JOIN;
    else if (need.kind != NEED_NONE)
        need = next_need(plan, source, join_action(plan, number, side));
    if (need.kind == NEED_NONE) return why_shared(arena, plan, source, seen);
    return (Cause){need, source, section->loops && !side};
}

static Cause why_shared(Arena *arena, const Plan *plan, int field, IntVec *seen) {
    if (graph_producer(&plan->graph, field)->kind != NODE_JOIN || ints_contain(*seen, field)) return (Cause){0};
    PUSH(arena, *seen, field);
    Cause cause = why_source_is_shared(arena, plan, field, 1, seen);
    return cause.need.kind != NEED_NONE ? cause : why_source_is_shared(arena, plan, field, 0, seen);
}

static Cause why_copied(Arena *arena, const Plan *plan, int field) {
    int old = plan->graph.fields.items[field].updates;
    int at = 0;
    while (plan->actions.items[at].kind != ACTION_ALLOCATE || plan->actions.items[at].subject != field) at++;
    Need need = need_beyond_update(plan, at);
    return need.kind != NEED_NONE ? (Cause){need, old, false} : why_shared(arena, plan, old, &(IntVec){0});
}

// --- In words

static const Kernel *reader_of(const Plan *plan, Need need) {
    return &plan->kernels.items[plan->actions.items[need.action].subject];
}

static const char *describe_need(Arena *arena, const Plan *plan, int field, Need need) {
    if (need.kind == NEED_NONE) return NULL;
    if (graph_producer(&plan->graph, field)->kind == NODE_INPUT) return "the old elements are the caller's input";
    if (need.kind == NEED_CALLER) return "the old elements are an output, or are kept";
    if (need.kind == NEED_NEXT_PASS) return "the next pass starts from the old elements again";
    if (need.kind == NEED_JOIN) return "another name still stands for the old elements";
    NameVec steps = reader_of(plan, need)->steps;
    return arena_format(arena, "step '%s' reads the old elements", steps.items[steps.count - 1]);
}

const char *plan_why_copied(Arena *arena, const Plan *plan, int field) {
    Cause cause = why_copied(arena, plan, field);
    const char *reason = describe_need(arena, plan, cause.field, cause.need);
    return cause.only_in_first_pass ? arena_format(arena, "%s; only the loop's first pass copies", reason) : reason;
}

typedef struct {
    int field;
    Place place;
} ReadSearch;

static void find_read(void *context, Inst *inst) {
    ReadSearch *search = context;
    if (inst->op == IR_LOAD && inst->index == search->field && inst->place.source) search->place = inst->place;
}

static Advice advice_for_reader(const Kernel *reader, int field, const char *problem) {
    ReadSearch search = {field, reader->places.items[reader->places.count - 1]};
    code_walk(&reader->code, find_read, &search);
    return (Advice){search.place, problem,
                    "compute what this needs of the old elements in a step before the update, and read that here"};
}

static Advice advice_for_output(Arena *arena, const Plan *plan, int field, const char *problem) {
    EACH (output, plan->graph.outputs)
        for (int i = 0; i < output->view.type->leaves; i++)
            if (output->view.fields[i] == field)
                return (Advice){
                    output->place, problem,
                    arena_format(arena, "unless all of '%s' is needed, take it out of the outputs", output->name)};
    return (Advice){0};
}

// A loop pays for a copy in its first pass only once, and an input is never written.
Advice plan_how_not_to_copy(Arena *arena, const Plan *plan, int field) {
    Cause cause = why_copied(arena, plan, field);
    const char *problem = describe_need(arena, plan, cause.field, cause.need);
    if (!problem || cause.only_in_first_pass || graph_producer(&plan->graph, cause.field)->kind == NODE_INPUT)
        return (Advice){0};
    if (cause.need.kind == NEED_KERNEL) return advice_for_reader(reader_of(plan, cause.need), cause.field, problem);
    if (cause.need.kind == NEED_CALLER) return advice_for_output(arena, plan, cause.field, problem);
    if (cause.need.kind != NEED_JOIN) return (Advice){0};
    return (Advice){graph_producer(&plan->graph, field)->place, problem,
                    "give that name only the part of the array that is read from it"};
}
