#include "plan/wide.h"

enum { OUTER, ALONG, INNER, PARTS };

Inst *as_wide_position(Builder *b, Inst *offset) {
    if (offset->op != IR_OFFSET) return offset;
    Inst *rows = ir_binary(b, IR_MUL, as_wide_position(b, offset->args[0]), offset->args[1]);
    return ir_binary(b, IR_ADD, rows, offset->args[2]);
}

void index_by_parts(Planner *p, Kernel *kernel, const Shape *parts, int count) {
    int kept = 0;
    EACH (shape, kernel->indexed_shapes)
        if (!shape_equal(shape, &kernel->domain)) kernel->indexed_shapes.items[kept++] = *shape;
    kernel->indexed_shapes.count = kept;
    for (int i = 0; i < count; i++) PUSH(p->arena, kernel->indexed_shapes, parts[i]);
    EACH (field, kernel->reads) PUSH(p->arena, kernel->indexed_shapes, p->graph->fields.items[*field].shape);
}

static Inst *check_by_indices(void *shapes, Builder *b, const Inst *old, Inst **args) {
    const Shape *parts = shapes;
    if (old->op != IR_CHECK || args[3]->op != IR_POSITION) return NULL;
    args[3] = ir_int(b, I64, 0);
    for (int part = OUTER; part < PARTS; part++) {
        Inst *count = ir_element_count(b, &parts[part]);
        args[3] = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, args[3], count), ir_index(b, part, count));
    }
    return NULL;
}

// Neither premise holds of sizes that only the device knows.
static bool has_too_many_positions(Planner *p, const Shape *domain) {
    return !premise_of_count(p, domain, 0, INT32_MAX) && premise_of_count(p, domain, 0, MAX_ELEMENTS);
}

void index_reduce_by_parts(Planner *p, Kernel *kernel) {
    const Shape *domain = &kernel->domain;
    Axes axes = kernel->axes;
    if (kernel->pattern != PATTERN_REDUCE || !p->options.on_gpu || kernel->code.zone) return;
    if (axes.end - axes.first == domain->rank || !has_too_many_positions(p, domain)) return;
    Shape parts[PARTS] = {shape_slice(domain, 0, axes.first), shape_slice(domain, axes.first, axes.end),
                          shape_slice(domain, axes.end, domain->rank)};
    Arena *scratch = arena_scratch(p->arena);
    const Function *copy = ir_copy(ir_begin(scratch), kernel->code.body, check_by_indices, parts);
    const Function *body = ir_optimize(p->arena, copy, MAX_ELEMENTS);
    arena_free(scratch);
    if (ir_count(body, IR_POSITION)) return;
    kernel->code.body = body;
    index_by_parts(p, kernel, parts, PARTS);
}
