// A recursive-descent parser. Each function is named after its rule, and they run from the loosest to the tightest:
//
//   statements  statement separated by newlines or `;`
//   statement   unpacking followed by any of `if`, `unless`, `while`, `until` and a condition
//   unpacking   target, target... = value, value...
//   expression  negation joined by `and`, `or`
//   assignment  target = assignment, or ternary
//   binary      by the table of precedence
//   unary, power, postfix, primary
#include "block/idioms.h"
#include "block/views.h"

#include "support/text.h"

#include <math.h>

enum { MAX_NESTING = 200, MAX_HEIGHT = 2000 };

typedef struct {
    Arena *arena;
    const Token *first, *token;
    int depth;
} Parser;

static Ast *statements(Parser *p);
static Ast *expression(Parser *p);
static Ast *assignment(Parser *p);
static Ast *unary(Parser *p);

// --- Tokens and nodes

static bool is(const Token *token, const char *text) {
    return (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_KEYWORD) && same_text(token->text, text);
}

static bool at(const Parser *p, const char *text) {
    return is(p->token, text);
}

static bool at_any(const Parser *p, const char *const *texts) {
    for (; *texts; texts++)
        if (at(p, *texts)) return true;
    return false;
}

#define AT_ANY(p, ...) at_any(p, (const char *const[]){__VA_ARGS__, NULL})

static bool accept(Parser *p, const char *text) {
    bool found = at(p, text);
    p->token += found;
    return found;
}

// `complaint` is of the token in hand.
static _Noreturn void refuse_token(const Parser *p, const char *complaint) {
    const Token *token = p->token;
    const char *advice = idiom_advice(p->arena, p->first, token);
    if (token->kind == TOKEN_FOREIGN)
        complaint = arena_format(p->arena, "unexpected character '%s' in a block", token->text);
    fail_at(p->arena, token->place, "%s%s%s", complaint, advice ? "; " : "", advice ? advice : "");
}

static _Noreturn void expected(const Parser *p, const char *what) {
    const Token *token = p->token;
    const char *found = token->kind == TOKEN_END       ? "the end of the block"
                        : token->kind == TOKEN_NEWLINE ? "the end of the line"
                                                       : arena_format(p->arena, "'%s'", token->text);
    refuse_token(p, arena_format(p->arena, "expected %s, found %s", what, found));
}

static void expect(Parser *p, const char *text) {
    if (!accept(p, text)) expected(p, arena_format(p->arena, "'%s'", text));
}

static const Token *expect_name(Parser *p) {
    if (p->token->kind != TOKEN_NAME) expected(p, "a name");
    return p->token++;
}

static bool skip_separators(Parser *p) {
    const Token *start = p->token;
    while (p->token->kind == TOKEN_NEWLINE || at(p, ";")) p->token++;
    return p->token != start;
}

static void descend(Parser *p) {
    if (++p->depth > MAX_NESTING)
        fail_at(p->arena, p->token->place, "the block nests deeper than the limit of %d", MAX_NESTING);
}

static Ast *nested(Parser *p, Ast *(*rule)(Parser *)) {
    descend(p);
    Ast *ast = rule(p);
    p->depth--;
    return ast;
}

static Ast *node(Parser *p, AstKind kind, const Token *token) {
    return CLONE(p->arena, Ast, (&(Ast){.kind = kind, .place = token->place, .name = token->text}), 1);
}

// A suffix puts what came before it further down, so nesting alone bounds neither the height nor the size of the tree.
static Ast *with(Parser *p, Ast *parent, Ast *item) {
    parent->size += item->size + 1;
    parent->height = MAX(parent->height, item->height + 1);
    if (parent->height > MAX_HEIGHT)
        fail_at(p->arena, parent->place, "operations apply to one another deeper than the limit of %d", MAX_HEIGHT);
    if (parent->size > MAX_TERMS)
        fail_at(p->arena, parent->place, "the block is over the limit of %d terms, its assignments written out",
                MAX_TERMS);
    PUSH(p->arena, parent->items, item);
    return parent;
}

