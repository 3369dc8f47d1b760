// Warnings of what is legal, but nearly always a mistake. Each says how to write it if it is meant. That of integer
// division is in quotients.c.
#include "block/lowering.h"

#include <ctype.h>

enum { MAX_WARNINGS = 100 }; // each takes a pass over the source to find its line

void add_warning(Lowering *l, Warning warning) {
    Ledger *ledger = l->environment->ledger;
    bool is_new = ledger->warnings.count < MAX_WARNINGS;
    EACH (earlier, ledger->warnings)
        is_new &= earlier->place.source != warning.place.source || earlier->place.offset != warning.place.offset;
    if (is_new) PUSH(l->arena, ledger->warnings, warning);
}

// --- ^ as a power

static bool is_sum_or_product(const Ast *ast) {
    return ast->kind == AST_CHAIN && strchr("+-*/", ast->name[0]);
}

// Whoever takes ^ for a power takes it to bind tightly, so what counts is the term on each side of it.
static const Ast *first_term(const Ast *ast) {
    return is_sum_or_product(ast) ? first_term(ast_item(ast, 0)) : ast;
}

static const Ast *last_term(const Ast *ast) {
    if (ast->kind == AST_LINK) return last_term(ast_item(ast, 0));
    return is_sum_or_product(ast) ? last_term(ast_item(ast, ast->items.count - 1)) : ast;
}

static bool is_decimal(const Ast *ast, int64_t least, int64_t most) {
    bool is_integer = ast->kind == AST_LITERAL && ast->type == I64;
    return is_integer && isdigit((unsigned char)ast->name[0]) && ast->name[0] != '0' && ast->value.i >= least &&
           ast->value.i <= most;
}

void warn_of_caret(Lowering *l, const Ast *before, const Ast *link) {
    enum { HIGHEST_USUAL_POWER = 5 };
    const Ast *base = last_term(before);
    const Ast *exponent = first_term(ast_item(link, 0));
    bool has_usual_base = is_decimal(base, 2, 2) || is_decimal(base, 10, 10);
    bool has_usual_exponent = is_decimal(exponent, 2, is_decimal(base, 2, INT64_MAX) ? 64 : HIGHEST_USUAL_POWER);
    if (!has_usual_base && !has_usual_exponent) return;
    long long number = (has_usual_exponent ? exponent : base)->value.i;
    add_warning(l, (Warning){link->place, arena_format(l->arena,
                                                       "'^' is exclusive or, and a power is written **; if the bits "
                                                       "are meant, write %lld as 0x%llx",
                                                       number, (unsigned long long)number)});
}

// --- ~ as a negation

void warn_of_complement(Lowering *l, const Value *operand, Place place) {
    if (operand->type != BOOL) return;
    add_warning(l,
                (Warning){place, "'~' flips the bits of an integer, so of a condition it gives -1 or -2; a condition "
                                 "is negated by !, and if the bits are meant, write ~i32(c)"});
}

// --- Ranges

void warn_of_backward_range(Lowering *l, const Ast *loop) {
    const Ast *from = ast_item(loop, 1);
    const Ast *to = ast_item(loop, 2);
    if (from->kind != AST_LITERAL || to->kind != AST_LITERAL || from->type != I64 || to->type != I64) return;
    long long first = from->value.i;
    long long last = to->value.i;
    bool goes_down = same_text(loop->name, "downto");
    if (goes_down ? first >= last : first <= last) return;
    const char *remedy = goes_down ? arena_format(l->arena, "to count up, write %lld..%lld", first, last)
                                   : arena_format(l->arena, "to count down, write %lld.downto(%lld)", first,
                                                  last + same_text(loop->name, "..."));
    add_warning(l, (Warning){from->place, arena_format(l->arena,
                                                       "this loop never runs; %s, or if that is meant, start it at "
                                                       "i64(%lld)",
                                                       remedy, first)});
}

// --- Arguments by name

void warn_of_named_axis(Lowering *l, const Ast *call) {
    EACH (argument, call->items) {
        const Ast *target = (*argument)->kind == AST_ASSIGN ? ast_item(*argument, 0) : NULL;
        if (!target || target->kind != AST_NAME || !words_contain("axis dim keepdims", target->name)) continue;
        add_warning(l, (Warning){target->place,
                                 arena_format(l->arena,
                                              "arguments have no names, so this sets a local and passes its value; an "
                                              "array is folded by a step, as in {reduce: m, op: max, axis: 1}; if the "
                                              "local is meant, set '%s' before the call",
                                              target->name)});
    }
}

// --- Subscripts that look like offsets

void warn_of_fixed_element(Lowering *l, const Ast *ast, const Binding *array) {
    const Shape *shape = &array->view.shape;
    if (!l->stencil || !l->domain || array->by_offset || !shape->rank) return;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!is_made_of_literals(ast_item(ast, axis + 1))) return;
    if (!l->environment->shapes_look_alike(l->environment->checker, shape, l->domain)) return;
    const Ast *first = ast_item(ast, 1);
    long long example = first->kind == AST_LITERAL ? first->value.i : 0;
    add_warning(l, (Warning){ast->place,
                             arena_format(l->arena,
                                          "the stencil is not over '%s', so this is one fixed element and not a "
                                          "neighbour; list the array under 'over', or if that element is meant, write "
                                          "a subscript as i64(%lld)",
                                          array->name, example)});
}
