// The builder's verbs.
#include "api/api.h"

#include "spec/spec.h"

typedef struct {
    ikra_builder *builder;
    Verb verb;
    const char *value;
    const char *keys[KEY_COUNT];
    int block, grid;
    const char *checkpoint_file, *checkpoint_every;
} StepText;

static bool takes_list(Key key) {
    return key == KEY_INTO || key == KEY_SHAPE || key == KEY_INDEX || key == KEY_OP || key == KEY_AXIS ||
           key == KEY_BINS || key == KEY_TYPE || key == KEY_OVER || key == KEY_RANGE;
}

static Term term_of(const StepText *step, const char *key, const char *text, bool list) {
    Draft *draft = step->builder->draft;
    if (!text) return (Term){0};
    Phrase phrase =
        draft_phrase(draft, arena_format(&draft->arena, "<%s of step %d>", key, draft->step_count + 1), text);
    return list ? term_split(&draft->arena, phrase) : (Term){.phrase = phrase};
}

static Term hint(const StepText *step, const char *key, int value) {
    return term_of(step, key, value ? arena_format(&step->builder->draft->arena, "%d", value) : NULL, false);
}

static void add_checkpoint_member(const StepText *step, Term *checkpoint, const char *key, const char *text) {
    if (!text) return;
    Term member = term_of(step, key, text, false);
    member.key = key;
    *checkpoint =
        (Term){.phrase.place = member.phrase.place, .listed = true, .keyed = true, .items = checkpoint->items};
    PUSH(&step->builder->draft->arena, checkpoint->items, member);
}

static StepDraft *open_section(const ikra_builder *builder) {
    return builder->open.count ? builder->open.items[builder->open.count - 1] : NULL;
}

static StepList *open_steps(const ikra_builder *builder) {
    const StepDraft *section = open_section(builder);
    if (section) return section->otherwise ? section->otherwise : section->steps;
    return builder->procedure ? builder->procedure : &builder->draft->steps;
}

// A list gets no more steps while its last one is open, so that one stays where it is.
static void append(ikra_builder *builder, StepDraft step) {
    Arena *arena = &builder->draft->arena;
    StepList *steps = open_steps(builder);
    if (verb_has_steps(step.verb)) {
        step.steps = NEW(arena, StepList);
        step.keys[KEY_STEPS] = (Term){.phrase.place = step.place, .listed = true};
        builder->open.items =
            arena_grow(arena, builder->open.items, builder->open.count, &builder->open.capacity, sizeof(StepDraft *));
    }
    PUSH(arena, *steps, step);
    if (step.steps) builder->open.items[builder->open.count++] = &steps->items[steps->count - 1];
    builder->draft->step_count++;
}

static void add_step(void *argument) {
    const StepText *text = argument;
    Arena *arena = &text->builder->draft->arena;
    bool lists_arrays = text->verb == VERB_ZIP || text->verb == VERB_CONCAT || text->verb == VERB_WRITE;
    StepDraft step = {.verb = text->verb, .value = term_of(text, VERB_NAMES[text->verb], text->value, lists_arrays)};
    step.place = step.value.phrase.place;
    for (int key = 0; key < KEY_COUNT; key++)
        step.keys[key] = term_of(text, KEY_NAMES[key], text->keys[key], takes_list((Key)key));
    for (int key = KEY_BORDER; key <= KEY_COLLECT; key++)
        if (text->keys[key]) step.keys[key] = spec_term(text->builder->draft, step.keys[key].phrase, KEY_NAMES[key]);
    add_checkpoint_member(text, &step.keys[KEY_CHECKPOINT], "file", text->checkpoint_file);
    add_checkpoint_member(text, &step.keys[KEY_CHECKPOINT], "every", text->checkpoint_every);
    if (text->block || text->grid) {
        step.keys[KEY_LAUNCH] = (Term){.phrase.place = step.place, .listed = true};
        PUSH(arena, step.keys[KEY_LAUNCH].items, hint(text, "block", text->block));
        PUSH(arena, step.keys[KEY_LAUNCH].items, hint(text, "grid", text->grid));
    }
    append(text->builder, step);
}

static void give(StepText *step, Key key, const char *text) {
    if (!step->keys[key]) step->keys[key] = text;
}

static const char *flag(bool set) {
    return set ? "true" : NULL;
}

