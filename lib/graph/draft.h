// A pipeline as its author wrote it. The YAML loader and the C builder both fill one in, and neither checks
// anything: graph_check does, once all data and settings are known.
#pragma once

#include "io/picture.h"
#include "support/name_table.h"
#include "types/array.h"

// One piece of text, or a list of terms. A zeroed Term was left out.
typedef struct Term {
    Phrase phrase; // of a list, only the place
    bool listed;
    bool keyed; // a list whose items each have a key
    const char *key;
    VEC(struct Term) items;
} Term;

typedef enum {
    VERB_MAP,
    VERB_ZIP,
    VERB_RESHAPE,
    VERB_CONCAT,
    VERB_STENCIL,
    VERB_REDUCE,
    VERB_SCAN,
    VERB_SELECT,
    VERB_SCATTER,
    VERB_SORT,
    VERB_FFT,
    VERB_ASSERT,
    VERB_WRITE,
    VERB_PRINT,
    VERB_CALL,
    VERB_REPEAT,
    VERB_WHILE,
    VERB_IF,
    VERB_COUNT,
} Verb;

static inline bool verb_has_result(Verb verb) {
    return verb != VERB_ASSERT && verb != VERB_WRITE && verb != VERB_PRINT;
}

static inline bool verb_has_steps(Verb verb) {
    return verb == VERB_REPEAT || verb == VERB_WHILE || verb == VERB_IF;
}

typedef enum {
    KEY_INTO,
    KEY_SHAPE,
    KEY_INDEX,
    KEY_TYPE,
    KEY_STACK,
    KEY_KEEP,
    KEY_LAUNCH,
    KEY_OP,
    KEY_COMMUTATIVE,
    KEY_ACCUMULATE,
    KEY_AXIS,
    KEY_KEEPDIMS,
    KEY_INIT,
    KEY_WHERE,
    KEY_SEGMENTS,
    KEY_EXCLUSIVE,
    KEY_RESTART,
    KEY_REVERSE,
    KEY_SEQUENTIAL,
    KEY_AT,
    KEY_BINS,
    KEY_ONTO,
    KEY_BY,
    KEY_DESCENDING,
    KEY_FIRST,
    KEY_INVERSE,
    KEY_REAL,
    KEY_LENGTH,
    KEY_MESSAGE,
    KEY_FILE,
    KEY_COLORMAP,
    KEY_RANGE,
    KEY_EVERY,
    KEY_OVER,
    KEY_BORDER,
    KEY_OFFSETS,
    KEY_CHECKPOINT,
    KEY_COLLECT,
    KEY_COUNTER,
    KEY_UNTIL,
    KEY_STEPS,
    KEY_ELSE,
    KEY_COUNT,
} Key;

extern const char *const VERB_NAMES[VERB_COUNT + 1], *const KEY_NAMES[KEY_COUNT + 1];

typedef VEC(struct StepDraft) StepList;

typedef struct StepDraft {
    Verb verb;
    Place place;
    Term value;
    Term keys[KEY_COUNT];        // `launch` is the list [block, grid], either of which may be left out
    StepList *steps, *otherwise; // of a loop or a branch, whose `steps` and `else` are only places
    bool is_unreadable;          // it holds only what names its results; see spec_read
} StepDraft;

typedef struct {
    Phrase name;
    Term fields; // keyed
} RecordDraft;

typedef struct {
    Phrase name;
    Term value;
} ConstantDraft;

typedef struct {
    Phrase name;
    Term shape; // left out if any will do
} ArgumentDraft;

typedef struct {
    Phrase name;
    VEC(ArgumentDraft) takes;
    Term gives;
    StepList *steps;
} ProcedureDraft;

enum { MAX_INCLUDES = 255 };

// What one file defines: the spec, or a file that it includes.
typedef struct {
    const char *path;     // of an included file
    const char *identity; // the same by whatever path it is reached
    int64_t bytes;
    bool is_standard;        // it is one of std/
    bool sees[MAX_INCLUDES]; // by number, itself and the files that it includes, however indirectly
    VEC(RecordDraft) records;
    VEC(Phrase) functions;
    VEC(ConstantDraft) constants;
    NameTable constant_numbers;
    VEC(ProcedureDraft) procedures;
} FileDraft;

typedef struct {
    Phrase name, value;
    Term type, constant;
    Phrase setting; // the caller's value, which replaces the author's and keeps its type
    bool is_unreadable;
} ParamDraft;

