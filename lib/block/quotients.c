// A quotient of integers rounds down, and whoever then computes with it in floats has nearly always meant the fraction.
// So the quotient, and any plain arithmetic on it, carries a mark, which is looked at where a number becomes a float.
//
//     4 / 3, of literals alone    a warning at once, and an error if it becomes a float
//     i / n                       a warning if it becomes a float
//     i / n, beside a % n         nothing: whoever takes the remainder knows, and is splitting an index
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

static const LostFraction *new_loss(Lowering *l, Place place, const char *message, bool is_error) {
    LostFraction loss = {{place, message}, is_error};
    return CLONE(l->arena, LostFraction, &loss, 1);
}

// `loss` may be NULL. It replaces the marks of the operands, except one that is an error.
static const Value *marked(Lowering *l, const Value *quotient, const LostFraction *loss) {
    Value *copy = CLONE(l->arena, Value, quotient, 1);
    const LostFraction *earlier = quotient->lost_fraction;
    bool stays = earlier && earlier->is_error && !(loss && loss->is_error);
    if (quotient->kind == VALUE_SCALAR && scalar_is_integer(quotient->type) && !stays) copy->lost_fraction = loss;
    if (quotient->kind != VALUE_TUPLE) return copy;
    copy->items = NEW_ARRAY(l->arena, const Value *, quotient->count);
    for (int i = 0; i < quotient->count; i++) copy->items[i] = marked(l, quotient->items[i], loss);
    return copy;
}

static bool is_exact(const Value *dividend, const Value *divisor) {
    if (!is_integer_constant(divisor)) return false;
    int64_t by = divisor->inst->value.i;
    return by == 0 || by == 1 || (is_integer_constant(dividend) && (Wide)dividend->inst->value.i % by == 0);
}

static void spell(Text *text, const Ast *ast) {
    text_add(text, "(%s", ast->name ? ast->name : "");
    if (ast->kind == AST_LITERAL) text_put(text, format_unsigned(ast->value.u).text);
    EACH (item, ast->items) spell(text, *item);
    text_put(text, ")");
}

static const char *spelling(Arena *arena, const Ast *ast) {
    Text text = {.arena = arena};
    spell(&text, ast);
    return text_string(&text);
}

static void add_moduli(Arena *arena, const Ast *ast, NameTable *moduli) {
    bool is_call = ast->kind == AST_CALL && ast->items.count == 2;
    if (is_call ? words_contain("modulo remainder", ast->name) : ast->kind == AST_LINK && same_text(ast->name, "%"))
        name_table_add(arena, moduli, spelling(arena, ast_item(ast, is_call)), 0);
    EACH (item, ast->items) add_moduli(arena, *item, moduli);
}

static bool is_modulus(Lowering *l, const Ast *divisor) {
    Frame *frame = l->frame;
    if (!frame->moduli) {
        frame->moduli = NEW(l->arena, NameTable);
        add_moduli(l->arena, frame->body, frame->moduli);
    }
    return frame->moduli->count && name_table_find(frame->moduli, spelling(l->arena, divisor)) != NO_NAME;
}

const Value *divide_as_written(Lowering *l, const Value *dividend, const Value *divisor, bool of_literals,
                               const Ast *link) {
    Place place = link->place;
    static const char ROUNDS_DOWN[] = "this integer division rounds down before its result becomes a float; write "
                                      "a.to_f / b for the fraction, or div(a, b) if the integer is meant";
    const Value *quotient = apply_binary(l, "/", dividend, divisor, place);
    bool is_float = quotient->kind == VALUE_SCALAR && scalar_is_float(quotient->type);
    if (is_float || is_exact(dividend, divisor)) return quotient;
    if (!of_literals || !is_integer_constant(dividend) || !is_integer_constant(divisor)) {
        bool is_meant = is_modulus(l, ast_item(link, 0));
        return marked(l, quotient, is_meant ? NULL : new_loss(l, place, ROUNDS_DOWN, false));
    }
    long long a = dividend->inst->value.i;
    long long b = divisor->inst->value.i;
    const char *message = arena_format(l->arena,
                                       "%lld / %lld is an integer division and rounds down; write %lld.0 / %lld for "
                                       "the fraction, or div(%lld, %lld) for the integer",
                                       a, b, a, b, a, b);
    add_warning(l, (Warning){place, message});
    return marked(l, quotient, new_loss(l, place, message, true));
}

const LostFraction *graver_loss(const LostFraction *a, const LostFraction *b) {
    return !a || (b && b->is_error && !a->is_error) ? b : a;
}

void report_lost_fraction(Lowering *l, const Value *value) {
    const LostFraction *loss = value->lost_fraction;
    if (!loss || !scalar_is_integer(value->type)) return;
    if (loss->is_error) fail_at(l->arena, loss->warning.place, "%s", loss->warning.message);
    add_warning(l, loss->warning);
}
