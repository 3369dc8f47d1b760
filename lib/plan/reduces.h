// What the passes share that rewrite reduces, and a few other nodes, before fusion. Private to this folder.
#pragma once

#include "plan/planner.h"

// A bit for each.
unsigned folded_axes(const Node *reduce);
Shape kept_shape(const Node *reduce);

// By node: how many loads there are of its fields.
int *count_reads_of_nodes(const Planner *p);
// By node: whether one of the same domain reads it by row, and so perhaps in its kernel.
bool *find_reused_nodes(const Planner *p);

// A reduce's body, with the maps that it reads at its own position written into it. It goes by indices alone.
typedef struct {
    const Function *function; // NULL if it reads there what has to stay a node, and could share its kernel
    int repeated_cost;        // of those maps that others need too
} WholeBody;

WholeBody whole_body_of(Planner *p, Arena *arena, int n, const int *reads_of_nodes);
// Of several nodes over one domain, with the results of each in turn. A map that they share is written in once.
WholeBody whole_body_of_all(Planner *p, Arena *arena, IntVec nodes, const int *reads_of_nodes);
// The results of such a body at other indices.
Inst **inline_at(Builder *b, const Function *body, const Shape *domain, Inst *const *indices);

// The domain of a map that takes over a reduce's fields.
Shape shape_of_results(const Planner *p, const Node *reduce);
// The reduce's indices at the position of that map, with 0 for the folded ones.
void find_kept_indices(Builder *b, const Node *reduce, const Shape *results, Inst **indices);
// That map, whose body is what `b` holds and then the reduce's finish.
Node map_that_finishes(const Planner *p, const Node *reduce, Builder *b, Inst *const *scalars);

// A field for a node that has yet to be added.
void add_loose_field(Planner *p, Scalar type, const Shape *shape, const char *role);
// Makes a copy of a reduce leave its scalars unfinished, in new fields.
void give_fields_for_scalars(Planner *p, Node *reduce, const char *role);

// Two nodes in the place of one, such as that copy and the map that finishes its scalars.
typedef struct {
    int replaces; // a node
    Node first, second;
} NodePair;

typedef VEC(NodePair) NodePairVec;

// They are in the order of their nodes. False if there is none.
bool put_in_pairs(Planner *p, const NodePairVec *pairs);
