// A table's cells as an array: which column fills which field, and with what.
#include "io/table/columns.h"

#include "types/complex_text.h"
#include "types/convert.h"

#include <math.h>

// Where one part of an element comes from.
typedef struct Target {
    const Type *type;
    Array *array;
    int column; // of a number, of a union of nothing but numbers and nil, or of another union's class; or NO_NAME
    bool by_class;
    int part;          // of a complex number
    const char *class; // of a union's member
    struct Target *fields;
} Target;

typedef struct {
    Arena *arena;
    Reading *reading;
    Selection selection;
    const Layout *layout;
    const Vocabulary *labels;
    DataRows data;
    Marks marks;
    bool by_name;
    int columns_aimed;
    bool infers, only_bools; // there is no declared type; and all cells so far are bools
    int64_t position;
} Filler;

static const char *field_path(Arena *arena, const Type *type, const char *path, int field) {
    if (type->kind == TYPE_COMPLEX) return column_path(arena, path, PART_COLUMNS[field]);
    return column_path(arena, path, type->names ? type->names[field] : arena_format(arena, "f%d", field));
}

// --- Columns

// NO_NAME if there is none, or if other columns were picked.
static int find_field(const Filler *f, const char *path) {
    int column = column_named(f->layout, path);
    return f->selection.has_picks && !ints_contain(f->selection.picked, column) ? NO_NAME : column;
}

static int aim_at_column(Filler *f, const char *path) {
    const IntVec picked = f->selection.picked;
    int next = f->columns_aimed++;
    if (!f->by_name && next >= picked.count) return NO_NAME; // refused once all are counted
    int column = f->by_name ? find_field(f, path) : picked.items[next];
    if (column == NO_NAME) refuse_missing_column(f->layout, path);
    take_column(f->reading, f->layout, column);
    return column;
}

static void aim(Filler *f, Target *target, const Type *type, Array *array, const char *path);

static void aim_members(Filler *f, Target *target, const char *path) {
    const Type *type = target->type;
    const char *class = column_path(f->arena, path, "class");
    bool has_class = f->by_name && find_field(f, class) != NO_NAME;
    bool needs_class = type->count > 3 || !type_allows_nil(type);
    if (needs_class && !has_class) refuse_missing_column(f->layout, class);
    target->by_class = true;
    target->column = has_class ? aim_at_column(f, class) : NO_NAME;
    for (int i = 1; i < type->count; i++) {
        const Type *member = type->fields[i];
        bool is_value = member->kind != TYPE_RECORD && has_class;
        aim(f, &target->fields[i], member, target->array->fields[i],
            is_value ? column_path(f->arena, path, "value") : path);
        target->fields[i].class = type_text(f->arena, member);
    }
}

static void aim(Filler *f, Target *target, const Type *type, Array *array, const char *path) {
    *target = (Target){type, array, NO_NAME, .fields = NEW_ARRAY(f->arena, Target, type->count)};
    if (type->kind == TYPE_NIL) return;
    if (is_one_cell(type)) {
        target->column = aim_at_column(f, path);
    } else if (type->kind == TYPE_UNION) {
        aim_members(f, target, path);
    } else if (type->kind == TYPE_COMPLEX) {
        for (int i = 0; i < type->count; i++) {
            aim(f, &target->fields[i], type->fields[i], array, field_path(f->arena, type, path, i));
            target->fields[i].part = i;
        }
    } else {
        for (int i = 0; i < type->count; i++)
            aim(f, &target->fields[i], type->fields[i], array->fields[i], field_path(f->arena, type, path, i));
    }
}

// The name of the first column that we would write for the type, or NULL.
static const char *first_path(Arena *arena, const Type *type, const char *path) {
    if (is_one_cell(type)) return *path ? path : NULL;
    if (type->kind == TYPE_UNION) return first_path(arena, type->fields[1], path);
    return type->count ? first_path(arena, type->fields[0], field_path(arena, type, path, 0)) : NULL;
}

// A tuple goes by name only under a header such as we write. Picked columns with other names go in order.
static bool goes_by_name(const Filler *f, const Type *type, const char *first_field) {
    const NameVec names = f->layout->header.list;
    if (is_one_cell(type) || !names.count) return false;
    if (f->selection.has_picks)
        return find_field(f, "class") != NO_NAME || (first_field && find_field(f, first_field) != NO_NAME);
    bool is_numbered = !strncmp(names.items[0], "f0", 2) &&
                       (names.count == 1 || (names.items[1][0] == 'f' && is_digit(names.items[1][1])));
    return type->kind != TYPE_TUPLE || is_numbered;
}

