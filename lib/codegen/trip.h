// What all forms of a trip share: its passes, its faults and its finish. plan/trips/trip.h says what those are.
#pragma once

#include "codegen/fold.h"

// One pass of a launch.
typedef struct {
    Val number;  // from 0, of the kernel's index type
    Val counter; // of its loop, an i64
    Val *shared; // what its stages share
} Pass;

// Every form's own arguments start with a TripLaunch.
#define TRIP_WORD(e, member) OWN_WORD(e, TripLaunch, member, 0)

// The scalars that the loop carries, as they are when the launch begins.
Var *trip_scalars(Emitter *e);
// Also moves the scalars on to the next pass.
Pass trip_begin_pass(Emitter *e, Var *scalars, Val number);

// Arguments for any of the trip's functions, with room for `more` from FIRST_TAP_ARGUMENT on. `pass` may be NULL.
Val *trip_arguments(Emitter *e, const Pass *pass, int more);
// Faults for a function, if it needs any.
Faults trip_faults(Emitter *e, const Function *function);
Val *trip_apply(Emitter *e, const Function *function, Val *arguments, Faults faults);
// Reports a fault, in the place of any that this launch has reported from a later pass or a later step.
void trip_report(Emitter *e, Faults faults, Val pass_number, int step);

Val to_held(Emitter *e, Scalar type, Val value);
Val from_held(Emitter *e, Scalar type, Val value);

// Gives the fold of a pass, over all cells.
typedef Val *(*FoldOfPass)(Emitter *e, Val number);
// For one thread to run, after all tiles if there is a fold.
void trip_finish(Emitter *e, FoldOfPass fold_of_pass);
// Where the scalars of a stage's fold start among those of all.
int first_scalar_of_fold(const Emitter *e, const Stage *stage);