static Ast *pair(Parser *p, AstKind kind, const Token *token, Ast *first, Ast *second) {
    return with(p, with(p, node(p, kind, token), first), second);
}

static Ast *operation(Parser *p, const char *name, Place place, Ast *left, Ast *right) {
    Token token = {.text = name, .place = place};
    if (same_text(name, "&&") || same_text(name, "||"))
        return pair(p, name[0] == '&' ? AST_AND : AST_OR, &token, left, right);
    return pair(p, AST_CHAIN, &token, left, with(p, node(p, AST_LINK, &token), right));
}

static Ast *negated(Parser *p, Ast *condition) {
    return with(p, node(p, AST_UNARY, &(Token){.text = "!", .place = condition->place}), condition);
}

// The condition after `keyword`, turned round for `unless` and `until`.
static Ast *condition(Parser *p, const Token *keyword) {
    Ast *test = expression(p);
    const Ast *assigned = test->kind == AST_ASSIGN && same_text(test->name, "=") ? ast_item(test, 1) : NULL;
    if (assigned && assigned->kind == AST_LITERAL && assigned->type != BOOL)
        fail_at(p->arena, test->place, "a condition must be bool, but '=' assigns a number; 'equal' is written ==");
    return is(keyword, "unless") || is(keyword, "until") ? negated(p, test) : test;
}

// --- Primaries

static bool read_imaginary(Arena *arena, const char *text, Ast *ast) {
    size_t digits = strlen(text) - 1;
    if (text[digits] != 'i' || !number_parse(arena_substring(arena, text, digits), &ast->type, &ast->value))
        return false;
    ast->value.f = copysign(number_cast(F64, ast->type, ast->value).f, text[0] == '-' ? -1 : 1);
    ast->type = F64;
    return true;
}

