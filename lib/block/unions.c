// Unions at run time. An operation on one is written out for each member, under a test of the tag; a test of the
// member narrows a name for the code that it guards.
#include "block/lowering.h"

#include "support/basics.h"

static uint64_t all_members(const Value *value) {
    return value->kind == VALUE_UNION ? UINT64_MAX >> (64 - value->count) : 1;
}

static const Value *member_of(const Value *value, int i) {
    return value->kind == VALUE_UNION ? value->items[i] : value;
}

// The last member also takes any tag beyond it, which a caller's memory may hold.
Inst *holds_member(Lowering *l, const Value *value, int member) {
    const Value *whole = value->whole ? value->whole : value;
    if (value->tags[member] == whole->count - 1)
        return ir_binary(l->b, IR_LE, ir_int(l->b, U8, value->tags[member]), value->inst);
    return ir_binary(l->b, IR_EQ, value->inst, ir_int(l->b, U8, value->tags[member]));
}

// A narrowed union keeps its tag, so narrowing costs nothing, and so does joining it again.
static const Value *restrict_union(Lowering *l, const Value *value, uint64_t members) {
    if (members == all_members(value)) return value;
    Value *part =
        CLONE(l->arena, Value, __builtin_popcountll(members) == 1 ? value->items[__builtin_ctzll(members)] : value, 1);
    const Value **items = NEW_ARRAY(l->arena, const Value *, value->count);
    int *tags = NEW_ARRAY(l->arena, int, value->count);
    int count = 0;
    part->whole = value->whole ? value->whole : value;
    part->members = 0;
    for (int i = 0; i < value->count; i++) {
        if (!(members >> i & 1)) continue;
        items[count] = value->items[i];
        tags[count++] = value->tags[i];
        part->members |= UINT64_C(1) << value->tags[i];
    }
    if (count > 1)
        *part = (Value){.kind = VALUE_UNION,
                        .type = U8,
                        .inst = value->inst,
                        .count = count,
                        .items = items,
                        .tags = tags,
                        .leaves = value->leaves,
                        .whole = part->whole,
                        .members = part->members};
    return part;
}

const Value *assume_present(Lowering *l, const Value *value) {
    if (value->kind == VALUE_NIL) return &NEVER_VALUE;
    int nil = value->kind == VALUE_UNION ? find_member(value, &NIL_VALUE) : -1;
    return nil < 0 ? value : restrict_union(l, value, all_members(value) & ~(UINT64_C(1) << nil));
}

const Value *rejoin(Lowering *l, const Value *a, const Value *b) {
    const Value *whole = a->whole ? a->whole : a;
    if (a == b) return a;
    if (whole != (b->whole ? b->whole : b)) return NULL;
    return a == whole || b == whole ? whole : restrict_union(l, whole, a->members | b->members);
}

// --- Operations

// Nothing uses the check's value, so it is made wherever control reaches it.
static void check_member(Lowering *l, Inst *holds, const Value *member, const char *lack, Place place) {
    const char *message = arena_format(l->arena, "this is %s, which %s", value_type_text(l, member), lack);
    lower_check(l, holds, holds, holds, place, message);
}

static const Value *keep_only(Lowering *l, const Value *value, uint64_t members, const char *lack, Place place) {
    for (int i = 0; members && i < value->count; i++)
        if (!(members >> i & 1))
            check_member(l, ir_unary(l->b, IR_NOT, holds_member(l, value, i)), value->items[i], lack, place);
    return members ? restrict_union(l, value, members) : value;
}

const Value *keep_members(Lowering *l, const Value *value, bool (*suits)(const Value *member), const char *lack,
                          Place place) {
    uint64_t members = 0;
    for (int i = 0; value->kind == VALUE_UNION && i < value->count; i++)
        members |= (uint64_t)suits(value->items[i]) << i;
    return keep_only(l, value, members, lack, place);
}

const Value *keep_length(Lowering *l, const Value *value, int count, Place place) {
    int member = value->kind == VALUE_UNION ? find_member(value, &(Value){.kind = VALUE_TUPLE, .count = count}) : -1;
    return member < 0
               ? value
               : keep_only(l, value, UINT64_C(1) << member, arena_format(l->arena, "is no tuple of %d", count), place);
}

typedef struct {
    Lowering *l;
    OnMember apply;
    const void *context;
    const Value *member, *result;
} Attempt;

static void run_attempt(void *argument) {
    Attempt *a = argument;
    a->result = a->apply(a->l, a->context, a->member);
}

