// Sizes, and what is required of them. Both become functions that the host runs, as symbols; equal ones are shared.
//
// Outside any section that may not run, a check is simple: the host makes it before anything runs, so the planner may
// take what it shows for granted. For a + b, with a of [n] and b of [m], the check is n == m, and from then on both
// sizes are called n, which lets the loads fuse and move in vectors.
//
// Inside such a section, wrong sizes are an error only if the step is reached. Take
//
//     if: k > 0
//     steps: [{map: a + b, into: y}]
//
// Here the check has a guard, the section, and what it shows is kept aside as an Equality. To lose nothing by that, the
// host tries the check at the start all the same, and puts the outcome in another symbol: its verdict. The planner
// takes that as a premise (plan/plan.c), so there may be two plans:
//
//     verdict 0    the check is sure to pass, so it is dropped, and m is called n as before
//     verdict 1    n and m stay apart, and an action inside the section makes the check again, to report it if reached
//
// A check of a size that only the device finds, or that a loop changes, cannot be tried early, and has no verdict.
#include "graph/checker.h"

#include "graph/facts.h"

typedef struct {
    Checker *checker;
    IntVec awaits;
} AwaitList;

static void add_awaited(void *context, Inst *inst) {
    AwaitList *list = context;
    if (!ir_names_symbol(inst)) return;
    EACH (awaited, list->checker->graph->symbols.items[inst->index].awaits)
        ints_add(list->checker->arena, &list->awaits, *awaited);
}

int add_symbol(Checker *c, Symbol symbol) {
    int number = c->graph->symbols.count;
    AwaitList list = {.checker = c};
    if (symbol.function) ir_walk(symbol.function, add_awaited, &list);
    if (symbol.kind == SYMBOL_FETCHED || symbol_is_set_by_section(&symbol)) ints_add(c->arena, &list.awaits, number);
    symbol.awaits = list.awaits;
    symbol.epoch = c->epoch;
    symbol.same_as = dim_symbol(number);
    symbol.guard = NO_SECTION;
    symbol.verdict = NO_SYMBOL;
    PUSH(c->arena, c->graph->symbols, symbol);
    return number;
}

// A size that reads arrays is computed where they are, and fetched.
static Dim fetched_size(Checker *c, const Function *function) {
    graph_add_node(
        c->arena, c->graph,
        (Node){.kind = NODE_MAP, .name = "size", .place = arena_place(c->arena, function->place), .body = function});
    int field = graph_add_field(c->arena, c->graph, I64, &(Shape){0});
    return dim_symbol(add_symbol(c, (Symbol){.kind = SYMBOL_FETCHED, .type = I64, .field = field}));
}

static Dim host_size(Checker *c, const Function *function) {
    int number = add_symbol(c, (Symbol){.kind = SYMBOL_COMPUTED, .type = I64, .function = function});
    if (c->guard == NO_SECTION || !ir_count(function, IR_CHECK)) return dim_symbol(number);
    bool is_late = c->graph->symbols.items[number].awaits.count;
    int verdict = is_late ? NO_SYMBOL : add_symbol(c, (Symbol){.kind = SYMBOL_VERDICT, .type = I64});
    c->graph->symbols.items[number].guard = c->guard;
    c->graph->symbols.items[number].verdict = verdict;
    return dim_symbol(number);
}

static Dim constant_size(Checker *c, const Function *function, const Inst *result) {
    Number *values = NEW_ARRAY(c->arena, Number, 2 * function->inst_count);
    Fault fault = ir_interpret(function, NULL, values);
    if (!fault.site) return dim_constant(result ? values[result->id].i : 0);
    if (c->guard != NO_SECTION) return host_size(c, function);
    fault_report(fault, NULL, c->arena->error);
    arena_unwind(c->arena);
}

