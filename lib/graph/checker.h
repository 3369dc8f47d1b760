// What the files of the checker share. Private to this folder.
#pragma once

#include "block/block.h"
#include "graph/graph.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

typedef struct {
    const char *text; // of its function
    Dim dim;
} KnownSize;

typedef struct {
    const ProcedureDraft *draft;
    const Namespace *home;
    int namesake; // the earlier one of the same name, or NO_NAME
} Procedure;

// A procedure whose steps are being checked, and the calls that led to it.
typedef struct Expansion {
    const StepDraft *call;
    const char *procedure;
    const struct Expansion *caller; // NULL if the spec's own steps made the call
    int depth;
} Expansion;

// Which passes of a loop in hand its effects need.
typedef struct LoopEffects {
    int section;
    VEC(Dim) periods;
    bool needs_every_pass;
    bool is_quiet; // its effects are left out
    struct LoopEffects *outer;
} LoopEffects;

// How far the checker has come.
typedef struct {
    const Expansion *expansion; // NULL outside procedures
    int open_arms;              // of the `if`s on constants around the step in hand
    int steps;                  // so far, with procedures written out
    LoopEffects *loop;          // the innermost, or NULL
} Progress;

// The axes of an array whose sizes a loop has been found to change.
typedef struct {
    const StepDraft *loop;
    const Expansion *expansion;
    const char *name;
    unsigned *axes;
} ChangingSizes;

typedef struct {
    Arena *arena;
    ErrorList *errors;
    const Draft *draft;
    Graph *graph;
    Environment *environment;
    const Namespace *namespaces; // by file
    VEC(Procedure) procedures;
    TypeVec input_types; // as blocks see them
    Progress progress;
    AstVec parsed;
    NameTable parsed_numbers; // by where each block's text lies
    VEC(KnownSize) known_sizes;
    NameTable sizes_by_text; // where each last stood among them
    VEC(ChangingSizes) changing;
    NameVec kept_inside; // by the steps of the outermost section in hand
    int depth, epoch;    // of sections
    int guard;           // the innermost section in hand that may not run, or NO_SECTION
    bool doubting;       // a loop is being checked only to learn which of its constant sizes change
    bool is_guessing;    // at a loop's sizes, so an error may be the guess's, and ends the try
    bool lacks_data;     // the draft is as it was read, before the caller could give it data and settings
    NameTable skimmed;   // the steps, by address
    EqualityVec proven;  // by the guarded checks on the way to the step in hand
    IntVec ties, merged; // the fields whose `checked_by` has grown, and the symbols whose `same_as` was set, in order
    NamedViewVec strays, new_strays; // of earlier sections, and of the one in hand; see strays.c
} Checker;

// All that checking a step adds to, so that it can be taken back.
typedef struct {
    Graph graph;
    Progress progress;
    int known_sizes, proven, kept_inside, ties, merged;
    int depth, epoch, guard;
} Checkpoint;

// A step's block, or a list of them.
typedef struct Blocks {
    const Ast *ast; // NULL for a list, and if left out
    Place place;
    VEC(struct Blocks) items;
    const Value *lowered; // in place of either, if it has been
} Blocks;

// The step in hand.
typedef struct {
    Checker *checker;
    Arena *arena;
    const StepDraft *draft;
    const Term *keys;
    const char *name;
    Blocks value, where, restart, at, by;
    const Type *type; // NULL if none is given
    LaunchHints hints;
    Shape *domain;
    Lowering *l; // of the body
    Builder *b;
} Step;