typedef struct {
    Phrase name;
    Term type, shape, sample, labels;
    const struct TableOptions *table; // or NULL
    Array *data;                      // a reference of the draft's own
    Array *model;                     // likewise: the outline of what runs will bind, which hides any default
    const char *file;                 // to be read if no data is given
    const char *file_problem;
    const struct InputFile *source; // that `data` came from, or NULL
    bool is_unreadable;
} InputDraft;

typedef struct {
    Phrase name;
    const char *file;
    const char *colormap;
    double range[2];   // both 0 if left out
    bool is_requested; // by the caller; see requests.h
} OutputDraft;

// Programs point into the draft's arena, so they hold a reference. Nothing that they point to is ever changed.
typedef struct {
    atomic_int references;
    Arena arena;
    Term default_float;
    Term accumulate; // of the folds that do not say
    FileDraft own;
    VEC(const FileDraft *) included; // each after those that it includes
    VEC(ParamDraft) params;
    VEC(InputDraft) inputs;
    StepList steps;
    int step_count; // those inside sections and procedures too
    VEC(OutputDraft) outputs;
    NameTable param_numbers, input_numbers, output_numbers; // of the first with each name
    NameTable size_names;                                   // the entries of inputs' shapes
    RecordSet record_types;                                 // of all files, once they have been needed
    VEC(struct InputFile *) files;                          // that inputs were read from
    NameTable file_numbers;
    bool maps_files;
    bool has_lost_names; // some part that could not be read may have bound any name
    Place place;
} Draft;

Draft *draft_new(void);
Draft *draft_retain(Draft *draft);
void draft_release(Draft *draft);

// Makes a source of `text` under `name`, and a phrase of all of it.
Phrase draft_phrase(Draft *draft, const char *name, const char *text);
// Reads a phrase as a list if it has commas outside brackets or is wholly in square ones.
Term term_split(Arena *arena, Phrase phrase);
// The offset of the first comma or unmatched closing bracket outside brackets, from `at` on, or of the end.
size_t item_end(const char *text, size_t at);
// The part between two offsets, less the space around it.
Phrase phrase_part(Arena *arena, Phrase phrase, size_t start, size_t end);

// Files are numbered as they are listed under `included`, and the spec comes last.
static inline int draft_file_count(const Draft *draft) {
    return draft->included.count + 1;
}

static inline const FileDraft *draft_file(const Draft *draft, int number) {
    return number < draft->included.count ? draft->included.items[number] : &draft->own;
}

static inline bool draft_file_sees(const Draft *draft, int viewer, int other) {
    if (viewer == draft->included.count) return true;
    return other < draft->included.count && draft_file(draft, viewer)->sees[other];
}

void draft_add_constant(Draft *draft, FileDraft *file, ConstantDraft constant);
// One of the spec's or of a file that is not in std/; NULL if there is none of that name.
const ConstantDraft *draft_constant(const Draft *draft, const char *name);

void draft_add_param(Draft *draft, ParamDraft param);
// Takes a reference of its own to any data.
void draft_add_input(Draft *draft, InputDraft input);
void draft_add_output(Draft *draft, OutputDraft output);

// These fail with STATUS_USAGE if there is none of that name.
InputDraft *draft_input(Draft *draft, const char *name);
OutputDraft *draft_output(Draft *draft, const char *name);
// Takes over the reference, in place of any earlier data and its source.
void draft_give_data(InputDraft *input, Array *data);
// Gives a param another value, or a size its value. NULL puts it back to its default.
void draft_set(Draft *draft, const char *name, const char *value);
// Whether an input's shape has `name` as one of its entries.
bool draft_has_size(const Draft *draft, const char *name);

static inline bool term_given(const Term *term) {
    return term->phrase.text || term->listed;
}

// A term that is no list counts as a list of itself.
static inline int term_count(const Term *term) {
    return term->listed ? term->items.count : term_given(term);
}

static inline const Term *term_item(const Term *term, int i) {
    return term->listed ? &term->items.items[i] : term;
}

// The name that an entry of `into` binds: all of it, or what stands before its subscripts.
const char *target_name(Arena *arena, Phrase target);

// These fail, naming `key`, on a term of the wrong kind.
Phrase term_phrase(Arena *arena, const Term *term, const char *key);
bool term_bool(Arena *arena, const Term *term, const char *key); // false if left out
int64_t term_integer(Arena *arena, const Term *term, const char *key);
void term_interval(Arena *arena, const Term *term, const char *key, double ends[2]);
Colormap colormap_named(Arena *arena, Phrase name);
const Type *term_type(Arena *arena, const Term *term, RecordSet records); // NULL if left out

_Noreturn void refuse_second_definition(Arena *arena, Phrase name, Place first);
// The records of all files.
RecordSet draft_records(Arena *arena, const Draft *draft);