Dim computed_size(Checker *c, const Builder *b) {
    const Function *function = finish_function(c->arena, b);
    const Inst *result = function->results.count ? function->results.items[0] : NULL;
    if (result && result->op == IR_SIZE && !ir_count(function, IR_CHECK)) return dim_symbol(result->index);
    bool reads_arrays = ir_count(function, IR_LOAD) > 0;
    bool reads_symbols = ir_count(function, IR_SIZE) || ir_count(function, IR_PARAM) || ir_count(function, IR_COUNTER);
    if (!reads_arrays && !reads_symbols && !ir_count(function, IR_LOOP)) return constant_size(c, function, result);

    Text text = {.arena = c->arena};
    ir_print(&text, function);
    int place = name_table_find(&c->sizes_by_text, text_string(&text));
    const KnownSize *known = place != NO_NAME && place < c->known_sizes.count ? &c->known_sizes.items[place] : NULL;
    if (known && same_text(known->text, text_string(&text))) return known->dim;
    Dim dim = reads_arrays ? fetched_size(c, function) : host_size(c, function);
    name_table_set(c->arena, &c->sizes_by_text, text_string(&text), c->known_sizes.count);
    PUSH(c->arena, c->known_sizes, (KnownSize){text_string(&text), dim});
    return dim;
}

static Inst *with_canonical_sums(void *graph, Builder *b, const Inst *old, Inst **args) {
    if (old->type != I64 || (old->op != IR_ADD && old->op != IR_SUB)) return graph_canonical_symbol(graph, b, old);
    Sum sum = sum_of(ir_remake(b, old, args));
    return sum_build(b, &sum);
}

// As canonical sums, the sizes of x[1:-1], x[2:] and x[:-2] have one text, and so are one symbol.
Dim slice_size(void *checker, const Builder *b, Dim whole) {
    Checker *c = checker;
    Builder *canonical = ir_begin(c->arena);
    ir_pin_unused_checks(c->arena, b->function);
    ir_copy(canonical, b->function, with_canonical_sums, c->graph);
    int first_new = c->graph->symbols.count;
    Dim size = computed_size(c, canonical);
    if (size.symbol >= first_new) {
        c->graph->symbols.items[size.symbol].is_part = true;
        c->graph->symbols.items[size.symbol].whole = whole;
    }
    return size;
}

// A param that has passed as a size has the range of one from then on.
static void note_param_as_size(Checker *c, const Inst *value, Dim size) {
    if (value->op != IR_PARAM || c->guard != NO_SECTION) return;
    Symbol *param = &c->graph->symbols.items[value->index];
    if (param->same_as.symbol != value->index) return;
    param->same_as = size;
    PUSH(c->arena, c->merged, value->index);
}

Dim check_size(Checker *c, Phrase phrase) {
    Lowering *l = lowering_begin(c->arena, c->environment, NULL, NULL);
    Inst *size = value_integer(l, lower_block(l, parse_block(c->arena, phrase)), phrase.place, "a size");
    Inst *holds = ir_binary(l->b, IR_WITHIN, size, ir_int(l->b, I64, MAX_ELEMENTS + 1));
    ir_result(l->b, lower_check(l, holds, size, size, phrase.place,
                                "a size cannot be negative or above 2^56, but this one is {value}"));
    Dim dim = computed_size(c, l->b);
    note_param_as_size(c, size, dim);
    return dim;
}

Dim count_of_elements(Checker *c, const Shape *shape) {
    Builder *b = ir_begin(c->arena);
    ir_result(b, ir_element_count(b, shape));
    return computed_size(c, b);
}

Shape check_shape(Checker *c, const Term *term, const char *key) {
    Shape shape = {.rank = term_count(term)};
    if (shape.rank > MAX_RANK)
        fail_at(c->arena, term->phrase.place, "the rank is %d, but the limit is %d", shape.rank, MAX_RANK);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = check_size(c, term_phrase(c->arena, term_item(term, axis), key));
    require_countable(c, &shape, term->phrase.place);
    return shape;
}

void require(Checker *c, Builder *b, Inst *holds, Inst *culprit, Site site) {
    ir_check(b, holds, culprit, culprit, site);
    computed_size(c, b);
}

