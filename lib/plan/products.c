#include "plan/products.h"

static bool is_argument(const Inst *inst, int number) {
    return inst->op == IR_ARGUMENT && inst->index == number;
}

bool is_sum_of_doubles(const Fold *fold) {
    for (int i = 0; i < fold->count; i++) {
        const Inst *combined = fold->combine->results.items[i];
        if (fold->types[i] != F64 || combined->op != IR_ADD) return false;
        int left = is_argument(combined->args[0], i) ? 0 : 1;
        if (!is_argument(combined->args[left], i) || !is_argument(combined->args[!left], fold->count + i)) return false;
    }
    return true;
}

bool widens(const Inst *value) {
    if (value->op != IR_CAST) return false;
    Scalar from = value->args[0]->type;
    return scalar_bytes(from) < scalar_bytes(value->type) && scalar_is_float(from) == scalar_is_float(value->type);
}

// Each minus sign that it takes off flips `is_negative`.
static Inst *bare(Inst *value, bool *is_negative) {
    for (; widens(value) || value->op == IR_NEG; value = value->args[0]) *is_negative ^= value->op == IR_NEG;
    return value;
}

static bool add_product(Expansion *x, const Inst *multiplication, int sum, bool subtracts) {
    Inst *factors[2];
    for (int i = 0; i < 2; i++) {
        factors[i] = bare(multiplication->args[i], &subtracts);
        if (ir_is_const(factors[i]) && factors[i]->value.f == 0) return true;
    }
    if (x->products.count == MOST_PRODUCTS) return false;
    for (int i = 0; i < 2; i++) x->factors[x->products.count][i] = factors[i];
    x->products.items[x->products.count++] = (Product){.sum = sum, .subtracts = subtracts};
    return true;
}

// `room` bounds the walk, as a value may be met many times over.
static bool expand(Expansion *x, Inst *term, int sum, bool subtracts, int room) {
    term = bare(term, &subtracts);
    if (term->op == IR_MUL) return add_product(x, term, sum, subtracts);
    if (!room) return false;
    if (term->op == IR_FMA)
        return add_product(x, term, sum, subtracts) && expand(x, term->args[2], sum, subtracts, room - 1);
    if (term->op != IR_ADD && term->op != IR_SUB) return false;
    return expand(x, term->args[0], sum, subtracts, room - 1) &&
           expand(x, term->args[1], sum, subtracts != (term->op == IR_SUB), room - 1);
}

bool expand_terms(InstVec terms, Expansion *expansion) {
    *expansion = (Expansion){0};
    for (int sum = 0; sum < terms.count; sum++)
        if (!expand(expansion, terms.items[sum], sum, false, MOST_PRODUCTS)) return false;
    return expansion->products.count > 0;
}
