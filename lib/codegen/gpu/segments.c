// A reduce in segments, in one launch. Each block takes one run of the path in merge_path.h, and goes through its
// elements a tile at a time. Whatever the pieces are like, every thread then has the same work:
//
//     mark     neighbouring threads take neighbouring pieces, and mark the slot in shared memory at which each ends
//     fill     neighbouring threads run the body on neighbouring elements, and put the operands in the slots
//     scan     each thread folds `depth` consecutive slots, and leaves a total at each mark; a scan across the block
//              then tells it what precedes its first mark
//     close    threads take the same pieces again, and finish each from the slot at its end
//
//     slots    a  b  c | d  e  f | g  h  i       three threads
//     marks       x    |         |    x
//     totals      ab   |         |    gh         after the fold in each thread
//                 ab   |         |    cdefgh     after the scan; i is carried into the next tile
//
// Each thread keeps its own place among the pieces, so no tile needs a search. The last block to leave its part of a
// piece that was cut folds all the parts. With inner axes, lanes take neighbouring columns, and what is said of threads
// here holds for rows of them.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "codegen/merge_path.h"
#include "schedule/gpu/segments.h"

enum { MOST_PREFETCHED_BYTES = 8 << 10 }; // by each block; more would evict each other, and what the body gathers

typedef struct {
    Emitter *e;
    const Fold *fold;
    const Fold *restarting; // the same, with a flag for "after a mark"
    Path path;
    Arrangement block;
    Table slots, warp_totals;
    Val marks;

    // Of the unit in hand:
    Val run, group;
    Val column, has_column; // past the last column, a lane repeats it
    Point from, to;
    Var next_piece; // of this thread
    Total carry;    // from earlier tiles; of `restarting`
} Segmenter;

// The elements of a tile.
typedef struct {
    Val first, end;
    Val is_last;
} Window;

static Val slot_of(const Segmenter *s, Val row_in_tile) {
    return mul_add(s->e, row_in_tile, s->block.lanes, s->block.lane);
}

static Val mark_at(const Segmenter *s, Val slot) {
    return element_at(s->e, s->e->i8, s->marks, slot);
}

static Val *with_flag(const Segmenter *s, const Val *values, Val flag) {
    Val *flagged = NEW_ARRAY(s->e->arena, Val, s->restarting->count);
    memcpy(flagged, values, (size_t)s->fold->count * sizeof *flagged);
    flagged[s->fold->count] = flag;
    return flagged;
}

// --- Finding the run

// Each lane probes one piece, which leaves a 32nd of the range.
typedef struct {
    Val stride, is_closed;
} Probe;

static Probe probe(Emitter *e, const Path *path, const Search *search) {
    Val low = get(e, search->low);
    Val high = get(e, search->high);
    Val stride = quotient(e, add_int(e, sub(e, high, low), WARP - 1), index_of(e, WARP));
    Val piece = mul_add(e, resize(e, simt_lane(e), e->index), stride, low);
    Val is_closed = is_closed_before(e, search, minimum(e, piece, add_int(e, path->pieces, -1)));
    return (Probe){stride, bit_and(e, less(e, piece, high), is_closed)};
}

static void narrow(Emitter *e, const Search *search, Probe probed) {
    Val low = get(e, search->low);
    Val closed = resize(e, popcount(e, simt_ballot(e, probed.is_closed)), e->index);
    Val first_open = mul_add(e, closed, probed.stride, low);
    Val past_last_closed = add_int(e, sub(e, first_open, probed.stride), 1);
    set(e, search->low, choose(e, is_int(e, closed, 0), low, past_last_closed));
    set(e, search->high, minimum(e, first_open, get(e, search->high)));
}

