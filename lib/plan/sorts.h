// What sorts.c and firsts.c share. Private to this folder.
#pragma once

#include "plan/planner.h"

enum { LONGEST_MERGED_ROW = 2048 };

// A key as an unsigned number, of which the lesser goes first.
Inst *key_in_order(Builder *b, const SortNode *sort, Inst *key);
// How many of that number's bytes, from the lowest, may differ among the elements.
int count_key_bytes(Planner *p, const Node *sort);

// Each of these adds nodes to the graph, the last of which takes over the sort's fields. The second is for `first`.
void expand_sort(Planner *p, const Node *node);
void expand_first(Planner *p, const Node *node);
