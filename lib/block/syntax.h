// The syntax tree of a block. The parser writes `unless`, `until`, `case`, `?:` and `+=` in terms of the rest.
#pragma once

#include "support/name_table.h"
#include "types/type.h"

// In a step, with its functions written out.
enum { MAX_TERMS = 1000000, MAX_NESTED_TERMS = 1000, MAX_CALLS = 65536 };

// What `items` holds is in brackets.
typedef enum {
    AST_LITERAL,
    AST_NIL,
    AST_NAME,
    AST_TUPLE,     // [fields...]
    AST_CALL,      // [arguments...], a receiver being the first
    AST_SUBSCRIPT, // [base, subscripts...]
    AST_VIEW,      // [base, subscripts...], with a slice or a nil among them; `name` is all of its text
    AST_SLICE,     // [start, stop, step], with a nil for what is left out
    AST_UNARY,     // [operand]
    AST_CHAIN,     // [first, links...], from left to right; flat, so that a long sum is not a deep tree
    AST_LINK,      // [right operand]
    AST_AND,       // [operands...]
    AST_OR,
    AST_IF,    // [condition, value, condition, value, ..., otherwise]
    AST_WHILE, // [condition, body]
    AST_DO_WHILE,
    AST_FOR,      // [variable, first, last, perhaps a step, body], `name` being .., ... or downto
    AST_ASSIGN,   // [target, value], the target a name, a subscript or a tuple of targets
    AST_SEQUENCE, // [statements...]
    AST_BREAK,    // [value]
    AST_NEXT,
    AST_RETURN,
} AstKind;

typedef enum { SLICE_START, SLICE_STOP, SLICE_STEP } SlicePart;

typedef struct Ast {
    AstKind kind;
    Place place;
    const char *name;  // or operator
    bool built_in;     // written after `Math.`, so the user's names do not hide it
    bool has_receiver; // a call written x.f
    bool is_imaginary; // a literal such as 2i, whose value is an f64
    Scalar type;       // of a literal
    Number value;
    VEC(struct Ast *) items;
    int size, height; // of what is below it; the target of `+=` counts twice
    // Of a part of a slice: a block that sets the locals that it uses, and then yields it.
    const struct Ast *with_locals;
} Ast;

typedef enum { DEFINES_FUNCTION, DEFINES_METHOD, DEFINES_CLASS_FUNCTION } DefinitionKind;

typedef struct {
    DefinitionKind kind;
    const char *name, *owner; // the class, if any
    Place place;
    NameVec parameters; // a method's first is `self`
    IntVec references;  // the parameters that are written &u
    const Ast *body;
    const struct Namespace *home;
    int namesake; // the earlier definition of the same name, or NO_NAME
} Definition;

typedef VEC(Definition) DefinitionVec;

const Ast *parse_block(Arena *arena, Phrase phrase);
// The `def`s of `phrase`, and of its classes.
DefinitionVec parse_definitions(Arena *arena, Phrase phrase, RecordSet records);

static inline const Ast *ast_item(const Ast *ast, int i) {
    return ast->items.items[i];
}