// Every warp searches for itself, and for both ends at once, since the time goes in waiting for each round's loads.
static void find_run(Segmenter *s) {
    Emitter *e = s->e;
    Search from = search_begin(e, &s->path, s->run);
    Search to = search_begin(e, &s->path, add_int(e, s->run, 1));
    Loop round = begin_loop(e, "search");
    leave_unless(e, round, bit_or(e, search_goes_on(e, &from), search_goes_on(e, &to)));
    Probe near_from = probe(e, &s->path, &from);
    Probe near_to = probe(e, &s->path, &to);
    narrow(e, &from, near_from);
    narrow(e, &to, near_to);
    end_rolled_loop(e, round);
    s->from = search_end(e, &s->path, &from);
    s->to = search_end(e, &s->path, &to);
}

// --- Across the block

// The fold of the values of this warp's rows of threads, up to this one and from the last that has a mark.
static Val *scan_warp(const Segmenter *s, const Val *values, Val has_mark) {
    Emitter *e = s->e;
    Val lane = simt_lane(e);
    Val lanes = resize(e, s->block.lanes, e->i32);
    Val up_to_lane = shift_right(e, int32(e, UINT32_MAX), sub(e, int32(e, WARP - 1), lane));
    Val marked = bit_and(e, simt_ballot(e, has_mark), up_to_lane);
    Val last_marked = sub(e, int32(e, WARP - 1), leading_zeros(e, bit_or(e, marked, int32(e, 1))));
    Val reach = sub(e, lane, bit_and(e, last_marked, bit_not(e, add_int(e, lanes, -1))));

    Total scanned = total_new(e, s->fold);
    total_set(e, scanned, values);
    Var distance = var_new(e, lanes, "distance");
    Loop doubling = begin_loop(e, "warp_scan");
    Val d = get(e, distance);
    leave_unless(e, doubling, less(e, d, int32(e, WARP)));
    Val *earlier = shuffle_all(e, s->fold, SHUFFLE_UP, total_get(e, scanned), d);
    earlier = or_identity(e, s->fold, bit_not(e, less(e, reach, d)), earlier);
    total_set(e, scanned, combine(e, s->fold, earlier, total_get(e, scanned)));
    set(e, distance, mul_int(e, d, 2));
    end_loop(e, doubling);
    return with_flag(s, total_get(e, scanned), bit_not(e, is_int(e, marked, 0)));
}

// Gives the fold of `carry` and the values of earlier rows of threads, and adds those of all rows to `carry`.
static Val *scan_block(const Segmenter *s, const Val *values, Val has_mark, Total carry) {
    Emitter *e = s->e;
    const Fold *fold = s->restarting;
    Val lanes = resize(e, s->block.lanes, e->i32);
    const Val *scanned = scan_warp(s, values, has_mark);
    Val own_warp = resize(e, simt_warp(e), e->index);
    Branch last_row = begin_if(e, less(e, int32(e, WARP - 1), add(e, simt_lane(e), lanes)), "last_row");
    table_set(e, s->warp_totals, slot_of(s, own_warp), scanned);
    end_if(e, last_row);
    Val *in_warp = lanes_before(e, fold, scanned, lanes);
    simt_barrier(e);

    Total before = total_new(e, fold);
    Loop warp = begin_count(e, index_of(e, 0), index_of(e, e->variant.block / WARP), "warp");
    Branch own = begin_if(e, equal(e, warp.index, own_warp), "own_warp");
    total_set(e, before, total_get(e, carry));
    end_if(e, own);
    total_add(e, carry, table_get(e, s->warp_totals, slot_of(s, warp.index)));
    end_loop(e, warp);
    return combine(e, fold, total_get(e, before), in_warp);
}

// --- One tile

static Tile place_tile(const Segmenter *s, Window window) {
    Emitter *e = s->e;
    Tile tile = tile_new(e, e->code->body, 1, e->variant.depth);
    for (int i = 0; i < tile.depth; i++) {
        Val wanted = add(e, window.first, add(e, mul_int(e, s->block.rows, i), s->block.row));
        Val row = minimum(e, wanted, add_int(e, window.end, -1));
        Val position = has_inner_axes(e->kernel) ? mul_add(e, row, COMMON(e, inner), s->column) : row;
        tile_place(&tile, i, position, (Val[]){index_of(e, 0), row, s->column}, less(e, wanted, window.end));
    }
    return tile;
}

