// Writes a CSV. Numbers have no header; the fields of tuples, records and unions are named columns.
#include "io/csv.h"

#include "io/format.h"

typedef struct Origin {
    const Array *array;
    const char *class; // of a union's member
    int column;        // of a cell or a union's class, or -1
    bool is_cell;
    struct Origin *fields;
} Origin;

typedef struct {
    Arena *arena;
    FILE *stream;
    NameVec names;
    const Origin **cells; // in the row in hand: what each column shows, or NULL
    Text row;
} Writer;

bool csv_is_one_cell(const Type *type) {
    return type->kind == TYPE_SCALAR || (type->kind == TYPE_UNION && type->fields[1]->kind >= TYPE_SCALAR);
}

const char *csv_path(Arena *arena, const char *path, const char *field) {
    return *path ? arena_format(arena, "%s.%s", path, field) : field;
}

// Members of a union share the columns that they name alike.
static int column_named(Writer *w, const char *name) {
    for (int i = 0; i < w->names.count; i++)
        if (same_text(w->names.items[i], name)) return i;
    PUSH(w->arena, w->names, name);
    return w->names.count - 1;
}

static void plan(Writer *w, Origin *origin, const Array *array, const char *path) {
    Arena *arena = w->arena;
    bool is_union = array->kind == TYPE_UNION,
         is_cell = array->kind == TYPE_SCALAR || (is_union && array->fields[1]->kind >= TYPE_SCALAR);
    for (int i = 1; is_union && i < array->count; i++) is_cell &= array->fields[i]->kind >= TYPE_SCALAR;
    *origin = (Origin){array, NULL, -1, is_cell, NEW_ARRAY(arena, Origin, array->count)};
    if (is_cell || is_union) origin->column = column_named(w, is_cell ? path : csv_path(arena, path, "class"));
    for (int i = is_union; !is_cell && i < array->count; i++) {
        const Array *field = array->fields[i];
        const char *name = is_union ? "value" : array->name_count ? array->names[i] : arena_format(arena, "f%d", i);
        plan(w, &origin->fields[i], field, is_union && field->kind == TYPE_RECORD ? path : csv_path(arena, path, name));
        origin->fields[i].class = type_text(arena, array_type(arena, field));
    }
}

// An apostrophe keeps a spreadsheet from taking text for a formula.
static void add_text(Writer *w, const char *text) {
    bool is_formula = *text && strchr("=+-@\t\r", *text), quoted = is_formula || strpbrk(text, "\",;\t\r\n ");
    text_add(&w->row, "%s%s", quoted ? "\"" : "", is_formula ? "'" : "");
    for (; *text; text++) text_add(&w->row, *text == '"' ? "%c\"" : "%c", *text);
    if (quoted) text_add(&w->row, "\"");
}

static void add_cell(Writer *w, const Origin *origin, int64_t position) {
    const Array *array = origin->array;
    if (array->is_text) {
        add_text(w, array->names[array_get(array, position).i]);
    } else if (!origin->is_cell) {
        add_text(w, origin->fields[1 + array_member(array, position)].class);
    } else {
        if (array->kind == TYPE_UNION) array = array->fields[1 + array_member(array, position)];
        if (array->storage) print_number(&w->row, array->scalar, array_get(array, position), false);
    }
}

static void choose_cells(Writer *w, const Origin *origin, int64_t position) {
    const Array *array = origin->array;
    if (origin->column >= 0) w->cells[origin->column] = origin;
    if (origin->is_cell) return;
    if (array->kind == TYPE_UNION) choose_cells(w, &origin->fields[1 + array_member(array, position)], position);
    for (int i = 0; array->kind != TYPE_UNION && i < array->count; i++) choose_cells(w, &origin->fields[i], position);
}

// Quotes keep a row of nothing but nils from being a blank one.
static void end_row(Writer *w, int64_t columns) {
    fprintf(w->stream, "%s%.*s\n", (int64_t)w->row.length < columns ? "\"\"" : "", (int)w->row.length,
            text_string(&w->row));
    w->row.length = 0;
}

static Origin plan_table(Writer *w, const Array *array) {
    Origin origin;
    plan(w, &origin, array, "");
    if (array->extent.rank > 1 + origin.is_cell || !w->names.count)
        fail(w->arena, STATUS_INVALID,
             "a table holds numbers up to rank 2, and tuples or records up to rank 1, but this is %s %s",
             type_text(w->arena, array_type(w->arena, array)), extent_text(&array->extent).text);
    return origin;
}

void csv_check(Arena *arena, const Array *array) {
    plan_table(&(Writer){.arena = arena}, array);
}

void csv_write(Arena *arena, FILE *stream, const Array *array, char separator) {
    Writer w = {arena, stream, .row.arena = arena};
    Origin origin = plan_table(&w, array);
    const Extent *extent = &array->extent;
    for (int i = 0; !origin.is_cell && i < w.names.count; i++) {
        if (i) text_add(&w.row, "%c", separator);
        add_text(&w, w.names.items[i]);
    }
    if (!origin.is_cell) end_row(&w, 1);
    if (origin.is_cell && !array_count(array)) fputc('\n', stream); // an empty file is taken for a failed export
    w.cells = NEW_ARRAY(arena, const Origin *, w.names.count);
    int64_t across = extent->rank == 2 ? extent->sizes[1] : 1;
    for (int64_t position = 0, count = array_count(array); position < count; position++) {
        memset(w.cells, 0, (size_t)w.names.count * sizeof *w.cells);
        choose_cells(&w, &origin, position);
        for (int i = 0; i < w.names.count; i++) {
            if (i || position % across) text_add(&w.row, "%c", separator);
            if (w.cells[i]) add_cell(&w, w.cells[i], position);
        }
        if ((position + 1) % across == 0) end_row(&w, across * w.names.count);
    }
}
