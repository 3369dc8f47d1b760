// Where paths meet, a name that they bind differently gets fields of its own: a join. So does a size that differs.
#include "graph/sections.h"

void require_alike(const OpenSection *s, const char *name, const View *a, const View *b) {
    const char *first = type_text(s->arena, a->type);
    const char *second = type_text(s->arena, b->type);
    bool loops = section_of(s)->loops;
    const char *here = loops ? "before the loop" : "if the condition holds";
    const char *there = loops ? "after a pass" : "if not";
    if (!same_text(first, second))
        fail_at(s->arena, s->draft->place,
                "'%s' is %s %s, but %s %s; where paths join its type must be the same, so give a step a 'type'", name,
                first, here, second, there);
    if (a->shape.rank != b->shape.rank)
        fail_at(s->arena, s->draft->place,
                "'%s' has rank %d %s, but rank %d %s; where paths join its rank must be the same", name, a->shape.rank,
                here, b->shape.rank, there);
}

Dim add_joined_size(const OpenSection *s) {
    return dim_symbol(add_symbol(s->checker, (Symbol){.kind = SYMBOL_JOINED, .type = I64, .section = s->number}));
}

void join_size(const OpenSection *s, Dim joined, Dim first, Dim second) {
    PUSH(s->arena, section_of(s)->sizes, (SizeJoin){joined.symbol, {first, second}});
}

Dim joined_size(const OpenSection *s, Dim first, Dim second) {
    Dim joined = add_joined_size(s);
    join_size(s, joined, first, second);
    return joined;
}

View add_join_fields(const OpenSection *s, const char *name, const Type *type, const Shape *shape) {
    graph_add_node(s->arena, s->checker->graph,
                   (Node){.kind = NODE_JOIN,
                          .name = full_name(s->checker, name),
                          .place = s->draft->place,
                          .domain = *shape,
                          .join.section = s->number});
    return add_fields(s->checker, type, shape);
}

// `first` is NULL for a name that a loop is the first to bind.
void join_fields(const OpenSection *s, const View *joined, const View *first, const View *second) {
    Field *fields = s->checker->graph->fields.items;
    for (int i = 0; i < joined->type->leaves; i++) {
        Join join = {joined->fields[i], {first ? first->fields[i] : UNBOUND_FIELD, second->fields[i]}};
        Range range = fields[join.sources[1]].range;
        fields[join.field].range = first ? range_union(fields[join.sources[0]].range, range) : range;
        PUSH(s->arena, section_of(s)->joins, join);
    }
}