// Nothing is loaded while a tile is scanned, so memory is kept busy with the next. The groups of columns share that
// out.
static void prefetch_next_tile(const Segmenter *s, Window window) {
    Emitter *e = s->e;
    int size = (int)tile_size(e->variant);
    if (size * prefetched_bytes(e) > MOST_PREFETCHED_BYTES) return;
    Val first = add(e, mul(e, window.end, COMMON(e, inner)), mul_int(e, s->group, size));
    Val lies_inside = less(e, add_int(e, first, size - 1), COMMON(e, positions));
    prefetch_positions(e, bit_and(e, lies_inside, bit_not(e, window.is_last)), first, size);
}

static void fill_slots(const Segmenter *s, Tile *tile) {
    Emitter *e = s->e;
    tile_run(tile);
    tile_finish(tile);
    simt_barrier(e); // the tile before has been closed
    for (int i = 0; i < tile->count; i++) {
        Val *operands = or_identity(e, s->fold, tile->items[i].active, item_results(&tile->items[i]));
        table_set(e, s->slots, add_int(e, thread_index(e), (int64_t)i * e->variant.block), operands);
    }
}

// Where a piece's last element lies in a tile, if it does.
typedef struct {
    Val is_due; // the piece is this tile's to close
    Val has_slot, slot;
} Ending;

// The last tile takes all pieces that are left, which matters only if the starts are wrong.
static Ending ending_of(const Segmenter *s, Window window, Piece piece) {
    Emitter *e = s->e;
    Val ends_here = bit_not(e, less(e, window.end, piece.end));
    return (Ending){.is_due = bit_or(e, ends_here, window.is_last),
                    .has_slot = bit_and(e, ends_here, less(e, maximum(e, piece.start, window.first), piece.end)),
                    .slot = slot_of(s, add_int(e, sub(e, piece.end, window.first), -1))};
}

static void mark_ends(const Segmenter *s, Window window) {
    Emitter *e = s->e;
    Loop piece = begin_for(e, get(e, s->next_piece), s->to.piece, s->block.rows, "mark");
    Ending ending = ending_of(s, window, piece_at(e, piece.index));
    Branch has_slot = begin_if(e, ending.has_slot, "has_slot");
    store(e, LLVMConstInt(e->i8, 1, false), mark_at(s, ending.slot));
    end_if(e, has_slot);
    leave_unless(e, piece, ending.is_due);
    end_rolled_loop(e, piece);
}

// A slot's contents. A thread reads all of its own before it writes any, so that the reads overlap.
typedef struct {
    Val slot, is_marked;
    Val *operands;
} Content;

// It also clears the marks, for the next tile.
static Content *read_slots(const Segmenter *s) {
    Emitter *e = s->e;
    Content *contents = NEW_ARRAY(e->arena, Content, e->variant.depth);
    for (int i = 0; i < e->variant.depth; i++) {
        Val slot = slot_of(s, add_int(e, mul_int(e, s->block.row, e->variant.depth), i));
        contents[i] = (Content){slot, resize(e, load(e, e->i8, mark_at(s, slot)), e->i1), table_get(e, s->slots, slot)};
    }
    for (int i = 0; i < e->variant.depth; i++) store(e, LLVMConstNull(e->i8), mark_at(s, contents[i].slot));
    return contents;
}

