#include "codegen/merge_path.h"

enum { SLACK_A_SHARE = 8 }; // a cut moves back by at most this part of a run

static Val columns(Emitter *e) {
    return has_inner_axes(e->kernel) ? COMMON(e, inner) : index_of(e, 1);
}

// --- Pieces

static Piece as_piece(Emitter *e, const Val *ends) {
    return (Piece){resize(e, ends[0], e->index), resize(e, ends[1], e->index)};
}

Piece piece_at(Emitter *e, Val number) {
    Item item = item_new(e, e->code->piece, faults_new(e));
    item.arguments = (Val[]){resize(e, number, e->i64)};
    item_run(&item);
    return as_piece(e, item_results(&item));
}

Piece checked_piece_at(Emitter *e, Val number) {
    return as_piece(e, apply(e, e->code->piece, (Val[]){resize(e, number, e->i64)}));
}

void finish_piece(Emitter *e, Val piece, Val column, Val *total) {
    finish_folds(e, mul_add(e, piece, columns(e), column), 1, &total);
}

// --- Cuts

#define SHARING(e, word, member)                                                                                       \
    resize(e, named_argument(e, COMMON_WORDS + (word) + WORD_OF(PathSharing, member), #member), (e)->index)

static Val count_steps(Emitter *e, const Path *path) {
    return add(e, sub(e, path->last, path->first), path->pieces);
}

// Only the device knows how much of the axis the pieces cover, so it is here that the share is worked out.
Path path_new(Emitter *e, int word) {
    Path path = {.pieces = SHARING(e, word, pieces), .runs = SHARING(e, word, runs)};
    path.first = piece_at(e, index_of(e, 0)).start;
    path.last = maximum(e, piece_at(e, add_int(e, path.pieces, -1)).end, path.first);
    Val even_share = add_int(e, quotient(e, count_steps(e, &path), path.runs), 1);
    path.share = maximum(e, even_share, SHARING(e, word, least_share));
    path.parts =
        (Table){e->code->fold, ADDRESS(e, scratch),
                named_argument(e, COMMON_WORDS + word + WORD_OF(PathSharing, parts), "parts"), .across_blocks = false};
    return path;
}

static Val slack_of(Emitter *e, const Path *path) {
    return quotient(e, path->share, index_of(e, SLACK_A_SHARE));
}

// At every point of the path, the goal is the sum of the next element and the next piece.
Search search_begin(Emitter *e, const Path *path, Val run) {
    Val steps = resize(e, count_steps(e, path), e->i64);
    Val wanted = mul(e, resize(e, run, e->i64), resize(e, path->share, e->i64));
    Val goal = add(e, path->first, resize(e, minimum(e, wanted, steps), e->index));
    Val fewest = sub(e, maximum(e, goal, path->last), path->last);
    Val most = minimum(e, sub(e, goal, path->first), path->pieces);
    return (Search){goal, var_new(e, fewest, "low"), var_new(e, most, "high")};
}

Val search_goes_on(Emitter *e, const Search *search) {
    return less(e, get(e, search->low), get(e, search->high));
}

Val is_closed_before(Emitter *e, const Search *search, Val piece) {
    return less(e, add(e, piece_at(e, piece).end, piece), search->goal);
}

Point search_end(Emitter *e, const Path *path, const Search *search) {
    Val piece = get(e, search->low);
    Val element = sub(e, search->goal, piece);
    Val start = piece_at(e, minimum(e, piece, add_int(e, path->pieces, -1))).start;
    Val exists = less(e, piece, path->pieces);
    Val is_far_in = less(e, add(e, start, slack_of(e, path)), element);
    Val moves_back = bit_and(e, exists, bit_not(e, is_far_in));
    return (Point){piece, choose(e, moves_back, start, element), bit_and(e, exists, is_far_in)};
}

// --- Parts

Sharers sharers_of(Emitter *e, const Path *path, Val piece) {
    Piece ends = piece_at(e, piece);
    Val first_step = add(e, sub(e, ends.start, path->first), piece);
    Val closing_step = add(e, sub(e, ends.end, path->first), piece);
    Val last = minimum(e, quotient(e, closing_step, path->share), add_int(e, path->runs, -1));
    Val last_spared = add(e, first_step, minimum(e, slack_of(e, path), sub(e, ends.end, ends.start)));
    return (Sharers){minimum(e, quotient(e, last_spared, path->share), last), last};
}

Val part_stride(Emitter *e) {
    return mul_int(e, columns(e), 2);
}

Val open_part(Emitter *e, Val run, Val column) {
    return mul_add(e, run, part_stride(e), column);
}

Val closing_part(Emitter *e, Val run, Val column) {
    return add(e, open_part(e, run, column), columns(e));
}
