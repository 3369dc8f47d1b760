// The `segments` of a reduce: how many pieces there are, and where each lies.
#include "graph/folding.h"

#include "block/lexer.h"
#include "graph/facts.h"

// Anything but a name is checked as a map of its own, which the planner does not store if it is only a view.
static View starts_of(Step *step, Phrase phrase) {
    Checker *c = step->checker;
    if (is_name(phrase.text)) return *find_array(c, phrase);
    StepDraft draft = {.verb = VERB_MAP, .place = phrase.place, .value.phrase = phrase};
    return check_map(&(Step){.checker = c, .arena = c->arena, .draft = &draft, .keys = draft.keys, .name = step->name});
}

// With n + 1 starts the result has the very size n, so that a loop which feeds it back sees no size change.
static Dim count_pieces(Checker *c, Dim entries, Place place) {
    Builder *b = ir_begin(c->arena);
    Prover prover = graph_prover(c->graph, b);
    Inst *count = ir_binary(b, IR_SUB, ir_dim(b, entries), ir_int(b, I64, 1));
    EACH (input, c->graph->inputs) {
        const Shape *shape = &input->array.view.shape;
        for (int axis = 0; axis < shape->rank; axis++)
            if (proves_equal(&prover, count, ir_dim(b, shape->dims[axis]))) return shape->dims[axis];
    }
    Site site = {place, "'segments' is empty, but needs one entry more than there are pieces",
                 .limit = dim_constant(0)};
    ir_result(b, ir_check(b, ir_binary(b, IR_LE, ir_int(b, I64, 0), count), count, count, site));
    return computed_size(c, b);
}

Segments check_segments(Step *step) {
    static const Key excluded[] = {KEY_AXIS, KEY_KEEPDIMS};
    for (int i = 0; i < COUNT_OF(excluded); i++)
        if (term_given(&step->keys[excluded[i]]))
            fail_at(step->arena, step->keys[excluded[i]].phrase.place,
                    "'segments' folds the first axis and keeps the others, so it takes no '%s'",
                    KEY_NAMES[excluded[i]]);
    Phrase phrase = term_phrase(step->arena, &step->keys[KEY_SEGMENTS], "segments");
    View starts = starts_of(step, phrase);
    if (starts.type->kind != TYPE_SCALAR || !scalar_is_integer(starts.type->scalar))
        fail_at(step->arena, phrase.place, "'segments' needs integers, not %s", type_text(step->arena, starts.type));
    if (starts.shape.rank != 1)
        fail_at(step->arena, phrase.place, "'segments' needs an array of rank 1, not of rank %d", starts.shape.rank);
    return (Segments){starts, count_pieces(step->checker, starts.shape.dims[0], phrase.place)};
}

// One of the starts.
typedef struct {
    Inst *number, *given;
    Inst *wide; // as an i64
} Entry;

static Entry read_entry(Builder *b, const View *starts, Inst *number) {
    Inst *inside = ir_subscript(b, number, ir_dim(b, starts->shape.dims[0]));
    Inst *given = ir_load(b, starts->type->scalar, starts->fields[0], inside);
    return (Entry){number, given, ir_cast(b, I64, given)};
}

// The position that its fault names is among the starts.
static void check_entry(Builder *b, Inst *holds, Entry entry, Site site, const char *message) {
    site.message = message;
    site.culprit = entry.given->type;
    Inst *args[] = {holds, entry.given, entry.given, entry.number};
    ir_make(b, (Model){.op = IR_CHECK,
                       .type = entry.given->type,
                       .arg_count = COUNT_OF(args),
                       .args = args,
                       .site = CLONE(b->arena, Site, &site, 1)});
}

// Its results are on the axis whatever the starts hold, and need none of its checks. So a search may call it without
// reporting faults, and then pays for only one load.
const Function *make_piece(Step *step, const Segments *segments) {
    Builder *b = ir_begin(step->arena);
    Dim axis = step->domain->dims[0];
    Inst *length = ir_dim(b, axis);
    Inst *zero = ir_int(b, I64, 0);
    Inst *number = ir_subscript(b, ir_input(b, IR_ARGUMENT, I64, 0), ir_dim(b, segments->count));
    Site site = {.place = step->keys[KEY_SEGMENTS].phrase.place,
                 .limit = axis,
                 .step = step->name,
                 .domain = CLONE(step->arena, Shape, &segments->starts.shape, 1)};
    Entry ends[2];
    for (int side = 0; side < 2; side++) {
        Entry entry = read_entry(b, &segments->starts, ir_binary(b, IR_ADD, number, ir_int(b, I64, side)));
        Inst *nearest = ir_binary(b, IR_MIN, ir_binary(b, IR_MAX, entry.wide, zero), length);
        check_entry(b, ir_binary(b, IR_EQ, nearest, entry.wide), entry, site,
                    "'segments' may not leave the axis, but {value} is outside 0..{limit}");
        ir_result(b, nearest);
        ends[side] = entry;
    }
    check_entry(b, ir_binary(b, IR_LE, ends[0].given, ends[1].given), ends[1], site,
                "'segments' may not fall, but {value} is below the entry before it");
    return finish_function(step->arena, b);
}