const Value *attempt(Lowering *l, OnMember apply, const void *context, const Value *member) {
    Attempt trial = {l, apply, context, member, NULL};
    Lowering before = *l;
    Region *region = l->b->region;
    Locals locals = l->frame ? l->frame->locals : (Locals){0};
    Error error;
    if (arena_try(l->arena, &error, run_attempt, &trial)) return trial.result;
    if (error.status != STATUS_INVALID || is_exhausted(l)) {
        *l->arena->error = error;
        arena_unwind(l->arena);
    }
    *l = before;
    l->b->region = region;
    if (l->frame) l->frame->locals = locals;
    return NULL;
}

// Where every member stays what it was, so does the tag, and an array of those need not be written again.
static const Value *with_same_tag(Lowering *l, const Value *result, const Value *value, const Value *const *outcomes) {
    if (result->kind != VALUE_UNION || result->count != value->count) return result;
    for (int i = 0; i < value->count; i++)
        if (!outcomes[i] || sort_compare(value_sort(outcomes[i]), value_sort(result->items[i])) || value->tags[i] != i)
            return result;
    Value *same = CLONE(l->arena, Value, result, 1);
    same->inst = value->inst;
    return same;
}

const Value *dispatch(Lowering *l, const Value *value, OnMember apply, const void *context, const char *lack,
                      Place place) {
    Frame *outer = l->frame;
    Frame bare = {0};
    if (!outer) l->frame = &bare;
    const Value **outcomes = NEW_ARRAY(l->arena, const Value *, value->count);
    EdgeVec edges = {0};
    bool any = false;
    Junction junction = open_junction(l);
    for (int i = 0; i < value->count; i++) {
        Inst *test = i + 1 < value->count ? ir_open_if(l->b, holds_member(l, value, i)) : NULL;
        outcomes[i] = apply(l, context, value->items[i]);
        any |= outcomes[i] != NULL;
        if (!outcomes[i]) check_member(l, ir_bool(l->b, false), value->items[i], lack, place);
        depart(l, &edges, outcomes[i] ? outcomes[i] : &NEVER_VALUE);
        if (test) ir_close(l->b, test);
        l->unreachable = false;
    }
    if (!any)
        fail_at(l->arena, place, "this is the union %s, every member of which %s", value_type_text(l, value), lack);
    const Value *result = arrive(l, junction, edges, place);
    l->frame = outer;
    return with_same_tag(l, result, value, outcomes);
}

typedef struct {
    OnValues apply;
    const void *detail;
    const Value *const *x;
    int count, split;
    Place place;
} Split;

// The same value given twice holds the same member.
static const Value *apply_to_member(Lowering *l, const void *context, const Value *member) {
    const Split *s = context;
    const Value **x = CLONE(l->arena, const Value *, s->x, s->count);
    for (int i = 0; i < s->count; i++)
        if (s->x[i] == s->x[s->split]) x[i] = member;
    return s->apply(l, s->detail, x, s->count, s->place);
}

static const Value *try_on_member(Lowering *l, const void *context, const Value *member) {
    return attempt(l, apply_to_member, context, member);
}

const Value *split_unions(Lowering *l, const char *name, OnValues apply, const void *detail, const Value *const *x,
                          int count, Place place) {
    for (int i = 0; i < count; i++)
        if (x[i]->kind == VALUE_UNION)
            return dispatch(l, x[i], try_on_member, &(Split){apply, detail, x, count, i, place},
                            lacks_operation(l, name), place);
    return NULL;
}

const char *lacks_operation(Lowering *l, const char *name) {
    return arena_format(l->arena, "has no '%s'", name);
}

// --- Tests of the member

static bool is_of_class(Lowering *l, const Value *member, const Ast *class) {
    const char *name = class->kind == AST_NAME ? class->name : "";
    bool is_number = value_is_number(member) && member->type != BOOL;
    const Type *number = type_of_number_named(name);
    if (class->kind == AST_NIL) return member->kind == VALUE_NIL;
    if (type_find_record(visible_records(l->environment), name))
        return member->kind == VALUE_RECORD && same_text(member->record->name, name);
    if (number) return value_is_number(member) && type_equal(value_stored_type(l, member), number);
    if (same_text(name, "Complex")) return member->kind == VALUE_COMPLEX;
    if (same_text(name, "Numeric")) return is_number;
    if (same_text(name, "Integer") || same_text(name, "Float"))
        return is_number && member->kind == VALUE_SCALAR && scalar_is_float(member->type) == (name[0] == 'F');
    if (same_text(name, "Array")) return value_has_subscripts(member);
    Suggestion suggestion = {.unknown = name};
    EACH (record, visible_records(l->environment)) suggestion_offer(&suggestion, (*record)->name);
    fail_at(l->arena, class->place,
            "'is_a?' needs the name of a record or a scalar type, Integer, Float, Complex, Numeric or Array%s",
            suggestion_hint(&suggestion).text);
}

