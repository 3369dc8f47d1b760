// What a form has to say for itself. Private to this folder.
#pragma once

#include "schedule/schedule.h"
#include "support/basics.h"

// One launch, as it is asked for.
typedef struct {
    const Target *target;
    const Specialized *kernel;
    const Workload *work;
    Sizes sizes;
} Demand;

// A geometry in the making. A form sets the units, and whatever else it needs.
typedef struct Layout {
    const Target *target;
    const Specialized *kernel;
    const Workload *work;
    Variant variant;
    Geometry *geometry;
    // On a GPU:
    int64_t wave;   // blocks that run at once
    int most_waves; // past this many, blocks take several units each; any number, unless the form lowers it
} Layout;

typedef struct {
    bool on_gpu;
    // These three are left out by a form for a whole loop, whose variant exec/strategy.c asks for by name.
    unsigned patterns;                // bit k: it runs kernels of pattern k
    bool (*suits)(const Demand *d);   // whether it suits this launch of such a kernel; NULL if it suits all
    Variant (*vary)(const Demand *d); // chooses all of the variant but its form
    void (*lay_out)(Layout *l);
    int own_words; // of arguments

    // These may be left out:
    bool launches_when_empty;
    bool zeroes_scratch;
    int (*dynamic_shared)(const Specialized *kernel, Variant variant, const Workload *work);
    int (*least_resident)(const Chip *chip, const Specialized *kernel, Variant variant);
    // Corrects an estimate that counts the tile's loads, the folds, and a total for each warp in shared memory.
    void (*estimate)(const Specialized *kernel, Variant variant, Resources *resources);
} FormRules;

#define AS_DECLARATION(form, rules, name) extern const FormRules rules;
FORMS(AS_DECLARATION)
#undef AS_DECLARATION

#define ONLY(pattern) (1U << (pattern))
// Does not compile if the struct is too large for a Geometry.
#define OWN_WORDS(Type) ((int)sizeof(char[WORDS_IN(Type) <= MAX_OWN_WORDS ? WORDS_IN(Type) : -1]))

// Takes the form's own struct.
void give_arguments(Layout *l, const void *arguments);
// For a form that suits just such kernels.
bool demand_has_inner_axes(const Demand *d);

// The bytes of a table of folds, in which each scalar has a word.
static inline size_t table_bytes(const Fold *fold, int64_t entries) {
    return fold ? (size_t)(entries * fold->count) * sizeof(uint64_t) : 0;
}