static bool waits_for_device(const Checker *c, Dim dim) {
    return dim.symbol != NO_SYMBOL && c->graph->symbols.items[dim.symbol].awaits.count;
}

// Each equality is between the representatives of its time, so one walk follows them all.
static Dim representative(const Graph *graph, EqualityVec proven, Dim dim) {
    dim = graph_canonical(graph, dim);
    EACH (equality, proven)
        if (dim_equal(dim, equality->later)) dim = equality->earlier;
    return dim;
}

bool sizes_agree(const Graph *graph, EqualityVec proven, Dim a, Dim b) {
    return dim_equal(representative(graph, proven, a), representative(graph, proven, b));
}

// A check of sizes that change in a loop would have to be made in every pass, and by the host.
static bool are_surely_equal(Checker *c, Dim a, Dim b) {
    if (!waits_for_device(c, a) || !waits_for_device(c, b)) return false;
    Prover prover = graph_prover(c->graph, ir_begin(c->arena));
    return proves_equal(&prover, ir_dim(prover.b, a), ir_dim(prover.b, b));
}

void require_equal(Checker *c, Dim value, Dim limit, Place place, const char *message) {
    Dim a = representative(c->graph, c->proven, value);
    Dim b = representative(c->graph, c->proven, limit);
    if (dim_equal(a, b) || are_surely_equal(c, a, b)) return;
    Builder *builder = ir_begin(c->arena);
    Inst *size = ir_dim(builder, value);
    ir_check(builder, ir_binary(builder, IR_EQ, size, ir_dim(builder, limit)), size, size,
             (Site){place, message, .limit = limit});
    int check = computed_size(c, builder).symbol;

    // Checks of sizes that the host knows from the start are always made, so the planner can rely on them. What a
    // guarded one shows holds only in its section, until the planner has its verdict.
    if (waits_for_device(c, a) || waits_for_device(c, b) || a.symbol == b.symbol) return;
    if (c->guard == NO_SECTION) {
        a = graph_canonical(c->graph, a);
        b = graph_canonical(c->graph, b);
        if (a.symbol != b.symbol) PUSH(c->arena, c->merged, MAX(a.symbol, b.symbol));
        graph_equate(c->graph, a, b);
        return;
    }
    Equality equality = a.symbol > b.symbol ? (Equality){check, a, b} : (Equality){check, b, a};
    PUSH(c->arena, c->proven, equality);
    PUSH(c->arena, c->graph->equalities, equality);
}

void tie_to_sizes(Checker *c, const View *view, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        for (int i = 0; waits_for_device(c, shape->dims[axis]) && i < view->type->leaves; i++) {
            IntVec *sizes = &c->graph->fields.items[view->fields[i]].checked_by;
            if (ints_contain(*sizes, shape->dims[axis].symbol)) continue;
            PUSH(c->arena, *sizes, shape->dims[axis].symbol);
            PUSH(c->arena, c->ties, view->fields[i]);
        }
}

// A size that is no smaller, and known from the start if possible.
static Dim early_bound(const Checker *c, Dim size) {
    while (waits_for_device(c, size) && c->graph->symbols.items[size.symbol].is_part)
        size = c->graph->symbols.items[size.symbol].whole;
    return size;
}

void require_countable(Checker *c, const Shape *shape, Place place) {
    if (shape->rank < 2) return;
    Builder *b = ir_begin(c->arena);
    Inst *count = ir_float(b, F64, 1);
    for (int axis = 0; axis < shape->rank; axis++) {
        Inst *size = ir_binary(b, IR_MAX, ir_dim(b, early_bound(c, shape->dims[axis])), ir_int(b, I64, 1));
        count = ir_binary(b, IR_MUL, count, ir_cast(b, F64, size));
    }
    Site site = {place, "the sizes of this shape multiply to {value}, which is over the limit of 2^56",
                 .limit = dim_constant(0)};
    require(c, b, ir_binary(b, IR_LT, count, ir_float(b, F64, (double)MAX_ELEMENTS)), count, site);
}
