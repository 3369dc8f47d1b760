// Carries out a split plan's actions. Every rank takes the same path through them.
#include "exec/split/state.h"

#include "exec/checkpoints.h"

static void perform(Scope *scope, int first, int end);

static Number *symbols_of(const Scope *scope) {
    return scope->split->run->bindings.symbols;
}

// Ranks on different devices might round differently, so all take the word of the first.
static void fetch_symbol(Scope *scope, int symbol) {
    Split *split = scope->split;
    const Piece *piece = bound_piece(scope, split->plan->graph.symbols.items[symbol].field);
    Number *value = &symbols_of(scope)[symbol];
    copy_one(scope, (Copy){{value, false}, address_in(piece->held.storage, 0), sizeof(int64_t)});
    ensure(scope, ranks_broadcast(split->ranks, value, sizeof(int64_t), scope->arena.error));
}

// One joined field or size may be another's source, so all are read before any is set.
static void join(Scope *scope, void *argument) {
    const Action *action = argument;
    Split *split = scope->split;
    const Section *section = &split->plan->graph.sections.items[action->subject];
    int64_t *sizes = NEW_ARRAY(&scope->arena, int64_t, section->sizes.count);
    int64_t *size = sizes;
    Piece **pieces = NEW_ARRAY(&scope->arena, Piece *, section->joins.count);
    Piece **piece = pieces;
    EACH (join, section->sizes) *size++ = dim_value(join->sources[action->side], symbols_of(scope));
    EACH (join, section->sizes) symbols_of(scope)[join->symbol].i = *sizes++;
    EACH (join, section->joins) {
        int source = join->sources[action->side];
        *piece++ = source == UNBOUND_FIELD ? NULL : piece_retain(split->pieces[source]);
    }
    EACH (join, section->joins) set_piece(split, join->field, *pieces++);
    EACH (source, split->plan->sections[action->subject].spent[action->side]) set_piece(split, *source, NULL);
}

// --- Loops

static void compute(Scope *scope, int symbol) {
    ensure(scope, bindings_compute(&scope->split->run->bindings, symbol, scope->arena.error));
}

// How many passes make a round; 0 if the loop has none. The sizes that its passes would find are the same in all.
static int64_t prepare_rounds(Scope *scope, const SectionPlan *range) {
    Split *split = scope->split;
    if (range->trip < 0) return 0;
    for (int i = range->middle; i < range->leave; i++)
        if (split->plan->actions.items[i].kind == ACTION_COMPUTE) compute(scope, split->plan->actions.items[i].subject);
    split->slab.symbols[split->code->split->first_slab_symbol + SLAB_PASSES].i = 1;
    Needs needs = needs_in_hand(split, &scope->arena, split->plan->kernels.items[range->trip].phase);
    int64_t passes = passes_per_round(&needs, rows_in_a_slab(split, &needs), ranks_count(split->ranks),
                                      target_is_gpu(&split->device->target));
    ensure(scope, ranks_least(split->ranks, &passes, 1, scope->arena.error));
    return passes;
}

// A rank that has no need of the others has to hear of their faults all the same.
static void check_on_others(Scope *scope) {
    Error *error = scope->arena.error;
    ensure(scope, !scope->split->run->cancelled || run_report_cancellation(error));
    ensure(scope, ranks_agree(scope->split->ranks, true, error));
}

static void leave_histories(Scope *scope, const Section *loop) {
    Split *split = scope->split;
    EACH (history, loop->histories) {
        if (split->pieces[*history]) continue;
        const Field *field = &split->plan->graph.fields.items[*history];
        split->pieces[*history] = piece_new(scope, field->type, 0, false);
        piece_extend(scope, split->pieces[*history], &split->plan->graph.nodes.items[field->node], 0);
    }
}

static void make_passes(Scope *scope, int number, bool stopped) {
    Split *split = scope->split;
    const Section *loop = &split->plan->graph.sections.items[number];
    const SectionPlan *range = &split->plan->sections[number];
    Number *symbols = symbols_of(scope);
    int64_t *passes = &symbols[loop->counter].i;
    int64_t most = symbols[loop->control].i;
    int64_t *passes_begun = &split->run->bindings.passes_begun;
    int64_t outer_passes = *passes_begun;
    *passes_begun = *passes + 1;
    int64_t round = *passes < most ? prepare_rounds(scope, range) : 0;
    while (*passes < most && !stopped) {
        int64_t left = most - *passes;
        check_on_others(scope);
        *passes_begun = *passes + 1;
        if (round) {
            int64_t count = divide_up(left, divide_up(left, round));
            run_phase(scope, &split->plan->kernels.items[range->trip], count, false);
            *passes += count;
        } else {
            perform(scope, range->middle + 1, range->leave);
            PassOutcome outcome = graph_pass_outcome(&split->plan->graph, loop, symbols);
            *passes = outcome.passes;
            stopped = outcome.stopped;
        }
        if (split->depth == 1) split->run->passes = *passes;
    }
    *passes_begun = outer_passes;
}

