// A transform of lines that stay on the chip, with each butterfly in the registers of one thread (Govindaraju et al.,
// 2008). Thread t of a line's team holds positions t, t + team, t + 2 team and so on, and runs the body for them.
//
//     body ─> stage ─> exchange ─> stage ─> exchange ─> stage ─> body ─> perhaps another transform
//
// Where the team divides the butterflies of the first stage, those positions are just what its butterflies read, and
// likewise what the last stage's write. So 4,096 points go through shared memory only twice. Otherwise there is one
// more exchange at that end.
//
// The values of a tile are numbered as they lie in memory: line by line for rows, and across the lines for columns.
#include "codegen/gpu/exchanges.h"
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "schedule/gpu/fft.h"

// A thread's place in the block. One that is left over does as the last one does, and writes nothing.
typedef struct {
    Val thread, line, rank;
    Val exists; // NULL if none is left over
} Worker;

typedef struct {
    Emitter *e;
    Transforming fft;
    int lines;
    bool moves_one_run;
    Factors radices;
    Worker worker;
    Exchanger exchanger;
    Padding paddings[MAX_FACTORS + 1]; // of the exchange before each stage, and after the last
} Transformer;

static Val both(Emitter *e, Val a, Val b) {
    return a && b ? bit_and(e, a, b) : a ? a : b;
}

// Brings a number that may be as large as `most` below `end`, and notes in `*exists` whether it was.
static Val keep_below(Emitter *e, Val number, int most, int end, Val *exists) {
    if (most < end) return number;
    Val is_below = less(e, number, int_like(number, end));
    *exists = both(e, *exists, is_below);
    return choose(e, is_below, number, int_like(number, end - 1));
}

static Worker worker_of(const Transformer *t, Val thread) {
    Emitter *e = t->e;
    Worker worker = {.thread = thread};
    Val number = keep_below(e, thread, e->variant.block - 1, t->lines * t->fft.team, &worker.exists);
    Val side_by_side = int32(e, t->fft.is_across ? t->lines : t->fft.team);
    Val slow = quotient(e, number, side_by_side);
    Val fast = modulo(e, number, side_by_side);
    worker.line = t->fft.is_across ? fast : slow;
    worker.rank = t->fft.is_across ? slow : fast;
    return worker;
}

// --- Seats

static int stride_along(const Transformer *t) {
    return t->fft.is_across ? t->lines : 1;
}

static Seat seat_at(const Transformer *t, Worker worker, Val index, int further, Val exists) {
    Emitter *e = t->e;
    Val line_start = mul_int(e, worker.line, t->fft.is_across ? 1 : t->fft.length);
    return (Seat){add(e, line_start, mul_int(e, index, stride_along(t))), further * stride_along(t), exists};
}

// The thread's turn at `count` things that its team shares out.
static Val take_turn(const Transformer *t, Worker worker, int turn, int count, Val *exists) {
    *exists = worker.exists;
    Val number = add_int(t->e, worker.rank, (int64_t)turn * t->fft.team);
    return keep_below(t->e, number, (turn + 1) * t->fft.team - 1, count, exists);
}

static Seat seat_of_item(const Transformer *t, Worker worker, int item) {
    Emitter *e = t->e;
    Val exists = NULL;
    if (t->moves_one_run) {
        Val number = add_int(e, worker.thread, (int64_t)item * e->variant.block);
        number = keep_below(e, number, (item + 1) * e->variant.block - 1, t->exchanger.count, &exists);
        return (Seat){number, 0, exists};
    }
    Val index = take_turn(t, worker, item, t->fft.length, &exists);
    return seat_at(t, worker, index, 0, exists);
}

static FftStage stage_at(const Transformer *t, int number) {
    FftStage stage = {t->exchanger.type, t->radices.items[number], 1};
    for (int earlier = 0; earlier < number; earlier++) stage.done *= t->radices.items[earlier];
    return stage;
}

static int count_butterflies(const Transformer *t, FftStage stage) {
    return t->fft.length / stage.radix;
}

static int count_turns(const Transformer *t, FftStage stage) {
    return (int)divide_up(count_butterflies(t, stage), t->fft.team);
}

static Val phase_of(Emitter *e, FftStage stage, Val butterfly) {
    return modulo(e, butterfly, int32(e, stage.done));
}

static SeatVec room_for_seats(Emitter *e, int count) {
    return (SeatVec){NEW_ARRAY(e->arena, Seat, count), .capacity = count};
}

// Butterfly by butterfly.
static SeatVec seats_of_stage(const Transformer *t, Worker worker, FftStage stage, bool are_written) {
    Emitter *e = t->e;
    int count = count_butterflies(t, stage);
    SeatVec seats = room_for_seats(e, count_turns(t, stage) * stage.radix);
    for (int turn = 0; turn < count_turns(t, stage); turn++) {
        Val exists;
        Val first = take_turn(t, worker, turn, count, &exists);
        if (are_written) {
            Val phase = phase_of(e, stage, first);
            first = add(e, mul_int(e, sub(e, first, phase), stage.radix), phase);
        }
        for (int q = 0; q < stage.radix; q++)
            PUSH(e->arena, seats, seat_at(t, worker, first, q * (are_written ? stage.done : count), exists));
    }
    return seats;
}

static SeatVec seats_of_items(const Transformer *t, Worker worker) {
    SeatVec seats = room_for_seats(t->e, t->e->variant.depth);
    for (int item = 0; item < t->e->variant.depth; item++) PUSH(t->e->arena, seats, seat_of_item(t, worker, item));
    return seats;
}

// --- Exchanges, of which number k comes before stage k

