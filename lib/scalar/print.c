#include "scalar/neighbours.h"
#include "scalar/passes.h"

typedef struct {
    Text *text;
    int *numbers; // by id: values are numbered in order of appearance, from 1
    int count;
} Printer;

// Every kernel is printed for its digest, and printf would take most of that time.
static void put_both(Printer *p, const char *first, const char *second) {
    text_put(p->text, first);
    text_put(p->text, second);
}

static void print_value(Printer *p, const Inst *inst) {
    if (ir_is_const(inst)) {
        put_both(p, scalar_name(inst->type), "(");
        put_both(p, number_format(inst->type, inst->value).text, ")");
        return;
    }
    if (!p->numbers[inst->id]) p->numbers[inst->id] = ++p->count;
    put_both(p, "%", format_integer(p->numbers[inst->id]).text);
}

static void print_values(Printer *p, Inst *const *values, int count) {
    for (int i = 0; i < count; i++) {
        text_put(p->text, i ? ", " : " ");
        print_value(p, values[i]);
    }
}

static bool has_index(Op op) {
    bool names_field = op == IR_LOAD || op == IR_STORE || op == IR_NEIGHBOUR;
    return op_is_numbered_input(op) || names_field || op == IR_SCRATCH || op == IR_INSIDE || op == IR_CHECK ||
           op == IR_COLLECTIVE;
}

static void print_range(Printer *p, const Inst *inst) {
    if (!scalar_is_integer(inst->type)) return;
    if (inst->range.low == scalar_min(inst->type) && inst->range.high == scalar_max(inst->type)) return;
    put_both(p, " in ", number_format(inst->type, (Number){.u = (uint64_t)inst->range.low}).text);
    put_both(p, "..", number_format(inst->type, (Number){.u = (uint64_t)inst->range.high}).text);
}

static void print_region(Printer *p, const Region *region, int depth);

static void print_inst(Printer *p, const Inst *inst, int depth) {
    bool has_body = inst->op == IR_SCOPE || inst->op == IR_LOOP || inst->op == IR_IF;
    bool has_value = op_is(inst->op, OP_SHARED) || inst->is_scratch || inst->op == IR_FAULTED || inst->op == IR_STOPPED;
    for (int i = 0; i < depth; i++) text_put(p->text, "  ");
    if (has_value || inst->jumps.count) {
        print_value(p, inst);
        text_put(p->text, has_value ? " = " : ": ");
    }
    text_put(p->text, OPS[inst->op].name);
    if (has_value) put_both(p, ".", scalar_name(inst->type));
    if (has_index(inst->op)) put_both(p, " #", format_integer(inst->index).text);
    if (inst->op == IR_CHECK && inst->site->quoting) text_add(p->text, " quoting %d", inst->site->quoting);
    for (int axis = 0; inst->op == IR_NEIGHBOUR && axis < inst->arg_count; axis++)
        text_add(p->text, " %s", BORDER_NAMES[neighbour_border(inst, axis)]);
    if ((inst->op == IR_LOAD || inst->op == IR_STORE) && inst->value.u != STRIDE_UNKNOWN)
        text_add(p->text, " by %d", inst->value.u == STRIDE_ONE);
    if (inst->op == IR_JUMP) print_values(p, &inst->target, 1);
    if (inst->op == IR_JUMP && inst->arg_count) text_put(p->text, " with");
    print_values(p, inst->args, inst->arg_count);
    if (inst->phis.count) text_put(p->text, " ->");
    print_values(p, inst->phis.items, inst->phis.count);
    if (has_value) print_range(p, inst);
    text_put(p->text, has_body ? " {\n" : "\n");
    if (!has_body) return;
    print_region(p, &inst->body, depth + 1);
    text_add(p->text, "%*s}\n", 2 * depth, "");
}

static void print_region(Printer *p, const Region *region, int depth) {
    EACH_INST (inst, *region)
        if (!ir_is_const(inst)) print_inst(p, inst, depth);
}

void ir_print(Text *text, const Function *function) {
    Printer printer = {.text = text, .numbers = NEW_ARRAY(text->arena, int, function->inst_count)};
    print_region(&printer, &function->entry, 1);
    print_region(&printer, &function->body, 1);
    if (!function->results.count) return;
    text_add(text, "  yield");
    print_values(&printer, function->results.items, function->results.count);
    text_add(text, "\n");
}
