// What a builder can be asked before it is compiled.
#include "api/api.h"

#include <strings.h>

const ikra_declaration *ikra_builder_declared_input(ikra_builder *builder, int index) {
    if (!builder || index < 0 || index >= builder->draft->inputs.count) return NULL;
    const InputDraft *input = &builder->draft->inputs.items[index];
    builder->asked = (ikra_declaration){.name = input->name.text,
                                        .has_type = term_given(&input->type),
                                        .has_shape = term_given(&input->shape),
                                        .has_default = input->data || input->file};
    return &builder->asked;
}

const ikra_declaration *ikra_builder_declared_param(ikra_builder *builder, int index) {
    if (!builder || index < 0 || index >= builder->draft->params.count) return NULL;
    const ParamDraft *param = &builder->draft->params.items[index];
    const char *constant = param->constant.phrase.text;
    bool is_size = draft_has_size(builder->draft, param->name.text);
    builder->asked = (ikra_declaration){.name = param->name.text,
                                        .has_type = term_given(&param->type),
                                        .has_shape = true,
                                        .has_default = param->value.text || param->setting.text || is_size,
                                        .is_const = constant && !strcasecmp(constant, "true")};
    return &builder->asked;
}
