// A vector is `width` positions in a row, from a multiple of `width`. Each value is classed by how it goes on within
// one, and by what it starts at a multiple of. For a[i + 1, j], in an array of m columns:
//
//     i + 1            stays the same, if the width divides the domain's row    a multiple of 1
//     j                rises by one                                             a multiple of any width
//     (i + 1) m + j    rises by one                                             a multiple of m
//
// Widths are powers of two, so only the low zero bits of a multiple count, and OR serves as the common divisor.
#include "schedule/runs.h"

#include "scalar/access.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

typedef struct {
    Stride stride;
    Inst *multiple; // that its first value is of; 0 for any
    Inst *needs;    // the width has to divide this for the stride to hold
    unsigned parts; // of the kernel's indices that it depends on
} Course;

typedef struct {
    Builder *b;
    int count;       // of the instructions that there were
    Course *courses; // by id
    Stride *strides; // by id, of loads and stores
    int moving;      // the part that goes on within a vector
    unsigned all_parts;
    Inst *row; // the length of that part, or 0 if there is no other
    Runs runs;
} Marker;

static Inst *integer(const Marker *m, int64_t value) {
    return ir_int(m->b, I64, value);
}

static Inst *common(const Marker *m, Inst *a, Inst *b) {
    return ir_binary(m->b, IR_OR, a, b);
}

static Course of_operands(const Marker *m, const Inst *inst) {
    Course course = {STRIDE_ZERO, integer(m, 1), integer(m, 0), 0};
    for (int i = 0; i < (inst->op == IR_CHECK ? 2 : inst->arg_count); i++) {
        const Course *operand = &m->courses[inst->args[i]->id];
        if (operand->stride == STRIDE_UNKNOWN) return *operand;
        if (operand->stride == STRIDE_ONE) course.stride = STRIDE_ONE;
        course.needs = common(m, course.needs, operand->needs);
        course.parts |= operand->parts;
    }
    return course;
}

// Refines what of_operands has made of an instruction with operands that have strides.
static Course of_arithmetic(const Marker *m, const Inst *inst, Course course) {
    Course x[3] = {0};
    for (int i = 0; i < MIN(inst->arg_count, 3); i++) x[i] = m->courses[inst->args[i]->id];
    bool stays = course.stride == STRIDE_ZERO;
    bool is_valid = stays;
    switch (inst->type == I64 ? inst->op : IR_CONST) {
    case IR_BOUNDED: return x[0];
    case IR_ADD:
    case IR_SUB:
        is_valid = x[1].stride == STRIDE_ZERO || (inst->op == IR_ADD && x[0].stride == STRIDE_ZERO);
        course.multiple = common(m, x[0].multiple, x[1].multiple);
        break;
    case IR_MUL: course.multiple = ir_binary(m->b, IR_MUL, x[0].multiple, x[1].multiple); break;
    case IR_OFFSET:
        is_valid = x[0].stride == STRIDE_ZERO && x[1].stride == STRIDE_ZERO;
        course.multiple = common(m, ir_binary(m->b, IR_MUL, x[0].multiple, x[1].multiple), x[2].multiple);
        break;
    case IR_SELECT: // the first elements serve a whole vector after a fault
        is_valid = x[0].stride == STRIDE_ZERO && (x[1].stride == x[2].stride || offset_is_guarded(inst));
        course.multiple = common(m, x[1].multiple, x[2].multiple);
        break;
    case IR_DIV:
    case IR_MOD: // as they take apart an index that stands for several axes
        if (stays || !inst->args[1]->uniform || inst->args[0]->range.low < 0 || inst->args[1]->range.low < 0) break;
        is_valid = true;
        course.needs = common(m, course.needs, common(m, x[0].multiple, inst->args[1]));
        course.stride = inst->op == IR_DIV ? STRIDE_ZERO : STRIDE_ONE;
        course.multiple = integer(m, inst->op == IR_DIV);
        break;
    default: break;
    }
    return is_valid ? course : (Course){0};
}

static Course course_of(const Marker *m, Inst *inst) {
    Inst *any = integer(m, 0);
    if (inst->uniform) return (Course){STRIDE_ZERO, inst->type == I64 ? inst : integer(m, 1), any, 0};
    if (inst->op == IR_POSITION) return (Course){STRIDE_ONE, any, any, m->all_parts};
    if (inst->op == IR_INDEX && inst->index == m->moving) return (Course){STRIDE_ONE, any, m->row, 1U << inst->index};
    if (inst->op == IR_INDEX) return (Course){STRIDE_ZERO, integer(m, 1), m->row, 1U << inst->index};
    bool is_function = op_is(inst->op, OP_PURE) || inst->op == IR_LOAD || inst->op == IR_CHECK;
    if (inst->op != IR_COUNTER && (!is_function || scalar_is_float(inst->type))) return (Course){0};
    Course course = of_operands(m, inst);
    return course.stride == STRIDE_UNKNOWN ? course : of_arithmetic(m, inst, course);
}

static void note_access(Marker *m, const Inst *access) {
    const Course *offset = &m->courses[access->args[0]->id];
    bool is_run = offset->stride == STRIDE_ONE;
    bool is_shared = offset->stride == STRIDE_ZERO && offset->parts && access->op == IR_LOAD;
    if (ir_moves_tile(access) || (!is_run && !is_shared)) return;
    m->strides[access->id] = offset->stride;
    m->runs.alignment = common(m, m->runs.alignment, offset->needs);
    if (is_run) m->runs.alignment = common(m, m->runs.alignment, offset->multiple);
    m->runs.has_runs |= is_run;
    m->runs.is_dense |= is_run && (offset->parts & m->all_parts) == m->all_parts;
}

// Only what every position runs can be shared among them.
static void survey(Marker *m, const Region *region) {
    for (Inst *inst = region->first; inst && inst->id < m->count; inst = inst->next) {
        if (inst->op == IR_LOAD || inst->op == IR_STORE) note_access(m, inst);
        m->courses[inst->id] = course_of(m, inst);
    }
}

static Inst *with_stride(void *marker, Builder *b, const Inst *old, Inst **args) {
    Stride stride = ((const Marker *)marker)->strides[old->id];
    Inst model = *old;
    model.value.u = stride;
    return stride == STRIDE_UNKNOWN ? NULL : ir_remake(b, &model, args);
}

Direction direction_of_tiles(const Kernel *kernel) {
    int ends[] = {0, kernel->axes.first, kernel->axes.end, kernel->domain.rank};
    int moving = ends[2] < ends[3] ? 2 : 1;
    Direction direction = {.moving = moving};
    for (int part = 0; part < 3; part++) direction.parts |= (unsigned)(ends[part] < ends[part + 1]) << part;
    if (ends[moving]) direction.row = shape_slice(&kernel->domain, ends[moving], ends[moving + 1]);
    return direction;
}

Runs mark_runs(Builder *b, Direction direction) {
    int count = b->function->inst_count;
    Marker m = {b,
                count,
                NEW_ARRAY(b->arena, Course, count),
                NEW_ARRAY(b->arena, Stride, count),
                direction.moving,
                .all_parts = direction.parts};
    m.row = direction.row.rank ? ir_element_count(b, &direction.row) : integer(&m, 0);
    m.runs.alignment = integer(&m, 0);
    survey(&m, &b->function->entry);
    survey(&m, &b->function->body);
    Builder *copy = ir_begin(b->arena);
    copy->size_limit = b->size_limit;
    m.runs.function = ir_copy(copy, b->function, with_stride, &m);
    return m.runs;
}