// check.c
const char *check_name(Checker *c, const Term *term, const char *role);
const Type *declared_type(Checker *c, const Term *term); // NULL if left out
void add_binding(Checker *c, Binding binding);
// Whether all of a block is a view, or a field of its tuples.
bool is_view(const Ast *block);
// What a name stands for, or a view as an array of its own.
const View *find_array(Checker *c, Phrase name);
// A name that a result may take.
const char *check_result_name(Checker *c, const Term *term);
// An array, or a param, a size or a counter as one of rank 0.
View named_value(Checker *c, Phrase name);
// The array that a block gives, as a map with no `into` would. `type` may be NULL.
View check_unnamed_map(Checker *c, const char *name, Phrase block, const Type *type);
// Checks what can be told of steps without their names and types: how many they are, and their keys, of which it only
// notes any errors.
void check_outline(Checker *c, const StepList *steps);
// Whether procedures have been written out past a limit, which no second try would mend.
bool is_past_limits(const Checker *c);
// Whether the verb's value is blocks or the names of arrays.
bool verb_takes_code(Verb verb);
bool verb_needs_into(Verb verb);
bool has_sound_keys(const StepDraft *step);
void check_step(Checker *c, const StepDraft *step);
Checkpoint checkpoint_take(Checker *c);
void checkpoint_restore(Checker *c, const Checkpoint *checkpoint);

// recovery.c
// Notes the errors of the steps that fail. False if any did.
bool try_steps(Checker *c, const StepList *steps);
// The same, but it then gives up.
void check_steps(Checker *c, const StepList *steps);
// Keeps the uses of the functions in a text that cannot be parsed from being errors of their own.
void fail_functions(Checker *c, const char *text);
// Notes any error of a check of something that is no step. `name`, unless it is NULL, then counts as failed.
bool try_definition(Checker *c, const char *name, void (*check)(Checker *c, const void *draft), const void *draft);

// results.c
// Each of the targets is all of an `into`, or one of its entries.
void bind_results(Checker *c, const Term *targets, const View *views, int count, bool keep);
// For reports, once a step's results are bound.
void name_unpacked_fields(Checker *c, const Term *into, View view, int first_new_field);
// Keeps the final values of the names that were to be kept inside the outermost section, which has just ended.
void keep_after_section(Checker *c, Place place);

// pairs.c
// An array as steps see it, of `type`, from the same as the caller sees it; and the other way.
View split_pairs(Checker *c, const NamedView *array, const Type *type);
View pair_parts(Checker *c, const NamedView *array);

// calls.c
void check_call(Checker *c, const StepDraft *draft);
// What a step or an array goes by in messages and plans: `smooth/u` for the `u` of a procedure.
const char *full_name(const Checker *c, const char *name);
// How to end a recursion, for the end of a message; empty unless a procedure has called itself.
const char *recursion_hint(const Checker *c);
// Whether they come of the same calls, though perhaps in different tries of a loop.
bool same_expansion(const Expansion *a, const Expansion *b);

// definitions.c
// All but the values of constants.
void check_definitions(Checker *c);
// Binds the constants of std/, or else all others.
void check_constants(Checker *c, bool standard);
const Namespace *spec_namespace(const Checker *c);

// mentions.c
// An array that a step names bare, or a view in it.
typedef struct {
    const Ast *ast;
    View view;
} Mention;

typedef VEC(Mention) MentionVec;

// The mentions of all the step's blocks, and of the functions that they pass arrays to.
MentionVec find_mentions(Step *step, const Blocks *const *blocks, int count);
// The array that a name stands for, or the shape of a view.
View mentioned_view(Step *step, const Ast *ast);
// Likewise of a part under `into`.
View mentioned_part(Step *step, const Ast *ast);

// arms.c
// Inside a procedure, an `if` on a constant stands for the arm that it takes. NULL for any other step.
const StepList *known_arm(Checker *c, const StepDraft *step);
// The names that the steps of a loop or a branch may bind.
NameVec names_bound_inside(Checker *c, const StepDraft *section);

// sections.c
void check_section(Checker *c, const StepDraft *draft);

// branches.c
extern const char BOUND_IN_ONE_ARM[];

// effects.c
// NULL if the loop has none. It is added at the end of the pass.
const Effect *check_checkpoint(Checker *c, const StepDraft *loop);
// `state` is what the loop leaves bound.
void add_checkpoint(Checker *c, Effect checkpoint, const StepDraft *loop, const Binding *state, int count);

// templates.c
// The values have only their names and places. Braces whose name has no value stay in the text.
Template split_template(Arena *arena, Phrase phrase, bool (*has_value)(void *context, Phrase name), void *context);

