// What a program takes and gives.
#include "api/api.h"

typedef VEC(ikra_variable) VariableVec;

struct Signature {
    VariableVec inputs, params, outputs;
    Sources sources;
};

static ikra_variable describe_array(Program *program, const NamedView *array) {
    const View *view = &array->view;
    int64_t *shape = NEW_ARRAY(&program->arena, int64_t, MAX_RANK);
    const char **names = NEW_ARRAY(&program->arena, const char *, MAX_RANK);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        Dim dim = view->shape.dims[axis];
        if (dim.symbol != NO_SYMBOL && !program->graph->symbols.items[dim.symbol].name)
            dim = graph_canonical(program->graph, dim);
        shape[axis] = dim.symbol == NO_SYMBOL ? dim.constant : -1;
        names[axis] = dim.symbol == NO_SYMBOL ? NULL : program->graph->symbols.items[dim.symbol].name;
    }
    return (ikra_variable){.name = array->name,
                           .type = api_type(view->type),
                           .type_text = type_text(&program->arena, view->type),
                           .rank = view->shape.rank,
                           .shape = shape,
                           .size_names = names};
}

static void describe(void *argument) {
    Program *program = argument;
    Arena *arena = &program->arena;
    struct Signature *s = NEW(arena, struct Signature);
    EACH (input, program->graph->inputs) {
        ikra_variable variable = describe_array(program, &input->array);
        variable.has_default = input->data != NULL;
        PUSH(arena, s->inputs, variable);
    }
    EACH (symbol, program->graph->symbols) {
        if (!symbol->name || !symbol_is_given(symbol)) continue;
        const Type *type = type_scalar(symbol->is_real_part ? scalar_complex(symbol->type) : symbol->type);
        ikra_variable variable = describe_array(program, &(NamedView){.name = symbol->name, .view.type = type});
        variable.has_default = symbol->has_value;
        PUSH(arena, s->params, variable);
    }
    EACH (output, program->graph->outputs) {
        ikra_variable variable = describe_array(program, output);
        ikra_save_options *save = NEW(arena, ikra_save_options);
        const OutputDraft *draft =
            &program->draft->outputs.items[name_table_find(&program->draft->output_numbers, output->name)];
        *save = (ikra_save_options){sizeof *save, draft->colormap, draft->range[0], draft->range[1]};
        variable.file = draft->file;
        variable.save = save;
        PUSH(arena, s->outputs, variable);
    }
    const Source *spec = program->draft->place.source;
    s->sources = (Sources){.spec = spec ? spec->name : NULL, .files = spec_files_read(arena, program->draft)};
    EACH (file, program->draft->included)
        if (!(*file)->is_standard) PUSH(arena, s->sources.included, (*file)->path);
    program->signature = s;
}

bool api_add_signature(Program *program, Error *error) {
    return arena_try(&program->arena, error, describe, program);
}

const Sources *api_sources(const Program *program) {
    return &program->signature->sources;
}

static const ikra_variable *variable_at(const VariableVec *variables, int index) {
    return index >= 0 && index < variables->count ? &variables->items[index] : NULL;
}

const ikra_variable *ikra_program_input(const ikra_program *program, int index) {
    return program ? variable_at(&program->signature->inputs, index) : NULL;
}

const ikra_variable *ikra_program_param(const ikra_program *program, int index) {
    return program ? variable_at(&program->signature->params, index) : NULL;
}

const ikra_variable *ikra_program_output(const ikra_program *program, int index) {
    return program ? variable_at(&program->signature->outputs, index) : NULL;
}