// The class that `ast` tests its first item for, or NULL if it is no such test.
static const Ast *tested_class(const Lowering *l, const Ast *ast) {
    static const Ast nil = {.kind = AST_NIL};
    if (ast->kind != AST_CALL || (!ast->has_receiver && find_definition(l->environment, ast->name))) return NULL;
    if (same_text(ast->name, "nil?") && ast->items.count == 1) return &nil;
    return same_text(ast->name, "is_a?") && ast->items.count == 2 ? ast_item(ast, 1) : NULL;
}

const Value *lower_class_test(Lowering *l, const Ast *call) {
    const Ast *class = tested_class(l, call);
    if (!class) return NULL;
    const Value *value = value_storable(l, lower_packed(l, ast_item(call, 0)), call->place);
    if (value->kind != VALUE_UNION) return value_scalar(l, ir_bool(l->b, is_of_class(l, value, class)));
    Inst *holds = ir_bool(l->b, false);
    for (int i = 0; i < value->count; i++)
        if (is_of_class(l, value->items[i], class)) holds = ir_binary(l->b, IR_OR, holds, holds_member(l, value, i));
    return value_scalar(l, holds);
}

// --- Narrowing

typedef struct {
    const char *name;
    const Value *member;
} Supposition;

static bool is_named(const Ast *ast, const char *name) {
    return ast->kind == AST_NAME && !ast->built_in && same_text(ast->name, name);
}

// Whether a condition can come out as `outcome` while the name holds the member.
static bool may_be(Lowering *l, const Ast *test, Supposition s, bool outcome) {
    const Ast *class = tested_class(l, test);
    const Ast *link = test->kind == AST_CHAIN && test->items.count == 2 ? ast_item(test, 1) : NULL;
    if (class && is_named(ast_item(test, 0), s.name)) return is_of_class(l, s.member, class) == outcome;
    if (link && is_named(ast_item(test, 0), s.name) && ast_item(link, 0)->kind == AST_NIL &&
        (same_text(link->name, "==") || same_text(link->name, "!=")))
        return (s.member->kind == VALUE_NIL) == (outcome == (link->name[0] == '='));
    if (test->kind == AST_UNARY && same_text(test->name, "!")) return may_be(l, ast_item(test, 0), s, !outcome);
    if (test->kind == AST_SEQUENCE && test->items.count)
        return may_be(l, ast_item(test, test->items.count - 1), s, outcome);
    if (test->kind != AST_AND && test->kind != AST_OR) return true;
    bool one_decides = outcome == (test->kind == AST_OR);
    EACH (operand, test->items)
        if (may_be(l, *operand, s, outcome) == one_decides) return one_decides;
    return !one_decides;
}

static bool jumps(const Ast *ast) {
    EACH (item, ast->items)
        if (jumps(*item)) return true;
    return ast->kind == AST_RETURN || ast->kind == AST_NEXT;
}

bool tests_a_class(const Lowering *l, const Ast *ast) {
    EACH (item, ast->items)
        if (tests_a_class(l, *item)) return true;
    return tested_class(l, ast) || (ast->kind == AST_LINK && ast_item(ast, 0)->kind == AST_NIL);
}

bool narrow_locals(Lowering *l, const Ast *test, bool outcome, Locals *narrowed) {
    *narrowed = l->frame->locals;
    if (!tests_a_class(l, test) || jumps(test)) return true;
    NameVec assigned = {0};
    add_assigned_names(l->arena, test, &assigned);
    IntVec slots = mentioned_slots(l, test);
    EACH (slot, slots) {
        const char *name = l->frame->names.items[*slot];
        const Value *value = locals_get(*narrowed, *slot);
        uint64_t members = 0;
        if (names_find(assigned, name) >= 0 || value->kind == VALUE_MIXED) continue;
        for (int i = 0; i < MAX_MEMBERS && all_members(value) >> i & 1; i++)
            members |= (uint64_t)may_be(l, test, (Supposition){name, member_of(value, i)}, outcome) << i;
        if (!members) return false;
        locals_set(l->arena, narrowed, *slot, restrict_union(l, value, members));
    }
    return true;
}
