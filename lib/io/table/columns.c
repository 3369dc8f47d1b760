#include "io/table/columns.h"

#include "types/complex_text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_LIST = 200 };

// A layout, and the clues that led to it.
typedef struct {
    Clues clues;
    Layout layout;
    NameVec parts; // a name for each of the layout's columns
} Finding;

struct Table {
    Buffer text;
    const TableOptions *options; // that the text was read with
    int64_t line_ends;
    VEC(Finding *) findings;
    int readings;
    Rows index; // made for the second reading
};

// --- Sharing a file

static bool same_names(NameVec a, NameVec b) {
    bool same = a.count == b.count;
    for (int i = 0; same && i < a.count; i++) same = same_text(a.items[i], b.items[i]);
    return same;
}

// All but the name.
static bool same_clues(const Clues *a, const Clues *b) {
    const TableOptions *x = a->options;
    const TableOptions *y = b->options;
    return x->header == y->header && x->index == y->index && x->has_skip == y->has_skip && x->skip == y->skip &&
           x->decimal == y->decimal && a->expects_tabs == b->expects_tabs && a->expects_vector == b->expects_vector &&
           same_names(a->labels->list, b->labels->list);
}

static int64_t count_line_ends(Buffer text) {
    int64_t count = 0;
    const char *end = text.bytes + text.length;
    for (const char *at = text.bytes; (at = memchr(at, '\n', (size_t)(end - at))); at++) count++;
    for (const char *at = text.bytes; (at = memchr(at, '\r', (size_t)(end - at))); at++) count += at[1] != '\n';
    return count;
}

static Table *open_table(Reading *reading) {
    Arena *arena = &reading->file->arena;
    const TableOptions *options = &reading->declared->table;
    Table *table = reading->file->contents;
    if (table && same_text_or_null(table->options->encoding, options->encoding) &&
        same_text_or_null(table->options->separator, options->separator))
        return table;
    table = NEW(arena, Table);
    table->text = table_text(reading);
    table->options = CLONE(arena, TableOptions, options, 1);
    table->line_ends = count_line_ends(table->text);
    return reading->file->contents = table;
}

static Finding *add_finding(Arena *arena, Table *table, const Clues *clues) {
    Finding *finding = NEW(arena, Finding);
    finding->clues = *clues;
    finding->clues.options = CLONE(arena, TableOptions, clues->options, 1);
    finding->layout = layout_find(arena, table->text, clues);
    const Vocabulary *header = &finding->layout.header;
    EACH (column, finding->layout.columns) {
        const char *name = header->list.count ? header->list.items[*column] : "";
        bool is_first_so_named = vocabulary_find(header, cell_of(name), NULL) == *column;
        PUSH(arena, finding->parts, is_first_so_named ? name : arena_format(arena, "%d", *column));
    }
    PUSH(arena, table->findings, finding);
    return finding;
}

static bool is_number(const char *name) {
    return *name && !name[strspn(name, "0123456789")];
}

static bool serves(const Finding *finding, const char *name) {
    return !finding->layout.doubt && vocabulary_find(&finding->layout.header, cell_of(name), NULL) != NO_NAME;
}

// The layout that the text has by itself; or, if that lacks a name that is asked for, one that has it.
static Finding *find_layout(Arena *arena, Table *table, Clues clues, NameVec asked) {
    Finding *plain = NULL;
    EACH (known, table->findings)
        if (!(*known)->clues.name && same_clues(&(*known)->clues, &clues)) plain = *known;
    if (!plain) plain = add_finding(arena, table, &clues);
    EACH (name, asked)
        if (serves(plain, *name)) return plain;

    EACH (name, asked) {
        if (is_number(*name) && strtol(*name, NULL, 10) < MAX(plain->layout.width, 2)) continue;
        EACH (known, table->findings)
            if (serves(*known, *name) && same_clues(&(*known)->clues, &clues)) return *known;
        clues.name = *name;
        Finding *named = add_finding(arena, table, &clues);
        if (serves(named, *name)) return named;
    }
    return plain;
}

static Rows rows_of(Table *table, const Layout *layout) {
    if (table->readings++ == 0) return layout->rows;
    bool is_indexed = table->index.next == layout->rows.next && table->index.separator == layout->rows.separator;
    if (!is_indexed) table->index = rows_indexed(layout->rows);
    return table->index;
}

// --- Names

int column_named(const Layout *layout, const char *name) {
    int second;
    int column = vocabulary_find(&layout->header, cell_of(name), &second);
    if (second != NO_NAME)
        refuse_at(layout, layout->rows.number, second,
                  "column %d has the same name, so '%s' could be either; pick it by number", column + 1, name);
    return column;
}

void refuse_missing_column(const Layout *layout, const char *name) {
    Arena *arena = layout->rows.arena;
    if (!layout->header.list.count)
        fail(arena, STATUS_INVALID, "it has no column '%s', and no header; if it has one, state table: {header: true}",
             name);
    Suggestion suggestion = {.unknown = name};
    Text names = {.arena = arena};
    EACH (title, layout->header.list) {
        Cell cell = cell_of(*title);
        if (!is_text(cell.start, cell.end))
            fail(arena, STATUS_INVALID,
                 "it has no column '%s', but the name '%s' is not UTF-8 text; state the file's encoding, as in table: "
                 "{encoding: latin1}",
                 name, cell_excerpt(arena, cell));
        if (cell_is_empty(cell)) continue;
        suggestion_offer(&suggestion, *title);
        if (names.length < LONGEST_LIST) text_add(&names, "%s%s", names.length ? ", " : "", cell_excerpt(arena, cell));
    }
    fail(arena, STATUS_INVALID, "it has no column '%s' in its header (%s%s)%s", name, text_string(&names),
         names.length < LONGEST_LIST ? "" : ", ...", suggestion_hint(&suggestion).text);
}

