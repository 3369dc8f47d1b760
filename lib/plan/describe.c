// What follows from a kernel's code: its name, the fields that it touches, and whether it can fault.
#include "plan/planner.h"

#include "plan/touches.h"

#include <ctype.h>

typedef struct {
    Planner *p;
    Kernel *kernel;
    IntVec in_place; // the fields that it updates others into
} Describer;

static void note_field(Describer *d, IntVec *list, int field) {
    if (field < 0) return;
    ints_add(d->p->arena, list, field);
    const Trip *trip = d->kernel->code.trip;
    if (!trip || !trip->repeats) d->p->wanted[field] = true; // a loop's trip comes after all is settled
}

static void note_inst(void *context, Inst *inst) {
    Describer *d = context;
    Kernel *kernel = d->kernel;
    kernel->can_fault |= inst->op == IR_CHECK;
    kernel->has_long_loops |= inst->op == IR_FAULTED;
    if (inst->op == IR_STORE) note_field(d, &kernel->writes, inst->index);
    if (inst->op == IR_LOAD && !ints_contain(d->in_place, inst->index)) note_field(d, &kernel->reads, inst->index);
}

static void note_updates(Describer *d, const Node *node) {
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        int old = d->p->graph->fields.items[field].updates;
        if (old == NO_FIELD || !d->p->live[field]) continue;
        d->kernel->updates = true;
        PUSH(d->p->arena, d->in_place, field);
        note_field(d, &d->kernel->reads, old);
        note_field(d, &d->kernel->writes, field);
    }
}

static const char *kernel_name(Arena *arena, const Kernel *kernel, int number) {
    char *name = arena_format(arena, "%s_%.32s_%d", PATTERN_NAMES[kernel->pattern],
                              kernel->steps.items[kernel->steps.count - 1], number);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter)) *letter = '_';
    return name;
}

// Nobody has written the maps that split and pair complex numbers.
static bool is_another_step(const Kernel *kernel, const Node *node) {
    if (node_pairs_parts(node) || node_splits_pairs(node)) return false;
    return !kernel->steps.count || kernel->steps.items[kernel->steps.count - 1] != node->name;
}

void kernel_add_step(Arena *arena, Kernel *kernel, const Node *node) {
    PUSH(arena, kernel->steps, node->name);
    PUSH(arena, kernel->places, place_of_user(node->place));
    kernel->has_built_in_steps |= place_is_built_in(node->place);
}

void describe_kernel(Planner *p, Kernel *kernel, int number, IntVec nodes) {
    Describer d = {p, kernel, {0}};
    const Code *code = &kernel->code;
    if (!code->trip)
        EACH (n, nodes) note_updates(&d, &p->graph->nodes.items[*n]);
    code_walk(code, note_inst, &d);
    if (kernel->effect)
        EACH (read, p->info[kernel->effect - p->graph->nodes.items].reads) note_field(&d, &kernel->reads, read->field);
    EACH (source, code->sources) note_field(&d, &kernel->reads, *source);
    EACH (sink, code->sinks) note_field(&d, &kernel->writes, *sink);
    note_field(&d, &kernel->reads, code->starts);
    kernel->cost = ir_cost(code->interior ? code->interior : code->body);
    if (code->trip)
        EACH (stage, code->trip->stages) kernel->cost += ir_cost(stage->bodies[ZONE_INTERIOR]);

    EACH (n, nodes) {
        const Node *node = &p->graph->nodes.items[*n];
        PUSH(p->arena, kernel->indexed_shapes, node->domain);
        // A field needs its buffer even if no store to it can be reached.
        for (int i = 0; !code->trip && p->info[*n].stores_itself && i < node->field_count; i++)
            if (p->wanted[node->first_field + i]) note_field(&d, &kernel->writes, node->first_field + i);
        if (is_another_step(kernel, node)) kernel_add_step(p->arena, kernel, node);
    }
    if (!kernel->steps.count) kernel_add_step(p->arena, kernel, &p->graph->nodes.items[nodes.items[0]]);
    if (code->trip) PUSH(p->arena, kernel->indexed_shapes, kernel->domain); // which may be larger than any array
    EACH (field, kernel->reads) PUSH(p->arena, kernel->indexed_shapes, p->graph->fields.items[*field].shape);
    EACH (field, kernel->writes) PUSH(p->arena, kernel->indexed_shapes, p->graph->fields.items[*field].shape);
    kernel->touches = find_touches(p->arena, p->graph, kernel);
    kernel->name = kernel_name(p->arena, kernel, number);
}
