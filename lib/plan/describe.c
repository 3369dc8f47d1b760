// What follows from a kernel's code: its name, the fields that it touches, and whether it can fault.
#include "plan/planner.h"

#include <ctype.h>

typedef struct {
    Planner *p;
    Kernel *kernel;
} Describer;

static void note_field(Describer *d, IntVec *list, int field) {
    if (field < 0) return;
    ints_add(d->p->arena, list, field);
    if (d->kernel->pattern != PATTERN_TRIP) d->p->wanted[field] = true; // a trip comes after all is settled
}

static void note_inst(void *context, Inst *inst) {
    Describer *d = context;
    Kernel *kernel = d->kernel;
    kernel->can_fault |= inst->op == IR_CHECK;
    kernel->has_long_loops |= inst->op == IR_FAULTED;
    if (inst->op == IR_LOAD || inst->op == IR_STORE)
        note_field(d, inst->op == IR_LOAD ? &kernel->reads : &kernel->writes, inst->index);
}

static const char *kernel_name(Arena *arena, const Kernel *kernel, int number) {
    char *name = arena_format(arena, "%s_%.32s_%d", PATTERN_NAMES[kernel->pattern],
                              kernel->steps.items[kernel->steps.count - 1], number);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter)) *letter = '_';
    return name;
}

void describe_kernel(Planner *p, Kernel *kernel, int number, IntVec nodes) {
    Describer d = {p, kernel};
    const Code *code = &kernel->code;
    code_walk(code, note_inst, &d);
    EACH (source, code->sources) note_field(&d, &kernel->reads, *source);
    EACH (sink, code->sinks) note_field(&d, &kernel->writes, *sink);
    note_field(&d, &kernel->reads, code->starts);
    kernel->cost = ir_cost(code->interior ? code->interior : code->body);

    EACH (n, nodes) {
        const Node *node = &p->graph->nodes.items[*n];
        PUSH(p->arena, kernel->indexed_shapes, node->domain);
        // A field needs its buffer even if no store to it can be reached.
        for (int i = 0; p->info[*n].stores_itself && i < node->field_count; i++)
            if (p->wanted[node->first_field + i]) note_field(&d, &kernel->writes, node->first_field + i);
        if (!kernel->steps.count || kernel->steps.items[kernel->steps.count - 1] != node->name)
            PUSH(p->arena, kernel->steps, node->name);
    }
    EACH (field, kernel->reads) PUSH(p->arena, kernel->indexed_shapes, p->graph->fields.items[*field].shape);
    EACH (field, kernel->writes) PUSH(p->arena, kernel->indexed_shapes, p->graph->fields.items[*field].shape);
    kernel->name = kernel_name(p->arena, kernel, number);
}
