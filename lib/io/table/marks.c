// Decimal marks. Most numbers show theirs: 1,5 and 0,125 and 1.234,5 all have a decimal comma. One such as 1,234 is
// unclear, and other cells have to settle it, in whatever column.
#include "io/table/table.h"

#include <inttypes.h>

typedef enum { IS_DECIMAL, IS_THOUSANDS, IS_UNSETTLED } Verdict;

void evidence_add(MarkEvidence *evidence, const CellValue *value) {
    bool has_point = value->decimal == '.';
    bool has_comma = value->decimal == ',';
    evidence->point |= has_point && !value->is_unclear;
    evidence->comma |= has_comma && !value->is_unclear;
    evidence->commas_group |= has_point && value->is_grouped;
    evidence->points_group |= has_comma && value->is_grouped;
    evidence->unclear_point |= has_point && value->is_unclear;
    evidence->is_complete |= evidence->point || evidence->comma;
}

// The first rows gave no clear number, so this looks for one in all.
static void complete_evidence(Layout *layout) {
    Rows rows = layout->rows;
    rows.cells = (CellVec){0};
    while (!layout->marks.is_complete && rows_next(&rows)) {
        if (row_is_comment(&rows, &layout->profile)) continue;
        for (int column = 0; column < rows.filled; column++) {
            CellValue value = cell_value(rows_cell(&rows, column), layout->profile.labels);
            evidence_add(&layout->marks, &value);
        }
    }
    layout->marks.is_complete = true;
}

// Semicolons are the separator of those who write decimal commas.
static Verdict judge_comma(const MarkEvidence *seen, bool has_semicolons) {
    if (seen->commas_group) return seen->comma ? IS_UNSETTLED : IS_THOUSANDS;
    if (has_semicolons) return IS_DECIMAL;
    if (seen->comma) return seen->point ? IS_UNSETTLED : IS_DECIMAL;
    return seen->point || seen->unclear_point ? IS_THOUSANDS : IS_UNSETTLED;
}

static Verdict judge_point(const MarkEvidence *seen, bool has_semicolons) {
    if (seen->points_group) return seen->point ? IS_UNSETTLED : IS_THOUSANDS;
    if (seen->point) return seen->comma && has_semicolons ? IS_UNSETTLED : IS_DECIMAL;
    return seen->comma || has_semicolons ? IS_UNSETTLED : IS_DECIMAL;
}

static Verdict judge(const Marks *marks, char mark) {
    if (marks->stated) return mark == marks->stated ? IS_DECIMAL : IS_THOUSANDS;
    bool has_semicolons = marks->layout->rows.separator == ';';
    return (mark == ',' ? judge_comma : judge_point)(&marks->layout->marks, has_semicolons);
}

static const char *mark_name(char mark) {
    return mark == ',' ? "comma" : "point";
}

static CellValue settle_unclear(Marks *marks, PlacedCell place, CellValue value) {
    Layout *layout = marks->layout;
    if (judge(marks, value.decimal) == IS_UNSETTLED) complete_evidence(layout);
    Verdict verdict = judge(marks, value.decimal);
    if (verdict != IS_UNSETTLED) return verdict == IS_DECIMAL ? value : cell_value_grouped(place.cell);
    const char *shown = cell_excerpt(layout->rows.arena, place.cell);
    const char *problem = value.decimal == ',' ? "the comma of '%s' may be a decimal comma or stand between thousands"
                                               : "'%s' has a decimal point, or else a point between thousands";
    refuse_at(layout, place.row, place.column, "%s; say which with table: {decimal: '.'} or {decimal: ','}",
              arena_format(layout->rows.arena, problem, shown));
}

static _Noreturn void refuse_both(const Marks *marks) {
    Arena *arena = marks->layout->rows.arena;
    refuse_at(marks->layout, marks->point.row, marks->point.column,
              "'%s' has a decimal point, but '%s' in row %" PRId64 " has a decimal comma; use one of them",
              cell_excerpt(arena, marks->point.cell), cell_excerpt(arena, marks->comma.cell), marks->comma.row);
}

CellValue marks_settle(Marks *marks, PlacedCell place, CellValue value) {
    if (!value.decimal) return value;
    if (value.is_unclear) value = settle_unclear(marks, place, value);
    if (marks->stated && value.decimal != marks->stated)
        refuse_at(marks->layout, place.row, place.column, "'%s' is no number with a decimal %s, which 'decimal' states",
                  cell_excerpt(marks->layout->rows.arena, place.cell), mark_name(marks->stated));
    PlacedCell *first = value.decimal == ',' ? &marks->comma : &marks->point;
    if (!first->row) *first = place;
    if (marks->point.row && marks->comma.row) refuse_both(marks);
    return value;
}

char marks_trusted(const Marks *marks) {
    char mark = (char)(marks->comma.row ? ',' : marks->point.row ? '.' : 0);
    return (char)(mark && judge(marks, mark) == IS_DECIMAL ? mark : 0);
}
