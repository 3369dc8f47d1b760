// Shares out a reduce in segments evenly, however uneven its pieces (Merrill and Garland, 2016).
//
// The work is a path of steps, each of which either folds an element or closes a piece. It is cut into runs of equally
// many steps, and a search among the starts tells how many pieces are closed before each cut. For the starts
// 0 2 2 9 10, with | for a step that closes:
//
//     steps     a b | | c d e f g h i | j |
//     runs      0 0 0 0 0 1 1 1 1 1 2 2 2 2
//
// A piece that is cut leaves a part in each of its runs: an open one in all but the last, and a closing one there.
// Those are folded in order afterwards, so the bits do not depend on timing. Unlike in the paper, a cut that falls near
// the start of a piece moves back to that start. So `c` above would go to run 1, and short pieces are never cut at all.
//
// Starts that fall or leave the axis give meaningless runs. But these still stay on the axis, and between them close
// every piece, so the fault is found.
#pragma once

#include "codegen/fold.h"
#include "schedule/merge_path.h"

// Numbers here have the type of an index, which is unsigned and so holds the sum of an element and a piece.
typedef struct {
    Val pieces, runs;
    Val first, last; // the elements that lie in any piece
    Val share;       // of steps, for each run
    Table parts;
} Path;

typedef struct {
    Val start, end;
} Piece;

// A point on the path.
typedef struct {
    Val piece, element; // the next of each
    Val is_inside;      // whether some of that piece's elements lie before it
} Point;

// `word` is where a PathSharing lies among the form's own arguments. The parts lie at the start of scratch.
Path path_new(Emitter *e, int word);
Piece piece_at(Emitter *e, Val number);
// The same, and reports the fault if its starts are wrong.
Piece checked_piece_at(Emitter *e, Val number);

// Finds how many pieces are closed before the start of a run. It is `low` once that has met `high`.
typedef struct {
    Val goal;
    Var low, high;
} Search;

Search search_begin(Emitter *e, const Path *path, Val run);
Val search_goes_on(Emitter *e, const Search *search);
Val is_closed_before(Emitter *e, const Search *search, Val piece);
Point search_end(Emitter *e, const Path *path, const Search *search);

// The runs that have a part of a piece: the first, and the one that closes it.
typedef struct {
    Val first, last;
} Sharers;

Sharers sharers_of(Emitter *e, const Path *path, Val piece);

// Entries in `parts`. The open ones of one column lie `part_stride` apart.
Val open_part(Emitter *e, Val run, Val column);
Val closing_part(Emitter *e, Val run, Val column);
Val part_stride(Emitter *e);

void finish_piece(Emitter *e, Val piece, Val column, Val *total);