// --- Cells

static _Noreturn void refuse_cell(const Filler *f, int column, const char *problem) {
    const Rows *rows = &f->data.rows;
    Cell cell = rows_cell(rows, column);
    if (!is_text(cell.start, cell.end))
        problem =
            "is not UTF-8 text, or not in the stated encoding; state the right one, as in table: {encoding: latin1}";
    refuse_at(f->layout, rows->number, column, "'%s' %s", cell_excerpt(f->arena, cell), problem);
}

static bool has_no_numbers(const Filler *f) {
    for (int column = 0; column < f->data.rows.filled; column++)
        if (cell_value(rows_cell(&f->data.rows, column), f->labels).kind == CELL_NUMBER) return false;
    return true;
}

static const char *hint_for_text(const Filler *f, int column) {
    const Layout *layout = f->layout;
    Cell cell = rows_cell(&f->data.rows, column);
    if (*cell.start == '#')
        return is_letter(cell.start[1]) ? "; it looks like an error of the spreadsheet"
                                        : "; a comment needs a line of its own";
    if (complex_parse(cell_excerpt(f->arena, cell), (double[2]){0})) return COMPLEX_HINT;
    bool is_text_column = column < layout->profile.width && layout->profile.columns[column] == HOLDS_TEXT;
    if (is_text_column && layout->width > 1 && !f->selection.has_picks && !f->by_name)
        return "; leave a column of text out with table: {columns: [...]}, or {index: true} if it names the rows";
    if (!is_text_column && !f->position && has_no_numbers(f))
        return "; if this row is a header or holds units, state table: {skip: ROWS} to pass it or the title above it";
    return f->labels->list.count
               ? ""
               : "; a number has ASCII digits, a sign only before them, and no brackets, currency or unit";
}

static _Noreturn void refuse_text(const Filler *f, int column) {
    const char *problem = f->labels->list.count ? "is neither one of the labels nor a number" : "is not a number";
    refuse_cell(f, column, arena_format(f->arena, "%s%s", problem, hint_for_text(f, column)));
}

static _Noreturn void refuse_empty(const Filler *f, int column, Scalar type) {
    const Rows *rows = &f->data.rows;
    refuse_at(f->layout, rows->number, column, "the %s is empty; a type such as '%s | nil' would allow that%s",
              rows->filled ? "cell" : "row", scalar_name(type),
              rows->filled ? "" : ", and a blank line is passed over");
}

// Without a declared type, the numbers so far follow each one that needs more.
static void widen(Filler *f, Array *array, Scalar type) {
    f->only_bools &= type == BOOL;
    if (type == array->scalar || array->scalar == F64 || type == BOOL || type == I64) return;
    for (int64_t i = 0; type == U64 && i < f->position; i++)
        if (array_get(array, i).i < 0) return;
    for (int64_t i = 0; i < f->position; i++)
        number_store(type, number_cast(type, array->scalar, array_get(array, i)), (Number *)array->storage->data + i);
    array->scalar = type;
}

// Sets the tag of a union of numbers and nil, and gives the array of that member; NULL for nil.
static Array *choose_member(const Filler *f, const Target *target, CellValue value) {
    const Type *type = target->type;
    int member = MAX(type_member(type, type_sort(type_scalar(value.type))), 0);
    bool is_nan = value.type == F64 && isnan(value.number.f);
    bool holds_nan = value.kind == CELL_NUMBER && scalar_is_float(type->fields[1 + member]->scalar);
    bool is_nil = type_allows_nil(type) && is_nan && !holds_nan;
    array_set(target->array->fields[0], f->position, (Number){.i = is_nil ? type->count - 2 : member});
    return is_nil ? NULL : target->array->fields[1 + member];
}