// counts.c
NameVec params_that_only_count(Checker *c, const StepDraft *loop);

// strays.c
void check_section_with_strays(Checker *c, const StepDraft *draft);
void note_stray(Checker *c, const char *name, const View *view);
// The last value of a name that the caller has asked for, if steps cannot use that; otherwise NULL.
const View *find_stray(const Checker *c, const char *name);

// inputs.c
void check_params_and_inputs(Checker *c);
// Whether they are known to be equal, or are so for the data that the inputs have now. It serves warnings alone.
bool shapes_look_alike(void *checker, const Shape *a, const Shape *b);
// By a step's `accumulate`, or else by the spec's.
bool accumulates_in_singles(Checker *c, const Term *term);

// sizes.c
int add_symbol(Checker *c, Symbol symbol);
// The size that a finished builder yields.
Dim computed_size(Checker *c, const Builder *b);
// The same, as Environment.slice_size.
Dim slice_size(void *checker, const Builder *b, Dim whole);
Dim count_of_elements(Checker *c, const Shape *shape);
// A size, from a block of rank 0.
Dim check_size(Checker *c, Phrase phrase);
Shape check_shape(Checker *c, const Term *term, const char *key);
// Checks that `holds`, now if it can be known and otherwise before any kernel relies on it.
void require(Checker *c, Builder *b, Inst *holds, Inst *culprit, Site site);
// Whether two sizes are known to be equal where the checks of `proven` have passed.
bool sizes_agree(const Graph *graph, EqualityVec proven, Dim a, Dim b);
// `message` calls the two sizes {value} and {limit}.
void require_equal(Checker *c, Dim value, Dim limit, Place place, const char *message);
// Has the sizes of `shape` fetched, and so checked, wherever the view's fields are read from now on.
void tie_to_sizes(Checker *c, const View *view, const Shape *shape);
void require_countable(Checker *c, const Shape *shape, Place place);

// domain.c
// Parses a step's blocks, finds its domain, names its indices and starts its body.
void begin_step(Step *step);
// The same, for a domain that is known already unless it is NULL.
void begin_step_over(Step *step, const Shape *domain);
// Starts a function of the step's own: its body, or a part of its fold.
Lowering *step_lowering(const Step *step, const Shape *domain);
void require_same_shape(Step *step, Phrase name, const View *view, const Shape *wanted);
bool blocks_given(const Blocks *blocks);
Blocks parse_blocks(Checker *c, const Term *term);
const Value *lower_blocks(Lowering *l, const Blocks *blocks);
const Value *lower_without_position(Lowering *l, const Blocks *blocks); // as blocks of rank 0
// The step's value, converted to its type.
const Value *lower_value(Step *step);
Inst *lower_condition(Step *step, const Blocks *blocks);
// The step's `where`. What is lowered after it has to run only where it holds, and is narrowed by it.
Inst *lower_where(Step *step);
// If NaNs are trapped: the same value, but a fault if the step has made a NaN of it.
Inst *trap_if_nan(Step *step, Inst *value);
// The axis that `term` names, counted from the front.
int check_axis(Step *step, const Term *term);
// A node over the step's domain, with the builder's function as its body.
Node step_node(Step *step, NodeKind kind, const Builder *b);
// Adds fields of `type` to the newest node.
View add_fields(Checker *c, const Type *type, const Shape *shape);
// Adds a node that yields the elements of its fields, and those.
View add_map(Step *step, Node node, const Type *type);
const Function *finish_function(Arena *arena, const Builder *b);
// Makes the leaves of `value` the results of its function, and gives the type in which they are stored.
const Type *yield_value(Lowering *l, const Value *value);

// The verbs. Each gives the array that `into` names.
View check_map(Step *step);
View check_zip(Step *step);
View check_reshape(Step *step);
View check_concat(Step *step);
View check_stencil(Step *step);
View check_assert(Step *step);
View check_write(Step *step);
View check_print(Step *step);
View check_reduce(Step *step);
View check_scan(Step *step);
View check_select(Step *step);
View check_scatter(Step *step);
View check_sort(Step *step);
View check_fft(Step *step);
