#include "scalar/access.h"

#include "scalar/offsets.h"

enum { MOST_VISITS = 256 }; // to the instructions of one subscript

// --- Taking an offset apart

// What happens after a fault does not matter here.
static Inst *unchecked(Inst *value) {
    while (offset_is_guarded(value) || value->op == IR_BOUNDED) value = value->args[value->op != IR_BOUNDED];
    return value;
}

static bool tests_subscripts(const Inst *condition) {
    return condition->op == IR_WITHIN ||
           (condition->op == IR_AND && tests_subscripts(condition->args[0]) && tests_subscripts(condition->args[1]));
}

bool offset_is_guarded(const Inst *offset) {
    return offset->op == IR_CHECK ||
           (offset->op == IR_SELECT && ir_is_int(offset->args[2], 0) && tests_subscripts(offset->args[0]));
}

// A single subscript keeps its own check.
static Inst *without_guards(Inst *offset) {
    Inst *bare = offset;
    while (offset_is_guarded(bare)) bare = bare->args[1];
    return bare->op == IR_OFFSET ? bare : offset;
}

static Inst *offset_of_prefix(Builder *b, const Shape *domain, int count) {
    Inst *indices[MAX_RANK];
    Shape prefix = shape_slice(domain, 0, count);
    for (int axis = 0; axis < count; axis++) indices[axis] = ir_domain_index(b, domain, axis);
    return ir_flatten(b, &prefix, indices);
}

static void add_subscripts(Access *access, Inst *offset, int room) {
    bool has_row = offset->op == IR_OFFSET && room > 1;
    if (has_row) add_subscripts(access, offset->args[0], room - 1);
    access->sizes[access->rank] = has_row ? offset->args[1] : NULL;
    access->subscripts[access->rank++] = has_row ? offset->args[2] : offset;
}

Access access_of(Builder *b, const Shape *domain, Inst *offset) {
    Access access = {.domain = domain};
    offset = without_guards(offset);
    if (offset->op == IR_POSITION && domain) offset = offset_of_prefix(b, domain, domain->rank);
    add_subscripts(&access, offset, MAX_RANK);
    return access;
}

void indices_at(Builder *b, const Shape *shape, Inst *offset, Inst **indices) {
    ir_unflatten(b, shape, without_guards(offset), indices);
}

// --- Subscripts

static bool stays(const Inst *value, int *visits) {
    if (value->uniform || value->op == IR_COUNTER) return true;
    if (++*visits > MOST_VISITS) return false;
    if (value->op == IR_CHECK) return stays(value->args[0], visits) && stays(value->args[1], visits);
    if (value->op != IR_LOAD && !op_is(value->op, OP_PURE)) return false;
    for (int i = 0; i < value->arg_count; i++)
        if (!stays(value->args[i], visits)) return false;
    return true;
}

bool is_invariant(const Inst *value) {
    return stays(value, &(int){0});
}

// Equal modulo 2^64 is equal enough, for a subscript that is in range.
static bool add_multiple(Subscript *subscript, Inst *value, int64_t factor, int *visits) {
    Sum sum = {0};
    Sum whole = wrapping_sum_of(unchecked(value));
    if (++*visits > MOST_VISITS || !sum_add(&sum, &whole, factor)) return false;
    subscript->origin.constant += sum.constant;
    for (int i = 0; i < sum.count; i++) {
        Addend addend = sum.addends[i];
        if (addend.atom->op == IR_INDEX) {
            subscript->steps[addend.atom->index] += addend.factor;
        } else if (unchecked(addend.atom) != addend.atom) {
            if (!add_multiple(subscript, addend.atom, addend.factor, visits)) return false;
        } else if (!is_invariant(addend.atom) || !sum_add(&subscript->origin, &(Sum){0, 1, {addend}}, 1)) {
            return false;
        }
    }
    return true;
}

Subscript subscript_of(Inst *value) {
    Subscript subscript = {0};
    subscript.is_known = add_multiple(&subscript, value, 1, &(int){0});
    return subscript;
}

