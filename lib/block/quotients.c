// A quotient of integer literals, such as 4 / 3, rounds down. Whoever writes one that is not exact has nearly always
// meant the fraction, so it draws a warning. Its value, and any arithmetic on that, also carries a mark, which makes it
// an error to turn it into a float.
#include "block/lowering.h"

bool is_made_of_literals(const Ast *ast) {
    bool combines = ast->kind == AST_UNARY || ast->kind == AST_CHAIN || ast->kind == AST_LINK ||
                    (ast->kind == AST_SEQUENCE && ast->items.count == 1);
    for (int i = 0; combines && i < ast->items.count; i++)
        if (!is_made_of_literals(ast_item(ast, i))) return false;
    return combines || ast->kind == AST_LITERAL;
}

static bool is_integer_constant(const Value *value) {
    return value->kind == VALUE_SCALAR && value->type == I64 && value_is_constant(value);
}

static const Warning *add_warning(Lowering *l, Warning warning) {
    bool is_new = true;
    EACH (earlier, l->environment->ledger->warnings)
        is_new &= earlier->place.source != warning.place.source || earlier->place.offset != warning.place.offset;
    if (is_new) PUSH(l->arena, l->environment->ledger->warnings, warning);
    return CLONE(l->arena, Warning, &warning, 1);
}

const Value *divide_literals(Lowering *l, const Value *dividend, const Value *divisor, Place place) {
    const Value *quotient = apply_binary(l, "/", dividend, divisor, place);
    if (!is_integer_constant(dividend) || !is_integer_constant(divisor)) return quotient;
    long long a = dividend->inst->value.i;
    long long b = divisor->inst->value.i;
    if (b == 0 || (Wide)a % b == 0) return quotient;
    const char *message = arena_format(l->arena,
                                       "%lld / %lld is an integer division and rounds down; write %lld.0 / %lld for "
                                       "the fraction, or div(%lld, %lld) for the integer",
                                       a, b, a, b, a, b);
    Value *marked = CLONE(l->arena, Value, quotient, 1);
    marked->lost_fraction = add_warning(l, (Warning){place, message});
    return marked;
}

void refuse_lost_fraction(Lowering *l, const Value *value) {
    const Warning *loss = value->lost_fraction;
    if (loss) fail_at(l->arena, loss->place, "%s", loss->message);
}
