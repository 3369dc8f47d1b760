// A CSV's table as an array: which column fills which field, and with what.
#include "io/csv.h"

#include "types/convert.h"

#include <math.h>
#include <stdlib.h>

// Where one part of an element comes from.
typedef struct Target {
    const Type *type;
    Array *array;
    int column; // of a number, of a union of nothing but numbers and nil, or of another union's class; or -1
    bool by_class;
    const char *class; // of a union's member
    struct Target *fields;
} Target;

typedef struct {
    Csv csv;
    bool by_name, infers, only_bools;
    int next_column;
    int64_t position;
    Scalar *types; // of the row in hand, if every column fills one array of numbers
    Number *values;
} Table;

static bool allows_nil(const Type *type) {
    return type->kind == TYPE_NIL || (type->kind == TYPE_UNION && type->fields[type->count - 1]->kind == TYPE_NIL);
}

// --- Columns

static int find_column(const Csv *csv, const char *name) {
    for (int exact = 1; exact >= 0; exact--) {
        int found = -1;
        for (int i = 0; i < csv->header.count; i++) {
            const char *title = csv->header.items[i];
            if (exact ? !same_text(title, name) : !cell_spells((Cell){title, title + strlen(title), false}, name))
                continue;
            if (found >= 0) csv_refuse(csv, i, "column %d has the same name, so '%s' could be either", found + 1, name);
            found = i;
        }
        if (found >= 0) return found;
    }
    return -1;
}

static _Noreturn void lack_column(const Csv *csv, const char *name) {
    Suggestion suggestion = {.unknown = name};
    EACH (title, csv->header) suggestion_offer(&suggestion, *title);
    fail(csv->arena, STATUS_INVALID, "it has no column '%s'%s%s", name, csv->header.count ? "" : ", and no header",
         suggestion_hint(&suggestion).text);
}

static int pick_column(const Csv *csv, const char *name) {
    int column = find_column(csv, name);
    if (column >= 0) return column;
    if (!*name || name[strspn(name, "0123456789")]) lack_column(csv, name);
    long number = strtol(name, NULL, 10);
    if (number >= csv->width)
        fail(csv->arena, STATUS_INVALID, "it has no column %s: its %d columns are numbered from 0", name, csv->width);
    return (int)number;
}

static int take_column(Table *t, const char *path) {
    int column = t->by_name ? find_column(&t->csv, path) : t->next_column++;
    if (column < 0) lack_column(&t->csv, path);
    return column;
}

static void aim(Table *t, Target *target, const Type *type, Array *array, const char *path);

static void aim_members(Table *t, Target *target, const char *path) {
    Arena *arena = t->csv.arena;
    const Type *type = target->type;
    const char *class = csv_path(arena, path, "class");
    target->column = t->by_name ? find_column(&t->csv, class) : -1;
    target->by_class = true;
    if (target->column < 0 && (type->count > 3 || !allows_nil(type))) lack_column(&t->csv, class);
    for (int i = 1; i < type->count; i++) {
        const Type *member = type->fields[i];
        bool is_value = member->kind != TYPE_RECORD && target->column >= 0;
        aim(t, &target->fields[i], member, target->array->fields[i], is_value ? csv_path(arena, path, "value") : path);
        target->fields[i].class = type_text(arena, member);
    }
}

static void aim(Table *t, Target *target, const Type *type, Array *array, const char *path) {
    Arena *arena = t->csv.arena;
    *target = (Target){type, array, -1, .fields = NEW_ARRAY(arena, Target, type->count)};
    if (type->kind == TYPE_NIL) return;
    if (csv_is_one_cell(type)) {
        target->column = take_column(t, path);
    } else if (type->kind == TYPE_UNION) {
        aim_members(t, target, path);
    } else {
        for (int i = 0; i < type->count; i++)
            aim(t, &target->fields[i], type->fields[i], array->fields[i],
                csv_path(arena, path, type->names ? type->names[i] : arena_format(arena, "f%d", i)));
    }
}

// --- Cells

static _Noreturn void refuse_cell(const Table *t, int column, const char *problem, const Type *type) {
    Cell cell = t->csv.cells.items[column];
    csv_refuse(&t->csv, column, "'%.*s' %s %s", (int)MIN(cell.end - cell.start, 60), cell.start, problem,
               type ? type_text(t->csv.arena, type) : "a number");
}