// Among the layout's columns; NO_NAME for one that was dropped.
static int position_of(const Layout *layout, int column) {
    const IntVec columns = layout->columns;
    const int *found = bsearch(&column, columns.items, (size_t)columns.count, sizeof column, compare_ints);
    return found ? (int)(found - columns.items) : NO_NAME;
}

// A number counts the columns as they stand in the file, an index and empty ones too.
static int pick_column(const Layout *layout, const char *name) {
    Arena *arena = layout->rows.arena;
    int column = column_named(layout, name);
    if (column != NO_NAME) return column;
    if (!is_number(name)) refuse_missing_column(layout, name);
    long number = strtol(name, NULL, 10);
    if (number < layout->width && position_of(layout, (int)number) != NO_NAME) return (int)number;
    const char *cause = number < layout->width ? "that one is wholly empty, and columns"
                                               : arena_format(arena, "its %d columns", layout->width);
    fail(arena, STATUS_INVALID, "it has no column %s: %s are numbered from 0", name, cause);
}

// --- Selecting

static IntVec all_but_the_index(const Layout *layout) {
    if (!layout->columns.count) return (IntVec){0};
    return (IntVec){layout->columns.items + layout->index_width, layout->columns.count - layout->index_width, 0};
}

void take_column(Reading *reading, const Layout *layout, int column) {
    PUSH(&reading->file->arena, reading->file->taken, position_of(layout, column));
}

static bool declares_one_column(const Declared *declared) {
    const Extent *extent = &declared->extent;
    bool is_narrow = extent->rank == 1 || (extent->rank == 2 && extent->sizes[1] == 1);
    return declared->has_shape && is_narrow && (!declared->type || is_one_cell(declared->type));
}

Selection table_select(Reading *reading, const Vocabulary *labels, const char *first_field) {
    Arena *arena = &reading->file->arena;
    const Declared *declared = reading->declared;
    NameVec picks = reading->part ? split_part(arena, reading->part) : declared->table.columns;
    bool is_vector = declares_one_column(declared) && declared->extent.rank == 1;
    const char *own_name = is_vector && !picks.count ? declared->name : NULL;

    NameVec asked = {0};
    if (reading->part) PUSH(arena, asked, reading->part);
    if (picks.count) PUSH(arena, asked, picks.items[0]);
    if (!picks.count && (own_name || first_field)) PUSH(arena, asked, own_name ? own_name : first_field);

    Table *table = open_table(reading);
    Clues clues = {.options = &declared->table,
                   .labels = labels,
                   .expects_tabs = is_tsv_path(reading->path),
                   .expects_vector = !picks.count && declares_one_column(declared)};
    Finding *finding = find_layout(arena, table, clues, asked);
    Layout *layout = &finding->layout;
    bool is_complex = declared->type && declared->type->kind == TYPE_COMPLEX;
    if (layout->doubt) fail(arena, STATUS_INVALID, "%s%s", layout->doubt, is_complex ? COMPLEX_HINT : "");
    reading->file->parts = finding->parts;

    const char *whole_name = reading->part ? reading->part : own_name;
    int only = whole_name ? column_named(layout, whole_name) : NO_NAME;
    Selection selection = {
        .layout = layout, .rows = rows_of(table, layout), .has_picks = only != NO_NAME || picks.count};
    if (only != NO_NAME)
        PUSH(arena, selection.picked, only);
    else if (!picks.count)
        selection.picked = all_but_the_index(layout);
    else
        EACH (pick, picks) PUSH(arena, selection.picked, pick_column(layout, *pick));

    // Each row but the last ends a line, and has a separator between its cells.
    int64_t bytes = layout->rows.end - layout->rows.next;
    selection.most_rows = MIN(table->line_ends, bytes / MAX(layout->width, 1)) + 1;
    return selection;
}

// --- Complex numbers

// None unless the header names as many real parts as imaginary ones.
static IntVec named_pairs(Arena *arena, const Selection *selection) {
    NameVec names = selection->layout->header.list;
    IntVec parts[2] = {0};
    EACH (column, selection->picked) {
        int part = names.count ? part_named(names.items[*column]) : -1;
        if (part >= 0) PUSH(arena, parts[part], *column);
    }
    IntVec pairs = {0};
    for (int i = 0; parts[0].count == parts[1].count && i < 2 * parts[0].count; i++)
        PUSH(arena, pairs, parts[i % 2].items[i / 2]);
    return pairs;
}

void select_pairs(Arena *arena, Selection *selection, const Type *type) {
    IntVec named = selection->has_picks ? (IntVec){0} : named_pairs(arena, selection);
    if (named.count) selection->picked = named;
    int count = selection->picked.count;
    if (count % 2)
        fail(arena, STATUS_INVALID, "%s %d column%s, but %s needs two for each number: its real and its imaginary part",
             selection->has_picks ? "it is asked for" : "it has", count, count == 1 ? "" : "s", type_text(arena, type));
}
