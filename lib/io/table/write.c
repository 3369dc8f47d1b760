// Writes a table. Numbers have no header; the fields of tuples, records and unions are named columns.
#include "io/table/table.h"

#include "io/format.h"
#include "io/gzip.h"

typedef struct Origin {
    const Array *array;
    const char *class; // of a union's member
    int column;        // of a cell or a union's class, or -1
    bool is_cell;
    int part; // of a complex number
    struct Origin *fields;
} Origin;

typedef struct {
    Arena *arena;
    FILE *stream;
    char separator;
    NameVec names;
    NameTable columns;
    const Origin **cells; // in the row in hand: what each column shows, or NULL
    Text row;
} TableWriter;

const char *const PART_COLUMNS[2] = {"real", "imag"};

bool is_one_cell(const Type *type) {
    if (type->kind != TYPE_UNION) return type->kind == TYPE_SCALAR && !scalar_is_complex(type->scalar);
    for (int i = 1; i < type->count; i++)
        if (!is_one_cell(type->fields[i]) && type->fields[i]->kind != TYPE_NIL) return false;
    return true;
}

const char *column_path(Arena *arena, const char *path, const char *field) {
    return *path ? arena_format(arena, "%s.%s", path, field) : field;
}

// Members of a union share the columns that they name alike.
static int column_for(TableWriter *w, const char *name) {
    if (name_table_add(w->arena, &w->columns, name, w->names.count)) PUSH(w->arena, w->names, name);
    return name_table_find(&w->columns, name);
}

static void plan_parts(TableWriter *w, Origin *origin, const Array *array, const char *path) {
    *origin = (Origin){array, .column = -1, .fields = NEW_ARRAY(w->arena, Origin, 2)};
    for (int part = 0; part < 2; part++) {
        int column = column_for(w, column_path(w->arena, path, PART_COLUMNS[part]));
        origin->fields[part] = (Origin){array, .column = column, .is_cell = true, .part = part};
    }
}

static void plan(TableWriter *w, Origin *origin, const Array *array, const char *path) {
    if (scalar_is_complex(array->scalar)) {
        plan_parts(w, origin, array, path);
        return;
    }
    Arena *arena = w->arena;
    bool is_union = array->kind == TYPE_UNION;
    bool is_cell = is_one_cell(array_type(arena, array));
    *origin = (Origin){array, NULL, -1, is_cell, .fields = NEW_ARRAY(arena, Origin, array->count)};
    if (is_cell || is_union) origin->column = column_for(w, is_cell ? path : column_path(arena, path, "class"));
    for (int i = is_union; !is_cell && i < array->count; i++) {
        const Array *field = array->fields[i];
        const char *name = is_union ? "value" : array->name_count ? array->names[i] : arena_format(arena, "f%d", i);
        plan(w, &origin->fields[i], field,
             is_union && field->kind == TYPE_RECORD ? path : column_path(arena, path, name));
        origin->fields[i].class = type_text(arena, array_type(arena, field));
    }
}

// An apostrophe keeps a spreadsheet from taking text for a formula.
static void add_text(TableWriter *w, const char *text) {
    bool is_formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = is_formula || strpbrk(text, "\",;|#\t\r\n ");
    text_add(&w->row, "%s%s", quoted ? "\"" : "", is_formula ? "'" : "");
    for (; *text; text++) text_add(&w->row, *text == '"' ? "%c\"" : "%c", *text);
    if (quoted) text_add(&w->row, "\"");
}

static void add_cell(TableWriter *w, const Origin *origin, int64_t position) {
    const Array *array = origin->array;
    if (array->is_text) {
        add_text(w, array->names[array_get(array, position).i]);
    } else if (!origin->is_cell) {
        add_text(w, origin->fields[1 + array_member(array, position)].class);
    } else {
        if (array->kind == TYPE_UNION) array = array->fields[1 + array_member(array, position)];
        int64_t part = position * scalar_part_count(array->scalar) + origin->part;
        if (array->storage) print_number(&w->row, scalar_part(array->scalar), array_get(array, part), false);
    }
}

static void choose_cells(TableWriter *w, const Origin *origin, int64_t position) {
    const Array *array = origin->array;
    if (origin->column >= 0) w->cells[origin->column] = origin;
    if (origin->is_cell) return;
    if (array->kind == TYPE_UNION) choose_cells(w, &origin->fields[1 + array_member(array, position)], position);
    int fields = scalar_is_complex(array->scalar) ? 2 : array->count;
    for (int i = 0; array->kind != TYPE_UNION && i < fields; i++) choose_cells(w, &origin->fields[i], position);
}

// Quotes keep a row of nothing but nils from being an empty one.
static void end_row(TableWriter *w, int64_t columns) {
    if ((int64_t)w->row.length < columns) fputs("\"\"", w->stream);
    fwrite(text_string(&w->row), 1, w->row.length, w->stream);
    fputc('\n', w->stream);
    w->row.length = 0;
}

static void add_separator(TableWriter *w) {
    text_put(&w->row, (const char[]){w->separator, '\0'});
}