static SeatVec seats_before(const Transformer *t, Worker worker, int k) {
    return k ? seats_of_stage(t, worker, stage_at(t, k - 1), true) : seats_of_items(t, worker);
}

static SeatVec seats_after(const Transformer *t, Worker worker, int k) {
    return k < t->radices.count ? seats_of_stage(t, worker, stage_at(t, k), false) : seats_of_items(t, worker);
}

static bool stays_in_thread(const Transformer *t, int k) {
    bool is_at_an_end = k == 0 || k == t->radices.count;
    return is_at_an_end && !t->moves_one_run && count_butterflies(t, stage_at(t, k ? k - 1 : 0)) % t->fft.team == 0;
}

// LLVM's builder folds constants, so the seats of a numbered thread come out as numbers.
static void plan_exchange(Transformer *t, int k) {
    WarpSample sample;
    for (int lane = 0; lane < WARP; lane++) {
        Worker worker = worker_of(t, int32(t->e, lane));
        sample.writes[lane] = seats_before(t, worker, k).items[0];
        sample.reads[lane] = seats_after(t, worker, k).items[0];
    }
    FftStage writer = stage_at(t, MAX(k - 1, 0));
    t->paddings[k] = choose_padding(&t->exchanger, &sample, writer.done * writer.radix * stride_along(t));
    reserve_exchange(&t->exchanger, t->paddings[k]);
}

// Value q of the butterfly of some turn is item turn + q turns.
static Parts *reorder(const Transformer *t, int k, const Parts *values) {
    FftStage stage = stage_at(t, k ? k - 1 : 0);
    int turns = count_turns(t, stage);
    Parts *moved = NEW_ARRAY(t->e->arena, Parts, turns * stage.radix);
    for (int seat = 0; seat < turns * stage.radix; seat++) {
        int item = seat / stage.radix + seat % stage.radix * turns;
        moved[k ? item : seat] = values[k ? seat : item];
    }
    return moved;
}

static Parts *hand_over(Transformer *t, int k, const Parts *values) {
    if (stays_in_thread(t, k)) return reorder(t, k, values);
    SeatVec from = seats_before(t, t->worker, k);
    return exchange(t->e, &t->exchanger, t->paddings[k], from, values, seats_after(t, t->worker, k));
}

// --- Tiles

static void run_stage(const Transformer *t, FftStage stage, Parts *values) {
    for (int turn = 0; turn < count_turns(t, stage); turn++, values += stage.radix) {
        Val exists;
        Val butterfly = take_turn(t, t->worker, turn, count_butterflies(t, stage), &exists);
        run_butterfly(t->e, stage, phase_of(t->e, stage, butterfly), values);
    }
}

static void transform_tile(Transformer *t, Tile *tile) {
    Parts *values = NEW_ARRAY(t->e->arena, Parts, tile->count);
    for (int i = 0; i < tile->count; i++) values[i] = (Parts){tile->items[i].operands[0], tile->items[i].operands[1]};
    for (int k = 0; k < t->radices.count; k++) {
        values = hand_over(t, k, values);
        run_stage(t, stage_at(t, k), values);
    }
    if (t->radices.count) values = hand_over(t, t->radices.count, values);
    for (int i = 0; i < tile->count; i++) item_supply(&tile->items[i], (Val[]){values[i].real, values[i].imag});
}

static void place_item(const Transformer *t, Tile *tile, int item, Val first_line) {
    Emitter *e = t->e;
    Val exists;
    Val line = t->worker.line;
    Val index;
    if (t->moves_one_run) {
        Seat seat = seat_of_item(t, t->worker, item);
        line = quotient(e, seat.base, int32(e, t->fft.length));
        index = modulo(e, seat.base, int32(e, t->fft.length));
        exists = seat.exists;
    } else {
        index = take_turn(t, t->worker, item, t->fft.length, &exists);
    }
    line = add(e, first_line, resize(e, line, e->index));
    if (t->lines > 1) {
        exists = both(e, exists, less(e, line, OWN(e, FftArguments, lines)));
        line = minimum(e, line, add_int(e, OWN(e, FftArguments, lines), -1));
    }
    Val inner = t->fft.is_across ? COMMON(e, inner) : index_of(e, 1);
    Val outer = t->e->kernel->kernel->axes.first ? quotient(e, line, inner) : index_of(e, 0);
    Val indices[] = {outer, resize(e, index, e->index), sub(e, line, mul(e, outer, inner))};
    Val top = mul_add(e, mul_int(e, outer, t->fft.length), inner, indices[2]);
    tile_place(tile, item, mul_add(e, indices[1], inner, top), indices, exists);
}

void gpu_fft(Emitter *e) {
    Variant variant = e->variant;
    Transformer t = {e,
                     variant.fft,
                     variant.lines,
                     fft_moves_one_run(e->kernel, variant),
                     gpu_radices(variant.fft.length),
                     .exchanger = {fft_part_type(e->kernel), .count = variant.lines * variant.fft.length}};
    for (int k = 0; t.radices.count && k <= t.radices.count; k++)
        if (!stays_in_thread(&t, k)) plan_exchange(&t, k);
    t.worker = worker_of(&t, simt_thread(e));

    Loop unit = begin_units(e);
    Tile tile = tile_new(e, e->code->body, 1, variant.depth);
    for (int item = 0; item < tile.count; item++) place_item(&t, &tile, item, mul_int(e, unit.index, t.lines));
    tile_load(&tile);
    while (tile_run(&tile)) transform_tile(&t, &tile);
    tile_finish(&tile);
    end_units(e, unit);
}