static void scan_slots(const Segmenter *s) {
    Emitter *e = s->e;
    const Content *contents = read_slots(s);
    Val has_mark = LLVMConstNull(e->i1);
    Val first_mark = index_of(e, 0);
    Val *running = identity(e, s->fold);
    for (int i = 0; i < e->variant.depth; i++) {
        const Content *content = &contents[i];
        running = i ? combine(e, s->fold, running, content->operands) : content->operands;
        Branch marked = begin_if(e, content->is_marked, "marked");
        table_set(e, s->slots, content->slot, running);
        end_if(e, marked);
        running = or_identity(e, s->fold, bit_not(e, content->is_marked), running);
        first_mark = choose(e, has_mark, first_mark, content->slot);
        has_mark = bit_or(e, has_mark, content->is_marked);
    }
    Val *before = scan_block(s, running, has_mark, s->carry);
    Branch marked = begin_if(e, has_mark, "first_mark");
    table_set(e, s->slots, first_mark, combine(e, s->fold, before, table_get(e, s->slots, first_mark)));
    end_if(e, marked);
}

static void close_pieces(const Segmenter *s, Window window) {
    Emitter *e = s->e;
    Loop pieces = begin_loop(e, "close");
    Val number = get(e, s->next_piece);
    leave_unless(e, pieces, less(e, number, s->to.piece));
    Ending ending = ending_of(s, window, checked_piece_at(e, number));
    leave_unless(e, pieces, ending.is_due);
    set(e, s->next_piece, add(e, number, s->block.rows));
    Total total = total_new(e, s->fold);
    Branch has_slot = begin_if(e, ending.has_slot, "has_slot");
    total_set(e, total, table_get(e, s->slots, ending.slot));
    end_if(e, has_slot);

    Branch real = begin_if(e, s->has_column, "has_column");
    Val is_first = equal(e, number, s->from.piece);
    Branch was_cut = begin_if(e, bit_and(e, is_first, s->from.is_inside), "was_cut");
    table_set(e, s->path.parts, closing_part(e, s->run, s->column), total_get(e, total));
    begin_else(e, &was_cut);
    finish_piece(e, number, s->column, total_get(e, total));
    end_if(e, was_cut);
    end_if(e, real);
    end_rolled_loop(e, pieces);
}

// A run with no elements still has one tile, to close its empty pieces.
static void fold_run(const Segmenter *s) {
    Emitter *e = s->e;
    Var next = var_new(e, s->from.element, "element");
    Val end = maximum(e, s->from.element, s->to.element);
    Loop tiles = begin_loop(e, "tile");
    Window window = {.first = get(e, next)};
    window.end = minimum(e, add(e, window.first, mul_int(e, s->block.rows, e->variant.depth)), end);
    window.is_last = equal(e, window.end, end);
    Branch has_elements = begin_if(e, less(e, window.first, window.end), "has_elements");
    Tile tile = place_tile(s, window);
    tile_load(&tile);
    prefetch_next_tile(s, window);
    mark_ends(s, window);
    fill_slots(s, &tile);
    simt_barrier(e);
    scan_slots(s);
    simt_barrier(e);
    end_if(e, has_elements);
    close_pieces(s, window);
    set(e, next, window.end);
    leave_unless(e, tiles, bit_not(e, window.is_last));
    end_rolled_loop(e, tiles);
}

// --- Pieces that were cut

static void finish_from_parts(const Segmenter *s, Val piece, Sharers sharers) {
    Emitter *e = s->e;
    Val *share = fold_entries(e, s->path.parts, open_part(e, sharers.first, s->column), part_stride(e),
                              sub(e, sharers.last, sharers.first), s->block.row, s->block.rows);
    Total total = total_new(e, s->restarting);
    scan_block(s, share, LLVMConstNull(e->i1), total);
    Branch leader = begin_if(e, bit_and(e, s->has_column, is_int(e, s->block.row, 0)), "leader");
    Val *closing = table_get(e, s->path.parts, closing_part(e, sharers.last, s->column));
    finish_piece(e, piece, s->column, combine(e, s->fold, total_get(e, total), closing));
    end_if(e, leader);
}

