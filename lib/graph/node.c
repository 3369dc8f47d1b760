#include "graph/node.h"

#include "graph/effect.h"
#include "scalar/passes.h"

const char *const NODE_NAMES[] = {
    [NODE_INPUT] = "input",     [NODE_MAP] = "map",       [NODE_REDUCE] = "reduce",       [NODE_SCAN] = "scan",
    [NODE_SCATTER] = "scatter", [NODE_SORT] = "sort",     [NODE_PARTITION] = "partition", [NODE_JOIN] = "join",
    [NODE_ENTER] = "enter",     [NODE_MIDDLE] = "middle", [NODE_LEAVE] = "leave",         [NODE_FFT] = "fft",
    [NODE_EFFECT] = "effect",
};

Node node_like(const Node *model, NodeKind kind, const Function *body) {
    return (Node){.kind = kind,
                  .name = model->name,
                  .place = model->place,
                  .domain = model->domain,
                  .body = body,
                  .always_runs = model->always_runs,
                  .stored = model->stored,
                  .hints = model->hints};
}

const Fold *node_fold(const Node *node) {
    switch (node->kind) {
    case NODE_REDUCE: return node->reduce.fold;
    case NODE_SCAN: return node->scan.fold;
    case NODE_SCATTER: return node->scatter.fold;
    default: return NULL;
    }
}

Axes node_axes(const Node *node) {
    switch (node->kind) {
    case NODE_REDUCE: return node->reduce.axes;
    case NODE_SCAN: return node->scan.axes;
    case NODE_SORT: return node->sort.axes;
    case NODE_PARTITION: return node->partition.axes;
    case NODE_FFT: return node->fft.axes;
    default: return (Axes){0};
    }
}

const Function *node_margins(const Node *node) {
    return node->kind == NODE_MAP ? node->map.margins : NULL;
}

const Function *node_piece(const Node *node) {
    return node->kind == NODE_REDUCE ? node->reduce.piece : NULL;
}

bool node_has_fixed_course(const Node *node) {
    return node->kind == NODE_SCAN && (node->scan.fold->backwards || node->scan.fold->sequential);
}

int node_leading_axis(const Node *node) {
    return node->kind == NODE_REDUCE ? node->reduce.leading_axis : 0;
}

bool node_selects(const Node *node) {
    return node->kind == NODE_SCAN && node->scan.selects;
}

bool node_is_on_host(const Node *node) {
    return node->kind == NODE_EFFECT || (node->kind == NODE_MAP && node->map.on_host);
}

bool node_is_checkpoint(const Node *node) {
    return node->kind == NODE_EFFECT && node->effect->kind == EFFECT_CHECKPOINT;
}

bool node_splits_pairs(const Node *node) {
    return node->kind == NODE_MAP && node->map.splits_pairs;
}

int field_that_is_split(const Node *split) {
    const Inst *load = split->body->results.items[0]->args[0];
    return load->index;
}

bool node_pairs_parts(const Node *node) {
    return node->kind == NODE_MAP && node->map.pairs_parts;
}

static const Fold *changed_fold(Arena *arena, const Fold *fold, ChangeFunction change, void *context) {
    Fold *copy = CLONE(arena, Fold, fold, 1);
    copy->combine = change(context, fold->combine);
    return copy;
}

void node_change_helpers(Arena *arena, Node *node, ChangeFunction change, void *context) {
    switch (node->kind) {
    case NODE_MAP:
        if (node->map.margins) node->map.margins = change(context, node->map.margins);
        break;
    case NODE_REDUCE:
        node->reduce.finish = change(context, node->reduce.finish);
        if (node->reduce.piece) node->reduce.piece = change(context, node->reduce.piece);
        node->reduce.fold = changed_fold(arena, node->reduce.fold, change, context);
        break;
    case NODE_SCAN: node->scan.fold = changed_fold(arena, node->scan.fold, change, context); break;
    case NODE_SCATTER: node->scatter.fold = changed_fold(arena, node->scatter.fold, change, context); break;
    case NODE_PARTITION: node->partition.digit = change(context, node->partition.digit); break;
    default: break;
    }
}

void node_walk_helpers(const Node *node, void (*visit)(void *context, Inst *inst), void *context) {
    if (node_margins(node)) ir_walk(node->map.margins, visit, context);
    if (node->kind == NODE_REDUCE) ir_walk(node->reduce.finish, visit, context);
    if (node_piece(node)) ir_walk(node->reduce.piece, visit, context);
    if (node->kind == NODE_PARTITION) ir_walk(node->partition.digit, visit, context);
    if (node_fold(node)) ir_walk(node_fold(node)->combine, visit, context);
}
