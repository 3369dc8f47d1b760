// Emits a function of the scalar IR for one position, an item. It pauses at each collective, so that a schedule can
// bring many items to that point before any goes on.
#pragma once

#include "codegen/emit.h"
#include "codegen/gpu/escapes.h"
#include "plan/contraction.h"

enum { MAX_WIDTH = 16 };

// The first fault of some items. A check that fails only notes it here and yields 0: jumping away would split
// vector loads and strand barriers.
typedef struct {
    Var site, culprit, position;
    Var *quoted; // as many as any of the kernel's sites has
    Var doubt;   // in their place, for an optimistic body
} Faults;

typedef struct {
    Emitter *e;
    const Function *function;
    Faults faults;
    Val position, indices[CONTRACTION_INDICES]; // of the kernel's index type
    Val active; // NULL if it always is. An inactive item repeats a real position, and stores nothing
    Val *arguments;
    Val *loaded, *stored; // by buffer: the elements that move with the tile
    int vector_width;     // of the first item of a vector, which loads for the others where it can; otherwise 0
    bool follows;         // that first item
    Val chosen;           // on a CPU, while a select's branch is emitted as straight code
    Val room;             // of the buffers that are rationed
    bool is_not_last;     // of the domain's positions, as far as is known
    bool dry;             // makes no stores
    Val lane;             // in a chunk that a CPU runs in lockstep
    bool is_chunk;        // stands for all of such a chunk, and so finds only the slots of scratch arrays

    Val *values;                // by id
    LLVMBasicBlockRef *targets; // by id
    int *depths;                // by id, on a CPU: operations since a chain was last cut
    const Inst *paused;         // the collective at which it stands
    Val *operands;              // of that collective
    Escape batch;               // while a batch of a loop's passes is emitted
} Item;

Faults faults_new(Emitter *e);
Val faults_any(Emitter *e, Faults faults);
// Writes the fault, if there is one and it is the run's first, to the report.
void faults_write_culprits(Emitter *e, Faults faults);
void faults_report(Emitter *e, Faults faults);

// Whether any thread has reported a fault, or the host has cancelled the run.
Val run_is_stopped(Emitter *e);

Item item_new(Emitter *e, const Function *function, Faults faults);
// Goes on to the next collective and returns it, or to the end and returns NULL.
const Inst *item_run(Item *item);
// Emits one instruction, with whatever it holds, once its operands have values.
void item_emit(Item *item, const Inst *inst);
// Emits one turn of the loop that is all of `scope`, and returns whether there is another. If so it replaces `carried`,
// the values of the loop's phis; if not, the scope's phis have theirs.
Val item_turn(Item *item, const Inst *scope, Val *carried);
// Sets what the collective gives.
void item_supply(Item *item, const Val *values);
Val *item_results(const Item *item);

// The results of the kernel's `zone` at an item's position.
Val *item_zone(const Item *item);

// Emits a function that has no position, and reports its faults.
Val *apply(Emitter *e, const Function *function, Val *arguments);
// The same for one that takes a contraction's indices.
Val *apply_at(Emitter *e, const Function *function, const Val *indices, Val *arguments);

// Whether a store is left to tile_finish, so that all the loads of a tile can be in flight before it.
bool store_waits_for_tile(const Item *item, const Inst *store);
// Loads `width` neighbouring elements at once, or stores them.
void load_elements(Emitter *e, int buffer, Val offset, int width, Val *values);
void store_elements(Emitter *e, int buffer, Val offset, int width, const Val *values);
