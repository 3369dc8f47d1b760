#include "graph/requests.h"

#include "support/basics.h"

typedef struct {
    Arena *arena;
    Suggestion suggestion;
    bool found;
} Search;

static void consider(Search *s, const char *name) {
    if (!name) return;
    s->found |= same_text(name, s->suggestion.unknown);
    suggestion_offer(&s->suggestion, name);
}

static void search_targets(Search *s, const Term *term) {
    if (term->phrase.text && !term->listed) consider(s, target_name(s->arena, term->phrase));
    EACH (item, term->items) search_targets(s, item);
}

// Steps from a builder may nest too deep for a recursion.
static void search_steps(Search *s, const StepList *outermost) {
    VEC(const StepList *) lists = {0};
    PUSH(s->arena, lists, outermost);
    while (lists.count) {
        const StepList *steps = lists.items[--lists.count];
        if (!steps) continue;
        EACH (step, *steps) {
            search_targets(s, &step->keys[KEY_INTO]);
            search_targets(s, &step->keys[KEY_COUNTER]);
            EACH (history, step->keys[KEY_COLLECT].items) consider(s, history->key);
            PUSH(s->arena, lists, step->steps);
            PUSH(s->arena, lists, step->otherwise);
        }
    }
}

static void refuse_name_of_procedure(Draft *draft, const char *name) {
    for (int file = 0; file < draft_file_count(draft); file++) {
        EACH (procedure, draft_file(draft, file)->procedures) {
            Search s = {&draft->arena, .suggestion.unknown = name};
            EACH (argument, procedure->takes) consider(&s, argument->name.text);
            search_steps(&s, procedure->steps);
            if (s.found)
                fail(s.arena, STATUS_USAGE,
                     "there is no output '%s': it is bound only inside the procedure '%s', which would have to give it",
                     name, procedure->name.text);
        }
    }
}

static void require_bound(Draft *draft, const char *name) {
    Search s = {&draft->arena, .suggestion.unknown = name};
    EACH (output, draft->outputs) consider(&s, output->name.text);
    search_steps(&s, &draft->steps);
    EACH (input, draft->inputs) consider(&s, input->name.text);
    EACH (param, draft->params) consider(&s, param->name.text);
    EACH (constant, draft->own.constants) consider(&s, constant->name.text);
    if (s.found || draft_has_size(draft, name) || draft_constant(draft, name)) return;
    refuse_name_of_procedure(draft, name);
    fail(s.arena, STATUS_USAGE, "there is no output '%s', and nothing else of that name%s", name,
         suggestion_hint(&s.suggestion).text);
}

OutputDraft *draft_request_output(Draft *draft, const char *name) {
    if (name_table_find(&draft->output_numbers, name) == NO_NAME) {
        require_bound(draft, name);
        draft_add_output(draft, (OutputDraft){.name = draft_phrase(draft, "<output>", name), .is_requested = true});
    }
    return draft_output(draft, name);
}
