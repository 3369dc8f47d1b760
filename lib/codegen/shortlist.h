// What the GPU and the CPU share in finding the first few of each row.
//
// Both stream a row past a threshold: the worst candidate that is still on the list. Few pass it, and fewer as it
// tightens, so the row costs little more than its reading. Only keys and columns are kept meanwhile, and the body runs
// again for the winners. As no two candidates are equal, the list is that of a stable sort in whatever order they come.
#pragma once

#include "codegen/tile.h"
#include "schedule/shortlist.h"

// One list in the making. Its counts have the kernel's index type.
typedef struct {
    Val length;
    Val exists; // a launch that merges has fewer lists than the first
    Val row;
    Val is_merged;  // from earlier lists, and not drawn from the body
    Val first, end; // its columns; or else its candidates in `source`
    Val source;
    Val is_final;
    Val destination; // if it is not
} List;

LLVMTypeRef candidate_type(const Emitter *e);
Val no_candidate(const Emitter *e); // worse than any
Val candidate_at(Emitter *e, Val base, Val number);
// The ordered key of an item that has run, and the candidate for that.
Val key_of_item(Emitter *e, const Item *item);
Val candidate_of(Emitter *e, Val key, Val column);

void place_in_row(Tile *tile, int vector, Val row, Val column, Val active);
// Runs the body for a candidate, and stores the results at an offset in the sinks.
void store_winner(Emitter *e, Val row, Val candidate, Val offset);

// `word` is where a Listing lies among the form's own arguments.
List list_of_number(Emitter *e, int word, Val number);
// Stores the candidate of one rank, or in the final list its results.
void deliver_candidate(Emitter *e, const List *list, Val rank, Val candidate);

// A loop over a list's elements, a chunk at a time.
typedef struct {
    Loop loop;
    Branch exists;
    Val first, end;
} Chunks;

// In a row that gets better from start to end, everything would pass the threshold. So the chunks are taken in the
// order of their reversed numbers, which samples all of the row early.
Chunks begin_chunks(Emitter *e, const List *list, int chunk_length);
void end_chunks(Emitter *e, Chunks chunks);