static Ast *literal(Parser *p, const Token *start, const char *text) {
    Ast *ast = node(p, AST_LITERAL, start);
    ast->is_imaginary = read_imaginary(p->arena, text, ast);
    bool integer = !strpbrk(text, ".eE") || strpbrk(text, "xX");
    if (!ast->is_imaginary && !number_parse(text, &ast->type, &ast->value)) {
        const char *advice = suffix_advice(p->arena, text);
        if (advice) fail_at(p->arena, start->place, "'%s' is not a number; %s", text, advice);
        fail_at(p->arena, start->place, "'%s' is not a number that f64 holds", text);
    }
    if (integer && !ast->is_imaginary && ast->type == F64)
        fail_at(p->arena, start->place, "%s does not fit 64 bits", text);
    const char *digits = text + (text[0] == '-');
    if (integer && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9')
        fail_at(p->arena, start->place, "a leading zero is ambiguous: drop it, or write 0o for octal");
    p->token++;
    return ast;
}

static Ast *list(Parser *p, Ast *parent, const char *close) {
    while (!accept(p, close)) {
        with(p, parent, expression(p));
        if (!at(p, close) && !accept(p, ",")) expected(p, arena_format(p->arena, "',' or '%s'", close));
    }
    return parent;
}

// The statements after a condition, which ends with `keyword` or with its line.
static Ast *body(Parser *p, const char *keyword) {
    bool separated = skip_separators(p);
    if (!accept(p, keyword) && !separated) expected(p, arena_format(p->arena, "'%s' or a new line", keyword));
    return statements(p);
}

static Ast *otherwise_and_end(Parser *p, Ast *choice) {
    with(p, choice, accept(p, "else") ? statements(p) : node(p, AST_NIL, &(Token){.place = choice->place}));
    expect(p, "end");
    return choice;
}

static Ast *if_expression(Parser *p, const Token *keyword) {
    Ast *choice = node(p, AST_IF, keyword);
    do {
        with(p, choice, condition(p, p->token - 1));
        with(p, choice, body(p, "then"));
    } while (accept(p, "elsif"));
    return otherwise_and_end(p, choice);
}

static Ast *when_test(Parser *p, Ast *subject) {
    Place place = p->token->place;
    Ast *value = assignment(p);
    if (!subject) return value;
    if (!AT_ANY(p, "..", "...")) return operation(p, "==", place, subject, value);
    const char *upper = is(p->token++, "..") ? "<=" : "<";
    return operation(p, "&&", place, operation(p, ">=", place, subject, value),
                     operation(p, upper, place, subject, assignment(p)));
}

static Ast *case_expression(Parser *p, const Token *keyword) {
    Ast *whole = node(p, AST_SEQUENCE, keyword);
    Ast *choice = node(p, AST_IF, keyword);
    Ast *subject = NULL;
    if (!skip_separators(p) && !at(p, "when")) {
        subject = node(p, AST_NAME, keyword);
        subject->name = arena_format(p->arena, " case %d", p->depth); // a local that no user can name
        with(p, whole, pair(p, AST_ASSIGN, keyword, subject, expression(p)));
        skip_separators(p);
    }
    expect(p, "when");
    do {
        Ast *any = node(p, AST_OR, p->token);
        do with(p, any, when_test(p, subject));
        while (accept(p, ","));
        with(p, choice, any);
        with(p, choice, body(p, "then"));
    } while (accept(p, "when"));
    return with(p, whole, otherwise_and_end(p, choice));
}

static bool is_arithmetic(const Ast *ast) {
    if (ast->kind == AST_UNARY) return !same_text(ast->name, "!");
    return ast->kind == AST_CHAIN &&
           (strchr("+-*/%&|^", ast->name[0]) || same_text(ast->name, "<<") || same_text(ast->name, ">>"));
}

static Ast *thrown_away(Parser *p, Ast *ast) {
    int count = ast->items.count;
    if (is_arithmetic(ast))
        fail_at(p->arena, ast->place,
                "the result of this arithmetic is thrown away; assign it, or to continue on the next line, end this "
                "one with the operator");
    if (ast->kind == AST_SEQUENCE && count) thrown_away(p, ast->items.items[count - 1]);
    for (int i = 1; ast->kind == AST_IF && i < count; i++)
        if (i % 2 || i == count - 1) thrown_away(p, ast->items.items[i]);
    return ast;
}

static Ast *loop_body(Parser *p, Ast *loop) {
    with(p, loop, thrown_away(p, body(p, "do")));
    expect(p, "end");
    return loop;
}

// Tells (0...n) from (a + b)...n.
static bool at_bracketed_range(const Parser *p) {
    Parser ahead = *p;
    if (!accept(&ahead, "(")) return false;
    for (int depth = 0; ahead.token->kind != TOKEN_END && depth >= 0; ahead.token++) {
        if (depth == 0 && AT_ANY(&ahead, "..", "...")) return true;
        depth += AT_ANY(&ahead, "(", "[") - AT_ANY(&ahead, ")", "]");
    }
    return false;
}

static Ast *for_loop(Parser *p, const Token *keyword) {
    Ast *loop = with(p, node(p, AST_FOR, keyword), node(p, AST_NAME, expect_name(p)));
    expect(p, "in");
    bool open = at_bracketed_range(p) && accept(p, "(");
    Ast *first = assignment(p);
    if (first->kind == AST_CALL && first->has_receiver && first->items.count == 2 && same_text(first->name, "downto")) {
        loop->name = first->name;
        return loop_body(p, with(p, with(p, loop, first->items.items[0]), first->items.items[1]));
    }
    with(p, loop, first);
    if (!AT_ANY(p, "..", "...")) expected(p, "a range, as in 0...n, (0...n).step(2) or n.downto(1)");
    loop->name = p->token++->text;
    with(p, loop, assignment(p));
    if (open) expect(p, ")");
    if (open && accept(p, ".")) {
        if (!same_text(p->token->text, "step")) expected(p, "'step', as in (0...n).step(2)");
        p->token++;
        expect(p, "(");
        with(p, loop, assignment(p));
        expect(p, ")");
    }
    return loop_body(p, loop);
}

static bool ends_statements(const Parser *p) {
    return p->token->kind == TOKEN_END || AT_ANY(p, "end", "else", "elsif", "when", ")");
}

// One value, or a tuple of several with commas between.
static Ast *values(Parser *p, Ast *first) {
    if (!at(p, ",")) return first;
    Ast *tuple = with(p, node(p, AST_TUPLE, p->token), first);
    while (accept(p, ",")) with(p, tuple, assignment(p));
    return tuple;
}

static Ast *jump(Parser *p, const Token *keyword) {
    Ast *ast = node(p, is(keyword, "break") ? AST_BREAK : is(keyword, "next") ? AST_NEXT : AST_RETURN, keyword);
    bool bare =
        ends_statements(p) || p->token->kind == TOKEN_NEWLINE || AT_ANY(p, ";", ":", "if", "unless", "while", "until");
    return with(p, ast, bare ? node(p, AST_NIL, keyword) : values(p, assignment(p)));
}

static Ast *enclosed(Parser *p, const Token *open, const char *close) {
    Ast *sequence = statements(p);
    sequence->name = open->text;
    expect(p, close);
    return sequence;
}

static Ast *name_or_call(Parser *p) {
    const Token *name = p->token++;
    bool qualified = is_module(name->text) && AT_ANY(p, ".", "::");
    if (qualified) p->token++;
    Ast *ast = node(p, AST_NAME, qualified ? expect_name(p) : name);
    ast->built_in = qualified;
    if (qualified && same_text(name->text, "Array")) ast->name = arena_format(p->arena, "Array.%s", ast->name);
    if (!accept(p, "(")) return ast;
    ast->kind = AST_CALL;
    return list(p, ast, ")");
}

static Ast *primary(Parser *p) {
    const Token *token = p->token;
    if (token->kind == TOKEN_NUMBER || AT_ANY(p, "true", "false")) return literal(p, token, token->text);
    if (token->kind == TOKEN_NAME) return name_or_call(p);
    if (accept(p, "-")) return literal(p, token, arena_format(p->arena, "-%s", p->token->text));
    if (accept(p, "nil")) return node(p, AST_NIL, token);
    if (accept(p, "(")) return enclosed(p, token, ")");
    if (accept(p, "begin")) return enclosed(p, token, "end");
    if (accept(p, "[")) return list(p, node(p, AST_TUPLE, token), "]");
    if (accept(p, "if") || accept(p, "unless")) return if_expression(p, token);
    if (accept(p, "case")) return case_expression(p, token);
    if (accept(p, "while") || accept(p, "until"))
        return loop_body(p, with(p, node(p, AST_WHILE, token), condition(p, token)));
    if (accept(p, "for")) return for_loop(p, token);
    if (accept(p, "break") || accept(p, "next") || accept(p, "return")) return jump(p, token);
    if (AT_ANY(p, "def", "class"))
        fail_at(p->arena, token->place, "'%s' belongs under 'functions', not in a block", token->text);
    if (at(p, "&") && token[1].kind == TOKEN_NAME && !token[1].space_before)
        fail_at(p->arena, token->place, "'&' marks a parameter in a 'def'; pass the array by its name alone");
    expected(p, "a value");
}

// --- Subscripts

static Ast *slice_part(Parser *p) {
    return AT_ANY(p, ":", ",", "]") ? node(p, AST_NIL, p->token) : expression(p);
}

static Ast *subscript(Parser *p) {
    const Token *start = p->token;
    if (AT_ANY(p, ",", "]")) expected(p, "a subscript");
    Ast *first = slice_part(p);
    if (AT_ANY(p, "..", "..."))
        fail_at(p->arena, p->token->place, "a slice is written start:stop, and leaves out its stop");
    if (!accept(p, ":")) return first;
    Ast *slice = pair(p, AST_SLICE, start, first, slice_part(p));
    return with(p, slice, accept(p, ":") ? slice_part(p) : node(p, AST_NIL, p->token));
}

static const char *text_of_tokens(Parser *p, const Token *first) {
    Text text = {.arena = p->arena};
    for (const Token *token = first; token != p->token; token++)
        text_add(&text, "%s%s", token != first && token->space_before ? " " : "", token->text);
    return text_string(&text);
}

// Plain brackets in a row count as one. `start` is the first token of `base`.
static Ast *bracket(Parser *p, Ast *base, const Token *start) {
    VEC(Ast *) subscripts = {0};
    bool is_view = false;
    do {
        Ast *next = subscript(p);
        is_view |= next->kind == AST_SLICE || next->kind == AST_NIL;
        PUSH(p->arena, subscripts, next);
        if (!at(p, "]") && !accept(p, ",")) expected(p, "',' or ']'");
    } while (!accept(p, "]"));

    Ast *ast = base;
    if (is_view || base->kind != AST_SUBSCRIPT)
        ast = with(p, node(p, is_view ? AST_VIEW : AST_SUBSCRIPT, &(Token){.place = base->place}), base);
    if (is_view) ast->name = base->kind == AST_NAME ? text_of_tokens(p, start) : "";
    EACH (item, subscripts) with(p, ast, *item);
    return ast;
}

// --- Operators

static Ast *postfix(Parser *p) {
    const Token *start = p->token;
    Ast *ast = primary(p);
    while (AT_ANY(p, ".", "[")) {
        if (accept(p, ".")) {
            ast = with(p, node(p, AST_CALL, expect_name(p)), ast);
            ast->has_receiver = true;
            if (accept(p, "(")) list(p, ast, ")");
            continue;
        }
        p->token++;
        ast = bracket(p, ast, start);
    }
    return ast;
}

// Operators that bind tighter than `**`.
static Ast *tight_unary(Parser *p) {
    if (!AT_ANY(p, "!", "~", "+")) return postfix(p);
    Ast *ast = node(p, AST_UNARY, p->token++);
    return with(p, ast, nested(p, at(p, "-") ? unary : tight_unary));
}

static Ast *power(Parser *p) {
    Ast *base = tight_unary(p);
    Place place = p->token->place;
    return accept(p, "**") ? operation(p, "**", place, base, nested(p, unary)) : base;
}

static Ast *unary(Parser *p) {
    if (!at(p, "-")) return power(p);
    const Token *next = p->token + 1;
    if (next->kind == TOKEN_NUMBER && !next->space_before && !is(next + 1, "**")) return power(p);
    Ast *ast = node(p, AST_UNARY, p->token++);
    return with(p, ast, nested(p, unary));
}

static const char *const PRECEDENCE[][5] = {
    {"||"}, {"&&"},       {"==", "!=", "<=>"}, {"<", "<=", ">", ">="}, {"|", "^"},
    {"&"},  {"<<", ">>"}, {"+", "-"},          {"*", "/", "%"},
};
enum { OR_LEVEL, AND_LEVEL, EQUALITY_LEVEL, ORDER_LEVEL };

static Ast *binary(Parser *p, int level) {
    if (level == COUNT_OF(PRECEDENCE)) return unary(p);
    Ast *first = binary(p, level + 1);
    if (!at_any(p, PRECEDENCE[level])) return first;
    AstKind kind = level == OR_LEVEL ? AST_OR : level == AND_LEVEL ? AST_AND : AST_CHAIN;
    Ast *chain = with(p, node(p, kind, p->token), first);
    while (at_any(p, PRECEDENCE[level])) {
        if (chain->items.count > 1 && (level == EQUALITY_LEVEL || level == ORDER_LEVEL))
            fail_at(p->arena, p->token->place, "comparisons do not chain; join them with &&");
        Ast *link = node(p, AST_LINK, p->token++);
        Ast *operand = binary(p, level + 1);
        with(p, chain, chain->kind == AST_CHAIN ? with(p, link, operand) : operand);
    }
    return chain;
}

static Ast *ternary(Parser *p) {
    Ast *test = binary(p, 0);
    if (!at(p, "?")) return test;
    Ast *choice = with(p, node(p, AST_IF, p->token++), test);
    with(p, choice, assignment(p));
    if (p->token->kind == TOKEN_NEWLINE && is(p->token + 1, ":")) p->token++;
    expect(p, ":");
    Ast *rest = assignment(p);
    if (rest->kind != AST_IF) return with(p, choice, rest);
    EACH (item, rest->items) with(p, choice, *item);
    return choice;
}

static Ast *target(Parser *p, Ast *ast) {
    const Ast *name = ast->kind == AST_SUBSCRIPT ? ast_item(ast, 0) : ast;
    if (name->has_receiver)
        fail_at(p->arena, ast->place, "records are immutable, so '%s' cannot be assigned; make another with 'new'",
                name->name);
    if (name->kind == AST_VIEW)
        fail_at(p->arena, ast->place, "a block cannot assign to an array; write the part under 'into'");
    if (name->kind != AST_NAME || name->built_in)
        fail_at(p->arena, ast->place, "only a name or a field of a tuple can be assigned");
    return ast;
}

static Ast *assignment_or_ternary(Parser *p) {
    Ast *left = ternary(p);
    const Token *sign = p->token;
    if (!AT_ANY(p, "=", "+=", "-=", "*=", "/=", "%=", "**=", "&=", "|=", "^=", "<<=", ">>=", "&&=", "||=")) return left;
    p->token++;
    Ast *value = assignment(p);
    if (!is(sign, "="))
        value = operation(p, arena_substring(p->arena, sign->text, strlen(sign->text) - 1), sign->place, left, value);
    return pair(p, AST_ASSIGN, sign, target(p, left), value);
}

static Ast *assignment(Parser *p) {
    return nested(p, assignment_or_ternary);
}

static Ast *negation(Parser *p) {
    return accept(p, "not") ? negated(p, nested(p, negation)) : assignment(p);
}

static Ast *expression(Parser *p) {
    int depth = p->depth;
    Ast *left = negation(p);
    while (AT_ANY(p, "and", "or")) {
        const Token *word = p->token++;
        descend(p);
        left = operation(p, is(word, "and") ? "&&" : "||", word->place, left, negation(p));
    }
    p->depth = depth;
    return left;
}

// --- Statements

static Ast *unpacking(Parser *p) {
    Ast *first = expression(p);
    if (!at(p, ",")) return first;
    if (first->kind == AST_ASSIGN) {
        Token sign = {.text = first->name, .place = first->place};
        return pair(p, AST_ASSIGN, &sign, first->items.items[0], values(p, first->items.items[1]));
    }
    Ast *targets = with(p, node(p, AST_TUPLE, p->token), first);
    while (accept(p, ",")) with(p, targets, ternary(p));
    const Token *sign = p->token;
    if (!accept(p, "=")) fail_at(p->arena, targets->place, "unexpected ','; a tuple is written [a, b]");
    EACH (item, targets->items) target(p, *item);
    return pair(p, AST_ASSIGN, sign, targets, values(p, assignment(p)));
}

static Ast *statement(Parser *p) {
    int depth = p->depth;
    Ast *ast = unpacking(p);
    while (AT_ANY(p, "if", "unless", "while", "until")) {
        const Token *keyword = p->token++;
        descend(p);
        Ast *test = condition(p, keyword);
        bool runs_first = ast->kind == AST_SEQUENCE && same_text(ast->name, "begin");
        if (is(keyword, "if") || is(keyword, "unless"))
            ast = with(p, pair(p, AST_IF, keyword, test, ast), node(p, AST_NIL, keyword));
        else
            ast = pair(p, runs_first ? AST_DO_WHILE : AST_WHILE, keyword, test, thrown_away(p, ast));
    }
    p->depth = depth;
    return ast;
}

static Ast *statements(Parser *p) {
    skip_separators(p);
    Ast *sequence = node(p, AST_SEQUENCE, p->token);
    sequence->name = "";
    for (Ast *previous = NULL; !ends_statements(p);) {
        if (previous) thrown_away(p, previous);
        if (previous && AT_ANY(p, "-", "+") && p->token[1].space_before)
            fail_at(p->arena, p->token->place,
                    "a new statement starts with '%s'; to continue the line above, end that line with the operator",
                    p->token->text);
        previous = statement(p);
        with(p, sequence, previous);
        if (!skip_separators(p) && !ends_statements(p)) expected(p, "an operator or the end of the statement");
    }
    return sequence;
}

static Parser parser_of(Arena *arena, Phrase phrase) {
    const Token *tokens = lex(arena, phrase);
    return (Parser){.arena = arena, .first = tokens, .token = tokens};
}

const Ast *parse_block(Arena *arena, Phrase phrase) {
    Parser parser = parser_of(arena, phrase);
    Ast *block = statements(&parser);
    if (parser.token->kind != TOKEN_END)
        refuse_token(&parser, arena_format(arena, "unexpected '%s'", parser.token->text));
    if (!block->items.count) fail_at(arena, phrase.place, "the block is empty");
    attach_locals_to_slices(arena, block, (NameVec){0});
    return block;
}

// Gives the names of those that take values.
static NameVec parameters(Parser *p, Definition *function) {
    NameVec values = {0};
    EACH (self, function->parameters) PUSH(p->arena, values, *self);
    bool bracketed = accept(p, "(");
    for (bool more = p->token->kind == TOKEN_NAME || at(p, "&"); more; more = accept(p, ",")) {
        bool is_reference = accept(p, "&");
        const Token *name = expect_name(p);
        if (names_find(function->parameters, name->text) >= 0)
            fail_at(p->arena, name->place, "the argument '%s' is repeated", name->text);
        if (is_reference)
            PUSH(p->arena, function->references, function->parameters.count);
        else
            PUSH(p->arena, values, name->text);
        PUSH(p->arena, function->parameters, name->text);
    }
    if (bracketed) expect(p, ")");
    return values;
}

static Definition definition(Parser *p, const char *owner) {
    expect(p, "def");
    bool of_class = owner && same_text(p->token->text, "self") && is(p->token + 1, ".");
    p->token += of_class ? 2 : 0;

    const Token *name = expect_name(p);
    Definition result = {of_class ? DEFINES_CLASS_FUNCTION
                         : owner  ? DEFINES_METHOD
                                  : DEFINES_FUNCTION,
                         name->text, owner, .place = name->place};
    if (result.kind == DEFINES_METHOD) PUSH(p->arena, result.parameters, "self");
    if (owner && same_text(name->text, "initialize"))
        fail_at(p->arena, name->place, "%s.new takes the fields as 'types' lists them, so there is no 'initialize'",
                owner);
    NameVec values = parameters(p, &result);
    Ast *code = statements(p);
    attach_locals_to_slices(p->arena, code, values);
    result.body = code;
    expect(p, "end");
    return result;
}

static void class_body(Parser *p, RecordSet records, DefinitionVec *definitions) {
    const Token *name = expect_name(p);
    if (!type_find_record(records, name->text)) {
        Suggestion suggestion = {.unknown = name->text};
        EACH (record, records) suggestion_offer(&suggestion, (*record)->name);
        fail_at(p->arena, name->place, "the class '%s' needs its fields listed under 'types'%s", name->text,
                suggestion_hint(&suggestion).text);
    }
    if (at(p, "<"))
        fail_at(p->arena, p->token->place, "classes do not inherit; a union of classes can share a method's name");
    for (skip_separators(p); !accept(p, "end"); skip_separators(p))
        PUSH(p->arena, *definitions, definition(p, name->text));
}

DefinitionVec parse_definitions(Arena *arena, Phrase phrase, RecordSet records) {
    DefinitionVec definitions = {0};
    Parser parser = parser_of(arena, phrase);
    for (skip_separators(&parser); parser.token->kind != TOKEN_END; skip_separators(&parser)) {
        if (accept(&parser, "class"))
            class_body(&parser, records, &definitions);
        else
            PUSH(arena, definitions, definition(&parser, NULL));
    }
    return definitions;
}
