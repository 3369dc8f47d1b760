// A reduce in segments. Each task takes one run of the path in merge_path.h:
//
//     launch 0    it folds one piece after another, and leaves its parts of those that are cut in scratch
//     launch 1    if it closes such a piece, it folds the parts
//
// A short piece is folded in one accumulator, and a long one in several side by side, as a row is. With inner axes
// the accumulators are the columns of a strip.
#include "schedule/cpu/segments.h"
#include "codegen/cpu/reduce.h"
#include "codegen/cpu/schedules.h"
#include "codegen/merge_path.h"

enum { SHORTEST_LANED_PIECE = 8 * PIECE_LANES };

typedef struct {
    Path path;
    Val run;
    Strip strip;
    Point from, to;
} Task;

static Point start_of_run(Emitter *e, const Path *path, Val run) {
    Search search = search_begin(e, path, run);
    Loop halving = begin_loop(e, "search");
    leave_unless(e, halving, search_goes_on(e, &search));
    Val low = get(e, search.low);
    Val high = get(e, search.high);
    Val middle = shift_right(e, add(e, low, high), int64(e, 1));
    Val is_closed = is_closed_before(e, &search, middle);
    set(e, search.low, choose(e, is_closed, add_int(e, middle, 1), low));
    set(e, search.high, choose(e, is_closed, high, middle));
    end_rolled_loop(e, halving);
    return search_end(e, path, &search);
}

static void deliver(Emitter *e, const Task *t, Val piece, Val column, Val *total) {
    Val is_open = equal(e, piece, t->to.piece);
    Val was_cut = bit_and(e, equal(e, piece, t->from.piece), t->from.is_inside);
    Branch is_part = begin_if(e, bit_or(e, is_open, was_cut), "part");
    table_set(e, t->path.parts, choose(e, is_open, open_part(e, t->run, column), closing_part(e, t->run, column)),
              total);
    begin_else(e, &is_part);
    finish_piece(e, piece, column, total);
    end_if(e, is_part);
}

static Val *fold_elements(Emitter *e, Interval elements) {
    Val row = index_of(e, 0);
    if (e->variant.width == 1) return fold_along_row(e, row, elements, NULL);
    Total total = total_new(e, e->code->fold);
    Val length = sub(e, elements.end, elements.first);
    Branch is_short = begin_if(e, less(e, length, index_of(e, SHORTEST_LANED_PIECE)), "short");
    total_set(e, total, fold_along_row(e, row, elements, NULL));
    begin_else(e, &is_short);
    total_set(e, total, fold_along_row(e, row, elements, index_of(e, e->variant.width)));
    end_if(e, is_short);
    return total_get(e, total);
}

static void fold_piece(Emitter *e, const Task *t, Val number) {
    Piece piece = checked_piece_at(e, number);
    Interval rows = {.first = maximum(e, piece.start, t->from.element)};
    rows.end = maximum(e, minimum(e, piece.end, t->to.element), rows.first);
    if (!has_inner_axes(e->kernel)) {
        deliver(e, t, number, index_of(e, 0), fold_elements(e, rows));
        return;
    }
    Table totals = fold_down_strip(e, t->strip, rows);
    Loop lane = begin_count(e, index_of(e, 0), t->strip.count, "lane");
    deliver(e, t, number, add(e, t->strip.inner, lane.index), table_get(e, totals, lane.index));
    end_loop(e, lane);
}

static void fold_run(Emitter *e, const Task *t) {
    Val end = add(e, t->to.piece, resize(e, t->to.is_inside, e->i64));
    Loop piece = begin_count(e, t->from.piece, end, "piece");
    fold_piece(e, t, piece.index);
    end_rolled_loop(e, piece);
}

static void finish_from_parts(Emitter *e, const Task *t) {
    Branch closes = begin_if(e, bit_and(e, t->from.is_inside, less(e, t->from.piece, t->to.piece)), "closes");
    Val first = sharers_of(e, &t->path, t->from.piece).first;
    Val open_parts = sub(e, t->run, minimum(e, first, t->run));
    Loop column = begin_count(e, t->strip.inner, add(e, t->strip.inner, t->strip.count), "column");
    Val *before = fold_table(e, t->path.parts, open_part(e, first, column.index), part_stride(e), open_parts);
    Val *closing = table_get(e, t->path.parts, closing_part(e, t->run, column.index));
    finish_piece(e, t->from.piece, column.index, combine(e, e->code->fold, before, closing));
    end_rolled_loop(e, column);
    end_if(e, closes);
}

void cpu_segments(Emitter *e) {
    StripValues strips = OWN_STRIPS(e, CpuSegmentArguments);
    Task task = {.path = path_new(e, WORD_OF(CpuSegmentArguments, path))};
    task.run = quotient(e, e->task, strips.count);
    task.strip = strip_of(e, strips, modulo(e, e->task, strips.count));
    task.from = start_of_run(e, &task.path, task.run);
    task.to = start_of_run(e, &task.path, add_int(e, task.run, 1));
    Branch folding = begin_launch(e, 0);
    fold_run(e, &task);
    begin_else(e, &folding);
    finish_from_parts(e, &task);
    end_if(e, folding);
}