static Origin plan_table(TableWriter *w, const Array *array) {
    Origin origin;
    plan(w, &origin, array, "");
    bool holds_numbers = origin.is_cell || scalar_is_complex(array->scalar);
    if (array->extent.rank > 1 + holds_numbers || !w->names.count)
        fail(w->arena, STATUS_INVALID,
             "a table holds numbers up to rank 2, and tuples or records up to rank 1, but this is %s %s",
             type_text(w->arena, array_type(w->arena, array)), extent_text(&array->extent).text);
    return origin;
}

void table_check(Arena *arena, const Array *array) {
    plan_table(&(TableWriter){.arena = arena}, array);
}

// --- Tuples, records and unions of them

static void write_named_columns(TableWriter *w, const Origin *origin) {
    for (int i = 0; i < w->names.count; i++) {
        if (i) add_separator(w);
        add_text(w, w->names.items[i]);
    }
    end_row(w, 1);
    w->cells = NEW_ARRAY(w->arena, const Origin *, w->names.count);
    for (int64_t position = 0, count = array_count(origin->array); position < count; position++) {
        memset(w->cells, 0, (size_t)w->names.count * sizeof *w->cells);
        choose_cells(w, origin, position);
        for (int i = 0; i < w->names.count; i++) {
            if (i) add_separator(w);
            if (w->cells[i]) add_cell(w, w->cells[i], position);
        }
        end_row(w, w->names.count);
    }
}

// --- Numbers

// False for nil, and for any number that is no integer.
static bool integer_at(const Array *array, int64_t position, int64_t *value) {
    if (array->kind == TYPE_UNION) array = array->fields[1 + array_member(array, position)];
    bool is_integer = array->kind == TYPE_SCALAR && scalar_is_integer(array->scalar);
    if (is_integer) *value = array_get(array, position).i;
    return is_integer;
}

static bool has_bool_member(const Array *array) {
    for (int i = 1; i < array->count; i++)
        if (array->fields[i]->kind == TYPE_SCALAR && array->fields[i]->scalar == BOOL) return true;
    return false;
}

// Such as 0, 1, 2, unless the next row goes on with 3; one with an empty corner; or any over bools.
static bool first_row_may_be_names(const Array *array, int64_t across) {
    int64_t first;
    if (array_count(array) == across) return false;
    if (has_bool_member(array)) return true;
    if (across == 1) return false;
    if (!integer_at(array, 0, &first)) return true;
    if (!may_number_columns(first)) return false;
    if (array->kind == TYPE_UNION) return true;
    int64_t counted = 1;
    while (counted <= across && array_get(array, counted).i == first + counted) counted++;
    return counted == across;
}

// With no header, the first row has to look like data: it has "" for nil, so that no column is wholly empty, and a plus
// sign if its integers could be taken for names.
static void add_first_row(TableWriter *w, const Origin *origin, int64_t across) {
    bool needs_sign = first_row_may_be_names(origin->array, across);
    for (int64_t column = 0, value; column < across; column++) {
        if (column) add_separator(w);
        if (needs_sign && integer_at(origin->array, column, &value) && value >= 0) {
            text_put(&w->row, "+");
            needs_sign = false;
        }
        size_t start = w->row.length;
        add_cell(w, origin, column);
        if (w->row.length == start) text_put(&w->row, "\"\"");
    }
}

static void write_numbers(TableWriter *w, const Origin *origin) {
    const Extent *extent = &origin->array->extent;
    int64_t count = array_count(origin->array);
    int64_t across = extent->rank == 2 ? extent->sizes[1] : 1;
    if (count) add_first_row(w, origin, across);
    end_row(w, 0); // even with no elements, since an empty file is taken for a failed export
    for (int64_t first = across; first < count; first += across) {
        for (int64_t column = 0; column < across; column++) {
            if (column) add_separator(w);
            add_cell(w, origin, first + column);
        }
        end_row(w, across);
    }
}

// The same memory as real numbers, with two columns for each of the array's.
static const Array *parts_side_by_side(Arena *arena, const Array *array) {
    table_check(arena, array);
    const Extent *extent = &array->extent;
    Extent wide = {2, {extent->rank ? extent->sizes[0] : 1, extent->rank == 2 ? 2 * extent->sizes[1] : 2}};
    return array_held(arena,
                      array_over(storage_retain(array->storage), scalar_part(array->scalar), &wide, arena->error));
}

void table_write(Arena *arena, FILE *stream, const Array *array, const char *path) {
    if (scalar_is_complex(array->scalar)) array = parts_side_by_side(arena, array);
    TableWriter w = {.arena = arena, .separator = is_csv_path(path) ? ',' : '\t', .row.arena = arena};
    Origin origin = plan_table(&w, array);
    Packer *packer = is_gzip_path(path) ? packer_open(arena, stream) : NULL;
    w.stream = packer ? packer_stream(packer) : stream;
    (origin.is_cell ? write_numbers : write_named_columns)(&w, &origin);
    if (packer) packer_finish(packer);
}