// A bit for the axis of the domain that a subscript follows, if it follows just one. Otherwise 0.
static unsigned sole_axis(const Subscript *subscript) {
    unsigned axes = 0;
    for (int axis = 0; axis < MAX_RANK; axis++) axes |= (unsigned)(subscript->steps[axis] != 0) << axis;
    return subscript->is_known && __builtin_popcount(axes) == 1 ? axes : 0;
}

static unsigned long_axes(const Shape *domain) {
    unsigned axes = 0;
    for (int axis = 0; axis < domain->rank; axis++) axes |= (unsigned)!dim_stretches(domain->dims[axis]) << axis;
    return axes;
}

// --- One access

static bool have_one_layout(const Access *a, const Access *b) {
    return a->rank == b->rank && !memcmp(a->sizes, b->sizes, sizeof a->sizes);
}

bool access_is_prefix(Builder *b, const Access *access, int count) {
    Access prefix = access_of(b, access->domain, offset_of_prefix(b, access->domain, count));
    return have_one_layout(access, &prefix) && !memcmp(access->subscripts, prefix.subscripts, sizeof prefix.subscripts);
}

bool access_is_injective(const Access *access) {
    unsigned told = 0; // the axes whose index can be told from the element
    for (int axis = 0; axis < access->rank; axis++) {
        Subscript subscript = subscript_of(access->subscripts[axis]);
        told |= sole_axis(&subscript);
    }
    return !(long_axes(access->domain) & ~told);
}

// --- Two accesses

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b ? greatest_common_divisor(b, a % b) : MAX(a, -a);
}

// False if their origins do not differ by a constant.
static bool find_distance(const Subscript *a, const Subscript *b, Wide *distance) {
    Sum difference = a->origin;
    bool is_constant = a->is_known && b->is_known && sum_add(&difference, &b->origin, -1) && !difference.count;
    *distance = difference.constant;
    return is_constant;
}

// As the odd and the even elements do.
static bool interleave(const Subscript *a, const Subscript *b) {
    Wide distance;
    int64_t period = 0;
    for (int axis = 0; axis < MAX_RANK; axis++)
        period = greatest_common_divisor(greatest_common_divisor(period, a->steps[axis]), b->steps[axis]);
    return find_distance(a, b, &distance) && (period ? distance % period : distance) != 0;
}

// The subscript at any position, which has nothing to do with the one in hand.
static Inst *elsewhere(Builder *b, const Shape *domain, const Subscript *subscript) {
    Inst *value = sum_build(b, &subscript->origin);
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!subscript->steps[axis]) continue;
        Inst *index = ir_index(b, MAX_RANK + axis, ir_dim(b, domain->dims[axis]));
        value = ir_binary(b, IR_ADD, value, ir_binary(b, IR_MUL, index, ir_int(b, I64, subscript->steps[axis])));
    }
    return value;
}

static bool lie_apart(Prover *p, const Shape *domain, const Subscript *known, Inst *other) {
    Inst *one = elsewhere(p->b, domain, known);
    return proves_at_most(p, one, 1, other) || proves_at_most(p, other, 1, one);
}

bool accesses_are_disjoint(Prover *p, const Access *a, const Access *b) {
    for (int axis = 0; have_one_layout(a, b) && axis < a->rank; axis++) {
        Subscript first = subscript_of(a->subscripts[axis]);
        Subscript second = subscript_of(b->subscripts[axis]);
        if (interleave(&first, &second)) return true;
        if (first.is_known ? lie_apart(p, a->domain, &first, b->subscripts[axis])
                           : second.is_known && lie_apart(p, b->domain, &second, a->subscripts[axis]))
            return true;
    }
    return false;
}

bool accesses_never_race(Prover *p, const Access *a, const Access *b) {
    unsigned agreed = 0; // the axes on which two positions must agree to touch one element
    for (int axis = 0; have_one_layout(a, b) && axis < a->rank; axis++) {
        Subscript first = subscript_of(a->subscripts[axis]);
        Subscript second = subscript_of(b->subscripts[axis]);
        Wide distance;
        bool is_same_origin = find_distance(&first, &second, &distance) && !distance;
        if (is_same_origin && !memcmp(first.steps, second.steps, sizeof first.steps)) agreed |= sole_axis(&first);
    }
    return !(long_axes(a->domain) & ~agreed) || accesses_are_disjoint(p, a, b);
}
