// Which params only say how long a loop is. A run with more of one begins as the shorter run did, and so can go on from
// its checkpoint. That is not so of `steps` beside `dt = span / steps`. Any mention of the name counts as a use.
#include "graph/checker.h"

#include <ctype.h>

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool text_mentions(const char *text, const char *name) {
    for (const char *at = text; at && (at = strstr(at, name)); at++)
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)])) return true;
    return false;
}

static bool term_mentions(const Term *term, const char *name) {
    bool mentions = text_mentions(term->phrase.text, name);
    EACH (item, term->items) mentions |= term_mentions(item, name);
    return mentions;
}

// The steps up to the end of `loop`, but for its count and for what changes no result.
static bool steps_mention(const StepList *steps, const StepDraft *loop, const char *name) {
    if (!steps) return false;
    EACH (step, *steps) {
        if (step->verb == VERB_WRITE || step->verb == VERB_PRINT) continue;
        bool mentions = step != loop && term_mentions(&step->value, name);
        for (int key = 0; key < KEY_COUNT; key++)
            mentions |= key != KEY_MESSAGE && key != KEY_CHECKPOINT && term_mentions(&step->keys[key], name);
        if (mentions || steps_mention(step->steps, loop, name) || steps_mention(step->otherwise, loop, name))
            return true;
        if (step == loop) break;
    }
    return false;
}

static bool definitions_mention(const FileDraft *file, const char *name) {
    bool mentions = false;
    EACH (function, file->functions) mentions |= text_mentions(function->text, name);
    EACH (constant, file->constants) mentions |= term_mentions(&constant->value, name);
    EACH (procedure, file->procedures)
        mentions |= steps_mention(procedure->steps, NULL, name) || term_mentions(&procedure->gives, name);
    return mentions;
}

NameVec params_that_only_count(Checker *c, const StepDraft *loop) {
    const Draft *draft = c->draft;
    NameVec counts = {0};
    if (c->progress.expansion || loop->verb != VERB_REPEAT) return counts;
    EACH (param, draft->params) {
        const char *name = param->name.text;
        bool is_used = steps_mention(&draft->steps, loop, name) || definitions_mention(&draft->own, name);
        if (term_mentions(&loop->value, name) && !is_used) PUSH(c->arena, counts, name);
    }
    return counts;
}