static void fill_cell(Filler *f, const Target *target, int column) {
    PlacedCell place = {f->data.rows.number, column, rows_cell(&f->data.rows, column)};
    CellValue value = marks_settle(&f->marks, place, cell_value(place.cell, f->labels));
    if (value.kind == CELL_TEXT) refuse_text(f, column);
    if (value.kind != CELL_NUMBER) {
        value.type = F64;
        value.number.f = NAN;
    }
    Array *array = target->type->kind == TYPE_UNION ? choose_member(f, target, value) : target->array;
    if (!array) return;
    if (f->infers) widen(f, array, value.type);
    Number converted;
    if (number_convert(scalar_part(array->scalar), value.type, value.number, &converted) && !value.overflows)
        array_set(array, f->position * scalar_part_count(array->scalar) + target->part, converted);
    else if (value.kind == CELL_EMPTY)
        refuse_empty(f, column, array->scalar);
    else
        refuse_cell(f, column, arena_format(f->arena, "does not fit %s", scalar_name(array->scalar)));
}

static bool is_absent(const Filler *f, const Target *target) {
    if (target->column != NO_NAME) {
        CellKind kind = cell_value(rows_cell(&f->data.rows, target->column), f->labels).kind;
        return kind == CELL_EMPTY || kind == CELL_MISSING;
    }
    for (int i = target->by_class; i < target->type->count; i++)
        if (!is_absent(f, &target->fields[i])) return false;
    return true;
}

// The exact spelling comes first, since two classes may differ only in case.
static int member_named(const Target *target, Cell cell) {
    int found = NO_NAME;
    for (int i = 1; i < target->type->count; i++) {
        const char *class = target->fields[i].class;
        if (!cell_spells(cell, class)) continue;
        if (found == NO_NAME || !strncmp(cell.start, class, strlen(class))) found = i - 1;
    }
    return found;
}

// Without a class, there is one member beside nil.
static int member_in_row(const Filler *f, const Target *target) {
    const Type *type = target->type;
    bool has_class = target->column != NO_NAME;
    int member = has_class ? member_named(target, rows_cell(&f->data.rows, target->column)) : NO_NAME;
    if (member != NO_NAME) return member;
    if (type_allows_nil(type) && is_absent(f, target)) return type->count - 2;
    if (has_class)
        refuse_cell(f, target->column, arena_format(f->arena, "is no member of %s", type_text(f->arena, type)));
    return 0;
}

static void fill_element(Filler *f, const Target *target) {
    if (target->by_class) {
        int member = member_in_row(f, target);
        array_set(target->array->fields[0], f->position, (Number){.i = member});
        fill_element(f, &target->fields[1 + member]);
    } else if (target->column != NO_NAME) {
        fill_cell(f, target, target->column);
    } else {
        for (int i = 0; i < target->type->count; i++) fill_element(f, &target->fields[i]);
    }
}

// --- Rows

static bool store_plain(Filler *f, Array *array, Scalar type, Number number) {
    if (type == array->scalar) { // which is i64 or f64
        ((Number *)array->storage->data)[f->position] = number;
        f->only_bools = false;
        return true;
    }
    if (f->infers) widen(f, array, type);
    if (!number_convert(array->scalar, type, number, &number)) return false;
    array_set(array, f->position, number);
    return true;
}

// Most rows are only numbers. This stops before any other, and before one that does not fit.
static void fill_plain_rows(Filler *f, Array *array, Scalar *types, Number *numbers) {
    Rows *rows = &f->data.rows;
    int count = f->selection.picked.count;
    int skipped = f->layout->width - count;
    char decimal = marks_trusted(&f->marks);
    for (const char *next; (next = read_plain_row(rows, skipped, count, decimal, types, numbers));) {
        for (int column = 0; column < count; column++, f->position++) {
            if (store_plain(f, array, types[column], numbers[column])) continue;
            f->position -= column;
            return;
        }
        rows->next = next;
        rows->number++;
    }
}

// Whether the picked columns are the last of each row, in order.
static bool may_have_plain_rows(const Filler *f, const Type *type) {
    const IntVec picked = f->selection.picked;
    bool may = type->kind == TYPE_SCALAR && picked.count && !f->labels->list.count && !f->data.rows.indexed;
    for (int i = 0; may && i < picked.count; i++) may = picked.items[i] == f->layout->width - picked.count + i;
    return may;
}