// A run has a part of two such pieces at most: the first that it closes, and the one that it leaves open. Only one can
// start in any run, so that run's ticket counts the parts.
static void hand_in_parts(const Segmenter *s) {
    Emitter *e = s->e;
    Val leads = bit_and(e, s->has_column, is_int(e, s->block.row, 0));
    Branch leaves_open = begin_if(e, bit_and(e, s->to.is_inside, leads), "leaves_open");
    table_set(e, s->path.parts, open_part(e, s->run, s->column), total_get(e, s->carry));
    end_if(e, leaves_open);

    Val closes_cut_piece = bit_and(e, s->from.is_inside, less(e, s->from.piece, s->to.piece));
    Loop side = begin_count(e, int32(e, 0), int32(e, 2), "side");
    Val is_open = is_int(e, side.index, 1);
    Branch has_part = begin_if(e, choose(e, is_open, s->to.is_inside, closes_cut_piece), "has_part");
    Val piece = choose(e, is_open, s->to.piece, s->from.piece);
    Sharers sharers = sharers_of(e, &s->path, piece);
    Val ticket = mul_add(e, sharers.first, OWN(e, SegmentArguments, groups), s->group);
    Branch last = begin_if(e, arrives_last(e, ticket, add_int(e, sub(e, sharers.last, sharers.first), 1)), "last_part");
    finish_from_parts(s, piece, sharers);
    end_if(e, last);
    end_if(e, has_part);
    end_rolled_loop(e, side);
}

// --- The kernel

// A fold too wide for shared memory is staged in scratch, where barriers order a block's accesses just as well.
static void make_stage(Segmenter *s) {
    Emitter *e = s->e;
    SegmentStage stage = segment_stage(e->kernel, e->variant);
    Val own = mul_int(e, resize(e, simt_block(e), e->i64), stage.words);
    Val memory = stage.is_shared ? simt_shared(e, stage.words * (int)sizeof(uint64_t), "stage")
                                 : scratch_at(e, add(e, OWN_WORD(e, SegmentArguments, stages, 0), own));
    s->slots = (Table){s->fold, memory, int32(e, tile_size(e->variant)), .is_packed = true};
    s->warp_totals = (Table){s->restarting, element_at(e, e->i64, memory, int32(e, stage.warp_totals)),
                             .count = int32(e, stage.warp_entries)};
    s->marks = element_at(e, e->i64, memory, int32(e, stage.marks));
    for (int i = 0; i < e->variant.depth; i++)
        store(e, LLVMConstNull(e->i8), mark_at(s, add_int(e, thread_index(e), (int64_t)i * e->variant.block)));
    simt_barrier(e);
}

static void take_unit(Segmenter *s, Val unit) {
    Emitter *e = s->e;
    bool has_columns = has_inner_axes(e->kernel);
    Val groups = has_columns ? OWN(e, SegmentArguments, groups) : index_of(e, 1);
    s->run = quotient(e, unit, groups);
    s->group = modulo(e, unit, groups);
    Val column = mul_add(e, s->group, s->block.lanes, s->block.lane);
    s->column = minimum(e, column, add_int(e, COMMON(e, inner), -1));
    s->has_column = has_columns ? less(e, column, COMMON(e, inner)) : LLVMConstAllOnes(e->i1);
    find_run(s);
    s->next_piece = var_new(e, add(e, s->from.piece, s->block.row), "next_piece");
    s->carry = total_new(e, s->restarting);
}

void gpu_segments(Emitter *e) {
    Val lanes_log2 = has_inner_axes(e->kernel) ? OWN(e, SegmentArguments, lanes_log2) : index_of(e, 0);
    Segmenter s = {.e = e,
                   .fold = e->code->fold,
                   .restarting = e->code->collectives.items[0],
                   .path = path_new(e, WORD_OF(SegmentArguments, path)),
                   .block = arrange_block(e, lanes_log2)};
    s.path.parts.across_blocks = true;
    make_stage(&s);
    Loop unit = begin_units(e);
    take_unit(&s, unit.index);
    fold_run(&s);
    hand_in_parts(&s);
    end_units(e, unit);
}
