// Which pattern a node gives its kernel, and what follows for the kernel's code.
#include "plan/patterns.h"

const char HINTS_DIFFER[] = "the launch hints differ";
const char HAS_HINTS[] = "a step has launch hints";
const char REMOVE_HINTS[] = "remove 'launch' from this step";

const char *const PATTERN_NAMES[] = {
    [PATTERN_MAP] = "map",           [PATTERN_REDUCE] = "reduce",       [PATTERN_CONTRACTION] = "contraction",
    [PATTERN_SEGMENTS] = "segments", [PATTERN_RESIDENT] = "resident",   [PATTERN_SCAN] = "scan",
    [PATTERN_SCATTER] = "scatter",   [PATTERN_PARTITION] = "partition", [PATTERN_SHORTLIST] = "shortlist",
    [PATTERN_TRIP] = "trip",         [PATTERN_LOOP] = "loop",           [PATTERN_PHASE] = "phase",
    [PATTERN_FFT] = "fft",           [PATTERN_EFFECT] = "effect",
};

// Of the sorts, only shortlists are left by the time that kernels are made.
Pattern pattern_of(const Node *node) {
    switch (node->kind) {
    case NODE_REDUCE: return node->reduce.piece ? PATTERN_SEGMENTS : PATTERN_REDUCE;
    case NODE_SCAN: return PATTERN_SCAN;
    case NODE_SCATTER: return PATTERN_SCATTER;
    case NODE_SORT: return PATTERN_SHORTLIST;
    case NODE_PARTITION: return PATTERN_PARTITION;
    case NODE_FFT: return PATTERN_FFT;
    case NODE_EFFECT: return PATTERN_EFFECT;
    default: return PATTERN_MAP;
    }
}

// --- Courses

static void note_load(void *field, Inst *inst) {
    if (inst->op == IR_LOAD) *(int *)field = inst->index;
}

static int field_of_starts(const Node *node) {
    int field = NO_FIELD;
    ir_walk(node_piece(node), note_load, &field);
    return field;
}

// A reduce that joins a scan meets its operands in the scan's order. A select needs the look-back, for its ballots.
static bool can_follow(const Node *scan, const Node *node) {
    if (node_selects(scan) || node_selects(node)) return !node_has_fixed_course(scan) && !node_has_fixed_course(node);
    if (node->kind == NODE_SCAN) return node->scan.fold->backwards == scan->scan.fold->backwards;
    if (node->kind != NODE_REDUCE || !node_has_fixed_course(scan)) return true;
    bool folds_all = node->reduce.axes.end - node->reduce.axes.first == node->domain.rank;
    return folds_all ? node->reduce.fold->commutative : !scan->scan.fold->backwards;
}

// Segments may leave positions out, and a shortlist visits some twice, so no other node can do its work beside them.
static bool can_go_with(const Node *earlier, const Node *node) {
    if (earlier->kind == NODE_SORT || node->kind == NODE_SORT) return false;
    if (node_piece(earlier) && node_piece(node)) return field_of_starts(earlier) == field_of_starts(node);
    if (node_piece(earlier) || node_piece(node)) return false;
    return earlier->kind != NODE_SCAN || can_follow(earlier, node);
}

bool courses_agree(const Graph *graph, IntVec roots, const Node *node) {
    EACH (root, roots)
        if (!can_go_with(&graph->nodes.items[*root], node)) return false;
    return true;
}

// --- Code

void code_walk(const Code *code, void (*visit)(void *context, Inst *inst), void *context) {
    const Function *functions[] = {code->body,
                                   code->finish,
                                   code->interior,
                                   code->zone,
                                   code->piece,
                                   code->operands[LEFT],
                                   code->operands[RIGHT],
                                   code->is_needed,
                                   code->fold ? code->fold->combine : NULL};
    for (int i = 0; i < COUNT_OF(functions); i++)
        if (functions[i]) ir_walk(functions[i], visit, context);
    EACH (fold, code->collectives) ir_walk((*fold)->combine, visit, context);
    if (code->inner) code_walk(code->inner, visit, context);
    if (code->trip) trip_walk(code->trip, visit, context);
}

bool code_runs_backwards(const Code *code) {
    EACH (fold, code->collectives)
        if ((*fold)->backwards) return true;
    return false;
}

bool code_is_sequential(const Code *code) {
    EACH (fold, code->collectives)
        if ((*fold)->sequential) return true;
    return false;
}