// Each picked cell is an element. Gives the number of rows.
static int64_t fill_cells(Filler *f, const Type *type, Array *array) {
    const IntVec picked = f->selection.picked;
    EACH (column, picked) take_column(f->reading, f->layout, *column);
    bool has_plain_rows = may_have_plain_rows(f, type);
    Scalar *types = NEW_ARRAY(f->arena, Scalar, picked.count + 1);
    Number *numbers = NEW_ARRAY(f->arena, Number, picked.count + 1);
    const Target target = {.type = type, .array = array};
    while (picked.count && data_rows_next(&f->data)) {
        for (int i = 0; i < picked.count; i++, f->position++) fill_cell(f, &target, picked.items[i]);
        if (has_plain_rows) fill_plain_rows(f, array, types, numbers);
    }
    return f->position / MAX(picked.count, 1);
}

// Each row is an element. Gives their number.
static int64_t fill_rows(Filler *f, const Type *type, Array *array) {
    Target target;
    aim(f, &target, type, array, "");
    int columns = f->selection.picked.count;
    if (!f->by_name && f->layout->width && f->columns_aimed != columns)
        fail(f->arena, STATUS_INVALID, "%s %d column%s%s, but %s needs %d",
             f->selection.has_picks ? "it is asked for" : "it has", columns, columns == 1 ? "" : "s",
             f->layout->index_width && !f->selection.has_picks ? " beside the index" : "", type_text(f->arena, type),
             f->columns_aimed);
    for (; f->layout->width && data_rows_next(&f->data); f->position++) fill_element(f, &target);
    return f->position;
}

// --- The array

static void set_extent(Array *array, const Extent *extent) {
    array->extent = *extent;
    for (int i = 0; i < array->count; i++) set_extent(array->fields[i], extent);
}

// A file with no cells cannot show its sizes, so they are as declared.
static Extent extent_of_nothing(const Declared *declared) {
    Extent extent = declared->extent;
    for (int axis = 0; axis < extent.rank; axis++) extent.sizes[axis] = MAX(extent.sizes[axis], 0);
    return declared->has_shape && extent_count(&extent) == 0 ? extent : (Extent){.rank = 1};
}

static Extent extent_of(int64_t rows, int across, const Declared *declared) {
    int rank = declared->has_shape ? declared->extent.rank : -1;
    if (!across) return extent_of_nothing(declared);
    if (rank == 0 && rows * across == 1) return (Extent){0};
    if (rank == 1 && rows == 1) return (Extent){1, {across}};
    return across > 1 || rank == 2 ? (Extent){2, {rows, across}} : (Extent){1, {rows}};
}

Array *table_read(Reading *reading) {
    Arena *arena = &reading->file->arena;
    const Declared *declared = reading->declared;
    const Type *type = declared->type ? declared->type : type_scalar(I64);
    bool is_complex = type->kind == TYPE_COMPLEX; // which is read as its parts, side by side
    if (is_complex) type = type->fields[0];
    Vocabulary *labels = NEW(arena, Vocabulary);
    *labels = vocabulary_new(arena, declared->labels);
    const char *first_field = first_path(arena, type, "");
    Selection selection = table_select(reading, labels, first_field);
    if (selection.layout->nil_doubt && !type_allows_nil(type))
        fail(arena, STATUS_INVALID, "%s", selection.layout->nil_doubt);
    if (is_complex) select_pairs(arena, &selection, declared->type);

    Filler f = {.arena = arena,
                .reading = reading,
                .selection = selection,
                .layout = selection.layout,
                .labels = labels,
                .data = {.rows = selection.rows, .layout = selection.layout, .allows_nil = type_allows_nil(type)},
                .marks = {.layout = selection.layout, .stated = declared->table.decimal},
                .infers = !declared->type,
                .only_bools = true};
    f.by_name = goes_by_name(&f, type, first_field);
    int across = is_one_cell(type) ? selection.picked.count : 1;
    Array *array = array_held(arena, array_new_of(type, &(Extent){2, {selection.most_rows, across}}, arena->error));
    if (!type_is_plain(type)) array_clear(array);
    int64_t rows = is_one_cell(type) ? fill_cells(&f, type, array) : fill_rows(&f, type, array);

    if (is_complex) array->scalar = type_paired_scalar(declared->type);
    Extent extent = extent_of(rows, is_complex ? across / 2 : across, declared);
    set_extent(array, &extent);
    array->weak = f.infers && array->scalar == F64;
    bool holds_bools = f.infers && f.only_bools && f.position;
    return holds_bools ? array_held(arena, array_convert(array, type_scalar(BOOL), ROUNDS_NOTHING, arena->error))
                       : array;
}