// Without a declared type, the numbers so far follow each one that needs more.
static void widen(Table *t, Array *array, Scalar type) {
    t->only_bools &= type == BOOL;
    if (type == array->scalar || array->scalar == F64 || type == BOOL || type == I64) return;
    for (int64_t i = 0; type == U64 && i < t->position; i++)
        if (array_get(array, i).i < 0) return;
    for (int64_t i = 0; i < t->position; i++)
        number_store(type, number_cast(type, array->scalar, array_get(array, i)), (Number *)array->storage->data + i);
    array->scalar = type;
}

static void fill_cell(Table *t, const Target *target, int column) {
    const Type *type = target->type;
    Array *array = target->array;
    Scalar found = F64;
    Number value = {0}, converted;
    CellKind kind = csv_number(&t->csv, column, &found, &value);
    if (kind == CELL_TEXT)
        refuse_cell(t, column, t->csv.labels.count ? "is neither one of the labels nor" : "is not", NULL);
    if (type->kind == TYPE_UNION) {
        int member = type_member(type, type_sort(type_scalar(found)));
        member = MAX(member, 0);
        bool is_nan =
            kind == CELL_NUMBER && found == F64 && isnan(value.f) && !scalar_is_float(type->fields[1 + member]->scalar);
        bool is_nil = allows_nil(type) && (kind != CELL_NUMBER || is_nan);
        array_set(array->fields[0], t->position, (Number){.i = is_nil ? type->count - 2 : member});
        if (is_nil) return;
        array = array->fields[1 + member];
    }
    if (kind == CELL_EMPTY)
        csv_refuse(&t->csv, column, "the cell is empty; a type such as 'f32 | nil' would allow that");
    if (kind == CELL_MISSING) found = F64;
    if (kind == CELL_MISSING) value.f = NAN;
    if (t->infers) widen(t, array, found);
    if (!number_convert(array->scalar, found, value, &converted))
        refuse_cell(t, column, "does not fit", type_scalar(array->scalar));
    array_set(array, t->position, converted);
}

static bool is_absent(Table *t, const Target *target) {
    Scalar type;
    Number value;
    CellKind kind = target->column < 0 ? CELL_EMPTY : csv_number(&t->csv, target->column, &type, &value);
    bool absent = kind == CELL_EMPTY || kind == CELL_MISSING;
    for (int i = target->by_class; absent && target->column < 0 && i < target->type->count; i++)
        absent = is_absent(t, &target->fields[i]);
    return absent;
}

// Without a class, there is one member beside nil.
static int member_in_row(Table *t, const Target *target) {
    const Type *type = target->type;
    for (int i = 1; target->column >= 0 && i < type->count; i++)
        if (cell_spells(t->csv.cells.items[target->column], target->fields[i].class)) return i - 1;
    if (allows_nil(type) && is_absent(t, target)) return type->count - 2;
    if (target->column >= 0) refuse_cell(t, target->column, "is no member of", type);
    return 0;
}

static void fill(Table *t, const Target *target) {
    if (target->by_class) {
        int member = member_in_row(t, target);
        array_set(target->array->fields[0], t->position, (Number){.i = member});
        fill(t, &target->fields[1 + member]);
    } else if (target->column >= 0) {
        fill_cell(t, target, target->column);
    } else {
        for (int i = 0; i < target->type->count; i++) fill(t, &target->fields[i]);
    }
}

// --- Rows

static void fill_row(Table *t, const Target *target, int across) {
    for (int column = 0; column < across; column++, t->position++) {
        if (across > 1)
            fill_cell(t, target, column);
        else
            fill(t, target);
    }
}

// Most rows are only numbers. This stops before any other, and before one that does not fit.
static void fill_plain_rows(Table *t, Array *array) {
    for (const char *next; (next = csv_plain_row(&t->csv, t->types, t->values)); t->csv.at = next, t->csv.row++) {
        for (int column = 0; column < t->csv.width; column++, t->position++) {
            Scalar found = t->types[column];
            Number value = t->values[column];
            if (t->infers) widen(t, array, found);
            if (found != array->scalar && !number_convert(array->scalar, found, value, &value)) {
                t->position -= column;
                return;
            }
            array_set(array, t->position, value);
        }
    }
}

