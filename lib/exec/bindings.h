// The values that a run gives a program: its inputs, params and sizes, and all that the host computes from them.
#pragma once

#include "compile/program.h"
#include "types/convert.h"

typedef struct {
    const Graph *graph;
    Array **given;    // the inputs as they were bound; NULL where none is
    Array **inputs;   // the same, converted to their types
    Number *settings; // by symbol: the caller's value or the default
    bool *was_set;
    Leniency leniency; // towards params, and inputs with a type
    Number *symbols;
    Number *middle_symbols; // see series.h
    bool in_series;
    int *source;          // by symbol: the input that gave a size, or -1
    bool assumed;         // whether some size had to be made up
    int64_t passes_begun; // these two place a fault in its loop; see Fault
    int64_t earlier_passes;

    Number *values; // the interpreter's
    size_t value_capacity;
} Bindings;

void bindings_init(Arena *arena, Bindings *bindings, const Graph *graph);
void bindings_destroy(Bindings *bindings);

bool bindings_set(Bindings *bindings, int symbol, Scalar type, Number value, Error *error);
bool bindings_set_complex(Bindings *b, int symbol, const double parts[2], Error *error);
// Puts a param or a size back to what the program was compiled with.
void bindings_unset(Bindings *bindings, int symbol);
// A reference to the array as the input takes it.
Array *bindings_convert(const Bindings *bindings, int number, Array *array, Error *error);
// Takes a reference to `given`, and over that to `converted`.
void bindings_take(Bindings *bindings, int number, Array *given, Array *converted);
bool bindings_bind_defaults(Bindings *bindings, Error *error);

typedef enum {
    NEED_DATA,  // every input has to be bound
    NEED_SIZES, // only every size has to be known
    ASSUME_SIZES,
} Strictness;

// Finds every symbol that does not wait for the device, and checks the inputs' shapes.
bool bindings_resolve(Bindings *bindings, Strictness strictness, Error *error);
bool bindings_compute(Bindings *bindings, int symbol, Error *error);
// Runs a function on the host. Its values are then in `bindings->values`.
bool bindings_evaluate(Bindings *bindings, const Function *function, Error *error);
