// The rules that every plan keeps: a kernel lists what it touches, and the actions give each field memory before it is
// used and take that away only afterwards.
#include "plan/plan.h"

#include "scalar/passes.h"

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Kernel *kernel; // in hand, or else
    int action;
    bool *is_held;         // by field: it has memory
    bool **held_at_middle; // by loop: the same, as its passes start
} Verifier;

static void require(const Verifier *v, bool holds, const char *fault, int field) {
    if (holds) return;
    const char *culprit = v->kernel ? v->kernel->name : arena_format(v->arena, "action %d", v->action);
    fail(v->arena, STATUS_INVALID, "internal error: %s %s #%d", culprit, fault, field);
}

// --- Kernels

static void verify_inst(void *verifier, Inst *inst) {
    const Verifier *v = verifier;
    bool is_in_place = v->kernel->updates && ints_contain(v->kernel->writes, inst->index);
    if (inst->op == IR_LOAD && !is_in_place)
        require(v, ints_contain(v->kernel->reads, inst->index), "does not list its read of", inst->index);
    if (inst->op == IR_STORE)
        require(v, ints_contain(v->kernel->writes, inst->index), "does not list its write of", inst->index);
    require(v, inst->op != IR_NEIGHBOUR, "still reads a neighbour in", inst->index);
}

static void verify_kernel(Verifier *v, const Kernel *kernel) {
    if (!kernel->code.body) return;
    v->kernel = kernel;
    code_walk(&kernel->code, verify_inst, v);
    ir_verify(v->arena, kernel->code.body);
    EACH (sink, kernel->code.sinks)
        require(v, *sink < 0 || ints_contain(kernel->writes, *sink), "does not list its sink", *sink);
    EACH (field, kernel->writes) {
        int old = v->plan->graph.fields.items[*field].updates;
        require(v, !ints_contain(kernel->reads, *field), "reads what it writes to", *field);
        require(v, old == NO_FIELD || ints_contain(kernel->reads, old), "does not list what it updates,", old);
    }
    if (kernel->reused >= 0)
        require(v, ints_contain(kernel->reads, kernel->reused) && ints_contain(kernel->writes, kernel->reuser),
                "cannot take over", kernel->reused);
    v->kernel = NULL;
}

// --- Actions

static void require_held(const Verifier *v, int field) {
    require(v, v->is_held[field], "finds no memory for", field);
}

static void verify_launch(Verifier *v, const Kernel *kernel) {
    if (kernel->on_host && !kernel->effect) return;
    EACH (field, kernel->reads) require_held(v, *field);
    if (kernel->reused >= 0) {
        v->is_held[kernel->reused] = false;
        v->is_held[kernel->reuser] = true;
    }
    EACH (field, kernel->writes) {
        v->is_held[*field] |= plan_rations(v->plan, *field); // the launch allocates those
        require_held(v, *field);
    }
}

static void verify_join(Verifier *v, const Section *section, int side) {
    EACH (join, section->joins)
        if (join->sources[side] != UNBOUND_FIELD) require_held(v, join->sources[side]);
    EACH (join, section->joins) v->is_held[join->field] = true;
}

// A pass has to leave all that it started with for the next one.
static void verify_loop_mark(Verifier *v, Action mark) {
    int count = v->plan->graph.fields.count;
    if (mark.kind == ACTION_MIDDLE) v->held_at_middle[mark.subject] = CLONE(v->arena, bool, v->is_held, count);
    for (int field = 0; mark.kind == ACTION_LEAVE && field < count; field++)
        if (v->held_at_middle[mark.subject][field]) require_held(v, field);
}

static void verify_mark(Verifier *v, Action mark) {
    const SectionPlan *marks = &v->plan->sections[mark.subject];
    int expected = mark.kind == ACTION_ENTER ? marks->enter : mark.kind == ACTION_MIDDLE ? marks->middle : marks->leave;
    require(v, v->action == expected, "is a misplaced mark of section", mark.subject);
    if (v->plan->graph.sections.items[mark.subject].loops) verify_loop_mark(v, mark);
}

static void verify_action(Verifier *v, Action action) {
    const Plan *plan = v->plan;
    switch (action.kind) {
    case ACTION_COMPUTE: break;
    case ACTION_FETCH: require_held(v, plan->graph.symbols.items[action.subject].field); break;
    case ACTION_UPLOAD:
    case ACTION_ALLOCATE: v->is_held[action.subject] = true; break;
    case ACTION_LAUNCH: verify_launch(v, &plan->kernels.items[action.subject]); break;
    case ACTION_RELEASE: v->is_held[action.subject] = false; break;
    case ACTION_JOIN: verify_join(v, &plan->graph.sections.items[action.subject], action.side); break;
    case ACTION_ENTER:
    case ACTION_MIDDLE:
    case ACTION_LEAVE: verify_mark(v, action); break;
    }
}

static void verify_outputs(const Verifier *v) {
    const Graph *graph = &v->plan->graph;
    EACH (output, graph->outputs) {
        for (int i = 0; i < output->view.type->leaves; i++) {
            int field = output->view.fields[i];
            if (graph_producer(graph, field)->kind != NODE_INPUT) require_held(v, field);
        }
    }
}

void plan_verify(Arena *arena, const Plan *plan) {
    graph_verify(arena, &plan->graph);
    Verifier v = {arena, plan, .is_held = NEW_ARRAY(arena, bool, plan->graph.fields.count),
                  .held_at_middle = NEW_ARRAY(arena, bool *, plan->graph.sections.count)};
    EACH (kernel, plan->kernels) verify_kernel(&v, kernel);
    for (; v.action < plan->actions.count; v.action++) verify_action(&v, plan->actions.items[v.action]);
    if (plan->actions.count) verify_outputs(&v);
}