static ikra_status add_verb(ikra_builder *builder, StepText text, const ikra_fold_options *fold_options,
                            const ikra_step_options *step_options, ikra_error **error) {
    if (!builder || !text.value)
        return api_misuse(error, "ikra_builder_%s needs a builder and a value", VERB_NAMES[text.verb]);
    READ_OPTIONS(ikra_step_options, step, step_options);
    READ_OPTIONS(ikra_fold_options, fold, fold_options);
    const char *const options[KEY_COUNT] = {[KEY_SHAPE] = step.shape,
                                            [KEY_INDEX] = step.index,
                                            [KEY_TYPE] = step.type,
                                            [KEY_KEEP] = flag(step.keep),
                                            [KEY_FIRST] = step.first,
                                            [KEY_STACK] = flag(step.stack),
                                            [KEY_OP] = fold.op,
                                            [KEY_INIT] = fold.init,
                                            [KEY_AXIS] = fold.axis ? fold.axis : step.axis,
                                            [KEY_WHERE] = fold.where,
                                            [KEY_RESTART] = fold.restart,
                                            [KEY_COMMUTATIVE] = flag(fold.commutative),
                                            [KEY_ACCUMULATE] = fold.accumulate,
                                            [KEY_KEEPDIMS] = flag(fold.keepdims),
                                            [KEY_EXCLUSIVE] = flag(fold.exclusive),
                                            [KEY_SEGMENTS] = fold.segments,
                                            [KEY_ONTO] = fold.onto,
                                            [KEY_REVERSE] = flag(fold.reverse),
                                            [KEY_SEQUENTIAL] = flag(fold.sequential)};
    for (int key = 0; key < KEY_COUNT; key++) give(&text, (Key)key, options[key]);
    text.builder = builder;
    text.block = step.block;
    text.grid = step.grid;
    USE_STANDARD_FLOATS();
    Error failure;
    return api_result(arena_try(&builder->draft->arena, &failure, add_step, &text), &failure, error);
}

#define STEP(name, block, ...)                                                                                         \
    (StepText) {                                                                                                       \
        .verb = VERB_##name, .value = (block), .keys = { __VA_ARGS__ }                                                 \
    }

ikra_status ikra_builder_map(ikra_builder *builder, const char *into, const char *block, const ikra_step_options *step,
                             ikra_error **error) {
    return add_verb(builder, STEP(MAP, block, [KEY_INTO] = into), NULL, step, error);
}

ikra_status ikra_builder_zip(ikra_builder *builder, const char *into, const char *arrays, const ikra_step_options *step,
                             ikra_error **error) {
    return add_verb(builder, STEP(ZIP, arrays, [KEY_INTO] = into), NULL, step, error);
}

ikra_status ikra_builder_reshape(ikra_builder *builder, const char *into, const char *array, const char *shape,
                                 const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(RESHAPE, array, [KEY_INTO] = into, [KEY_SHAPE] = shape), NULL, step, error);
}

ikra_status ikra_builder_concat(ikra_builder *builder, const char *into, const char *arrays, const char *axis,
                                const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(CONCAT, arrays, [KEY_INTO] = into, [KEY_AXIS] = axis), NULL, step, error);
}

ikra_status ikra_builder_stencil(ikra_builder *builder, const char *into, const char *block, const char *over,
                                 const char *border, const char *offsets, const ikra_step_options *step,
                                 ikra_error **error) {
    return add_verb(
        builder,
        STEP(STENCIL, block, [KEY_INTO] = into, [KEY_OVER] = over, [KEY_BORDER] = border, [KEY_OFFSETS] = offsets),
        NULL, step, error);
}

ikra_status ikra_builder_reduce(ikra_builder *builder, const char *into, const char *block,
                                const ikra_fold_options *fold, const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(REDUCE, block, [KEY_INTO] = into), fold, step, error);
}

ikra_status ikra_builder_scan(ikra_builder *builder, const char *into, const char *block, const ikra_fold_options *fold,
                              const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(SCAN, block, [KEY_INTO] = into), fold, step, error);
}

ikra_status ikra_builder_select(ikra_builder *builder, const char *into, const char *block, const char *where,
                                const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(SELECT, block, [KEY_INTO] = into, [KEY_WHERE] = where), NULL, step, error);
}

ikra_status ikra_builder_scatter(ikra_builder *builder, const char *into, const char *block, const char *at,
                                 const char *bins, const ikra_fold_options *fold, const ikra_step_options *step,
                                 ikra_error **error) {
    return add_verb(builder, STEP(SCATTER, block, [KEY_INTO] = into, [KEY_AT] = at, [KEY_BINS] = bins), fold, step,
                    error);
}

ikra_status ikra_builder_sort(ikra_builder *builder, const char *into, const char *block, const char *by,
                              bool descending, const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(SORT, block, [KEY_INTO] = into, [KEY_BY] = by, [KEY_DESCENDING] = flag(descending)),
                    NULL, step, error);
}

ikra_status ikra_builder_fft(ikra_builder *builder, const char *into, const char *block,
                             const ikra_fft_options *options, const ikra_step_options *step, ikra_error **error) {
    READ_OPTIONS(ikra_fft_options, fft, options);
    StepText text = STEP(FFT, block, [KEY_INTO] = into, [KEY_AXIS] = fft.axis, [KEY_INVERSE] = flag(fft.inverse),
                         [KEY_REAL] = flag(fft.real), [KEY_LENGTH] = fft.length);
    return add_verb(builder, text, NULL, step, error);
}

ikra_status ikra_builder_assert(ikra_builder *builder, const char *block, const char *message,
                                const ikra_step_options *step, ikra_error **error) {
    return add_verb(builder, STEP(ASSERT, block, [KEY_MESSAGE] = message), NULL, step, error);
}

