// Where complex numbers meet the caller.
//
// Steps work on a field of real parts and one of imaginary parts, as they do on any tuple. The caller's parts
// alternate, so an input, an output or a kept array has one field of c64 or c128 instead. A map lies between the two:
//
//     input z     c64 ──split──> z.real, z.imag ── steps ──> y.real, y.imag ──pair──> c64     output y
//
// A split is a view, which each reader inlines, and a pair joins the kernel that computes its parts. So kernels load
// and store whole numbers in the caller's memory, and the planner and the runtime see only one more type of element.
#include "graph/checker.h"

#include "scalar/complex.h"

static Node map_like(const char *name, Place place, const Shape *shape, Builder *b) {
    return (Node){.kind = NODE_MAP, .name = name, .place = place, .domain = *shape, .body = b->function};
}

static const Field *field_at(const Checker *c, int field) {
    return &c->graph->fields.items[field];
}

// --- From the caller

static void add_split(Checker *c, const NamedView *array, int pairs, const char *path, IntVec *fields) {
    Scalar type = field_at(c, pairs)->type;
    Builder *b = ir_begin(c->arena);
    Complex z = complex_split(b, ir_load(b, type, pairs, ir_position(b)));
    ir_result(b, z.real);
    ir_result(b, z.imaginary);
    Node node = map_like(array->name, array->place, &array->view.shape, b);
    node.map.is_view = node.map.splits_pairs = true;
    graph_add_node(c->arena, c->graph, node);
    View parts = add_fields(c, type_complex(scalar_part(type)), &array->view.shape);
    for (int i = 0; i < parts.type->leaves; i++) {
        Field *part = &c->graph->fields.items[parts.fields[i]];
        part->path = arena_format(c->arena, "%s%s", path, part->path);
        PUSH(c->arena, *fields, parts.fields[i]);
    }
}

View split_pairs(Checker *c, const NamedView *array, const Type *type) {
    const View *paired = &array->view;
    IntVec fields = {0};
    for (int i = 0; i < paired->type->leaves; i++) {
        if (scalar_is_complex(type_leaf(paired->type, i)))
            add_split(c, array, paired->fields[i], type_leaf_path(c->arena, paired->type, i), &fields);
        else
            PUSH(c->arena, fields, paired->fields[i]);
    }
    return (View){type, paired->shape, .fields = fields.items};
}

// --- To the caller

// The field that both parts were split from, or NO_FIELD. One that a size is tied to needs a reader, to check that.
static int source_of_parts(const Checker *c, const int *parts) {
    const Node *node = &c->graph->nodes.items[field_at(c, parts[0])->node];
    bool is_split = node_splits_pairs(node) && parts[0] == node->first_field && parts[1] == parts[0] + 1;
    return is_split && !field_at(c, parts[0])->checked_by.count ? field_that_is_split(node) : NO_FIELD;
}

static int add_pairs(Checker *c, const NamedView *array, const int *parts, const char *path) {
    Scalar part = field_at(c, parts[0])->type;
    Builder *b = ir_begin(c->arena);
    Complex z = {ir_load(b, part, parts[0], ir_position(b)), ir_load(b, part, parts[1], ir_position(b))};
    ir_result(b, complex_pair(b, z));
    Node node = map_like(array->name, array->place, &array->view.shape, b);
    node.map.pairs_parts = true;
    graph_add_node(c->arena, c->graph, node);
    int field = graph_add_field(c->arena, c->graph, scalar_complex(part), &array->view.shape);
    c->graph->fields.items[field].path = path;
    return field;
}

View pair_parts(Checker *c, const NamedView *array) {
    const Type *type = type_with_pairs(c->arena, array->view.type);
    if (type == array->view.type) return array->view;
    int *fields = NEW_ARRAY(c->arena, int, type->leaves);
    const int *next = array->view.fields;
    for (int i = 0; i < type->leaves; i++) {
        bool is_complex = scalar_is_complex(type_leaf(type, i));
        fields[i] = is_complex ? source_of_parts(c, next) : *next;
        if (fields[i] == NO_FIELD) fields[i] = add_pairs(c, array, next, type_leaf_path(c->arena, type, i));
        next += is_complex ? 2 : 1;
    }
    return (View){type, array->view.shape, .fields = fields};
}