// Blank rows are skipped. Where the type allows nil, one that has all its cells is data, unless only blanks follow.
static void fill_rows(Table *t, const Target *target, int across) {
    Csv *csv = &t->csv;
    const char *last = csv->end;
    while (last > csv->at && (strchr(" \t\r\n", last[-1]) || last[-1] == csv->separator)) last--;
    for (const char *start = csv->at; csv_next_row(csv); start = csv->at) {
        int filled = csv_filled_width(csv);
        if (!filled && !(allows_nil(target->type) && csv->cells.count >= csv->width && start < last)) continue;
        if (filled > csv->width || csv->cells.count < csv->width)
            csv_refuse(csv, MIN(csv->cells.count, csv->width), "this row has %d cells, but the table has %d columns",
                       filled > csv->width ? filled : csv->cells.count, csv->width);
        fill_row(t, target, across);
        if (t->values) fill_plain_rows(t, target->array);
    }
    csv_check_marks(csv);
}

// Each row ends a line, and has a separator between its cells.
static int64_t most_rows(const Csv *csv) {
    int64_t lines = 1;
    for (const char *ending = "\n\r"; *ending; ending++)
        for (const char *at = csv->at; (at = memchr(at, *ending, (size_t)(csv->end - at))); at++)
            lines += *ending == '\n' || at[1] != '\n';
    return MIN(lines, (csv->end - csv->at) / MAX(csv->width, 1) + 1);
}

static void set_extent(Array *array, const Extent *extent) {
    array->extent = *extent;
    for (int i = 0; i < array->count; i++) set_extent(array->fields[i], extent);
}

static Extent extent_of(int64_t rows, int across, int rank) {
    if (rank == 0 && rows * across == 1) return (Extent){0};
    if (rank == 1 && rows == 1) return (Extent){1, {across}};
    return across > 1 || rank == 2 ? (Extent){2, {rows, across}} : (Extent){1, {rows}};
}

static int choose_column(const Csv *csv, const char *column, const Declared *declared, int rank) {
    if (column) return pick_column(csv, column);
    return rank == 1 && declared->name ? find_column(csv, declared->name) : -1;
}

Array *csv_read(Arena *arena, const char *text, size_t length, char separator, const char *column,
                const Declared *declared) {
    Table t = {.csv = {.arena = arena, .separator = separator, .labels = declared->labels},
               .infers = !declared->type,
               .only_bools = true};
    const Type *type = declared->type ? declared->type : type_scalar(I64);
    bool is_cell = csv_is_one_cell(type);
    int rank = declared->has_shape ? declared->extent.rank : -1;
    if (column && !is_cell) fail(arena, STATUS_INVALID, "one column cannot give %s", type_text(arena, type));
    if (!length) fail(arena, STATUS_INVALID, "it is empty");
    csv_open(&t.csv, text, length);
    csv_find_table(&t.csv, is_cell && rank == 1 && !column);
    int picked = is_cell ? choose_column(&t.csv, column, declared, rank) : -1,
        across = is_cell && picked < 0 ? MAX(t.csv.width, 1) : 1;
    t.next_column = MAX(picked, 0);
    t.by_name =
        !is_cell && t.csv.header.count && (type->kind != TYPE_TUPLE || !strncmp(t.csv.header.items[0], "f0", 2));

    Array *array = array_held(arena, array_new_of(type, &(Extent){2, {most_rows(&t.csv), across}}, arena->error));
    if (!type_is_plain(type)) array_clear(array);
    Target target;
    aim(&t, &target, type, array, "");
    if (is_cell ? !t.csv.width : !t.by_name && t.next_column != t.csv.width && t.csv.at < t.csv.end)
        fail(arena, STATUS_INVALID, "it has %d columns, but %s needs %d", t.csv.width, type_text(arena, type),
             t.next_column);
    if (type->kind == TYPE_SCALAR && across == t.csv.width) {
        t.types = NEW_ARRAY(arena, Scalar, across);
        t.values = NEW_ARRAY(arena, Number, across);
    }
    fill_rows(&t, &target, across);
    Extent extent = extent_of(t.position / across, across, rank);
    set_extent(array, &extent);
    array->weak = t.infers && array->scalar == F64;
    return t.infers && t.only_bools && t.position
               ? array_held(arena, array_convert(array, type_scalar(BOOL), arena->error))
               : array;
}
