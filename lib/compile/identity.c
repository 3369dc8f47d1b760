#include "compile/identity.h"

// With its length, so that no two lists of texts read alike.
static void add_text(Text *text, const char *string) {
    text_add(text, "%d:%s", string ? (int)strlen(string) : -1, string ? string : "");
}

static void add_term(Text *text, const Term *term) {
    add_text(text, term->key);
    add_text(text, term->phrase.text);
    text_add(text, "[");
    EACH (item, term->items) add_term(text, item);
    text_add(text, "]");
}

static void add_steps(Text *text, const StepList *steps) {
    if (!steps) return;
    EACH (step, *steps) {
        text_add(text, "%s(", VERB_NAMES[step->verb]);
        add_term(text, &step->value);
        for (int key = 0; key < KEY_COUNT; key++) {
            if (!term_given(&step->keys[key]) || key == KEY_CHECKPOINT) continue;
            add_text(text, KEY_NAMES[key]);
            add_term(text, &step->keys[key]);
        }
        add_steps(text, step->steps);
        text_add(text, ";");
        add_steps(text, step->otherwise);
        text_add(text, ")");
    }
}

static void add_procedure(Text *text, const ProcedureDraft *procedure) {
    add_text(text, procedure->name.text);
    EACH (argument, procedure->takes) {
        add_text(text, argument->name.text);
        add_term(text, &argument->shape);
    }
    add_steps(text, procedure->steps);
    add_term(text, &procedure->gives);
}

// A file counts by what it defines, wherever it lies.
static void add_definitions(Text *text, const FileDraft *file) {
    EACH (record, file->records) {
        add_text(text, record->name.text);
        add_term(text, &record->fields);
    }
    EACH (function, file->functions) add_text(text, function->text);
    EACH (constant, file->constants) {
        add_text(text, constant->name.text);
        add_term(text, &constant->value);
    }
    EACH (procedure, file->procedures) add_procedure(text, procedure);
}

static void add_declarations(Text *text, const Draft *draft) {
    add_term(text, &draft->default_float);
    add_term(text, &draft->accumulate);
    for (int file = 0; file < draft_file_count(draft); file++) {
        add_definitions(text, draft_file(draft, file));
        for (int other = 0; other < file; other++) text_add(text, "%d", draft_file_sees(draft, file, other));
    }
    EACH (param, draft->params) {
        add_text(text, param->name.text);
        add_term(text, &param->type);
        const char *value = param->setting.text ? param->setting.text : param->value.text;
        if (term_bool(text->arena, &param->constant, "const")) add_text(text, value);
    }
    EACH (input, draft->inputs) add_term(text, &input->shape);
    EACH (output, draft->outputs) {
        add_text(text, output->name.text);
        add_text(text, output->file ? path_name(output->file) : NULL);
    }
}

// Types may have come from the data.
static void add_types(Text *text, const Graph *graph) {
    EACH (input, graph->inputs) {
        add_text(text, input->array.name);
        add_text(text, type_text(text->arena, input->array.view.type));
    }
    EACH (symbol, graph->symbols) {
        add_text(text, symbol->name);
        add_text(text, scalar_name(symbol->type));
    }
}

uint64_t program_identity(Arena *arena, const Program *program) {
    Text text = {.arena = arena};
    text_add(&text, "%d %d ", (int)program->options.math, program->options.fuse);
    if (program->options.traps_nans) text_add(&text, "traps ");
    add_declarations(&text, program->draft);
    add_steps(&text, &program->draft->steps);
    add_types(&text, program->graph);
    EACH (step, program->draft->steps) add_term(&text, &step->keys[KEY_CHECKPOINT]);
    return digest_number(digest_of(text.bytes, text.length));
}

uint64_t steps_identity(Arena *arena, const Draft *draft) {
    Text text = {.arena = arena};
    add_term(&text, &draft->default_float);
    add_term(&text, &draft->accumulate);
    for (int file = 0; file < draft_file_count(draft); file++)
        if (!draft_file(draft, file)->is_standard) add_definitions(&text, draft_file(draft, file));
    EACH (param, draft->params)
        if (term_given(&param->type)) add_term(&text, &param->type);
    add_steps(&text, &draft->steps);
    return digest_number(digest_of(text.bytes, text.length));
}
