// Host arrays as text.
#pragma once

#include "types/array.h"

enum { FEW_ELEMENTS = 12 }; // which a summary shows in full

typedef struct {
    Number least, most;
    int64_t count, nans;
} Extremes;

// What a summary shows of a larger array.
typedef struct {
    Extent extent;
    const Array *start, *end; // arrays that start, and end, as it does
    Extremes extremes;
} Sketch;

// Of no elements, unless they are numbers.
Extremes array_extremes(const Array *array);
void extremes_merge(Extremes *into, const Extremes *other, Scalar type);
void sketch_print(Text *text, const Sketch *sketch);

// Nested lists, tuples as lists, and non-finite floats as "nan", "inf" and "-inf".
void array_print_json(Text *text, const Array *array);
// One line: the type, the shape, and the elements or a few of them and their extremes.
void array_print_summary(Text *text, const Array *array);
// Its element if it has rank 0, and otherwise its summary.
void array_print_briefly(Text *text, const Array *array);
// Unless it is for JSON, a float has the fewest digits that read back as the same value of its own type.
void print_number(Text *text, Scalar type, Number value, bool as_json);