static void move_histories(Split *split, const Section *from, const Section *to) {
    for (int i = 0; i < from->histories.count; i++) {
        set_piece(split, to->histories.items[i], piece_retain(split->pieces[from->histories.items[i]]));
        set_piece(split, from->histories.items[i], NULL);
    }
}

// Every rank has read all of it.
static void restore(void *context, int field, Array *saved) {
    Scope *scope = context;
    Piece *piece = saved ? piece_new(scope, saved->scalar, array_count(saved), false) : NULL;
    set_piece(scope->split, field, piece);
    if (piece) piece->held.storage = storage_retain(saved->storage);
}

static void run_loop(Scope *scope, int number) {
    Split *split = scope->split;
    const Graph *graph = &split->plan->graph;
    const Section *loop = &graph->sections.items[number];
    const SectionPlan *range = &split->plan->sections[number];
    Number *symbols = symbols_of(scope);
    perform(scope, range->enter + 1, range->middle);
    EACH (history, loop->histories) set_piece(split, *history, NULL);
    symbols[loop->counter].i = graph_first_counter(graph, loop, symbols);
    if (loop->is_quiet) {
        move_histories(split, graph_whole_loop(graph, loop), loop);
        make_passes(scope, number, false);
        move_histories(split, loop, graph_whole_loop(graph, loop));
        return;
    }
    bool stopped = checkpoint_resume(&scope->arena, split->run, split->plan, number, restore, scope);
    if (++split->depth == 1) run_begin_progress(split->run, symbols[loop->control].i);
    make_passes(scope, number, stopped);
    if (--split->depth == 0) run_begin_progress(split->run, 0);
    leave_histories(scope, loop);
}

// --- Actions

static void run_section(Scope *scope, int number) {
    const Section *section = &scope->split->plan->graph.sections.items[number];
    const SectionPlan *range = &scope->split->plan->sections[number];
    if (section->loops) {
        run_loop(scope, number);
        return;
    }
    bool holds = symbols_of(scope)[section->control].i;
    perform(scope, (holds ? range->enter : range->middle) + 1, holds ? range->middle : range->leave);
}

static void launch(Scope *scope, const Action *action) {
    const Plan *plan = scope->split->plan;
    const Kernel *kernel = &plan->kernels.items[action->subject];
    bool takes_over = true;
    for (; action != plan->actions.items && action[-1].kind == ACTION_ALLOCATE; action--)
        takes_over &= action[-1].takes_over;
    if (kernel->effect) {
        check_on_others(scope);
        ensure(scope, effect_carry_out(scope->split->run, plan, kernel->effect, scope->arena.error));
    }
    if (!kernel->on_host) run_phase(scope, kernel, 0, takes_over);
    if (plan->graph.traps_nans) check_on_others(scope); // before any rank meets a later NaN
}

// A phase allocates and uploads for itself.
static void perform(Scope *scope, int first, int end) {
    Split *split = scope->split;
    const Plan *plan = split->plan;
    for (int i = first; i < end; i++) {
        Action action = plan->actions.items[i];
        switch (action.kind) {
        case ACTION_COMPUTE: compute(scope, action.subject); break;
        case ACTION_FETCH: fetch_symbol(scope, action.subject); break;
        case ACTION_RELEASE: set_piece(split, action.subject, NULL); break;
        case ACTION_JOIN: ensure(scope, in_scope(split, join, &action, scope->arena.error)); break;
        case ACTION_LAUNCH: launch(scope, &plan->actions.items[i]); break;
        case ACTION_ENTER:
            run_section(scope, action.subject);
            i = plan->sections[action.subject].leave;
            break;
        default: break;
        }
    }
}

void split_actions(Scope *scope) {
    scope->split->depth = 0;
    perform(scope, 0, scope->split->plan->actions.count);
}