ikra_status ikra_builder_write(ikra_builder *builder, const char *names, const char *file, const char *every,
                               const ikra_save_options *picture, ikra_error **error) {
    USE_STANDARD_FLOATS();
    READ_OPTIONS(ikra_save_options, save, picture);
    char range[2 * sizeof(ShortText) + 1];
    snprintf(range, sizeof range, "%s,%s", format_float(save.low).text, format_float(save.high).text);
    StepText text = STEP(WRITE, names, [KEY_FILE] = file, [KEY_EVERY] = every, [KEY_COLORMAP] = save.colormap,
                         [KEY_RANGE] = save.low != 0 || save.high != 0 ? range : NULL);
    return add_verb(builder, text, NULL, NULL, error);
}

ikra_status ikra_builder_print(ikra_builder *builder, const char *text, const char *every, ikra_error **error) {
    return add_verb(builder, STEP(PRINT, text, [KEY_EVERY] = every), NULL, NULL, error);
}

ikra_status ikra_builder_call(ikra_builder *builder, const char *into, const char *call, const ikra_step_options *step,
                              ikra_error **error) {
    return add_verb(builder, STEP(CALL, call, [KEY_INTO] = into), NULL, step, error);
}

// --- Sections

static ikra_status add_loop(ikra_builder *builder, StepText text, const ikra_loop_options *options,
                            ikra_error **error) {
    READ_OPTIONS(ikra_loop_options, loop, options);
    text.keys[KEY_COUNTER] = loop.counter;
    text.keys[KEY_UNTIL] = loop.until;
    text.keys[KEY_COLLECT] = loop.collect;
    text.checkpoint_file = loop.checkpoint_file;
    text.checkpoint_every = loop.checkpoint_every;
    return add_verb(builder, text, NULL, NULL, error);
}

ikra_status ikra_builder_repeat(ikra_builder *builder, const char *count, const ikra_loop_options *loop,
                                ikra_error **error) {
    return add_loop(builder, STEP(REPEAT, count, NULL), loop, error);
}

ikra_status ikra_builder_while(ikra_builder *builder, const char *condition, const ikra_loop_options *loop,
                               ikra_error **error) {
    return add_loop(builder, STEP(WHILE, condition, NULL), loop, error);
}

ikra_status ikra_builder_if(ikra_builder *builder, const char *condition, ikra_error **error) {
    return add_verb(builder, STEP(IF, condition, NULL), NULL, NULL, error);
}

static void begin_else(void *argument) {
    const ikra_builder *builder = argument;
    open_section(builder)->otherwise = NEW(&builder->draft->arena, StepList);
}

ikra_status ikra_builder_else(ikra_builder *builder, ikra_error **error) {
    REQUIRE(builder != NULL);
    const StepDraft *open = open_section(builder);
    if (!open || open->verb != VERB_IF || open->otherwise)
        return api_misuse(error, "ikra_builder_else needs an open 'if' that has no 'else' yet");
    Error failure;
    return api_result(arena_try(&builder->draft->arena, &failure, begin_else, builder), &failure, error);
}

// --- Procedures

typedef struct {
    ikra_builder *builder;
    const char *name;
    const char *takes;
    const char *gives;
} ProcedureText;

static Phrase procedure_phrase(const ProcedureText *procedure, const char *key, const char *text) {
    Draft *draft = procedure->builder->draft;
    return draft_phrase(draft, arena_format(&draft->arena, "<%s of %s>", key, procedure->name), text);
}

static void begin_procedure(void *argument) {
    const ProcedureText *text = argument;
    Draft *draft = text->builder->draft;
    Arena *arena = &draft->arena;
    ProcedureDraft procedure = {.name = procedure_phrase(text, "name", text->name),
                                .gives = term_split(arena, procedure_phrase(text, "gives", text->gives)),
                                .steps = NEW(arena, StepList)};
    // In brackets, YAML reads names with and without shapes alike.
    if (text->takes)
        spec_arguments(draft, procedure_phrase(text, "takes", arena_format(arena, "[%s]", text->takes)), &procedure);
    PUSH(arena, draft->own.procedures, procedure);
    text->builder->procedure = procedure.steps;
}

ikra_status ikra_builder_procedure(ikra_builder *builder, const char *name, const char *takes, const char *gives,
                                   ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(builder != NULL && name != NULL);
    if (builder->procedure || builder->open.count)
        return api_misuse(error, "ikra_builder_procedure needs what is open closed with ikra_builder_end");
    ProcedureText text = {builder, name, takes, gives};
    Error failure;
    return api_result(arena_try(&builder->draft->arena, &failure, begin_procedure, &text), &failure, error);
}

ikra_status ikra_builder_end(ikra_builder *builder, ikra_error **error) {
    REQUIRE(builder != NULL);
    if (builder->open.count)
        builder->open.count--;
    else if (builder->procedure)
        builder->procedure = NULL;
    else
        return api_misuse(error, "ikra_builder_end needs an open loop, branch or procedure");
    return IKRA_OK;
}
